"""Reads one line or one key at a time, for the commands that do not keep an editor on the screen."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import trio
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.shortcuts import CompleteStyle

from hostler.platform.job_control import suspend

from .app_thread import encodable, on_ctrl_z, run_app, terminal_output
from .approvals import QUIET_SECONDS
from .errors import CtrlC
from .screen import screen

_POLL_SECONDS = 0.05


class Keyboard:
    def __init__(self, commands: Sequence[str] = ()) -> None:
        """Tab completes the `commands` at a prompt."""
        self._input = create_input()
        self._output = terminal_output()
        self._commands = WordCompleter(list(commands), sentence=True)
        self._history = InMemoryHistory()
        self._typed_ahead: list[KeyPress] = []
        self._last_key = -math.inf

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Makes Ctrl-C a key. As a signal it would also reach a pipe's reader, or the ssh that carries the server."""
        with self._input.raw_mode():
            yield

    async def interruption(self, or_ctrl_d: bool) -> Literal["ctrl-c", "ctrl-d"]:
        """Returns the key when it is pressed. Other keys are kept for the next prompt."""
        while not (key := self._read_ahead(or_ctrl_d)):
            await trio.sleep(_POLL_SECONDS)  # trio cannot wait for a Windows console.
        return key

    async def prompt(self) -> str:
        """Raises CtrlC or EOFError."""
        session = self._session("> ", self._history)
        session.completer = self._commands
        store_typeahead(self._input, self._typed_ahead)
        self._typed_ahead = []
        return await self._read(session)

    async def answer(self, label: str, text: str = "") -> str:
        """Raises CtrlC or EOFError. It asks when the user has stopped typing: those keys are not meant as an answer."""
        session = self._session(label, InMemoryHistory())
        session.default_buffer.reset(Document(text))
        with self.taken():
            while not self._read_ahead(or_ctrl_d=False):
                if trio.current_time() >= self._last_key + QUIET_SECONDS:
                    return (await self._read(session)).strip()
                await trio.sleep(_POLL_SECONDS)
        raise CtrlC

    def _read_ahead(self, or_ctrl_d: bool) -> Literal["ctrl-c", "ctrl-d"] | None:
        while presses := self._input.read_keys():
            for press in presses:
                if press.key == Keys.ControlC:
                    self._typed_ahead.clear()
                    return "ctrl-c"
                if press.key == Keys.ControlD and or_ctrl_d:
                    return "ctrl-d"
                if press.key == Keys.ControlZ:
                    with self._input.cooked_mode():
                        suspend()
                else:
                    self._typed_ahead.append(press)
                    self._last_key = trio.current_time()
        return None

    def _session(self, label: str, history: InMemoryHistory) -> PromptSession[str]:
        keys = KeyBindings()
        keys.add("c-z")(on_ctrl_z)
        keys.add("escape", "enter")(lambda event: event.current_buffer.newline(copy_margin=False))

        @keys.add("c-c")
        def _(event: KeyPressEvent) -> None:
            if event.current_buffer.text:
                event.current_buffer.reset()
            else:
                event.app.exit(exception=CtrlC)

        return PromptSession(
            [("ansicyan", label)],
            input=self._input,
            output=self._output,
            key_bindings=keys,
            history=history,
            complete_style=CompleteStyle.READLINE_LIKE,
        )

    async def _read(self, session: PromptSession[str]) -> str:
        screen.end_line()
        try:
            return encodable(await run_app(session.app))
        finally:
            self._typed_ahead += get_typeahead(self._input)
