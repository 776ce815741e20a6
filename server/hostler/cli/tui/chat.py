"""A session in a terminal, where the user can type at any time."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self
from uuid import uuid4

import trio

from hostler import protocol as p
from hostler.client import Client, Disconnected
from hostler.text import summary_of, text_of

from .. import approvals, slash
from ..attachments import mentioned, mentioned_on_server
from ..chat import Chat, ChatOptions
from ..choices import Choices
from ..errors import Failure
from ..frames import spinner
from ..progress import event_of
from ..screen import Span, one_line, screen
from . import keys
from .messages import Frame, Key, Line
from .surroundings import Surroundings
from .view import ApprovalAsker, View
from .waiting import Waiting

_NOTES = 5


class TerminalChat(Chat):
    is_scripted = False

    def __init__(
        self,
        session: p.Session,
        options: ChatOptions,
        *,
        is_new: bool,
        is_visitor: bool = False,
        view: View | None = None,
    ) -> None:
        """A visitor interrupts only the turns that were typed here."""
        super().__init__(session, options, is_new=is_new)
        self._is_visitor = is_visitor
        self._workspace = session.workspace
        self._folder = None if options.remote else Path(session.worktree or session.workspace)
        self._has_history = view is not None
        self._view = view or View()
        self._around = Surroundings(self.session_id, self._folder, self._view.redraw)
        self._waiting = Waiting()
        self._drafts: dict[str, str] = {}
        """Of the prompts that were sent from here, by their text."""
        self._unsent: tuple[Line, str] | None = None
        """A prompt with its idempotency key, until the server has confirmed it."""
        self._warned_of: str | None = None
        """What the user must do a second time for it to count: a key, or a line with an unknown command or file."""
        self._busy_since = trio.current_time()
        self._took_event = trio.Event()

    @property
    def _busy(self) -> bool:
        return bool(self._open_turns)

    @property
    def _only_watches(self) -> bool:
        return self._is_visitor and self._own_turn not in self._open_turns

    def moved_to(self, switch: slash.Switch) -> Self:
        return type(self)(switch.session, self._options, is_new=switch.is_new, view=self._view)

    def keyboard_taken(self) -> AbstractContextManager[object]:
        return self._view.display.raw_mode()

    def unsent_text(self) -> list[str]:
        return [*([self._unsent[0].text] if self._unsent else []), *self._view.unsent_text()]

    async def run(self, client: Client) -> None:
        if self.switch:
            return
        self._client = client
        self._interrupted_turns.clear()
        resumed = await client.session_resume(session_id=self.session_id, after_seq=self._seq)
        self._pending = {request.approval_id: request for request in resumed.pending_approvals}
        with self._showing_refusals():
            await self._around.read(client)
            if not self._has_history:
                self._has_history = True
                self._view.display.remember(reversed((await client.session_prompts(workspace=self._workspace)).prompts))
        try:
            async with self._view.shown(self._frame), trio.open_nursery() as tasks:
                self._leave = tasks.cancel_scope.cancel
                tasks.start_soon(self._follow_events)
                tasks.start_soon(self._follow_keys)
                tasks.start_soon(self._around.keep_status, client)
                tasks.start_soon(self._around.keep_files)
                await self._catch_up(resumed.session.last_seq)
                tasks.start_soon(self._answer_approvals)
                await self._follow_orders()
        except* EOFError:  # The terminal is closed, which must not end a detached turn.
            self._left = True

    async def interrupt(self) -> bool:
        if self._interrupt_sent or not self._busy or self._only_watches:
            return False
        self._interrupted_turns = {self._own_turn or ""} if self._is_visitor else set(self._open_turns)
        await self._client.turn_interrupt(
            session_id=self.session_id, turn_id=self._own_turn if self._is_visitor else None
        )
        return True

    # What the session does

    async def _follow_events(self) -> None:
        async for news in self._client.notifications:
            self._around.note(news)
            # A spawn or a fork sends the whole past, which the recap has covered.
            if (entry := event_of(news, self.session_id)) and entry.seq > self._seq:
                if not self._busy:
                    self._busy_since = trio.current_time()
                self._show(await self._with_local_file(self._client, entry))
                self._take(entry, asks_us=True, counts=self._is_visitor or entry.turn_id in (None, self._own_turn))
                self._took_event.set()
                self._took_event = trio.Event()
                self._view.redraw()

    def _show(self, entry: p.SessionEvent) -> None:
        """A message is shown in the place where the model got it."""
        event, as_json = entry.event, self._options.as_json
        for message, delivered in self._waiting.settled_by(entry):
            if not delivered:
                self._offer_again(message)
            elif not as_json:
                self._transcript.show(message)
        waits = isinstance(event, p.UserMessage) and (event.steer or self._open_turns - {entry.turn_id})
        if waits and isinstance(event, p.UserMessage):
            self._waiting.add(entry, event)
        if as_json or not (waits or isinstance(event, p.SteerResolved)):
            super()._show(entry)

    def _offer_again(self, message: p.UserMessage) -> None:
        self._transcript.unfinished()
        text = text_of(message.input)
        if text in self._drafts:
            self._view.put_back(self._drafts[text])
            screen.say(("yellow", "! Not sent, and back in the editor: "), one_line(text))
        else:
            screen.say(("yellow", "! Not sent: "), one_line(summary_of(message.input)))

    async def _catch_up(self, seq: int) -> None:
        while self._seq < seq:
            await self._took_event.wait()

    async def _answer_approvals(self) -> None:
        while True:
            while not self._pending or self._interrupt_sent:
                await self._took_event.wait()
            request = next(iter(self._pending.values()))
            self._transcript.show_request(request)
            async with trio.open_nursery() as tasks:
                tasks.start_soon(self._ask, request)
                while request.approval_id in self._pending:
                    await self._took_event.wait()
                tasks.cancel_scope.cancel()

    async def _ask(self, request: p.ApprovalRequested) -> None:
        while True:
            answer = await approvals.ask(ApprovalAsker(self._view, request.approval_id), request)
            self._user_acted_at = trio.current_time()
            with self._showing_refusals():
                await approvals.respond(self._client, self.session_id, request, answer)
                return

    # What the user does

    async def _follow_keys(self) -> None:
        async for key in self._view.keys:
            if key == "mention":
                self._around.want_files()
            else:
                with self._showing_refusals():
                    await self._stop_or_leave(key)
            self._view.redraw()

    async def _stop_or_leave(self, key: Key) -> None:
        if not self._busy:
            if key == "ctrl-d" or key == self._warned_of:
                self._leave()
            elif key == "ctrl-c":
                self._warned_of = key
        elif key == "ctrl-d" and not self._detached:
            if key == self._warned_of:
                self._leave()
            self._warned_of = key
        elif key == "ctrl-d" or (key == "ctrl-c" and self._only_watches):
            self._left = True
            self._leave()
        elif not await self.interrupt() and key == "ctrl-c":
            raise KeyboardInterrupt

    async def _follow_orders(self) -> None:
        if self._unsent:
            await self._carry_out(*self._unsent)
        async for order in self._view.orders:
            if isinstance(order, Line):
                try:
                    await self._carry_out(order, str(uuid4()))
                finally:
                    self._view.lines_done += 1
            else:
                choices = Choices(self._client, self.session_id, self._view.choose)
                with self._showing_refusals():
                    await {"mode": choices.next_mode, "effort": choices.next_effort, "model": choices.model}[order]()
                    await self._around.read(self._client)
            self._view.redraw()
            if self.switch:
                self._left = self._busy
                self._leave()
                return

    async def _carry_out(self, line: Line, key: str) -> None:
        name = slash.name_of(line.text)
        if name in slash.EXITS:
            self._left = self._busy
            self._leave()
            return
        self._failed = self._refused_unasked = False  # As in a shell, the last thing typed decides.
        insists, self._warned_of = line.text == self._warned_of, None
        self._user_acted_at = trio.current_time()
        with self._showing_refusals():
            if slash.is_own(name):
                await self._run_own_command(name, line.text)
            else:
                await self._send(line, key, insists=insists)
            await self._catch_up((await self._client.session_read(session_id=self.session_id)).session.last_seq)
            await self._around.read(self._client)

    async def _run_own_command(self, name: str, text: str) -> None:
        self._transcript.show(p.UserMessage(input=[p.TextInput(text=text)]))
        if name in slash.SWITCHES and self._busy and not self._detached:
            raise Failure(f"A turn is running. Wait for its end, or press Esc, before {name}.")
        await self._run_command(self._client, text, self._view.choose)
        if name == "/help":
            screen.gap()
            slash.show_help(keys.HELP)

    async def _send(self, line: Line, key: str, *, insists: bool) -> None:
        """Whatever keeps a prompt from the session, its text goes back to the editor."""
        is_again, self._unsent = self._unsent is not None, None
        self._drafts[line.text] = line.draft
        # Only what the user could see attaches a file. A long paste may be a stranger's text.
        unchecked = [] if self._folder or insists else mentioned_on_server(line.draft)
        try:
            with self._input_of(line.text, mentioned(line.draft, self._folder) if self._folder else unchecked) as input:
                if self._busy and not is_again and self._options.output_schema is None:
                    steer = await self._client.turn_steer(
                        session_id=self.session_id, input=input, check_command=not insists
                    )
                    self._own_turn = self._own_turn if steer.steered else steer.turn_id
                else:
                    self._unsent = line, key
                    turn = await self._client.turn_start(
                        session_id=self.session_id,
                        input=input,
                        idempotency_key=key,
                        output_schema=self._options.output_schema,
                        check_command=not insists,
                    )
                    self._unsent, self._own_turn = None, turn.turn_id
        except (Disconnected, trio.Cancelled):
            if not self._unsent:  # A steer has no key, so only the user may send it again.
                self._view.put_back(line.draft)
            raise
        except Exception as error:
            self._unsent = None
            self._view.put_back(line.draft)
            if isinstance(error, p.HostlerError) and error.data.type == "unknown_command":
                problem = slash.unknown_command(error)
            elif isinstance(error, p.HostlerError) and error.data.type == "not_found" and unchecked:
                problem = error.message
            else:
                raise
            self._warned_of = line.text
            screen.say(("yellow", f"! {problem} Press Enter again to send it as text."))

    # What is shown around the editor

    def _frame(self) -> Frame:
        return Frame(
            preview=self._transcript.unfinished(),
            activity=self._activity(),
            notes=list(self._notes()),
            status=self._around.status,
            commands=self._around.commands,
            files=self._around.files,
        )

    def _activity(self) -> str:
        if not self._busy:
            return ""
        doing, keys = (
            "Working",
            "Esc interrupts" + (", Ctrl-D leaves it running." if self._detached else ", Enter steers."),
        )
        if self._interrupt_sent:
            doing, keys = "Interrupting", "Ctrl-C leaves."
        elif self._only_watches:
            keys = "Ctrl-C leaves it running."
        return f"{spinner()} {doing}, {trio.current_time() - self._busy_since:.0f} s. {keys}"

    def _notes(self) -> Iterator[Span]:
        waiting = list(self._waiting)
        for message in waiting[:_NOTES]:
            yield "cyan", f"  Waiting: {one_line(summary_of(message.input))}"
        if len(waiting) > _NOTES:
            yield "cyan", f"  … and {len(waiting) - _NOTES} more"
        if attachments := self._options.attachments:
            yield "dim", f"  {one_line(summary_of(attachments))}"
        if self._warned_of == "ctrl-c" and not self._busy:
            yield "dim", "  Press Ctrl-C again, or Ctrl-D, to leave."
        if self._warned_of == "ctrl-d" and self._busy:
            yield "dim", "  Leaving ends the turn. Press Ctrl-D again to do so."
