"""What some well-known agents do in their own way. An agent is recognised by the name that it gives."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hostler import protocol as p
from hostler.sdk import Launch, Progress, ProviderError, Report, Retry, TextKind, kind_of_status

from . import frames as f
from .codex_login import forget_key
from .failures import api_failure, classify
from .tools import Tool
from .translate import Translator

_CLAUDE_LOGIN_CURES = 2
"""After a 401, Claude Code reads its login again and then renews it. It retries a refused key for minutes more."""
_COPILOT_ERROR = re.compile(r"Error: \S+ \S")
_COPILOT_EXIT = re.compile(r"<shellId: \S+ completed with exit code (\d{1,3})>$")


class ClaudeTranslator(Translator):
    """claude-agent-acp, which passes on Claude Code's retries when asked to."""

    def _notification(self, frame: f.Notification) -> list[Report]:
        if not isinstance(frame, f.ClaudeMessage):
            return super()._notification(frame)
        retry = frame.message
        status = retry.error_status
        kind = kind_of_status(status) if status else "other"
        message = f"Claude Code got {status} ({retry.error})." if status else "Claude Code got no answer from its API."
        futile = kind == "auth" and retry.attempt > _CLAUDE_LOGIN_CURES
        return [Retry(kind, message, retry.retry_delay_ms / 1000, futile)]

    def _usage_update(self, update: f.UsageUpdate) -> list[Report]:
        """It sends one as soon as the model begins to answer."""
        return [*super()._usage_update(update), Progress()]


class CodexTranslator(Translator):
    """codex-acp. After an API error it sets a status, gives the error as a message, and answers `end_turn`."""

    def _update(self, update: f.Update) -> list[Report]:
        if not (isinstance(update, f.InfoUpdate) and self.phase == "turn"):
            return super()._update(update)
        if update.codex_status == "systemError":
            self._failure = ProviderError("other", "Codex failed and gave no reason.")
        elif update.codex_status == "active":
            self._failure = None
        if (error := update.codex_error) and error.will_retry:
            return [*self._texts.close_all(), Retry(*classify(error.additional_details or error.message))]
        return []

    def _text(self, kind: TextKind, text: str, message_id: str) -> list[Report]:
        if self._failure and not message_id:
            self._failure = api_failure(text.strip())
            return []
        return super()._text(kind, text, message_id)


class CopilotTool(Tool):
    @property
    def exit_code(self) -> int | None:
        found = _COPILOT_EXIT.search(self.content[-200:])
        return int(found[1]) if found else None


class CopilotTranslator(Translator):
    """Copilot CLI. It gives retries and errors as messages, and its usage is the total since the process started."""

    tool_class = CopilotTool
    _total = p.Usage()

    def _text(self, kind: TextKind, text: str, message_id: str) -> list[Report]:
        if kind == "message" and text.startswith("Info: ") and text.endswith("Retrying..."):
            return [*self._texts.close_all(), Retry("overloaded", text.removeprefix("Info: "))]
        # An error is one whole chunk, and the turn's last.
        is_error = kind == "message" and _COPILOT_ERROR.match(text)
        self._failure = api_failure(text.removeprefix("Error: ")) if is_error else None
        return super()._text(kind, text, message_id)

    def _tool_update(self, update: f.ToolUpdate) -> list[Report]:
        self._failure = None
        return super()._tool_update(update)

    def _usage(self, tokens: f.Tokens) -> p.Usage:
        before, total = self._total, super()._usage(tokens)
        self._total = total
        if total != before and not self._tools:
            self._failure = None  # The turn's only model call succeeded, so the words were the model's own.
        return total if total.input_tokens < before.input_tokens else total.less_tokens_of(before)


@dataclass(frozen=True, kw_only=True)
class KeyLogin:
    """A method of `authenticate` that asks nothing, because it reads a key from one of these variables."""

    method: str
    variables: tuple[str, ...]
    forget: Callable[[Launch[Any], str], bool]
    """Removes the copy of the key that the login saves, and says whether it could."""


@dataclass(frozen=True, kw_only=True)
class Dialect:
    translator: type[Translator] = Translator
    commands_wait: float = 10
    """Seconds to wait for the list of slash commands, which comes after the handshake."""
    asking_modes: dict[str, str] = field(default_factory=dict)
    """For a mode in which a model approves actions, the one in which the user is asked instead."""
    key_login: KeyLogin | None = None
    session_meta: f.Json = field(default_factory=dict)
    stdio_mcp: bool = True
    """ACP requires every agent to take MCP servers on stdio, so none says that it does not."""
    mcp_literal: Callable[[str], str] = str
    """Escapes a value of an MCP server, for an agent that would expand the variables in it a second time."""


def without_own_memory(launch: Launch[Any]) -> dict[str, str]:
    """Variables that keep an agent's own memory from other sessions. It has not given its name yet, so it gets all."""
    return {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1", "QWEN_CODE_MEMORY_BASE_DIR": str(launch.scratch / "qwen-memory")}


UNKNOWN = Dialect(commands_wait=1)  # It may never list its commands.

DIALECTS = {
    "@agentclientprotocol/claude-agent-acp": Dialect(
        translator=ClaudeTranslator,
        asking_modes={"auto": "default"},
        session_meta={"claudeCode": {"emitRawSDKMessages": [{"type": "system", "subtype": "api_retry"}]}},
        # Claude Code has no escape, but a variable can have a default.
        mcp_literal=lambda text: text.replace("${", "${HOSTLER_NEVER_SET:-$}{"),
    ),
    "@agentclientprotocol/codex-acp": Dialect(
        translator=CodexTranslator,
        asking_modes={"agent": "workspace-write"},
        key_login=KeyLogin(method="api-key", variables=("CODEX_API_KEY", "OPENAI_API_KEY"), forget=forget_key),
    ),
    "Copilot": Dialect(translator=CopilotTranslator, stdio_mcp=False),
    "OpenCode": Dialect(),
    "qwen-code": Dialect(asking_modes={"auto": "default"}),
}
