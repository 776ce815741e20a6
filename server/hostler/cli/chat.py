"""What a chat on the terminal and a script share: one session as the user sees it.

It outlives a connection, so that a dropped one can be made again.
"""

import base64
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, Self

import trio

from hostler import protocol as p
from hostler.client import Client
from hostler.text import is_host_command

from . import slash
from .choices import Choose
from .connection import REFUSALS
from .errors import Failure
from .progress import recent_events
from .screen import is_terminal, screen
from .transcript import Transcript, show_failure

_LONG_SECONDS = 10
_RECAP_TURNS = 3
_BAD_INPUT = ("not_found", "unsupported", "too_large")


@dataclass
class ChatOptions:
    as_json: bool
    remote: bool
    output_schema: dict[str, Any] | None = None
    attachments: list[p.Input] = field(default_factory=list)
    """They go with the next prompt."""


class Chat(ABC):
    is_scripted: bool

    def __init__(self, session: p.Session, options: ChatOptions, *, is_new: bool) -> None:
        self.session_id = session.session_id
        self.is_new = is_new
        self.was_stopped = session.status == "stopped"
        """No other window runs the session, so the approvals of its queued turns are ours to answer."""
        self.turns_ended = 0
        self.switch: slash.Switch | None = None
        """The session that the user leaves this one for."""
        self._options = options
        self._detached = bool(session.detached)
        self._failed = False
        self._refused_unasked = False
        self._left = False
        self._seq = 0
        self._own_turn: str | None = None
        self._open_turns: set[str] = set()
        self._pending: dict[str, p.ApprovalRequested] = {}
        self._interrupted_turns: set[str] = set()
        self._user_acted_at = trio.current_time()
        self._transcript = Transcript(
            in_chat=not self.is_scripted,
            typed=options.output_schema is not None,
            formatted=is_terminal(sys.stdout),
            folder=session.worktree or session.workspace,
        )

    @abstractmethod
    async def run(self, client: Client) -> None:
        """Returns when the chat has ended. After `Disconnected` it can be called with a new client."""

    @abstractmethod
    async def interrupt(self) -> bool:
        """False if no turn runs that it may interrupt, or if it has been interrupted once already."""

    @abstractmethod
    def moved_to(self, switch: slash.Switch) -> Self: ...

    @property
    @abstractmethod
    def _busy(self) -> bool: ...

    @property
    def _interrupt_sent(self) -> bool:
        """A turn that was queued after the interrupt is not affected by it."""
        return bool(self._interrupted_turns & self._open_turns)

    @property
    def exit_code(self) -> int:
        if self._failed:
            return 1
        return 3 if self._refused_unasked else 0

    @property
    def goes_on(self) -> bool:
        """Whether a turn that it was following runs on without it."""
        return self._detached and self._busy and not self._interrupt_sent

    @property
    def only_ran_commands(self) -> bool:
        return self.is_scripted and self._own_turn is None

    def keyboard_taken(self) -> AbstractContextManager[object]:
        """Keeps what is typed between one session and the next."""
        return nullcontext()

    async def recap(self, client: Client) -> None:
        """Catches up with a session that has a past."""
        events = await recent_events(client, self.session_id)
        prompts = [entry.seq for entry in events if isinstance(entry.event, p.UserMessage)]
        first = min(prompts[-_RECAP_TURNS:], default=0)
        for entry in events:
            if entry.seq >= first and not (self.is_scripted or self._options.as_json):
                self._show(entry)
            self._track(entry)

    async def end_own_work(self, client: Client, *, stop_session: bool) -> None:
        """Does for a detached session what the end of our server does for any other, unless the user chose to leave."""
        if self._left or not (self._detached or self.switch):
            return
        if self._own_turn in self._open_turns:
            self._interrupted_turns.add(self._own_turn)
            await client.turn_interrupt(session_id=self.session_id, turn_id=self._own_turn)
        if stop_session and self._open_turns <= {self._own_turn}:
            await client.session_stop(session_id=self.session_id)

    def end_output(self) -> None:
        """Prints what there is of an answer that the chat does not see the end of."""
        self._transcript.end()

    def unsent_text(self) -> list[str]:
        """What the user typed and the session never got, once the chat has ended."""
        return []

    @contextmanager
    def _showing_refusals(self) -> Iterator[None]:
        try:
            yield
        except (Failure, *REFUSALS) as error:
            self._failed = True
            screen.say(("red", "hostler: "), str(error))

    async def _run_command(self, client: Client, text: str, choose: Choose) -> bool:
        with redirect_stdout(sys.stderr if self._options.as_json else sys.stdout):
            outcome = await slash.run_command(client, self.session_id, text, choose)
        if isinstance(outcome, slash.Switch):
            self.switch = outcome
        return bool(outcome)

    @contextmanager
    def _input_of(self, text: str, mentioned: Sequence[p.Input] = ()) -> Iterator[list[p.Input]]:
        """The attachments from the command line are used up, unless the block fails for another cause."""
        input: list[p.Input] = [p.TextInput(text=text)]
        if is_host_command(input):
            yield input
            return
        try:
            yield [*input, *mentioned, *self._options.attachments]
        except p.HostlerError as error:
            if error.data.type in _BAD_INPUT and self._options.attachments and not self.is_scripted:
                self._options.attachments = []  # Or every later prompt would be refused too.
                screen.say(("yellow", "! What --file and --image named is no longer attached."))
            raise
        self._options.attachments = []

    def _track(self, entry: p.SessionEvent) -> None:
        self._seq = entry.seq
        if isinstance(entry.event, p.TurnCompleted):
            self._open_turns.discard(entry.turn_id or "")
        elif entry.turn_id:
            self._open_turns.add(entry.turn_id)

    def _take(self, entry: p.SessionEvent, *, asks_us: bool, counts: bool) -> None:
        """`counts` says that the event's turn decides the exit code."""
        self._track(entry)
        match event := entry.event:
            case p.ApprovalRequested() if asks_us:
                self._pending[event.approval_id] = event
                self._ring_if_long()
            case p.ApprovalResolved():
                self._pending.pop(event.approval_id, None)
            case p.Notice(code="calls_refused") if counts:  # The provider has no way to ask.
                self._refused_unasked = True
            case p.TurnCompleted():
                self.turns_ended += 1
                self._failed |= counts and (
                    event.status != "completed" if self.is_scripted else event.status == "failed"
                )
                if not self._busy and (counts or not self.is_scripted):
                    self._ring_if_long()

    def _ring_if_long(self) -> None:
        """The user has probably turned to something else."""
        if trio.current_time() - self._user_acted_at >= _LONG_SECONDS:
            screen.bell()

    def _show(self, entry: p.SessionEvent) -> None:
        if not self._options.as_json:
            self._transcript.show(entry.event)
            return
        screen.json(entry.to_wire(), indent=None)
        if isinstance(entry.event, p.TurnCompleted) and entry.event.error:
            show_failure(entry.event.error)

    async def _with_local_file(self, client: Client, entry: p.SessionEvent) -> p.SessionEvent:
        """A file that a remote agent made is fetched, so that the path which is shown can be opened."""
        if not (isinstance(made := entry.event, p.FileMade) and self._options.remote and not self._options.as_json):
            return entry
        try:
            file = await client.file_read(session_id=self.session_id, path=made.path)
        except p.HostlerError as error:
            return entry.model_copy(update={"event": p.FileMade(path=f"{made.path} (on the server. {error})")})
        copy = Path(tempfile.mkdtemp(prefix="hostler-")) / PurePath(made.path).name
        copy.write_bytes(base64.b64decode(file.data))
        return entry.model_copy(update={"event": p.FileMade(path=str(copy))})
