"""What Gemini says in plain text, because ACP has no field for it or Gemini does not use that field."""

import re

from hostler import protocol as p
from hostler.sdk import ProviderError, Report, Retry, TextKind

from hostler_providers.acp import frames as f
from hostler_providers.acp.failures import classify
from hostler_providers.acp.tools import Tool
from hostler_providers.acp.translate import Translator

_RETRY = re.compile(r"\[Retry \d+/\d+\] (.*)\. Retrying in (\d{1,9})s\.\.\.", re.DOTALL)
_STREAM_RESTART = "_[Stream interrupted. Retrying response...]_"
_MODE = re.compile(r"\[MODE_UPDATE\] (\w+)")
_EXIT = re.compile(r"Command exited with code: (\d{1,3})")


class GeminiTool(Tool):
    """Its id starts with the tool's name, and a command is its title."""

    def __init__(self, item_id: str) -> None:
        super().__init__(item_id)
        self.name = self._own_name = item_id.partition("__")[0]

    @property
    def kind(self) -> p.ToolKind:
        if self._own_name.startswith("mcp_"):
            return "mcp"
        return "subagent" if self.acp_kind == "think" else super().kind

    @property
    def approval_kind(self) -> p.ApprovalKind:
        return "plan" if self._own_name == "exit_plan_mode" else self.kind

    @property
    def title(self) -> str:
        if self.call.title is None:  # A call that a policy or its path refuses has no start.
            return self._own_name
        return f"Enter plan mode: {super().title}" if self._own_name == "enter_plan_mode" else super().title

    @property
    def command(self) -> str | None:
        return self.call.title if self.kind == "command" else None

    @property
    def content(self) -> str:
        """A command's output is a terminal screen, with each line padded."""
        text = super().content
        return "\n".join(line.rstrip(" ") for line in text.split("\n")) if self.kind == "command" else text

    @property
    def exit_code(self) -> int | None:
        """Over ACP, Gemini gives it only where it has no output to show."""
        found = _EXIT.fullmatch(self.content) if self.kind == "command" else None
        return int(found[1]) if found else None


class GeminiTranslator(Translator):
    tool_class = GeminiTool

    def __init__(self, endpoint: str | None = None) -> None:
        super().__init__("gemini")
        self._endpoint = endpoint or "Gemini's API"

    def end(self, result: f.PromptResult | None) -> tuple[list[Report], ProviderError | None]:
        if result and result.stop_reason == "end_turn":
            never_asked = self._answer_is_due and not (result.usage and result.usage.total_tokens)
            if never_asked and not self._failure:
                message = "Gemini ended the turn with no answer and no tokens. One of its hooks may have blocked it."
                self._failure = ProviderError("other", message)
        else:
            self._failure = None  # Gemini has given a reason of its own.
        return super().end(result)

    def _text(self, kind: TextKind, text: str, message_id: str) -> list[Report]:
        if kind == "message":
            if mode := _MODE.fullmatch(text):
                return self._mode(mode[1])
            self._failure = None
        elif text == _STREAM_RESTART:
            return [*self._texts.close_all()]
        elif retry := _RETRY.fullmatch(text):
            return [*self._texts.close_all(), self._retry(retry[1], int(retry[2]))]
        else:
            # Each thought is whole, and has a bold subject even if that is empty.
            text = ("\n\n" if "reasoning" in self._texts else "") + text.removeprefix("****\n")
        return super()._text(kind, text, message_id)

    def _retry(self, error: str, delay: int) -> Report:
        kind, message = classify(error)
        if "fetch failed" in message:
            message = f"No answer from {self._endpoint}: {message}"
        if self.running_tools:
            # Gemini does not say when a subagent recovers, so the host would wait in vain for the end of a `Retry`.
            return p.Notice(code="retrying", message=f"A subagent will try again in {delay} s: {message}")
        # When its retries of an empty or broken answer run out, Gemini ends with a plain `end_turn`.
        self._failure = ProviderError("other", f"The model gave no usable answer ({message}).")
        return Retry(kind, message, delay=delay)

    def _tool_update(self, update: f.ToolUpdate) -> list[Report]:
        self._failure = None
        return super()._tool_update(update)

    def _usage(self, tokens: f.Tokens) -> p.Usage:
        """Its total leaves out the thoughts."""
        return p.Usage(
            input_tokens=tokens.input_tokens,
            cached_input_tokens=tokens.cached_read_tokens,
            output_tokens=tokens.output_tokens + tokens.thought_tokens,
        )
