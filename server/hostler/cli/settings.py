"""Turns `KEY=VALUE` arguments into a JSON Merge Patch."""

import json
import re
from collections.abc import Sequence
from typing import Any

from .errors import Failure

# The values of these keys are always text, even `8080` or `true`.
_TEXT_KEYS = re.compile(
    r"name|provider|model|agent_class|custom_args|workspace|worktree\.setup|(env|endpoint)\..+"
    r"|mcp_servers\.[^.]+\.(command|url|(env|headers)\..+)"
)


def patch_of(settings: Sequence[str]) -> dict[str, Any]:
    patch: dict[str, Any] = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        *parents, last = steps = key.split(".")
        if not (equals and all(steps)):
            raise Failure(f"{setting!r} is not KEY=VALUE, such as effort=high or env.PORT=8080.")
        node = patch
        for parent in parents:
            if not isinstance(node := node.setdefault(parent, {}), dict):
                raise Failure(f"{key} cannot be set together with {parent}.")
        node[last] = _value(key, text)
    return patch


def _value(key: str, text: str) -> Any:
    if text != "null" and _TEXT_KEYS.fullmatch(key):
        return text
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith(("[", "{")):
            raise Failure(f"The value of {key} is not JSON: {error}. Quote it for the shell.") from None
        return text
