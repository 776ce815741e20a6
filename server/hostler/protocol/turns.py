"""Turns: a prompt and everything up to its end."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator
from typing_extensions import TypeAliasType

from .base import OPEN, TAGGED, Model, Time


class TextInput(Model):
    type: Literal["text"] = "text"
    text: str


class ImageInput(Model):
    type: Literal["image"] = "image"
    media_type: Annotated[str, Field(pattern=r"^image/[A-Za-z0-9.+-]+$")]
    data: Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]+={0,2}$")]
    """Base64."""


class LineRange(Model):
    """Lines counted from 1, both ends included."""

    start_line: Annotated[int, Field(ge=1)]
    end_line: Annotated[int, Field(ge=1)]

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end_line < self.start_line:
            raise ValueError("end_line is before start_line")
        return self


class FileInput(Model):
    type: Literal["file"] = "file"
    path: str
    """Absolute, or relative to the workspace."""
    text: str | None = None
    """The whole of an unsaved buffer. Without it the file is read from disk."""
    range: LineRange | None = None


Input = TypeAliasType("Input", Annotated[TextInput | ImageInput | FileInput, TAGGED, OPEN])

ChangeKind = TypeAliasType("ChangeKind", Annotated[Literal["add", "update", "delete"], OPEN])


class FileChange(Model):
    path: str
    kind: ChangeKind
    diff: str
    """A unified diff, or one line that says why there is none."""
    withheld: bool | None = None
    """In `turn/diff`: git ignores the file or its source, so it may hold secrets and no method returns its text."""


class Usage(Model):
    """What one turn cost."""

    input_tokens: int = 0
    """Cached tokens included."""
    cached_input_tokens: int = 0
    output_tokens: int = 0
    """Reasoning included."""
    cost_usd: float | None = None

    def plus(self, other: "Usage | None") -> "Usage":
        if other is None:
            return self
        costs = [usage.cost_usd for usage in (self, other) if usage.cost_usd is not None]
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            cached_input_tokens=self.cached_input_tokens + other.cached_input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=sum(costs) if costs else None,
        )

    def less_tokens_of(self, other: "Usage") -> "Usage":
        """No count goes below zero, and the cost stays."""
        return Usage(
            input_tokens=max(0, self.input_tokens - other.input_tokens),
            cached_input_tokens=max(0, self.cached_input_tokens - other.cached_input_tokens),
            output_tokens=max(0, self.output_tokens - other.output_tokens),
            cost_usd=self.cost_usd,
        )


FailureKind = TypeAliasType(
    "FailureKind",
    Annotated[
        Literal[
            "auth",
            "rate_limit",
            "overloaded",
            "context_window",
            "max_turns",
            "limit",
            "invalid_output",
            "provider_exited",
            "protocol",
            "other",
        ],
        OPEN,
    ],
)


class TurnError(Model):
    kind: FailureKind
    message: str
    detail: str | None = None
    """A program's own words on the cause. Show it folded, like `stderr_tail`."""
    resets_at: Time | None = None
    exit_code: int | None = None
    stderr_tail: str | None = None


class TurnSteerParams(Model):
    session_id: str
    input: Annotated[list[Input], Field(min_length=1)]
    check_command: bool | None = None
    """Refuse, with `unknown_command`, a prompt that begins with a `/word` that is not in `session/commands`."""


class TurnSteerResult(Model):
    turn_id: str
    steered: bool
    """False if it was queued as a new turn."""
    seq: int | None = None
    """Of its `user_message`."""


class TurnStartParams(TurnSteerParams):
    idempotency_key: str | None = None
    """Sending it again returns the same turn, for as long as the session lasts."""
    output_schema: dict[str, Any] | None = None
    """A JSON Schema that the answer must fit. The answer is then `turn_completed.output`."""


class TurnStartResult(Model):
    turn_id: str


class TurnInterruptParams(Model):
    session_id: str
    turn_id: str | None = None
    """Default: the running turn and all that are queued."""
