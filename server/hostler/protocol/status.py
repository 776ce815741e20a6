"""What a chat shows around a session: its status line, and the commands that complete after a slash."""

from typing import Annotated, Literal

from typing_extensions import TypeAliasType

from .base import OPEN, Model
from .config import Effort
from .events import Quota
from .permissions import Mode
from .turns import Usage

CommandSource = TypeAliasType("CommandSource", Annotated[Literal["hostler", "skill", "provider"], OPEN])


class SessionStatusResult(Model):
    """As it holds for the next turn. Read it again after `session/changed`, `agent/changed`, `provider_started` and
    `limits_updated`."""

    provider: str
    provider_title: str
    is_fallback: bool
    """One of the agent's `fallbacks` stands in for the session's own choice."""
    model: str | None = None
    """The chosen model, or else the one that the CLI last said is its default."""
    effort: Effort | None = None
    """Absent for the CLI's default."""
    efforts: list[Effort]
    """Those on offer. Empty if the provider takes none."""
    mode: Mode | None = None
    """Absent if the CLI's own settings decide."""
    modes: list[Mode]
    """Those on offer, strictest first. Empty if the provider cannot be made to ask."""
    default_mode: Mode | None = None
    """What the patch `{"permissions": {"mode": null}}` goes back to. Absent for the CLI's own settings."""
    context_used: int | None = None
    context_window: int | None = None
    quotas: list[Quota]
    usage: Usage | None = None
    """The total of the session's turns."""


class SessionCommand(Model):
    name: str
    """Without the slash."""
    description: str | None = None
    source: CommandSource


class SessionCommandsResult(Model):
    commands: list[SessionCommand]
    """Each runs when a prompt begins with it. Read them again after `provider_started`."""
