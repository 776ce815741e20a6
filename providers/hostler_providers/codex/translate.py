"""From `codex app-server`'s frames to hostler's reports. A state machine with no I/O."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from hostler import protocol as p
from hostler.sdk import Ask, KeepAlive, ProviderError, Report

from . import failures, requests, tools
from .meters import Meters
from .requests import Params, Reply
from .tools import Item

log = logging.getLogger(__name__)

UNWANTED = (
    "account/updated",
    "app/list/updated",
    "item/commandExecution/terminalInteraction",
    "item/fileChange/outputDelta",
    "item/fileChange/patchUpdated",
    "remoteControl/status/changed",
    "skills/changed",
    "thread/compacted",
    "thread/goal/cleared",
    "thread/name/updated",
    "thread/readState/changed",
    "thread/settings/updated",
    "thread/started",
    "thread/status/changed",
    "turn/diff/updated",
)
"""Notifications that say nothing that hostler lacks. Codex is asked not to send them."""

_ODD_FRAME = (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError)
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
class Answering(Signal):
    """A model call has got through. The model may now think for long with nothing to show."""


@dataclass(frozen=True)
class Asked(Signal):
    request_id: Any
    thread_id: str
    ask: Ask
    reply: Reply


@dataclass(frozen=True)
class AskedInPassing(Signal):
    ask: Ask


@dataclass(frozen=True)
class Unanswerable(Signal):
    request_id: Any


@dataclass(frozen=True)
class Withdrawn(Signal):
    request_id: Any


Output: TypeAlias = Report | Signal


class Translator:
    def __init__(self, *, ephemeral: bool = False, endpoint: str | None = None) -> None:
        self.thread_id: str | None = None
        """The conversation's own thread. Frames of any other are a subagent's."""
        self.turns: dict[str, str] = {}
        """The running turn of each thread."""
        self.left_running: set[str] = set()
        """Tools that an earlier turn left in the background."""
        self.denied: set[str] = set()
        """Tools that the user refused. Codex reports some of them as failed."""
        self._ephemeral = self._kept_alive = ephemeral
        self._endpoint = endpoint
        self._tools: dict[str, Item] = {}
        self._texts: dict[str, tuple[type[p.MessageCompleted | p.ReasoningCompleted], list[str]]] = {}
        self._subagents: dict[str, str] = {}  # thread id -> the item that stands for it
        self._last_words: dict[str, str] = {}  # by a subagent's thread id
        self._meters = Meters()
        self._warned: set[str] = set()

    def feed(self, frame: dict[str, Any]) -> list[Output]:
        """Takes any JSON object that is no reply. One that makes no sense comes back as a `provider_event`."""
        method, params = frame.get("method"), frame.get("params")
        if "id" in frame and "method" in frame:
            return self._request(frame, str(method), params if isinstance(params, dict) else {})
        outputs: list[Output] = []
        try:
            outputs.extend(self._notification(method, {} if params is None else params))
        except _ODD_FRAME:
            outputs.append(p.ProviderEvent(provider="codex", payload=frame))
        return outputs

    def forget_turn(self) -> list[Report]:
        """After an interrupt has ended the turn's commands and subagents, so that their last frames go nowhere."""
        self._tools = {item_id: item for item_id, item in self._tools.items() if item_id in self.left_running}
        return list(self._keep_alive())

    def _notification(self, method: Any, params: Params) -> Iterator[Output]:
        thread_id = params.get("threadId")
        own = thread_id is None or thread_id == self.thread_id
        match method:
            case "item/agentMessage/delta" | "item/plan/delta":
                if own:
                    delta = p.MessageDelta(item_id=params["itemId"], text=params["delta"])
                    self._texts.setdefault(delta.item_id, (p.MessageCompleted, []))[1].append(delta.text)
                    yield delta
            case "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta":
                if own:
                    yield self._reasoning(params["itemId"], params["delta"])
            case "item/reasoning/summaryPartAdded":
                if own and params["itemId"] in self._texts:
                    yield self._reasoning(params["itemId"], "\n\n")
            case "item/commandExecution/outputDelta" | "item/mcpToolCall/progress":
                if params["itemId"] in self._tools:
                    text = params["delta"] if "delta" in params else params["message"] + "\n"
                    yield p.ToolOutput(item_id=params["itemId"], text=text)
            case "item/started":
                yield from self._item_started(params["item"], params["threadId"], own)
            case "item/completed":
                yield from self._item_completed(params["item"], params, own)
            case "turn/started":
                yield from self._turn_started(params["threadId"], params["turn"]["id"], own)
            case "turn/completed":
                turn = params.get("turn")
                yield from self._turn_completed(str(thread_id), turn if isinstance(turn, dict) else {}, own)
            case "turn/plan/updated":
                if own:
                    yield p.PlanUpdated(steps=[_step(step) for step in params["plan"]])
            case "thread/tokenUsage/updated":
                live = self.turns.get(params["threadId"]) == params["turnId"]
                yield from self._meters.tokens(params["threadId"], params["tokenUsage"], live=live, own=own)
            case "account/rateLimits/updated":
                yield from self._meters.quotas(params["rateLimits"])
            case "error":
                if own and params.get("willRetry"):
                    yield failures.retry(params["error"], self._endpoint)
            case "serverRequest/resolved":
                yield Withdrawn(params["requestId"])
            case "configWarning" | "deprecationNotice" | "warning" | "guardianWarning":
                yield from self._warning(method, params)
            case "mcpServer/startupStatus/updated":
                if params["status"] == "failed":
                    yield from self._once("mcp_failed", params.get("error") or f"{params['name']} failed to start.")
            case "model/rerouted":
                message = f"Codex answers with {params['toModel']} in place of {params['fromModel']}."
                yield p.Notice(code="model_rerouted", message=message)
            case _ if method not in UNWANTED:
                raise LookupError(method)

    def _request(self, frame: dict[str, Any], method: str, params: Params) -> list[Output]:
        """Codex waits for each of these, so even one that makes no sense gets a reply."""
        try:
            question = requests.question_for(method, params, self._tools)
        except _ODD_FRAME:
            question = requests.unknown_approval(method, params)
        if question is None:
            return [p.ProviderEvent(provider="codex", payload=frame), Unanswerable(frame["id"])]
        ask, reply = question
        thread_id = str(params.get("threadId", self.thread_id))
        item_id = ask.item_id if isinstance(ask.item_id, str) else None
        background = thread_id != self.thread_id or thread_id not in self.turns or item_id in self.left_running
        return [Asked(frame["id"], thread_id, replace(ask, item_id=item_id, background=background), reply)]

    def _turn_started(self, thread_id: str, turn_id: str, own: bool) -> Iterator[Output]:
        self.turns[thread_id] = turn_id
        if own:
            self.left_running = set(self._tools)
            self._meters.exhausted_until = None
            yield TurnBegan(turn_id)

    def _turn_completed(self, thread_id: str, turn: Params, own: bool) -> Iterator[Output]:
        status = turn.get("status")
        turn_id = self.turns.pop(str(self.thread_id) if own else thread_id, None)
        if not own:
            yield from self._keep_alive()
            if (item_id := self._subagents.get(thread_id)) and self._tools.pop(item_id, None):
                ending = tools.STATUSES.get(str(status), "completed")
                yield p.ToolCompleted(item_id=item_id, status=ending, output=self._last_words.pop(thread_id, None))
            return
        yield from self._close_texts()
        # Only commands and subagents outlive a turn. Any other tool that is still open will never complete.
        lasting = ("commandExecution", "subAgentActivity")
        self._tools = {item_id: item for item_id, item in self._tools.items() if item["type"] in lasting}
        yield from self._keep_alive()
        error = None
        if status == "interrupted":
            error = ProviderError("other", "Codex interrupted the turn.")
        elif status != "completed":
            error = failures.turn_failure(turn.get("error"), self._meters.exhausted_until)
        yield TurnEnded(turn_id, error)

    def _item_started(self, item: Item, thread_id: str, own: bool) -> Iterator[Output]:
        if own and item["type"] == "userMessage":
            yield from self._close_texts()  # a steer abandons the message that was streaming
        elif own and item["type"] in ("reasoning", "agentMessage"):
            yield Answering()
        elif event := tools.started(item, None if own else self._subagents.get(thread_id)):
            self._tools[event.item_id] = item
            if item["type"] == "subAgentActivity":
                self._subagents[item["agentThreadId"]] = event.item_id
            yield event

    def _item_completed(self, item: Item, params: Params, own: bool) -> Iterator[Output]:
        item_id, thread_id = item["id"], params["threadId"]
        match item["type"]:
            case "agentMessage" | "plan" if own:
                self._texts.pop(item_id, None)
                yield p.MessageCompleted(item_id=item_id, text=item["text"])
                if item.get("questions"):
                    yield AskedInPassing(requests.passing_question(item))
            case "agentMessage":
                self._last_words[thread_id] = str(item["text"])
            case "reasoning" if own:
                _, streamed = self._texts.pop(item_id, (None, []))
                if text := "".join(streamed) or "\n\n".join(item.get("summary") or item.get("content") or ()):
                    yield p.ReasoningCompleted(item_id=item_id, text=text)
            case "contextCompaction" if own:
                yield p.Notice(code="context_compacted", message="Codex summarised the conversation to make room.")
            case "userMessage" | "subAgentActivity" | "plan" | "reasoning" | "contextCompaction":
                pass
            case _:
                yield from self._tool_completed(item, thread_id, params.get("turnId"), own)

    def _tool_completed(self, item: Item, thread_id: str, turn_id: Any, own: bool) -> Iterator[Output]:
        item_id, in_turn = item["id"], self.turns.get(thread_id) == turn_id
        if in_turn and item_id not in self._tools:
            yield from self._item_started(item, thread_id, own)
            if item_id not in self._tools:
                raise LookupError(item["type"])
        if self._tools.pop(item_id, None) and in_turn:
            yield tools.completed(item, denied=item_id in self.denied)
            if item["type"] == "imageGeneration" and item.get("savedPath"):
                yield p.FileMade(path=item["savedPath"])
            for child in item.get("receiverThreadIds") or ():
                self._subagents.setdefault(child, item_id)
        self.denied.discard(item_id)
        if self.thread_id not in self.turns:
            yield from self._keep_alive()

    def _reasoning(self, item_id: str, text: str) -> p.ReasoningDelta:
        delta = p.ReasoningDelta(item_id=item_id, text=text)
        self._texts.setdefault(item_id, (p.ReasoningCompleted, []))[1].append(text)
        return delta

    def _close_texts(self) -> Iterator[Report]:
        texts, self._texts = self._texts, {}
        for item_id, (completed, deltas) in texts.items():
            yield completed(item_id=item_id, text="".join(deltas))

    def _keep_alive(self) -> Iterator[Report]:
        commands = any(item["type"] == "commandExecution" for item in self._tools.values())
        wanted = self._ephemeral or commands or any(thread_id != self.thread_id for thread_id in self.turns)
        if wanted != self._kept_alive:
            self._kept_alive = wanted
            yield KeepAlive(wanted)

    def _warning(self, method: str, params: Params) -> Iterator[Report]:
        message = " ".join(filter(None, (params.get("message") or params["summary"], params.get("details"))))
        if "will use the bundled bubblewrap" in message:
            log.debug("%s", message)  # at each start, though the sandbox works
        else:
            yield from self._once("setting_ignored" if method == "configWarning" else "provider_warning", message)

    def _once(self, code: str, message: str) -> Iterator[Report]:
        if message not in self._warned:
            self._warned.add(message)
            yield p.Notice(code=code, message=message)


def _step(step: Params) -> p.PlanStep:
    return p.PlanStep(text=step["step"], status=_STEP_STATUSES.get(step["status"], "pending"))
