"""One session as the user sees it. It outlives a connection, so that a dropped one can be made again."""

import base64
import sys
import tempfile
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext, redirect_stdout
from itertools import cycle
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import trio

from hostler import protocol as p
from hostler.client import Client, RpcError

from . import approvals, slash
from .errors import CtrlC, Failure
from .progress import next_event, recent_events
from .screen import SPINNER, can_ask, is_terminal, one_line, screen
from .signals import INTERRUPTED
from .stdin import Script
from .transcript import Transcript, show_failure

if TYPE_CHECKING:
    from .keyboard import Keyboard

_RECAP_TURNS = 3


class _Left(Exception):
    """The user leaves while a turn goes on."""


class Chat:
    def __init__(
        self,
        session: p.Session,
        script: Script | None,
        *,
        as_json: bool,
        remote: bool,
        output_schema: dict[str, Any] | None = None,
        is_visitor: bool = False,
    ) -> None:
        """With a `script` it runs those prompts, and shows no other window's turns.

        A visitor interrupts only the turns that were typed here.
        """
        self.session_id = session.session_id
        self.turns_ended = 0
        self.interrupted = False
        self._failed = False
        self._refused_unasked = False
        self._script = script
        self.is_scripted = script is not None
        self._as_json = as_json
        self._remote = remote
        self._output_schema = output_schema
        self._is_visitor = is_visitor
        self._detached = bool(session.detached)
        self._left = False
        self.was_stopped = session.status == "stopped"
        """No other window runs the session, so the approvals of its queued turns are ours to answer."""
        self._seq = 0
        self._unsent: tuple[str, str] | None = None
        """A prompt with its idempotency key, until the server has confirmed it."""
        self._own_turn: str | None = None
        self._open_turns: set[str] = set()
        self._pending: dict[str, p.ApprovalRequested] = {}
        self._held: deque[p.SessionEvent] = deque()
        """Events that arrived while the user was typing."""
        self._commands = list(slash.NAMES)
        self._transcript = Transcript(in_chat=not self.is_scripted, typed=output_schema is not None)
        self._keyboard: Keyboard | None = None
        self._interrupt_sent = False

    @property
    def exit_code(self) -> int:
        if self.interrupted:
            return INTERRUPTED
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

    async def recap(self, client: Client) -> None:
        """Catches up with a session that has a past, and shows its last turns."""
        events = await recent_events(client, self.session_id)
        starts = [entry.seq for entry in events if isinstance(entry.event, p.UserMessage)][-_RECAP_TURNS:]
        for entry in events:
            self._track(entry)
            if not (self.is_scripted or self._as_json) and entry.seq >= min(starts, default=0):
                self._transcript.show(entry.event)

    async def run(self, client: Client) -> None:
        """Returns when the turn or the chat has ended. After `Disconnected` it can be called with a new client."""
        self._client = client
        self._held.clear()
        self._interrupt_sent = False
        resumed = await client.session_resume(session_id=self.session_id, after_seq=self._seq)
        if self.interrupted:  # The connection was lost, perhaps with the interrupt.
            await self.interrupt()
        if self.was_stopped or self._own_turn or not self.is_scripted:
            self._pending |= {request.approval_id: request for request in resumed.pending_approvals}
        else:
            for request in resumed.pending_approvals:
                self._show_others_request(request)
        if not self.is_scripted:
            await self._catch_up(resumed.session.last_seq)
        with nullcontext() if self.is_scripted else self._keys().taken():
            while True:
                try:
                    await self._send()
                except (Failure, p.HostlerError, RpcError) as error:
                    self._unsent, self._failed = None, True
                    screen.say(("red", "hostler: "), str(error))
                try:
                    await self._follow()
                except* _Left:
                    self._left = True
                if self.interrupted or self._left:
                    return
                text = await (self._script or self._read_prompt)()
                if text is None or text.strip() in slash.EXITS:
                    return
                if text:
                    self._unsent = text, str(uuid4())
                    if not self.is_scripted:
                        self._failed = self._refused_unasked = False  # As in a shell, the last thing typed decides.

    async def interrupt(self) -> bool:
        """False if no turn runs that it may interrupt, or if it has been interrupted once already."""
        if self._interrupt_sent or not self._busy or self._only_watches:
            return False
        self._interrupt_sent = True
        self.interrupted = self.is_scripted  # A chat goes on after an interrupt, and a script ends.
        turn_id = self._own_turn if self.is_scripted or self._is_visitor else None
        await self._client.turn_interrupt(session_id=self.session_id, turn_id=turn_id)
        return True

    async def end_own_work(self, client: Client, *, stop_session: bool) -> None:
        """Does for a detached session what the end of our server does for any other, unless the user chose to leave."""
        if self._left or not self._detached:
            return
        if self._own_turn in self._open_turns:
            self._interrupt_sent = True
            await client.turn_interrupt(session_id=self.session_id, turn_id=self._own_turn)
        if stop_session and self._open_turns <= {self._own_turn}:
            await client.session_stop(session_id=self.session_id)

    @property
    def _only_watches(self) -> bool:
        return self._is_visitor and self._own_turn not in self._open_turns

    @property
    def _busy(self) -> bool:
        return self._own_turn in self._open_turns if self.is_scripted else bool(self._open_turns)

    def _keys(self) -> "Keyboard":
        if self._keyboard is None:
            from .keyboard import Keyboard  # Slow to import, and a script never needs it.

            self._keyboard = Keyboard(self._commands)
        return self._keyboard

    async def _read_prompt(self) -> str | None:
        """None when the user leaves. Empty when an event arrived that must be shown first."""
        screen.say()
        warned = False
        async with self._holding_events(until=self._needs_showing):
            while True:
                try:
                    if (text := await self._keys().prompt()).strip():
                        return text
                except EOFError:
                    return None
                except CtrlC:
                    if warned:
                        return None
                    screen.say(("dim", "Press Ctrl-C again, or Ctrl-D, to leave."))
                    warned = True
        return ""

    def _needs_showing(self, entry: p.SessionEvent) -> bool:
        return isinstance(entry.event, p.UserMessage | p.TurnStarted | p.Notice | p.ApprovalRequested)

    async def _send(self) -> None:
        if not self._unsent:
            return
        # A command is not sent again after a reconnect: a second /undo would take back another turn.
        text, key = self._unsent
        self._unsent = None
        with redirect_stdout(sys.stderr if self._as_json else sys.stdout):
            was_command = await slash.run_command(self._client, self.session_id, text)
        if not was_command:
            self._unsent = text, key
            turn = await self._client.turn_start(
                session_id=self.session_id,
                input=[p.TextInput(text=text)],
                idempotency_key=key,
                output_schema=self._output_schema,
            )
            self._unsent, self._own_turn = None, turn.turn_id
        await self._catch_up((await self._client.session_read(session_id=self.session_id)).session.last_seq)

    async def _follow(self) -> None:
        while self._busy or self._pending or self._held:
            if self._pending and not self._interrupt_sent:
                await self._answer(next(iter(self._pending.values())))
                continue
            async with trio.open_nursery() as tasks:
                tasks.start_soon(self._show_progress)
                if not self.is_scripted:
                    tasks.start_soon(self._watch_keys)
                await self._take(await self._next())
                while self._busy and (not self._pending or self._interrupt_sent):
                    await self._take(await self._next())
                tasks.cancel_scope.cancel()
            self._interrupt_sent = self._interrupt_sent and self._busy
        screen.end_line()

    async def _watch_keys(self) -> None:
        while True:
            if await self._keys().interruption(self._detached) == "ctrl-d" or self._only_watches:
                raise _Left
            if not await self.interrupt():
                raise KeyboardInterrupt

    async def _show_progress(self) -> None:
        if not (is_terminal(sys.stderr) and sys.stdout.isatty()):
            return
        began = trio.current_time()
        for frame in cycle(SPINNER):
            await trio.sleep(0.2)
            doing = "Interrupting" if self._interrupt_sent else "Working"
            screen.status(f"{frame} {doing}, {trio.current_time() - began:.0f} s. {self._keys_help()}")

    def _keys_help(self) -> str:
        if self._interrupt_sent:
            return "Ctrl-C leaves."
        if self._only_watches:
            return "Ctrl-C leaves it running."
        return "Ctrl-C interrupts" + (", Ctrl-D leaves it running." if self._detached and not self.is_scripted else ".")

    async def _answer(self, request: p.ApprovalRequested) -> None:
        def settles(entry: p.SessionEvent) -> bool:
            return isinstance(entry.event, p.ApprovalResolved) and entry.event.approval_id == request.approval_id

        answer: approvals.Answer | None = None
        self._transcript.show_request(request)
        if can_ask():
            stop = leave = False
            async with self._holding_events(until=settles):
                try:
                    answer = await approvals.ask(self._keys(), request)
                except CtrlC:
                    stop = True
                except EOFError:  # A closed terminal reads the same as Ctrl-D, and must not end a detached turn.
                    stop, leave = True, self._detached
            if leave or (stop and self._only_watches):
                raise _Left
            if stop and self._busy:
                await self.interrupt()
            elif stop:
                answer = "deny", None, None
        else:
            answer = approvals.refuse_unasked(request)
        if answer and await approvals.respond(self._client, self.session_id, request, answer):
            self._refused_unasked |= not can_ask()
        del self._pending[request.approval_id]

    def _show_others_request(self, request: p.ApprovalRequested) -> None:
        """A script's prompt is queued behind that turn, and would otherwise seem to hang."""
        screen.say(("yellow", f"! An earlier turn waits for an answer: {one_line(request.title)}"))
        screen.say(("dim", "  `hostler attach` can give it."))

    @asynccontextmanager
    async def _holding_events(self, until: Callable[[p.SessionEvent], bool]) -> AsyncIterator[None]:
        """Keeps events off the screen while the user types. One for which `until` is true cancels the block."""

        async def hold() -> None:
            done = any(map(until, self._held))
            while not done:
                self._held.append(await self._receive())
                done = until(self._held[-1])
            tasks.cancel_scope.cancel()

        async with trio.open_nursery() as tasks:
            tasks.start_soon(hold)
            yield
            tasks.cancel_scope.cancel()

    async def _catch_up(self, seq: int) -> None:
        while self._seq < seq:
            await self._take(await self._next())

    async def _next(self) -> p.SessionEvent:
        return self._held.popleft() if self._held else await self._receive()

    async def _receive(self) -> p.SessionEvent:
        """A spawn or a fork sends the whole past, which the recap has covered."""
        while (entry := await next_event(self._client, self.session_id)).seq <= self._seq:
            pass
        return entry

    def _track(self, entry: p.SessionEvent) -> None:
        self._seq = entry.seq
        if isinstance(entry.event, p.TurnCompleted):
            self._open_turns.discard(entry.turn_id or "")
        elif entry.turn_id:
            self._open_turns.add(entry.turn_id)
        elif isinstance(entry.event, p.ProviderStarted):
            own = [f"/{command.name}" for command in entry.event.commands or ()]
            self._commands[:] = dict.fromkeys(slash.NAMES + own)

    async def _take(self, entry: p.SessionEvent) -> None:
        if entry.seq <= self._seq:
            return
        event, is_own = entry.event, entry.turn_id in (None, self._own_turn)
        if isinstance(event, p.FileMade) and self._remote and not self._as_json:
            event = await self._download(event)
        was_typed_here = is_own and isinstance(event, p.UserMessage) and entry.turn_id not in self._open_turns
        self._track(entry)
        match event:
            case p.ApprovalRequested() if is_own or self.was_stopped or not self.is_scripted:
                self._pending[event.approval_id] = event
            case p.ApprovalRequested():
                self._show_others_request(event)
            case p.ApprovalResolved():
                self._pending.pop(event.approval_id, None)
            case p.Notice(code="calls_refused") if is_own:  # The provider has no way to ask.
                self._refused_unasked = True
            case p.TurnCompleted():
                self.turns_ended += 1
                if (is_own or self._is_visitor) and (
                    event.status == "failed" or (self.is_scripted and event.status != "completed")
                ):
                    self._failed = True
        if self.is_scripted and not is_own:
            return
        if self._as_json:
            screen.json(entry.to_wire(), indent=None)
            if isinstance(event, p.TurnCompleted) and event.error:
                show_failure(event.error)
        elif not was_typed_here:
            self._transcript.show(event)

    async def _download(self, made: p.FileMade) -> p.FileMade:
        try:
            file = await self._client.file_read(session_id=self.session_id, path=made.path)
        except p.HostlerError as error:
            return p.FileMade(path=f"{made.path} (on the server. {error})")
        copy = Path(tempfile.mkdtemp(prefix="hostler-")) / PurePosixPath(made.path).name
        copy.write_bytes(base64.b64decode(file.data))
        return p.FileMade(path=str(copy))
