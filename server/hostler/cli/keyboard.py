"""Reads from the terminal: edited lines, and single keys while a turn runs."""

import asyncio
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

import trio
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import create_output
from prompt_toolkit.shortcuts import CompleteStyle

from .errors import CtrlC
from .screen import screen, visible


class Keyboard:
    def __init__(self, commands: Iterable[str] = ()) -> None:
        self._input = create_input()
        self._output = create_output(sys.stderr)
        self._output.enable_cpr = False  # type: ignore[attr-defined]
        self._typed_ahead: list[KeyPress] = []
        self._draft = ""
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.newline(copy_margin=False))
        self._prompts = self._session(keys)
        self._prompts.completer = _Commands(commands)

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Makes Ctrl-C a key. As a signal it would also reach the server, or the ssh that carries it."""
        with self._input.raw_mode():
            yield

    async def interruption(self, or_ctrl_d: bool) -> Literal["ctrl-c", "ctrl-d"]:
        """Returns the key when it is pressed. Other keys are kept for the next prompt."""
        while True:
            if self._input.closed:
                await trio.sleep_forever()
            await trio.lowlevel.wait_readable(self._input.fileno())
            for press in self._input.read_keys():
                if press.key == Keys.ControlC:
                    self._typed_ahead.clear()
                    return "ctrl-c"
                if press.key == Keys.ControlD and or_ctrl_d:
                    return "ctrl-d"
                if press.key == Keys.ControlZ:
                    with self._input.cooked_mode():
                        os.kill(0, signal.SIGTSTP)
                else:
                    self._typed_ahead.append(press)

    async def prompt(self) -> str:
        """Raises CtrlC or EOFError. When cancelled, it keeps what was typed for the next call."""
        store_typeahead(self._input, self._typed_ahead)
        draft, self._draft, self._typed_ahead = self._draft, "", []
        try:
            return await self._read(self._prompts, "> ", draft)
        except trio.Cancelled:
            self._draft = self._prompts.default_buffer.text
            raise
        finally:
            self._typed_ahead = get_typeahead(self._input)

    async def answer(self, label: str) -> str:
        """Raises CtrlC or EOFError. Keys that were pressed before the question was shown never answer it."""
        with self.taken():
            self._typed_ahead += get_typeahead(self._input)
            while presses := self._input.read_keys():
                self._typed_ahead += presses
            return (await self._read(self._session(KeyBindings()), label, "")).strip()

    def _session(self, keys: KeyBindings) -> PromptSession[str]:
        @keys.add("c-c")
        def _(event: KeyPressEvent) -> None:
            if event.current_buffer.text:
                event.current_buffer.reset()
            else:
                event.app.exit(exception=CtrlC)

        return PromptSession(
            input=self._input,
            output=self._output,
            key_bindings=keys,
            enable_suspend=True,
            complete_style=CompleteStyle.READLINE_LIKE,
            prompt_continuation="  ",
        )

    async def _read(self, session: PromptSession[str], label: str, draft: str) -> str:
        # prompt_toolkit runs on asyncio, so it gets a thread, and a pipe by which trio can end it.
        screen.end_line()
        dismissed, dismiss = os.pipe()
        ended = trio.Event()
        outcome: list[str | Exception] = []

        def leave() -> None:
            asyncio.get_running_loop().remove_reader(dismissed)
            if not session.app.is_done:
                session.app.erase_when_done = True
                session.app.exit(result="")

        def read() -> None:
            session.app.erase_when_done = False
            try:
                text = session.prompt(
                    [("ansicyan", label)],
                    default=draft,
                    handle_sigint=False,
                    pre_run=lambda: asyncio.get_running_loop().add_reader(dismissed, leave),
                )
                outcome.append(text.encode(errors="surrogateescape").decode(errors="replace"))
            except Exception as error:
                outcome.append(error)

        token = trio.lowlevel.current_trio_token()
        trio.lowlevel.start_thread_soon(read, lambda _: token.run_sync_soon(ended.set))
        try:
            await ended.wait()
        finally:
            os.close(dismiss)
            with trio.CancelScope(shield=True):
                await ended.wait()
            os.close(dismissed)
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]


class _Commands(Completer):
    def __init__(self, commands: Iterable[str]) -> None:
        self._commands = commands

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        return (Completion(visible(name), -len(typed)) for name in self._commands if typed and name.startswith(typed))
