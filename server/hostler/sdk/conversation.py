"""A running provider, and the host that it reports to.

The host keeps the event stream well-formed. It gives items their public ids, so an adapter's ids need only differ among
open items. It also makes deltas add up to the whole text, closes open items, cuts long output and ends each turn once.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

from hostler import protocol as p
from hostler.text import fenced

T = TypeVar("T")


@dataclass(frozen=True)
class Prompt:
    text: str
    """The user's own words. Only here may a CLI run a slash command or expand an `@path`."""
    images: Sequence[p.ImageInput] = ()
    preamble: str = ""
    """What hostler puts before them: a handoff, attached files. It must stay inert text."""
    output_schema: dict[str, Any] | None = None
    """For a CLI that can hold its last message to a schema. The preamble asks for it too, and the host validates."""

    @property
    def joined(self) -> str:
        """Both texts, for a CLI that acts on neither."""
        return "\n\n".join(filter(None, (self.preamble, self.text)))

    @property
    def command(self) -> str | None:
        """The first word without its slash, if the text begins with a slash."""
        return self.text.split(maxsplit=1)[0][1:] if self.text.startswith("/") else None

    @property
    def arguments(self) -> str:
        """What follows the first word."""
        return "".join(self.text.split(maxsplit=1)[1:]).strip()

    def using_skill(self, source: str, instructions: str) -> "Prompt":
        """For a `command` that names a skill: a plain prompt that gives the model the skill's instructions."""
        skill = f"The user invokes the skill {self.command}, from {source}. Follow it:\n{fenced(instructions)}"
        text = f"Use the skill {self.command}. {self.arguments}".strip()
        return replace(self, text=text, preamble="\n\n".join(filter(None, (self.preamble, skill))))


@dataclass(frozen=True)
class Continuation:
    """The provider's own id for this conversation. Report it as soon as it is known."""

    id: str


@dataclass(frozen=True)
class Checkpoint:
    """With `native_fork`: a position in the conversation at which a fork can cut. A turn's last one is saved."""

    mark: str


@dataclass(frozen=True)
class Delivered:
    """A message is now part of what the model is given. A steer needs it with `reports_delivery`."""

    prompt: Prompt
    """The very object that `steer` or `run` got."""


@dataclass(frozen=True)
class Retry:
    """The CLI will try again. The host gives notice and waits, unless the delay is long or a fallback can take over."""

    kind: p.FailureKind
    message: str
    delay: float | None = None
    """Seconds until the next try."""
    futile: bool = False
    """More tries cannot help, as when a login is still refused after the CLI has renewed it. The host ends the turn."""


@dataclass(frozen=True)
class Progress:
    """The model is answering, though there is nothing to show yet. Like any output, this ends a `Retry`."""


@dataclass(frozen=True)
class Starting:
    """What a slow start is waiting for. The host names it in its notice, and in the failure if it gives up.

    During a turn, it says that a process for that turn is starting. `Progress` or any output ends that start.
    """

    waiting_for: str
    """A noun phrase, such as "the MCP server github"."""


@dataclass(frozen=True)
class KeepAlive:
    """While on, the idle stop leaves the process alone: it has background work, or could not be resumed."""

    on: bool


Report: TypeAlias = (
    p.MessageDelta
    | p.MessageCompleted
    | p.ReasoningDelta
    | p.ReasoningCompleted
    | p.ToolStarted
    | p.ToolOutput
    | p.ToolCompleted
    | p.LimitsUpdated
    | p.PlanUpdated
    | p.FileMade
    | p.Notice
    | p.ProviderEvent
    | p.Usage  # added to the turn's total
    | Continuation
    | Checkpoint
    | Delivered
    | Retry
    | Progress
    | Starting
    | KeepAlive
)


@dataclass(frozen=True)
class Ask:
    """An approval or a question."""

    kind: p.ApprovalKind
    title: str
    item_id: str | None = None
    command: str | None = None
    detail: str | None = None
    changes: list[p.FileChange] | None = None
    questions: list[p.Question] | None = None
    key: str | None = None
    """What `allow_session` takes as the same request. Default: the command, else the changed paths, else the title."""
    background: bool = False
    """It comes from background work, so it is asked again, outside the turn, if the turn ends unanswered."""
    paths: list[str] | None = None
    """Every file or folder that a read, search or edit touches: absolute, or relative to the workspace."""
    cwd: str | None = None
    """Where the command runs, if that is not the workspace."""
    server: str | None = None
    tool: str | None = None
    input: dict[str, Any] | None = None
    web: bool = False
    """It searches or fetches from the web."""
    interactive: bool = False
    """The model could go on typing into the command unasked."""
    shell: Literal["bash", "powershell"] | None = None
    """Which shell runs `command`. If that is not known, rules take it for bash, or on Windows for any shell."""


@dataclass(frozen=True)
class Answer:
    """`allow` always means this once. The host remembers `allow_session` itself."""

    decision: Literal["allow", "deny", "cancelled"]
    message: str | None = None
    answers: Mapping[str, list[str]] = field(default_factory=dict)


class Host(Protocol):
    def emit(self, *reports: Report) -> None:
        """Never waits. Between turns only notices, limits, tool output and provider events are journalled."""

    async def ask(self, ask: Ask) -> Answer:
        """Waits for the user, so call it from a task of its own. Cancel that task to withdraw the request."""

    def begin_turn(self, finished: Callable[[], Awaitable[None]]) -> None:
        """The provider has begun work by itself. `finished` stands in for `Conversation.run`.

        Reports belong to the new turn from this call on. If a prompt's `run` has not returned yet, it must be about to.
        """

    def share(
        self, key: Hashable, start: Callable[[], AbstractAsyncContextManager[T]]
    ) -> AbstractAsyncContextManager[T]:
        """One runtime for all of this server's sessions that name `key`, stopped when the last of them leaves.

        If the runtime fails, each block that uses it raises that error, and the next one starts a new runtime.
        """


class Conversation(ABC):
    model: str | None = None
    """The model in use, if the CLI has said."""
    commands: Sequence[p.SlashCommand] = ()
    capabilities: p.Capabilities | None = None
    """Set where the config or the handshake makes them differ from the provider's."""
    models: Sequence[str] = ()
    """Those on offer, for a CLI that names them only once it runs. `Provider.models` comes first."""
    efforts: Sequence[str] | None = None
    """Those that the model takes, if the CLI has said."""
    reports_delivery = False
    """It emits `Delivered` for steers. Otherwise a steer counts as delivered when `run` has returned."""

    @abstractmethod
    async def run(self, prompt: Prompt) -> None:
        """Returns once the prompt, and each message steered in, is answered. Raises ProviderError if the turn fails."""

    async def steer(self, prompt: Prompt) -> bool:
        """Adds a message while `run` runs. Return False if it is too late: the host then runs it next, in this turn.

        If `run` fails or is cancelled, a message that is not delivered must never reach the model.
        """
        return False

    async def compact(self, instructions: str) -> None:
        """With `native_compact`: stands in for `run`, and emits the notice `context_compacted` when it is done."""
        raise NotImplementedError

    async def interrupt(self) -> None:
        """Called after `run` was cancelled. Ends the CLI's turn and its commands, and returns when it is ready again.

        If this raises or takes over ten seconds, the host closes the conversation and resumes it for the next turn.
        """
        return
