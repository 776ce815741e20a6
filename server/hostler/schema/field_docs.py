"""Reads attribute docstrings from source. pydantic could, but at a cost to every start of the server."""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

from hostler.protocol.base import Model


def field_docs(model: type) -> dict[str, str]:
    """By field name, inherited fields included."""
    docs: dict[str, str] = {}
    for owner in reversed(model.__mro__):
        if issubclass(owner, Model):
            docs |= _docs_by_class(owner.__module__).get(owner.__name__, {})
    return docs


@cache
def _docs_by_class(module: str) -> dict[str, dict[str, str]]:
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    return {node.name: _docs_in(node) for node in statements if isinstance(node, ast.ClassDef)}


def _docs_in(definition: ast.ClassDef) -> dict[str, str]:
    docs = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                docs[name] = inspect.cleandoc(text)
    return docs
