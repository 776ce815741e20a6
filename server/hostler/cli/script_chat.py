"""Runs prompts that come one at a time, from the command line or from stdin. It shows no other window's turns."""

import sys
from collections import deque
from functools import cached_property
from typing import TYPE_CHECKING, Self
from uuid import uuid4

import trio

from hostler import protocol as p
from hostler.client import Answer, Client
from hostler.text import text_of

from . import approvals, slash
from .chat import Chat, ChatOptions
from .choices import list_options
from .errors import CtrlC
from .frames import pause_after_frame, spinner
from .progress import next_event
from .screen import can_ask, is_terminal, one_line, screen
from .signals import INTERRUPTED
from .stdin import Script

if TYPE_CHECKING:
    from .keyboard import Keyboard


async def start_turn(client: Client, session_id: str, input: list[p.Input], options: ChatOptions, key: str) -> str:
    """Nobody can be asked whether an unknown `/word` is meant for the model, so it is sent after a warning."""

    async def start(check_command: bool | None) -> str:
        turn = await client.turn_start(
            session_id=session_id,
            input=input,
            idempotency_key=key,
            output_schema=options.output_schema,
            check_command=check_command,
        )
        return turn.turn_id

    try:
        return await start(text_of(input).lstrip().startswith("/") or None)
    except p.HostlerError as error:
        if error.data.type != "unknown_command":
            raise
        screen.say(("yellow", f"! {slash.unknown_command(error)} It goes to the model as text."))
    return await start(None)


class ScriptChat(Chat):
    is_scripted = True

    def __init__(self, session: p.Session, options: ChatOptions, script: Script, *, is_new: bool) -> None:
        super().__init__(session, options, is_new=is_new)
        self._script = script
        self._interrupted = False
        self._unsent: tuple[str, str] | None = None
        """A prompt with its idempotency key, until the server has confirmed it."""
        self._held: deque[p.SessionEvent] = deque()
        """Events that arrived while the user was answering."""

    @property
    def exit_code(self) -> int:
        return INTERRUPTED if self._interrupted else super().exit_code

    @property
    def _busy(self) -> bool:
        return self._own_turn in self._open_turns

    @cached_property
    def _keyboard(self) -> "Keyboard":
        from .keyboard import Keyboard  # Slow to import, and a pipe never needs it.

        return Keyboard()

    def moved_to(self, switch: slash.Switch) -> Self:
        chat = type(self)(switch.session, self._options, self._script, is_new=switch.is_new)
        chat._failed, chat._refused_unasked = self._failed, self._refused_unasked
        return chat

    async def run(self, client: Client) -> None:
        self._client = client
        self._held.clear()
        self._interrupted_turns.clear()
        resumed = await client.session_resume(session_id=self.session_id, after_seq=self._seq)
        if self._interrupted:  # The connection was lost, perhaps with the interrupt.
            await self.interrupt()
        for request in resumed.pending_approvals:
            if self.was_stopped or self._own_turn:
                self._pending[request.approval_id] = request
            else:
                _show_others_request(request)
        while True:
            with self._showing_refusals():
                await self._send()
            self._unsent = None
            await self._follow()
            if self._left or self.switch:
                return
            text = await self._next_prompt()
            if text is None or text.strip().lower() in slash.EXITS:
                return
            self._unsent, self._user_acted_at = (text, str(uuid4())), trio.current_time()

    async def interrupt(self) -> bool:
        if self._interrupt_sent or not self._busy:
            return False
        self._interrupted, self._interrupted_turns = True, {self._own_turn or ""}
        await self._client.turn_interrupt(session_id=self.session_id, turn_id=self._own_turn)
        return True

    async def _next_prompt(self) -> str | None:
        return None if self._interrupted else await self._script()

    async def _send(self) -> None:
        if not self._unsent:
            return
        # A command is not sent again after a reconnect: a second /undo would take back another turn.
        (text, key), self._unsent = self._unsent, None
        if not await self._run_command(self._client, text, list_options):
            self._unsent = text, key
            with self._input_of(text) as input:
                self._own_turn = await start_turn(self._client, self.session_id, input, self._options, key)
            self._unsent = None
        last_seq = (await self._client.session_read(session_id=self.session_id)).session.last_seq
        while self._seq < last_seq:
            await self._take_next()

    async def _follow(self) -> None:
        while (self._busy or self._pending or self._held) and not self._left:
            if self._pending and not self._interrupt_sent:
                await self._answer(next(iter(self._pending.values())))
                continue
            async with trio.open_nursery() as tasks:
                tasks.start_soon(self._while_waiting)
                await self._take_next()
                while self._busy and (not self._pending or self._interrupt_sent):
                    await self._take_next()
                tasks.cancel_scope.cancel()
        screen.end_line()

    async def _while_waiting(self) -> None:
        """Shows the turn's progress."""
        if not is_terminal(sys.stdout):
            return
        began = now = trio.current_time()
        while True:
            await pause_after_frame(now)
            now = trio.current_time()
            doing, keys = ("Interrupting", "leaves") if self._interrupt_sent else ("Working", "interrupts")
            activity = f"{spinner()} {doing}, {now - began:.0f} s. Ctrl-C {keys}."
            screen.status(activity, preview=self._transcript.unfinished())

    async def _answer(self, request: p.ApprovalRequested) -> None:
        self._transcript.show_request(request)
        answer = await self._ask(request) if can_ask() else approvals.refuse_unasked(request)
        if answer and await approvals.respond(self._client, self.session_id, request, answer):
            self._refused_unasked |= not can_ask()
        del self._pending[request.approval_id]

    async def _ask(self, request: p.ApprovalRequested) -> Answer | None:
        """None if it needs no answer any more."""

        def settles(entry: p.SessionEvent) -> bool:
            return isinstance(entry.event, p.ApprovalResolved) and entry.event.approval_id == request.approval_id

        async def hold_events() -> None:
            is_settled = any(map(settles, self._held))
            while not is_settled:
                self._held.append(await next_event(self._client, self.session_id))
                is_settled = settles(self._held[-1])
            tasks.cancel_scope.cancel()

        answer, stops = None, False
        async with trio.open_nursery() as tasks:
            tasks.start_soon(hold_events)
            try:
                answer = await approvals.ask(self._keyboard, request)
            except CtrlC:
                stops = True
            except EOFError:  # A closed terminal reads the same as Ctrl-D, and must not end a detached turn.
                stops, self._left = True, self._detached
            tasks.cancel_scope.cancel()
        self._user_acted_at = trio.current_time()
        if stops and not self._left and not await self.interrupt():
            return Answer("deny")
        return answer

    async def _take_next(self) -> None:
        entry = self._held.popleft() if self._held else await next_event(self._client, self.session_id)
        if entry.seq <= self._seq:  # A spawn or a fork sends the whole past, which the recap has covered.
            return
        is_own = entry.turn_id in (None, self._own_turn)
        is_prompt = isinstance(entry.event, p.UserMessage) and entry.turn_id not in self._open_turns
        if is_own:
            entry = await self._with_local_file(self._client, entry)
        self._take(entry, asks_us=is_own or self.was_stopped, counts=is_own)
        if is_own and (self._options.as_json or not is_prompt):
            self._show(entry)
        elif isinstance(entry.event, p.ApprovalRequested) and not self.was_stopped:
            _show_others_request(entry.event)


def _show_others_request(request: p.ApprovalRequested) -> None:
    """A script's prompt is queued behind that turn, and would otherwise seem to hang."""
    screen.say(("yellow", f"! An earlier turn waits for an answer: {one_line(request.title)}"))
    screen.say(("dim", "  `hostler attach` can give it."))
