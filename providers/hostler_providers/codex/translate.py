"""From `codex app-server`'s frames to hostler's reports. A state machine with no I/O."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from hostler import protocol as p
from hostler.sdk import (
    Ask,
    KeepAlive,
    OpenTexts,
    Progress,
    ProviderError,
    Report,
    mcp_failed,
    parse_frame,
    translate_frame,
)

from . import failures, items, requests, tools
from . import frames as f
from .meters import Meters
from .requests import Reply

log = logging.getLogger(__name__)

COMPACTED = "Codex summarised the conversation to make room."
_STEP_STATUSES: dict[str, p.StepStatus] = {"inProgress": "in_progress", "completed": "completed"}


class Signal:
    """For the conversation to act on. Everything else that comes out is a report for the host."""


@dataclass(frozen=True)
class TurnBegan(Signal):
    turn_id: str


@dataclass(frozen=True)
class TurnEnded(Signal):
    turn_id: str | None
    error: ProviderError | None


@dataclass(frozen=True)
class MessageRead(Signal):
    """A prompt or a steer has joined the conversation that the model is given."""

    texts: list[str]


@dataclass(frozen=True)
class Asked(Signal):
    request_id: object
    thread_id: str
    ask: Ask
    reply: Reply
    tool: items.Tool | None


@dataclass(frozen=True)
class AskedInPassing(Signal):
    ask: Ask


@dataclass(frozen=True)
class Unanswerable(Signal):
    request_id: object


@dataclass(frozen=True)
class Withdrawn(Signal):
    request_id: object


@dataclass(frozen=True)
class McpStartEnded(Signal):
    server: str


Output: TypeAlias = Report | Signal


class Translator:
    def __init__(self, *, ephemeral: bool = False, endpoint: str | None = None) -> None:
        self.thread_id = ""
        """The conversation's own thread. Frames of any other are a subagent's."""
        self.turns: dict[str, str] = {}
        """The running turn of each thread."""
        self.left_running: set[str] = set()
        """Tools that an earlier turn left in the background."""
        self.denied: set[str] = set()
        """Tools that the user refused. Codex reports some of them as failed."""
        self.overwritten: dict[str, tools.Overwritten] = {}
        """What each edit that was asked about replaces."""
        self.rules_error: str | None = None
        """Why Codex has not loaded the user's command rules."""
        self.is_compacting = False
        """The next turn is a compaction that hostler has asked for, so it has no answer."""
        self._ephemeral = self._kept_alive = ephemeral
        self._endpoint = endpoint
        self._tools: dict[str, items.Tool] = {}
        self._texts = OpenTexts()
        self._subagent_items: dict[str, str] = {}  # The item that stands for each subagent's thread.
        self._subagent_answers: dict[str, str] = {}
        self._meters = Meters()
        self._warned: set[str] = set()
        self._expects_text = False

    def feed(self, raw: f.Json) -> list[Output]:
        """Takes any JSON object that is no reply."""
        method = str(raw.get("method"))
        if "id" in raw and "method" in raw:
            return self._request(raw, method)
        return translate_frame("codex", raw, f.NOTIFICATIONS.get(method), self._notification)

    def forget_turn(self) -> list[Report]:
        """After an interrupt has ended the turn's commands and subagents, so that their last frames go nowhere."""
        self._tools = {item_id: item for item_id, item in self._tools.items() if item_id in self.left_running}
        return list(self._keep_alive())

    def _notification(self, frame: f.Params) -> Iterator[Output]:
        thread_id = frame.thread_id or self.thread_id
        own = thread_id == self.thread_id
        match frame:
            case f.MessageDelta() if own:
                yield self._texts.add("message", frame.item_id, frame.delta)
            case f.ReasoningDelta() if own:
                yield self._texts.add("reasoning", frame.item_id, frame.delta)
            case f.ReasoningPartAdded() if own and frame.item_id in self._texts:
                yield self._texts.add("reasoning", frame.item_id, "\n\n")
            case f.OutputDelta() if frame.item_id in self._tools:
                yield p.ToolOutput(item_id=frame.item_id, text=frame.delta)
            case f.McpProgress() if frame.item_id in self._tools:
                yield p.ToolOutput(item_id=frame.item_id, text=frame.message + "\n")
            case f.ItemStarted():
                yield from self._item_started(frame.item, thread_id)
            case f.ItemCompleted():
                yield from self._item_completed(frame.item, thread_id, frame.turn_id)
            case f.TurnStarted():
                yield from self._turn_started(thread_id, frame.turn.id)
            case f.TurnCompleted() if own:
                yield from self._turn_completed(frame.turn)
            case f.TurnCompleted():
                yield from self._subagent_completed(thread_id, frame.turn)
            case f.PlanUpdated() if own:
                yield p.PlanUpdated(steps=[_step(step) for step in frame.plan])
            case f.TokenUsageUpdated():
                yield from self._tokens(thread_id, frame)
            case f.RateLimitsUpdated():
                yield from self._meters.quotas(frame.rate_limits)
            case f.TurnError() if own and frame.will_retry:
                yield failures.retry(frame.error, self._endpoint)
            case f.RequestResolved():
                yield Withdrawn(frame.request_id)
            case f.ThreadWarning():
                yield from self._once("provider_warning", frame.message)
            case f.ConfigWarning():
                yield from self._config_warning(frame)
            case f.Deprecation():
                yield from self._once("provider_warning", _text_of(frame))
            case f.McpStartupStatus() if frame.status != "starting":
                notice = mcp_failed(frame.name, frame.error)
                if frame.status == "failed" and notice.message not in self._warned:
                    self._warned.add(notice.message)
                    yield notice
                yield McpStartEnded(frame.name)
            case f.ModelRerouted():
                message = f"Codex answers with {frame.to_model} in place of {frame.from_model}."
                yield p.Notice(code="model_rerouted", message=message)
            case f.HookCompleted():
                yield from self._hook_completed(frame.run, own)

    def _request(self, raw: f.Json, method: str) -> list[Output]:
        """Codex waits for each of these, so even one of an unknown shape gets a reply."""
        request = parse_frame(f.REQUESTS.get(method, f.Request), raw) or f.Request.model_validate(raw)
        question = requests.question_for(method, request, self._tools)
        if question is None:
            return [p.ProviderEvent(provider="codex", payload=raw), Unanswerable(raw["id"])]
        ask, reply = question
        thread_id = request.thread_id or self.thread_id
        background = thread_id != self.thread_id or thread_id not in self.turns or ask.item_id in self.left_running
        tool = self._tools.get(ask.item_id or "")
        return [Asked(raw["id"], thread_id, replace(ask, background=background), reply, tool)]

    def _turn_started(self, thread_id: str, turn_id: str) -> Iterator[Output]:
        self.turns[thread_id] = turn_id
        if thread_id == self.thread_id:
            self.left_running = set(self._tools)
            self._meters.exhausted_until = None
            self._expects_text = not self.is_compacting
            yield TurnBegan(turn_id)

    def _turn_completed(self, turn: f.Turn) -> Iterator[Output]:
        turn_id = self.turns.pop(self.thread_id, None)
        yield from self._texts.close_all()
        # Only commands and subagents outlive a turn. Any other tool that is still open will never complete.
        lasting = items.CommandExecution | items.SubAgentActivity
        self._tools = {item_id: item for item_id, item in self._tools.items() if isinstance(item, lasting)}
        yield from self._keep_alive()
        error = None
        if turn.status == "interrupted":
            error = ProviderError("other", "Codex interrupted the turn.")
        elif turn.status != "completed":
            error = failures.turn_failure(turn.error, self._meters.exhausted_until)
        elif self._expects_text:
            yield p.Notice(code="answer_empty", message="The model ended the turn with an empty answer.")
        yield TurnEnded(turn_id, error)

    def _subagent_completed(self, thread_id: str, turn: f.Turn) -> Iterator[Output]:
        self.turns.pop(thread_id, None)
        yield from self._keep_alive()
        if (item_id := self._subagent_items.get(thread_id)) and self._tools.pop(item_id, None):
            status = tools.STATUSES.get(turn.status, "completed")
            yield p.ToolCompleted(item_id=item_id, status=status, output=self._subagent_answers.pop(thread_id, None))

    def _item_started(self, item: items.Item, thread_id: str) -> Iterator[Output]:
        own = thread_id == self.thread_id
        match item:
            case items.UserMessage() if own:
                yield from self._texts.close_all()  # A steer abandons the message that was streaming.
                yield MessageRead([part.text for part in item.content if part.text])
            case items.Reasoning() | items.AgentMessage() if own:
                yield Progress()  # The model may now think for long with nothing to show.
            case items.SubAgentActivity():
                if item.kind == "started":
                    yield self._tool_started(item, thread_id)
                    self._subagent_items[item.agent_thread_id] = item.id
            case items.BaseTool():
                yield self._tool_started(item, thread_id)

    def _item_completed(self, item: items.Item, thread_id: str, turn_id: str) -> Iterator[Output]:
        own = thread_id == self.thread_id
        match item:
            case items.AgentMessage() if own:
                if item.text.strip():
                    self._expects_text = False
                yield from self._texts.close("message", item.id, item.text)
                if item.questions:
                    yield AskedInPassing(requests.passing_question(item.questions))
            case items.AgentMessage(type="agentMessage"):
                self._subagent_answers[thread_id] = item.text
            case items.Reasoning() if own:
                whole = "" if item.id in self._texts else "\n\n".join(item.summary or item.content or ())
                yield from self._texts.close("reasoning", item.id, whole)
            case items.ContextCompaction() if own:
                yield p.Notice(code="context_compacted", message=COMPACTED)
            case items.SubAgentActivity():
                pass  # Its tool stays open until the subagent's turn ends.
            case items.BaseTool():
                yield from self._tool_completed(item, thread_id, turn_id)

    def _tool_started(self, item: items.Tool, thread_id: str) -> p.ToolStarted:
        self._tools[item.id] = item
        return tools.started(item, None if thread_id == self.thread_id else self._subagent_items.get(thread_id))

    def _tool_completed(self, item: items.Tool, thread_id: str, turn_id: str) -> Iterator[Output]:
        if self.turns.get(thread_id) == turn_id:
            if item.id not in self._tools:
                yield self._tool_started(item, thread_id)
            yield tools.completed(item, self.overwritten.get(item.id, {}), denied=item.id in self.denied)
            if isinstance(item, items.ImageGeneration) and item.saved_path:
                yield p.FileMade(path=item.saved_path)
            if isinstance(item, items.CollabAgentToolCall):
                for subagent in item.receiver_thread_ids or ():
                    self._subagent_items.setdefault(subagent, item.id)
        self._tools.pop(item.id, None)
        self.overwritten.pop(item.id, None)
        self.denied.discard(item.id)
        if self.thread_id not in self.turns:
            yield from self._keep_alive()

    def _tokens(self, thread_id: str, frame: f.TokenUsageUpdated) -> Iterator[Report]:
        usage = frame.token_usage
        growth = self._meters.growth(thread_id, usage)
        is_live = self.turns.get(thread_id) == frame.turn_id  # After a resume Codex repeats the last turn's.
        if is_live and (growth.input_tokens or growth.output_tokens):
            yield growth
        if thread_id == self.thread_id:
            window = usage.model_context_window or None
            yield p.LimitsUpdated(context_used=usage.last.total_tokens, context_window=window)

    def _hook_completed(self, run: f.HookRun, own: bool) -> Iterator[Report]:
        said = " ".join(entry.text for entry in run.entries if entry.kind != "context")
        message = f"Codex's {run.event_name} hook ended as {run.status}. {said}".strip()
        if own and run.event_name == "userPromptSubmit" and run.status in ("blocked", "stopped"):
            self._expects_text = False
            yield p.Notice(code="prompt_blocked", message=message)
        elif said or run.status != "completed":
            yield p.Notice(code="provider_warning", message=message)

    def _keep_alive(self) -> Iterator[Report]:
        commands = any(isinstance(item, items.CommandExecution) for item in self._tools.values())
        wanted = self._ephemeral or commands or any(thread_id != self.thread_id for thread_id in self.turns)
        if wanted != self._kept_alive:
            self._kept_alive = wanted
            yield KeepAlive(wanted)

    def _config_warning(self, warning: f.ConfigWarning) -> Iterator[Report]:
        if "custom rules not applied" in warning.summary:
            self.rules_error = warning.details or warning.summary
        yield from self._once("setting_ignored", _text_of(warning))

    def _once(self, code: str, message: str) -> Iterator[Report]:
        if "will use the bundled bubblewrap" in message:
            log.debug("%s", message)  # Codex says so at each start, though its sandbox works.
        elif message not in self._warned:
            self._warned.add(message)
            yield p.Notice(code=code, message=message)


def _text_of(warning: f.Deprecation) -> str:
    return f"{warning.summary} {warning.details or ''}".strip()


def _step(step: f.Step) -> p.PlanStep:
    return p.PlanStep(text=step.step, status=_STEP_STATUSES.get(step.status, "pending"))
