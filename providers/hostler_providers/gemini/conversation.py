"""An ACP conversation that also knows Gemini's background commands and its chat log."""

import os
import re
from functools import cached_property

import trio
from hostler import protocol as p
from hostler.sdk import KeepAlive, Prompt, Report

from hostler_providers.acp.conversation import AcpConversation
from hostler_providers.acp.dialects import Dialect
from hostler_providers.acp.frames import Hello
from hostler_providers.acp.offer import CAPABILITIES

from .chat_log import ChatLog
from .settings import user_folder
from .translate import GeminiTranslator

_BACKGROUND = re.compile(r"Command moved to background \(PID: (\d{1,9})\)")


class GeminiConversation(AcpConversation):
    provider = "gemini"
    declared = CAPABILITIES.model_copy(
        update={
            "plans": False,
            "questions": False,
            "effort": False,
            "endpoint": True,
            "terminal": True,
            "memory": "instructions",
        }
    )
    login_hint = "Run `gemini` and sign in, or set GEMINI_API_KEY."

    _background_commands = 0

    @cached_property
    def _chat_log(self) -> ChatLog:
        return ChatLog(user_folder(self._launch.env), self._session_id, self._launch.open)

    async def run(self, prompt: Prompt) -> None:
        self._chat_log.begin_turn()
        await super().run(prompt)

    def _dialect(self, hello: Hello) -> Dialect:
        return Dialect()

    def _new_translator(self, dialect: Dialect) -> GeminiTranslator:
        return GeminiTranslator(self._launch.env.get("GOOGLE_GEMINI_BASE_URL"))

    async def _usage_so_far(self) -> list[p.Usage]:
        return await self._chat_log.usage()

    async def _amended(self, report: Report) -> Report:
        match report:
            case p.ToolCompleted(status="completed") if report.item_id.startswith("run_shell_command__"):
                if found := _BACKGROUND.match(report.output or ""):
                    self._tasks.start_soon(self._keep_alive_for, int(found[1]))
                return await self._chat_log.with_result(report)
        return report

    async def _keep_alive_for(self, pid: int) -> None:
        """Gemini does not say when the command ends, so its process is watched. In a sandbox it cannot be."""
        self._background_commands += 1
        self._host.emit(KeepAlive(True))
        if self._launch.isolated:
            return
        while _is_running(pid):
            await trio.sleep(1)
        self._background_commands -= 1
        self._host.emit(KeepAlive(self._background_commands > 0))


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
