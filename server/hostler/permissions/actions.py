"""The parts of a request. It is allowed only if each part is."""

from dataclasses import dataclass
from typing import Literal

Word = str | None
"""None is a word whose value is not known until the shell expands it."""


@dataclass(frozen=True)
class Run:
    words: tuple[Word, ...]
    starts: tuple[int, ...] = (0,)
    """The index of each wrapper, such as `env`, and last of the program that they run."""
    is_altered: bool = False
    """A wrapper or a variable changes what the program can do, as `sudo` and `LD_PRELOAD=` do."""
    deny_only: bool = False
    """Other parts say all that it does, so it needs no permission of its own. A deny rule still holds."""


@dataclass(frozen=True)
class FileAccess:
    type: Literal["read", "edit"]
    path: str | None
    """Absolute, or None if it is not known."""
    depth: Literal["itself", "visible", "all"] = "itself"
    """How much of a folder's content is read or changed. `visible` leaves out names that start with a dot."""
    deny_only: bool = False


@dataclass(frozen=True)
class ToolUse:
    server: str | None
    name: str | None
    is_mcp: bool
    deny_only: bool = False


@dataclass(frozen=True)
class WebUse:
    deny_only: bool = False


@dataclass(frozen=True)
class Unknown:
    """Shell text that could run any command, or touch any file."""

    reason: str
    deny_only: bool = False


Action = Run | FileAccess | ToolUse | WebUse | Unknown
