"""Between JSON and lsprotocol's types."""

import logging
from collections.abc import Sequence
from enum import Enum, EnumType
from typing import Any, TypeVar, get_args, get_origin

from cattrs import transform_error
from lsprotocol import types
from lsprotocol.converters import get_converter

from hostler.rpc import RpcError

from ..errors import invalid_params

log = logging.getLogger(__name__)

T = TypeVar("T")


def structure(raw: Any, type: type[T]) -> T:
    try:
        return _converter.structure(raw, type)
    except Exception as error:
        raise invalid_params("; ".join(transform_error(error)[:10])) from None


def unstructure(value: object) -> Any:
    return _converter.unstructure(value)


def plain(value: Any) -> Any:
    """An enum's value, whether lsprotocol knows it or not."""
    return value.value if isinstance(value, Enum) else value


def readable_diagnostics(raw: list[Any]) -> list[types.Diagnostic]:
    """Diagnostics come from other servers, so a malformed one is left out and does not fail the request."""
    diagnostics = []
    for each in raw:
        try:
            diagnostics.append(structure(each, types.Diagnostic))
        except RpcError as error:
            log.debug("A diagnostic is left out. %s", error)
    return diagnostics


def _is_diagnostic_list(annotation: Any) -> bool:
    return get_origin(annotation) is Sequence and get_args(annotation) == (types.Diagnostic,)


def _member_or_raw(value: Any, enum: type[Enum]) -> Any:
    """LSP requires that an unknown enum value is accepted and preserved. lsprotocol would refuse the whole message."""
    try:
        return enum(value)
    except ValueError:
        return value


_converter = get_converter()
for _enum in vars(types).values():
    if isinstance(_enum, EnumType):
        _converter.register_structure_hook(_enum, _member_or_raw)
        _converter.register_unstructure_hook(_enum, plain)
_converter.register_structure_hook_func(_is_diagnostic_list, lambda raw, _: readable_diagnostics(raw))
