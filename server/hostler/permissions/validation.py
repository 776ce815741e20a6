"""Checks `permissions` before anything runs."""

import json
import re
import shlex
from typing import Any

from pydantic import ValidationError

from hostler import protocol as p
from hostler.protocol.errors import problems_of

from .globs import glob_fault

_MAX_RULES = 1000
_MAX_RULE_CHARS = 4096
_QUOTED = re.compile(r"""\\.|'[^']*'|"[^"]*\"""")


def problems(raw: Any, at: str) -> list[p.Problem]:
    """The faults of a raw `permissions` object, with paths under `at`."""
    try:
        permissions = p.Permissions.model_validate_json(json.dumps(raw), strict=True, extra="forbid")
    except ValidationError as error:
        return [p.Problem(path=at + problem.path, message=problem.message) for problem in problems_of(error, raw)]
    found = []
    for name, rules in (("allow", permissions.allow or []), ("deny", permissions.deny or [])):
        if len(rules) > _MAX_RULES:
            found.append(p.Problem(path=f"{at}/{name}", message=f"Must have at most {_MAX_RULES} rules"))
            continue
        for number, rule in enumerate(rules):
            for field, text in rule.model_dump(exclude={"type"}, exclude_none=True).items():
                if fault := _fault(field, text):
                    found.append(p.Problem(path=f"{at}/{name}/{number}/{field}", message=fault))
    return found


def _fault(field: str, text: str) -> str | None:
    if len(text) > _MAX_RULE_CHARS or "\0" in text:
        return f"Must have at most {_MAX_RULE_CHARS} characters, and no NUL"
    if field == "path":
        return glob_fault(text)
    if field == "prefix":
        return _prefix_fault(text)
    return "Must be an exact name. Leave it out to match any" if "*" in text or not text.strip() else None


def _prefix_fault(prefix: str) -> str | None:
    try:
        if not any(shlex.split(prefix)):
            return "Must not be blank"
    except ValueError:
        return "Has an unclosed quote, or ends with a backslash"
    if re.search(r"[;&|<>()$`*\n]", _QUOTED.sub("", prefix)):
        return "Must be the first words of one command, such as `git status`, with no operator, variable or *"
    return None
