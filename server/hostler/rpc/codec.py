"""JSON text that every client's parser accepts."""

import codecs
import json
import math
import re
from typing import Any

_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class RawJson(str):
    """JSON that is already text, such as a journalled event, and is sent without being parsed."""

    __slots__ = ()


class TooDeep(ValueError):
    pass


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a JSON number")
    return number


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def decode(frame: bytes, *, max_nesting: int | None = None, errors: str = "strict") -> Any:
    """Raises ValueError. A lone surrogate escape becomes U+FFFD."""
    try:
        value = _decode(frame.removeprefix(codecs.BOM_UTF8).decode(errors=errors))
        if _SURROGATE_ESCAPE.search(frame):
            value = _decode(_SURROGATE.sub("\ufffd", _encode(value)))
    except RecursionError:
        raise TooDeep("the JSON is nested too deeply") from None
    if max_nesting and frame.count(b"[") + frame.count(b"{") > max_nesting and nested_past(value, max_nesting):
        raise TooDeep("the JSON is nested too deeply")
    return value


def nested_past(value: Any, limit: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        if not level:
            break
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
    return bool(level)


def count_values(value: Any) -> int:
    count, level = 0, [value]
    while level:
        count += len(level)
        nodes = (node for node in level if isinstance(node, dict | list))
        level = [child for node in nodes for child in (node.values() if isinstance(node, dict) else node)]
    return count


def dumps(value: Any) -> str:
    return value if isinstance(value, RawJson) else _encode(value)


def to_bytes(text: str) -> bytes:
    if not text.isascii():
        # Many line readers split on these three.
        text = text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
    return text.encode(errors="replace")
