"""From an ACP agent's frames to hostler's reports, with no I/O."""

from dataclasses import dataclass, field
from typing import Literal

from hostler import protocol as p
from hostler.sdk import Ask, ProviderError, Report, plan_step

from .tools import Tool
from .values import Json, at, count_at, object_at, objects_at, text_at, text_of

_TURN_UPDATES = {"agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan"}
_UNINTERESTING_UPDATES = {"user_message_chunk", "session_info_update", "config_option_update"}
_STOPS: dict[str, tuple[p.FailureKind, str]] = {
    "max_tokens": ("context_window", "The agent stopped at its token limit."),
    "max_turn_requests": ("max_turns", "The agent stopped at its limit of model requests, or found itself in a loop."),
    "refusal": ("other", "The model refused to go on."),
    "cancelled": ("other", "The agent cancelled the turn by itself."),
}


@dataclass
class _OpenText:
    thought: bool
    message_id: str
    parts: list[str] = field(default_factory=list)


class Translator:
    tool_class = Tool

    def __init__(self, provider: str, *, resumed: bool = False) -> None:
        self.provider = provider
        self.session_id: str | None = None
        self.commands: list[p.SlashCommand] | None = None
        self.phase: Literal["muted", "idle", "turn"] = "muted"
        """It is muted while a load replays the history and while a cancelled turn winds down."""
        self._open: _OpenText | None = None
        self._tools: dict[str, Tool] = {}
        self._cost: float | None = None if resumed else 0.0

    @property
    def awaits_model(self) -> bool:
        return self.phase == "turn" and all(tool.ended for tool in self._tools.values())

    def begin(self) -> None:
        self.phase, self._open, self._tools = "turn", None, {}

    def feed(self, frame: Json) -> list[Report]:
        """Takes any frame that is not a permission request or the reply to a request of ours."""
        update = object_at(frame, "params", "update")
        kind = text_at(update, "sessionUpdate")
        if frame.get("method") != "session/update" or self.session_id not in (None, at(frame, "params", "sessionId")):
            return self._unknown(frame)
        if kind in _UNINTERESTING_UPDATES or (kind in _TURN_UPDATES and self.phase == "muted"):
            return []
        if kind in _TURN_UPDATES and self.phase == "idle":
            return self._unknown(frame)  # ACP has no way to end work that no prompt began.
        match kind:
            case "agent_message_chunk" | "agent_thought_chunk" if text := text_of(update.get("content")):
                return self._chunk(kind == "agent_thought_chunk", text, text_at(update, "messageId"))
            case "agent_message_chunk" | "agent_thought_chunk" if at(update, "content", "type") == "text":
                return []
            case "tool_call" | "tool_call_update" if item_id := text_at(update, "toolCallId"):
                return self._tool_update(item_id, update)
            case "plan":
                entries = objects_at(update, "entries")
                steps = [plan_step(text_at(each, "content"), each.get("status")) for each in entries]
                return [p.PlanUpdated(steps=steps)]
            case "usage_update":
                return self._usage_update(update)
            case "current_mode_update":
                return self._mode(text_at(update, "currentModeId"))
            case "available_commands_update":
                self.commands = [
                    p.SlashCommand(name=name.removeprefix("/"), description=text_at(each, "description") or None)
                    for each in objects_at(update, "availableCommands")
                    if (name := text_at(each, "name"))
                ]
                return []
        return self._unknown(frame)

    def permission(self, request: Json) -> tuple[list[Report], Ask, Tool]:
        """What to report first, what to ask, and the call that it is about."""
        call = object_at(request, "params", "toolCall")
        item_id = text_at(call, "toolCallId") or f"permission-{request.get('id')}"
        tool = self._tools.setdefault(item_id, self.tool_class(item_id))
        ask = tool.ask(call)
        return self._close_text() + tool.start(), ask, tool

    def end(self, result: Json) -> tuple[list[Report], ProviderError | None]:
        """Takes the answer to the prompt."""
        reports = self._close_text()
        if usage := object_at(result, "usage"):
            reports.append(self._usage(usage))
        self.phase = "idle"
        stop = _STOPS.get(text_at(result, "stopReason"))
        return reports, ProviderError(*stop) if stop else None

    def _unknown(self, frame: Json) -> list[Report]:
        return [p.ProviderEvent(provider=self.provider, payload=frame)]

    def _mode(self, mode: str) -> list[Report]:
        notice = p.Notice(code="mode_changed", message=f"The agent is now in its {mode} mode.")
        return [] if self.phase == "muted" else [notice]

    def _chunk(self, thought: bool, text: str, message_id: str) -> list[Report]:
        reports: list[Report] = []
        if self._open is None or (self._open.thought, self._open.message_id) != (thought, message_id):
            reports = self._close_text()
            self._open = _OpenText(thought, message_id)
        self._open.parts.append(text)
        reports.append(
            p.ReasoningDelta(item_id="thought", text=text) if thought else p.MessageDelta(item_id="message", text=text)
        )
        return reports

    def _close_text(self) -> list[Report]:
        """ACP marks no end of a message. It ends when something else begins."""
        closed, self._open = self._open, None
        if closed is None:
            return []
        if closed.thought:
            return [p.ReasoningCompleted(item_id="thought", text="".join(closed.parts))]
        return [p.MessageCompleted(item_id="message", text="".join(closed.parts))]

    def _tool_update(self, item_id: str, update: Json) -> list[Report]:
        known = self._tools.get(item_id)
        if known and not (known.ended and update["sessionUpdate"] == "tool_call"):
            return known.update(update)
        self._tools[item_id] = self.tool_class(item_id)
        return self._close_text() + self._tools[item_id].update(update)

    def _usage_update(self, update: Json) -> list[Report]:
        reports: list[Report] = []
        if used := count_at(update, "used"):
            reports.append(p.LimitsUpdated(context_used=used, context_window=count_at(update, "size") or None))
        cost = at(update, "cost", "amount")
        if isinstance(cost, int | float) and 0 <= cost < 1e9 and at(update, "cost", "currency") == "USD":
            # The amount is the session's total, which after a resume is unknown until the agent has given it once.
            if self._cost is not None and cost > self._cost and self.phase == "turn":
                reports.append(p.Usage(cost_usd=cost - self._cost))
            self._cost = cost
        return reports

    def _usage(self, usage: Json) -> p.Usage:
        """Agents differ on whether input and output include the cache and thoughts. The total tells."""
        given, output, cached, written, thoughts, total = (
            count_at(usage, f"{name}Tokens")
            for name in ("input", "output", "cachedRead", "cachedWrite", "thought", "total")
        )
        rest = total - given - output
        if not total or rest in (cached + written, cached + written + thoughts):
            given, rest = given + cached + written, rest - cached - written
        if not total or rest >= thoughts:
            output += thoughts
        return p.Usage(input_tokens=max(given, cached), cached_input_tokens=cached, output_tokens=output)
