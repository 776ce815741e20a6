"""Reads an agent's JSON. A value of the wrong type counts as absent."""

from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def object_at(value: Any, *keys: str) -> Json:
    return found if isinstance(found := at(value, *keys), dict) else {}


def objects_at(value: Any, *keys: str) -> list[Json]:
    return [each for each in found if isinstance(each, dict)] if isinstance(found := at(value, *keys), list) else []


def text_at(value: Any, *keys: str) -> str:
    return found if isinstance(found := at(value, *keys), str) else ""


def count_at(value: Any, *keys: str) -> int:
    return found if type(found := at(value, *keys)) is int and 0 <= found < 2**50 else 0


def text_of(block: Any) -> str:
    """A content block as text. Images and audio have none."""
    if text_at(block, "type") == "resource_link":
        return f"[{text_at(block, 'name')}]({text_at(block, 'uri')})"
    return text_at(block, "text") or text_at(block, "resource", "text")
