"""Which schemas OpenAI's strict mode takes. Codex always asks for that mode, and the API refuses any other schema."""

from typing import Any

_KEYWORDS = {"type", "properties", "required", "additionalProperties", "items", "enum", "title", "description"}
_MAX_DEPTH = 5


def is_strict(schema: dict[str, Any]) -> bool:
    """It errs towards False, since the prompt asks for the schema too."""
    return schema.get("type") == "object" and _is_strict_part(schema, _MAX_DEPTH)


def _is_strict_part(part: object, depth: int) -> bool:
    if not (isinstance(part, dict) and depth and isinstance(part.get("type"), str) and part.keys() <= _KEYWORDS):
        return False
    if part["type"] == "array":
        return _is_strict_part(part.get("items"), depth - 1)
    if part["type"] != "object":
        return True
    properties = part.get("properties") or {}
    is_closed = part.get("additionalProperties") is False and set(part.get("required", ())) == set(properties)
    return bool(properties) and is_closed and all(_is_strict_part(each, depth - 1) for each in properties.values())
