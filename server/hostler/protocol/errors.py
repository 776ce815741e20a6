"""The product's own errors."""

import errno
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import ValidationError
from typing_extensions import TypeAliasType

from .base import OPEN, Model

ErrorType = TypeAliasType(
    "ErrorType",
    Annotated[
        Literal[
            "not_initialized",
            "already_initialized",
            "invalid_config",
            "unknown_provider",
            "provider_not_installed",
            "not_found",
            "already_resolved",
            "conflict",
            "unsupported",
            "too_large",
            "overloaded",
            "storage",
            "unknown_command",
        ],
        OPEN,
    ],
)

ERROR_CODES: dict[ErrorType, int] = {
    "overloaded": -32001,
    "not_initialized": -32002,
    "already_initialized": -32003,
    "invalid_config": -32004,
    "unknown_provider": -32005,
    "provider_not_installed": -32006,
    "not_found": -32007,
    "already_resolved": -32008,
    "conflict": -32009,
    "unsupported": -32010,
    "too_large": -32011,
    "storage": -32012,
    "unknown_command": -32013,
}


class Problem(Model):
    """One thing that is wrong with an input."""

    path: str
    """A JSON Pointer into the input."""
    message: str


class ErrorData(Model):
    """The `data` of an error that is hostler's own."""

    type: ErrorType
    problems: list[Problem] | None = None
    """With `invalid_config`."""
    registered: list[str] | None = None
    """With `unknown_provider`."""
    paths: list[str] | None = None
    """With a `conflict`: the files in the way of a revert or an apply, or those that are not applied."""
    name: str | None = None
    """With `unknown_command`: the word, without its slash."""
    suggestions: list[str] | None = None
    """With `unknown_command`: the commands that are spelt most like it, without their slashes."""
    agent_id: str | None = None
    """The agent that the message speaks of."""
    session_id: str | None = None
    """The session that the message speaks of."""


class HostlerError(Exception):
    """A refusal. Its message tells a person what to do."""

    def __init__(self, type: ErrorType | ErrorData, message: str, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.data = type if isinstance(type, ErrorData) else ErrorData(type=type, **details)

    def __reduce__(self) -> tuple[Any, ...]:
        """A process pool hangs or breaks on an exception that it cannot unpickle."""
        return type(self), (self.data, self.message)

    @classmethod
    def invalid_config(cls, problems: Sequence[Problem]) -> "HostlerError":
        return cls("invalid_config", f"Invalid config. {describe(problems)}", problems=list(problems))

    @classmethod
    def unwritable(cls, what: str, error: OSError) -> "HostlerError":
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = "Free some disk space and try again." if full else "Make the home writable, or pass another --home."
        return cls("storage", f"{what}: {error}. {advice}")

    @classmethod
    def damaged(cls, what: str) -> "HostlerError":
        return cls("storage", f"{what}. It is damaged. Restore it from a backup, or move it aside to begin afresh.")


def describe(problems: Sequence[Problem]) -> str:
    shown = "; ".join(f"{problem.path}: {problem.message}".removeprefix(": ") for problem in problems[:10])
    return shown if len(problems) <= 10 else f"{shown}; and {len(problems) - 10} more"


def pointer(*steps: str | int) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def problems_of(error: ValidationError, raw: Any) -> list[Problem]:
    """Says where in `raw` each error lies. Values are never repeated, since one may be a secret."""
    problems = []
    for found in error.errors(include_url=False, include_input=False)[:1000]:
        steps: list[str | int] = []
        node, tag_passed = raw, False
        for step in found["loc"]:
            # pydantic names the member of a union as if it were a step into the input.
            if steps and not tag_passed and isinstance(node, dict) and node.get("type") == step:
                tag_passed = True
                continue
            if isinstance(step, str) and isinstance(node, list | str | int | float):
                continue  # The member of a union that has no tag.
            steps.append(step)
            tag_passed = False
            node = node.get(step) if isinstance(node, dict) else node[int(step)] if isinstance(node, list) else None
        if found["type"] == "extra_forbidden":
            message = f"Unknown field: {steps[-1]}"
        elif found["type"] == "union_tag_not_found":
            message = "Needs a type"
        else:
            message = found["msg"].removeprefix("Value error, ")
        problems.append(Problem(path=pointer(*steps), message=message))
    return problems
