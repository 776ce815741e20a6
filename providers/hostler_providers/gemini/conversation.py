"""An ACP conversation that also knows Gemini's background commands."""

import os

import trio
from hostler.sdk import KeepAlive

from hostler_providers.acp.conversation import AcpConversation
from hostler_providers.acp.launch import CAPABILITIES
from hostler_providers.acp.values import Json

from .translate import GeminiTranslator


class GeminiConversation(AcpConversation):
    declared = CAPABILITIES.model_copy(
        update={"plans": False, "effort": False, "endpoint": True, "terminal": True, "memory": "instructions"}
    )
    login_hint = "Run `gemini` and sign in, or set GEMINI_API_KEY."
    commands_wait = 5

    _translator: GeminiTranslator
    _in_background = 0

    def _notified(self, frame: Json) -> None:
        super()._notified(frame)
        while self._translator.background:
            self._tasks.start_soon(self._keep_alive_for, self._translator.background.pop())

    async def _keep_alive_for(self, pid: int) -> None:
        """Gemini says nothing when the command ends. Under isolation its id means nothing here, so it never does."""
        self._in_background += 1
        self._host.emit(KeepAlive(True))
        if self._launch.isolated:
            return
        while _is_running(pid):
            await trio.sleep(1)
        self._in_background -= 1
        self._host.emit(KeepAlive(self._in_background > 0))


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
