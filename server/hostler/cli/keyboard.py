"""Reads one line or one key at a time, for the commands that ask a question now and then."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import trio
from prompt_toolkit import PromptSession
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from hostler.platform.job_control import suspend

from .app_thread import encodable, on_ctrl_z, run_app, terminal_output
from .errors import CtrlC
from .screen import screen

_POLL_SECONDS = 0.05


class Keyboard:
    def __init__(self) -> None:
        self._input = create_input()
        self._output = terminal_output()

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Makes Ctrl-C a key. As a signal it would also reach the server, or the ssh that carries it."""
        with self._input.raw_mode():
            yield

    async def interruption(self, or_ctrl_d: bool) -> Literal["ctrl-c", "ctrl-d"]:
        """Returns the key when it is pressed. Other keys are dropped."""
        while True:
            for press in self._input.read_keys():
                if press.key == Keys.ControlC:
                    return "ctrl-c"
                if press.key == Keys.ControlD and or_ctrl_d:
                    return "ctrl-d"
                if press.key == Keys.ControlZ:
                    with self._input.cooked_mode():
                        suspend()
            await trio.sleep(_POLL_SECONDS)  # trio cannot wait for a Windows console.

    async def answer(self, label: str, text: str = "") -> str:
        """Raises CtrlC or EOFError. Keys that were pressed before the question was shown never answer it."""
        keys = KeyBindings()
        keys.add("c-z")(on_ctrl_z)

        @keys.add("c-c")
        def _(event: KeyPressEvent) -> None:
            if event.current_buffer.text:
                event.current_buffer.reset()
            else:
                event.app.exit(exception=CtrlC)

        session = PromptSession[str]([("ansicyan", label)], input=self._input, output=self._output, key_bindings=keys)
        session.default_buffer.reset(Document(text))
        screen.end_line()
        with self.taken():
            clear_typeahead(self._input)
            while self._input.read_keys():
                pass
            return encodable(await run_app(session.app)).strip()
