"""The base of a provider's own config, and what its fields can declare."""

import ast
import inspect
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, GetJsonSchemaHandler


class Config(BaseModel):
    """A subclass narrows `type` to its provider's name. Field docstrings become the help text of the config form."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    type: str

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        # pydantic's `use_attribute_docstrings` would read the source at every import. Only a form needs the text.
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema)["properties"]
        configs = [each for each in reversed(cls.__mro__) if issubclass(each, Config)]
        docstrings = dict(pair for config in configs for pair in _field_docstrings(config))
        for name, info in cls.model_fields.items():
            if name in docstrings and (key := info.alias or name) in properties:
                properties[key].setdefault("description", docstrings[name])
        return schema


class CliConfig(Config):
    executable: str | None = Field(default=None, description="The CLI to run, as a path or a name on PATH.")


def _field_docstrings(config: type) -> Iterator[tuple[str, str]]:
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(config))).body[0]
    except (OSError, TypeError, SyntaxError):  # The class has no source that can be read.
        return
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                yield name, inspect.cleandoc(text)


@dataclass(frozen=True)
class Legacy:
    """`Annotated` metadata: the field is one that Wardian knows, and this is how its older files have it."""

    flat: str | None = None
    """Its key at the top level of an agent, if it had one."""
    spellings: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Older values, and what each is called today."""


@dataclass(frozen=True)
class DroppedOnClone:
    """`Annotated` metadata: a clone of the agent does not get this field."""
