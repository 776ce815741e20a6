"""The chat's side of the display. It gathers what is to be shown, and waits for what the user does."""

import math
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

import trio

from ..choices import Option
from ..frames import pause_after_frame
from ..screen import screen
from .display import Display
from .messages import Action, Frame, Key, Line, Picker, Question, Reply


class View:
    def __init__(self) -> None:
        token = trio.lowlevel.current_trio_token()
        self.display = Display(lambda action: token.run_sync_soon(self._receive, action))
        self._send_key, self.keys = trio.open_memory_channel[Key](math.inf)
        """Those that must not wait for a command to end."""
        self._send_order, self.orders = trio.open_memory_channel[Line | Key](math.inf)
        """Lines, and the keys that change a choice. A prompt runs with the choices that were made before it."""
        self.lines_done = 0
        self._changed = trio.Event()
        self._output: list[str] = []
        self._returned: list[str] = []
        self._question: Question | None = None
        self._picker: Picker | None = None
        self._replies: dict[Question | Picker, trio.MemorySendChannel[str | int | None]] = {}

    @asynccontextmanager
    async def shown(self, frame: Callable[[], Frame]) -> AsyncIterator[None]:
        """`frame` says how the chat stands. It is asked after each `redraw`, and again and again during a turn."""
        try:
            with screen.handed_to(self._write):
                async with trio.open_nursery() as tasks:
                    self._send(frame())
                    tasks.start_soon(self.display.run)
                    tasks.start_soon(self._keep_drawing, frame)
                    yield
                    tasks.cancel_scope.cancel()
        finally:
            self._send(Frame())
            self.display.flush()

    def redraw(self) -> None:
        self._changed.set()

    def put_back(self, text: str) -> None:
        self._returned.append(text)
        self.redraw()

    def unsent_text(self) -> list[str]:
        """After `shown`: the lines that still waited for their turn, and the draft."""
        orders = [self.orders.receive_nowait() for _ in range(self.orders.statistics().current_buffer_used)]
        texts = [*(order.text for order in orders if isinstance(order, Line)), self.display.draft()]
        return [text for text in texts if text.strip()]

    async def answer(self, approval_id: str, label: str, text: str) -> str:
        self._question = Question(label, text, approval_id)
        try:
            return str(await self._reply_to(self._question))
        finally:
            self._question = None

    async def choose(self, title: str, options: Sequence[Option], present: int | None) -> int | None:
        self._picker = Picker(title, options, present)
        try:
            chosen = await self._reply_to(self._picker)
            return chosen if isinstance(chosen, int) else None
        finally:
            self._picker = None

    async def _reply_to(self, asking: Question | Picker) -> str | int | None:
        self._replies[asking], reply = trio.open_memory_channel[str | int | None](1)
        self.redraw()
        try:
            return await reply.receive()
        finally:
            del self._replies[asking]
            self.redraw()

    def _receive(self, action: Action) -> None:
        if isinstance(action, Reply):
            if waiting := self._replies.get(action.to):
                waiting.send_nowait(action.value)
        elif isinstance(action, Line) or action in ("mode", "model", "effort"):
            self._send_order.send_nowait(action)
        else:
            self._send_key.send_nowait(action)

    def _write(self, text: str) -> None:
        self._output.append(text)
        self.redraw()

    async def _keep_drawing(self, frame: Callable[[], Frame]) -> None:
        while True:
            began, latest = trio.current_time(), frame()
            self._changed = trio.Event()
            self._send(latest)
            await pause_after_frame(began)
            with trio.move_on_after(0.1 if latest.activity or self._question else math.inf):
                await self._changed.wait()

    def _send(self, frame: Frame) -> None:
        output, self._output = "".join(self._output), []
        returned, self._returned = self._returned, []
        self.display.show(
            replace(
                frame,
                output=output,
                returned=returned,
                question=self._question,
                picker=self._picker,
                lines_done=self.lines_done,
            )
        )


@dataclass(frozen=True)
class ApprovalAsker:
    view: View
    approval_id: str

    async def answer(self, label: str, text: str = "") -> str:
        return await self.view.answer(self.approval_id, label, text)
