"""The conversations that a CLI keeps, whoever began them."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeAlias, TypeVar

from hostler import protocol as p

from .config import Config

C = TypeVar("C", bound=Config, covariant=True)


@dataclass(frozen=True, kw_only=True)
class Transcript:
    id: str
    """What `Launch.resume` takes."""
    title: str | None
    workspace: Path
    updated_at: float
    """In seconds since 1970, like each time here."""


@dataclass(frozen=True)
class TranscriptPage:
    transcripts: Sequence[Transcript]
    next_cursor: str | None = None


@dataclass(frozen=True)
class PastPrompt:
    """What the user said. It begins a turn, which has the events up to the next prompt."""

    text: str
    time: float | None = None


PastEvent: TypeAlias = PastPrompt | p.MessageCompleted | p.ToolStarted | p.ToolCompleted | p.Notice


@dataclass(frozen=True, kw_only=True)
class TranscriptQuery(Generic[C]):
    config: C
    env: Mapping[str, str] = field(repr=False)
    workspace: Path | None
    """The folder to list, or the one that the conversation is expected in. None stands for every folder."""
    isolated: bool = False
    """The agent is isolated, so start no program that would load what the agent may have written."""


TakeEvent: TypeAlias = Callable[[PastEvent], Awaitable[None]]
