"""What the chat and its editor tell each other: frames go one way, and actions the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..choices import Option
from ..screen import Span


@dataclass(frozen=True, eq=False)
class Question:
    """Wants a typed line, as an approval does."""

    label: str
    text: str
    approval_id: str


@dataclass(frozen=True, eq=False)
class Picker:
    """Wants one of its options."""

    title: str
    options: Sequence[Option]
    present: int | None


@dataclass(frozen=True)
class Frame:
    output: str = ""
    """New lines for the scrollback."""
    returned: Sequence[str] = ()
    """Prompts that were not sent, to be put back into the editor."""
    preview: Sequence[str] = ()
    """The rendered lines of an answer that may still change."""
    activity: str = ""
    notes: Sequence[Span] = ()
    status: Sequence[Span] = ()
    question: Question | None = None
    picker: Picker | None = None
    commands: Sequence[Option] = ()
    files: Sequence[str] = ()
    lines_done: int = 0
    """How many `Line`s have been dealt with."""


@dataclass(frozen=True)
class Line:
    text: str
    draft: str
    """As the user saw it, with a label for each long paste."""


@dataclass(frozen=True)
class Reply:
    to: Question | Picker
    value: str | int | None


Key = Literal["escape", "ctrl-c", "ctrl-d", "mode", "model", "effort", "mention"]
Action = Line | Reply | Key
