"""An ACP conversation that also knows Gemini's background commands and its chat log."""

import re
from functools import cached_property, reduce

import trio
from hostler import protocol as p
from hostler.sdk import Answer, Ask, KeepAlive, Prompt, Report, is_running

from hostler_providers.acp.conversation import AcpConversation
from hostler_providers.acp.dialects import Dialect
from hostler_providers.acp.frames import Hello
from hostler_providers.acp.offer import CAPABILITIES

from .arguments import asked_with, started_with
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
            "native_compact": False,
            "permissions": True,
            "token_limit": True,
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
        self._reported: list[p.Usage] = []
        await super().run(prompt)

    def _has_transcripts(self, hello: Hello) -> bool:
        return True  # They are read from its files.

    def _dialect(self, hello: Hello) -> Dialect:
        return Dialect()

    def _new_translator(self, dialect: Dialect) -> GeminiTranslator:
        return GeminiTranslator(self._launch.env.get("GOOGLE_GEMINI_BASE_URL"))

    async def _usage_so_far(self) -> list[p.Usage]:
        usage = await self._chat_log.new_usage()
        self._reported += usage
        return usage

    async def _report(self, report: Report) -> None:
        match report:
            case p.ToolStarted():
                arguments = await self._chat_log.arguments(report.item_id) or {}
                self._host.emit(*await self._usage_so_far())
                report = started_with(arguments, report, self._launch, self._mcp_servers)
            case p.ToolCompleted(status="completed") if report.item_id.startswith("run_shell_command__"):
                if found := _BACKGROUND.match(report.output or ""):
                    self._tasks.start_soon(self._keep_alive_for, int(found[1]))
                report = await self._chat_log.with_result(report)
            case p.Usage():
                # The prompt's answer has the whole turn's tokens, and those of calls that led to a tool are reported.
                report = reduce(p.Usage.less_tokens_of, self._reported, report)
        self._host.emit(report)

    async def _answer(self, ask: Ask) -> Answer:
        arguments = await self._chat_log.arguments(ask.item_id or "")
        if arguments is None and self._launch.must_ask:
            message = f"{ask.title} is refused: Gemini's chat file lacks its arguments, which `permissions` needs."
            self._host.emit(p.Notice(code="provider_warning", message=message))
            return Answer("deny")
        return await self._host.ask(asked_with(arguments or {}, ask, self._launch))

    async def _keep_alive_for(self, pid: int) -> None:
        """Gemini does not say when the command ends, so its process is watched. In a sandbox it cannot be."""
        self._background_commands += 1
        self._host.emit(KeepAlive(True))
        if self._launch.isolated:
            return
        while is_running(pid):
            await trio.sleep(1)
        self._background_commands -= 1
        self._host.emit(KeepAlive(self._background_commands > 0))
