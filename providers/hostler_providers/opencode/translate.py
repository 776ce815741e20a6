"""The events of `opencode serve` as reports, and where a turn stands. Nothing here does I/O."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from hostler import protocol as p
from hostler.sdk import Ask, Checkpoint, ProviderError, Report, Retry

from .errors import failure, retry_kind
from .parts import MISSHAPEN, Parts, item_id, question
from .summaries import SummaryLoop, summarised
from .user_config import Json

# These repeat what other events say, or are about OpenCode's own UI.
_REDUNDANT = frozenset(
    {
        "message.part.removed",
        "message.removed",
        "session.deleted",
        "session.diff",
        "session.idle",
        "session.updated",
        "todo.updated",
    }
)


@dataclass(frozen=True)
class Request:
    """OpenCode waits for a reply."""

    id: str
    kind: Literal["permission", "question"]
    agent: str | None
    item_id: str | None
    properties: Json


@dataclass(frozen=True)
class Settled:
    """The request needs no reply any more."""

    id: str


class ServeTranslator:
    """Follows one session, and its subagents, among the events of a whole runtime.

    An idle status alone does not end a turn: it also comes before an error, twice after one, for an abort that
    found nothing to stop, and between a reply and a message that was steered in too late for it.
    """

    def __init__(self, session_id: str, parts: Parts, *, forked: bool = False) -> None:
        self.session_id = session_id
        self.parts = parts
        self._copying = forked
        """A fork announces each message that it copies, and those events may come after its reply."""
        self._subagents: dict[str, str] = {}  # session -> the call that it runs under
        self._agents: dict[str, str] = {}  # session -> OpenCode agent
        self._prompts: dict[str, int] = {}  # user message -> its place in the order that they were stored
        self._replies: dict[str, bool] = {}  # assistant message -> whether it is a summary
        self._open_replies: set[str] = set()
        self._overflow: ProviderError | None = None
        self._error: ProviderError | None = None
        self.unanswered: list[str] = []
        self.busy = False
        self.loop = SummaryLoop()

    def new_turn(self) -> None:
        self.parts.new_turn()
        self.loop = SummaryLoop()
        self.unanswered, self._open_replies, self._error, self._overflow = [], set(), None, None

    @property
    def error(self) -> ProviderError | None:
        return self._error or self._overflow

    @property
    def stored(self) -> bool:
        """Whether OpenCode has taken in each message that was sent."""
        return all(message in self._prompts for message in self.unanswered)

    @property
    def state(self) -> Literal["working", "over", "unclear"]:
        """`unclear` is idle with something left open. More events follow at once, or none do."""
        if self.busy or not (self.stored or self.error):
            return "working"
        return "unclear" if self._open_replies or (self.unanswered and not self.error) else "over"

    def ask(self, request: Request) -> Ask:
        try:
            return (self.parts.permission if request.kind == "permission" else question)(
                request.properties, request.item_id
            )
        except MISSHAPEN:
            return Ask("other", str(request.properties.get("permission", request.kind)), key=request.id)

    def feed(self, event: Json) -> list[Report | Request | Settled]:
        outputs: list[Report | Request | Settled] = []
        try:
            outputs.extend(self._translate(event))
        except MISSHAPEN:
            outputs.append(p.ProviderEvent(provider="opencode", payload=event))
        return outputs

    def _translate(self, event: Json) -> Iterator[Report | Request | Settled]:
        name, properties = event.get("type"), event.get("properties") or {}
        if name == "session.created" and self._follows(properties["info"].get("parentID")):
            self._subagents.setdefault(properties["info"]["id"], "")
        if not self._follows(session := properties.get("sessionID", "")):
            return
        own = session == self.session_id
        if self._copying and str(name).startswith("message."):
            if properties.get("info", {}).get("id") not in self.unanswered:
                return
            self._copying = False
        match name:
            case "message.part.delta":
                yield from self.parts.delta(properties["partID"], properties["delta"])
            case "message.part.updated":
                yield from self._part(properties["part"], session)
            case "message.updated":
                info = properties["info"]
                self._agents[session] = info["agent"]
                if info["role"] == "assistant":
                    self.loop.note(session, info["id"], is_summary=bool(info.get("summary")))
                if own:
                    yield from self._message(info)
            case "permission.asked" | "question.asked":
                call = properties.get("tool")
                item = item_id(session, call["callID"]) if call else None
                kind: Literal["permission", "question"] = "permission" if name == "permission.asked" else "question"
                yield Request(properties["id"], kind, self._agents.get(session), item, properties)
            case "permission.replied" | "question.replied" | "question.rejected":
                yield Settled(properties["requestID"])
            case "session.status":
                status = properties["status"]
                if own:
                    self.busy = status["type"] != "idle"
                if status["type"] == "retry":
                    delay = max(0, status["next"] / 1000 - time.time())
                    yield Retry(retry_kind(status["message"], delay), status["message"], delay)
            case "session.error" if own:
                error = failure(properties["error"])
                if error.error.kind == "context_window":
                    self._overflow = error
                elif self._error is None:
                    self._error = error
            case "session.compacted" if own:
                self._overflow = None
                yield summarised()
            case "session.created" | "session.error" | "session.compacted":
                pass
            case _ if name not in _REDUNDANT:
                yield p.ProviderEvent(provider="opencode", payload=event)

    def _follows(self, session: object) -> bool:
        return session == self.session_id or session in self._subagents

    def _message(self, info: Json) -> Iterator[Report]:
        if info["role"] == "user":
            if info["id"] in self._prompts:
                return
            self._prompts[info["id"]] = len(self._prompts)
        else:
            # An event shows the message as it is when the event is sent, so even the first may say "completed".
            (self._open_replies.discard if "completed" in info["time"] else self._open_replies.add)(info["id"])
            if info["id"] in self._replies:
                return
            self._replies[info["id"]] = bool(info.get("summary"))
            # A reply covers its parent and all that was stored before it.
            covered = self._prompts.get(info["parentID"], -1)
            self.unanswered = [each for each in self.unanswered if self._prompts.get(each, covered + 1) > covered]
        # A fork gives each message a new id and keeps its time.
        yield Checkpoint(str(info["time"]["created"]))

    def _part(self, part: Json, session: str) -> Iterator[Report]:
        if part["messageID"] in self._prompts or (self._replies.get(part["messageID"]) and "text" in part):
            return
        if part.get("tool") == "task" and (child := (part["state"].get("metadata") or {}).get("sessionId")):
            self._subagents[child] = item_id(session, part["callID"])
        if session == self.session_id:
            yield from self.parts.update(part)
        elif parent := self._subagents[session]:
            yield from self.parts.update(part, parent)
