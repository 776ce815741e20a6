"""Settings in the shape of Codex's `config.toml`."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

Settings = dict[str, Any]


def merged(*layers: Mapping[str, Any]) -> Settings:
    """Later layers win, table by table. None is unset."""
    result: Settings = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, Mapping):
                below = result.get(key)
                result[key] = merged(below if isinstance(below, dict) else {}, value)
            elif value is not None:
                result[key] = value
    return result


def nested(dotted_key: str, value: Any) -> Settings:
    first, dot, rest = dotted_key.partition(".")
    return {first: nested(rest, value) if dot else value}


def parse(toml: str) -> Settings:
    """Dates become strings, since settings travel as JSON."""
    settings: Settings = json.loads(json.dumps(tomllib.loads(toml), default=str, allow_nan=False))
    return settings


def as_flags(settings: Settings) -> Iterator[str]:
    for key, value in settings.items():
        yield from ("-c", f"{key}={_toml(value)}")


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
