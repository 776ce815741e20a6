"""From an ACP agent's frames to hostler's reports, with no I/O."""

from typing import Literal

from hostler import protocol as p
from hostler.sdk import (
    Ask,
    OpenTexts,
    Progress,
    ProviderError,
    Report,
    TextKind,
    UnknownFrame,
    plan_step,
    translate_frame,
)

from . import frames as f
from .tools import ExistingText, Tool

_STOPS: dict[str, tuple[p.FailureKind, str]] = {
    "max_tokens": ("context_window", "The agent stopped at its token limit."),
    "max_turn_requests": ("max_turns", "The agent stopped at its limit of model requests, or found itself in a loop."),
    "refusal": ("other", "The model refused to go on."),
    "cancelled": ("other", "The agent cancelled the turn by itself."),
}

Phase = Literal["starting", "idle", "turn", "cancelling"]
"""While `starting`, a load may replay the history. While `cancelling`, only the turn's usage is still reported."""


class Translator:
    """Reads plain ACP. A subclass adds what one agent says in its own way."""

    tool_class = Tool

    def __init__(self, provider: str, *, resumed: bool = False) -> None:
        self.provider = provider
        self.session_id: str | None = None
        self.commands: list[p.SlashCommand] | None = None
        self.compact_command: f.Command | None = None
        self.phase: Phase = "starting"
        self._texts = OpenTexts()
        self._message_id = ""
        self._tools: dict[str, Tool] = {}
        self._answer_is_due = False
        self._failure: ProviderError | None = None
        """A failure that the agent told of during the turn, and that its answer to the prompt will hide."""
        self._cost: float | None = None if resumed else 0.0

    @property
    def running_tools(self) -> list[Tool]:
        return [tool for tool in self._tools.values() if tool.started and not tool.ended]

    def begin(self, *, is_command: bool = False) -> None:
        self.phase, self._texts, self._tools, self._failure = "turn", OpenTexts(), {}, None
        self._answer_is_due = not is_command

    def feed(self, method: str, frame: f.Json) -> list[Report]:
        """Takes any frame that needs no reply and is not one."""
        reports: list[Report] = translate_frame(self.provider, frame, f.NOTIFICATIONS.get(method), self._notification)
        return _only_usage(reports) if self.phase == "cancelling" else reports

    def permission(
        self, call: f.ToolCall, fallback_id: str, existing_text: ExistingText
    ) -> tuple[list[Report], Ask, Tool]:
        """What to report first, what to ask, and the call that the request is about."""
        item_id = call.tool_call_id or fallback_id
        tool = self._tools.setdefault(item_id, self.tool_class(item_id))
        ask = tool.ask(call, existing_text)
        return self.start_tool(item_id), ask, tool

    def start_tool(self, item_id: str) -> list[Report]:
        """What to report before a request that may be about this call."""
        self._answer_is_due = False
        tool = self._tools.get(item_id)
        return [*self._texts.close_all(), *(tool.start() if tool else ())]

    def end(self, result: f.PromptResult | None) -> tuple[list[Report], ProviderError | None]:
        """Takes the answer to the prompt, or None if that was an error."""
        was_cancelled, self.phase = self.phase == "cancelling", "idle"
        ends_with_answer = "message" in self._texts
        reports: list[Report] = [*self._texts.close_all()]
        if result and result.usage:
            reports.append(self._usage(result.usage))
        if was_cancelled:
            return _only_usage(reports), None
        if result is None or self._failure:
            return reports, self._failure
        if result.stop_reason == "max_tokens" and ends_with_answer:
            reports.append(p.Notice(code="answer_cut", message="The answer was cut at the model's token limit."))
        elif result.stop_reason == "cancelled" and any(tool.denied for tool in self._tools.values()):
            pass  # The only way to deny that codex-acp offers also ends the turn.
        elif stop := _STOPS.get(result.stop_reason):
            return reports, ProviderError(*stop)
        elif self._answer_is_due:
            reports.append(p.Notice(code="answer_empty", message="The agent ended the turn with an empty answer."))
        return reports, None

    def _notification(self, frame: f.Notification) -> list[Report]:
        if not isinstance(frame, f.SessionUpdate) or self.session_id not in (None, frame.session_id):
            raise UnknownFrame
        if isinstance(frame.update, f.TurnUpdate) and self.phase == "starting":
            return []
        if isinstance(frame.update, f.TurnUpdate) and self.phase == "idle":
            raise UnknownFrame  # ACP has no way to end work that no prompt began.
        return self._update(frame.update)

    def _update(self, update: f.Update) -> list[Report]:
        match update:
            case f.Chunk():
                return self._chunk(update)
            case f.ToolUpdate():
                return self._tool_update(update)
            case f.PlanUpdate():
                self._answer_is_due = False
                return [p.PlanUpdated(steps=[plan_step(each.content, each.status) for each in update.entries])]
            case f.UsageUpdate():
                return self._usage_update(update)
            case f.ModeUpdate():
                return self._mode(update.current_mode_id)
            case f.NoticeUpdate():
                message = ": ".join(filter(None, (update.title, update.description)))
                return [p.Notice(code="provider_warning", message=message)]
            case f.CommandsUpdate():
                self.commands = [
                    p.SlashCommand(name=each.name.removeprefix("/"), description=each.description or None)
                    for each in update.available_commands
                ]
                compacting = (each for each in update.available_commands if each.name in ("compact", "/compact"))
                self.compact_command = next(compacting, None)
        return []

    def _mode(self, mode: str) -> list[Report]:
        notice = p.Notice(code="mode_changed", message=f"The agent is now in its {mode} mode.")
        return [] if self.phase == "starting" else [notice]

    def _chunk(self, chunk: f.Chunk) -> list[Report]:
        usage: list[Report] = [self._usage(chunk.usage)] if chunk.usage else []
        if text := chunk.content.as_text:
            kind: TextKind = "message" if chunk.session_update == "agent_message_chunk" else "reasoning"
            return self._text(kind, text, chunk.message_id) + usage
        if chunk.content.type != "text":
            raise UnknownFrame
        return [Progress(), *usage]

    def _text(self, kind: TextKind, text: str, message_id: str) -> list[Report]:
        """ACP does not mark the end of a message. It ends when something else begins."""
        reports: list[Report] = []
        if kind not in self._texts or message_id != self._message_id:
            reports += self._texts.close_all()
        self._message_id = message_id
        if kind == "message":
            self._answer_is_due = False
        return [*reports, self._texts.add(kind, kind, text)]

    def _tool_update(self, update: f.ToolUpdate) -> list[Report]:
        self._answer_is_due = False
        item_id = update.tool_call_id
        known = self._tools.get(item_id)
        if known and not (known.ended and update.session_update == "tool_call"):
            return known.update(update)
        tool = self._tools[item_id] = self.tool_class(item_id)
        return [*self._texts.close_all(), *tool.update(update)]

    def _usage_update(self, update: f.UsageUpdate) -> list[Report]:
        reports: list[Report] = []
        if update.used:
            reports.append(p.LimitsUpdated(context_used=update.used, context_window=update.size or None))
        if update.cost is not None and update.currency == "USD":
            # The amount is the session's total, which after a resume is unknown until the agent has given it once.
            if self._cost is not None and update.cost > self._cost and self.phase in ("turn", "cancelling"):
                reports.append(p.Usage(cost_usd=update.cost - self._cost))
            self._cost = update.cost
        return reports

    def _usage(self, tokens: f.Tokens) -> p.Usage:
        """Agents differ on whether input includes the cache, and output the thoughts. The total shows which."""
        cache = tokens.cached_read_tokens + tokens.cached_write_tokens
        input_tokens, output_tokens = tokens.input_tokens, tokens.output_tokens
        uncounted = tokens.total_tokens - input_tokens - output_tokens
        if not tokens.total_tokens or uncounted in (cache, cache + tokens.thought_tokens):
            input_tokens += cache
            uncounted -= cache
        if not tokens.total_tokens or uncounted >= tokens.thought_tokens:
            output_tokens += tokens.thought_tokens
        return p.Usage(
            input_tokens=max(input_tokens, tokens.cached_read_tokens),
            cached_input_tokens=tokens.cached_read_tokens,
            output_tokens=output_tokens,
        )


def _only_usage(reports: list[Report]) -> list[Report]:
    return [report for report in reports if isinstance(report, p.Usage)]
