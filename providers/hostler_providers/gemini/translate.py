"""What Gemini says in text where ACP has a field for it, or none."""

import re

from hostler import protocol as p
from hostler.sdk import ProviderError, Report, Retry

from hostler_providers.acp.failures import classify
from hostler_providers.acp.tools import Tool
from hostler_providers.acp.translate import Translator
from hostler_providers.acp.values import Json, count_at

_RETRY = re.compile(r"\[Retry \d+/\d+\] (.*)\. Retrying in (\d{1,9})s\.\.\.", re.DOTALL)
_STREAM_RESTART = "_[Stream interrupted. Retrying response...]_"
_MODE = re.compile(r"\[MODE_UPDATE\] (\w+)")
_BACKGROUND = re.compile(r"Command moved to background \(PID: (\d{1,9})\)")
_EXIT = re.compile(r"Command exited with code: (\d{1,3})")


class GeminiTool(Tool):
    """Its id starts with the tool's name, and a command is its title."""

    @property
    def name(self) -> str:
        return self.item_id.partition("__")[0]

    @property
    def kind(self) -> p.ToolKind:
        return "mcp" if self.name.startswith("mcp_") else "subagent" if self.acp_kind == "think" else super().kind

    @property
    def approval_kind(self) -> p.ApprovalKind:
        return "plan" if self.name == "exit_plan_mode" else self.kind

    @property
    def title(self) -> str:
        if "title" not in self.fields:  # A call that a policy or its path refuses has no start.
            return self.name
        return f"Enter plan mode: {super().title}" if self.name == "enter_plan_mode" else super().title

    @property
    def command(self) -> str | None:
        return self.title if self.kind == "command" else None

    @property
    def text(self) -> str:
        """A command's output is a terminal screen, with each line padded."""
        text = super().text
        return "\n".join(line.rstrip(" ") for line in text.split("\n")) if self.kind == "command" else text

    @property
    def exit_code(self) -> int | None:
        """Gemini gives it only where it has no output to show."""
        return int(found[1]) if self.kind == "command" and (found := _EXIT.fullmatch(self.text)) else None


class GeminiTranslator(Translator):
    tool_class = GeminiTool

    def __init__(self, endpoint: str | None = None) -> None:
        super().__init__("gemini")
        self.background: list[int] = []
        """The process ids of commands left in the background, for the conversation to take."""
        self._endpoint = endpoint or "Gemini's API"
        self._unanswered: str | None = None

    def begin(self) -> None:
        super().begin()
        self._unanswered = None

    def end(self, result: Json) -> tuple[list[Report], ProviderError | None]:
        reports, error = super().end(result)
        if not error and self._unanswered is not None:  # Gemini gives up with a plain `end_turn`.
            error = ProviderError("other", f"The model gave no usable answer ({self._unanswered}).")
        return reports, error

    def _chunk(self, thought: bool, text: str, message_id: str) -> list[Report]:
        if not thought:
            if mode := _MODE.fullmatch(text):
                return self._mode(mode[1])
            self._unanswered = None
        elif text == _STREAM_RESTART:
            return self._close_text()
        elif retry := _RETRY.fullmatch(text):
            kind, message = classify(retry[1])
            if "fetch failed" in message:
                message = f"Cannot connect to {self._endpoint}: {message}"
            self._unanswered = message
            return [*self._close_text(), Retry(kind, message, delay=int(retry[2]))]
        else:
            # Each thought is whole, and has a bold subject even if that is empty.
            text = ("\n\n" if self._open and self._open.thought else "") + text.removeprefix("****\n")
        return super()._chunk(thought, text, message_id)

    def _tool_update(self, item_id: str, update: Json) -> list[Report]:
        self._unanswered = None
        reports = super()._tool_update(item_id, update)
        for report in reports:
            if isinstance(report, p.ToolCompleted) and (found := _BACKGROUND.match(report.output or "")):
                self.background.append(int(found[1]))
        return reports

    def _usage(self, usage: Json) -> p.Usage:
        """Its total leaves the thoughts out."""
        return p.Usage(
            input_tokens=count_at(usage, "inputTokens"),
            cached_input_tokens=count_at(usage, "cachedReadTokens"),
            output_tokens=count_at(usage, "outputTokens") + count_at(usage, "thoughtTokens"),
        )
