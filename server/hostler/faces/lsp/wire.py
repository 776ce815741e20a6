"""Between JSON and lsprotocol's types."""

from typing import Any, TypeVar

from cattrs import transform_error
from lsprotocol.converters import get_converter

from ..refusals import invalid_params

T = TypeVar("T")

_converter = get_converter()
unstructure = _converter.unstructure


def structure(raw: Any, type: type[T]) -> T:
    try:
        return _converter.structure(raw, type)
    except Exception as error:
        raise invalid_params("; ".join(transform_error(error)[:10])) from None
