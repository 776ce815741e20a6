"""The chat on a terminal that it cannot draw on, since stdout is a pipe or TERM is `dumb`."""

from contextlib import AbstractContextManager
from typing import Self

from hostler import protocol as p

from . import slash
from .chat import ChatOptions
from .errors import CtrlC
from .keyboard import Keyboard
from .screen import screen
from .script_chat import ScriptChat


class LineChat(ScriptChat):
    is_scripted = False

    def __init__(
        self, session: p.Session, options: ChatOptions, *, is_new: bool, keyboard: Keyboard | None = None
    ) -> None:
        self._keyboard = keyboard or Keyboard(slash.NAMES)
        super().__init__(session, options, self._keyboard.prompt, is_new=is_new)

    def moved_to(self, switch: slash.Switch) -> Self:
        return type(self)(switch.session, self._options, is_new=switch.is_new, keyboard=self._keyboard)

    def keyboard_taken(self) -> AbstractContextManager[object]:
        return self._keyboard.taken()

    async def _next_prompt(self) -> str | None:
        self._interrupted = is_warned = False
        screen.gap()
        while True:
            try:
                text = await self._keyboard.prompt()
            except EOFError:
                return None
            except CtrlC:
                if is_warned:
                    return None
                is_warned = True
                screen.say(("dim", "  Press Ctrl-C again, or Ctrl-D, to leave."))
                continue
            if slash.name_of(text) in slash.EXITS:
                return None
            if text.strip():
                self._failed = self._refused_unasked = False  # As in a shell, the last thing typed decides.
                return text

    async def _while_waiting(self) -> None:
        while True:
            await self._keyboard.interruption(or_ctrl_d=False)
            if not await self.interrupt():
                raise KeyboardInterrupt
