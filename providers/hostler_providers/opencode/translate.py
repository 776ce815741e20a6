"""The events of `opencode serve` as reports, and where a turn stands. Nothing here does I/O."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from hostler.sdk import Ask, Checkpoint, ProviderError, Report, parse_frame, translate_frame

from . import frames
from .errors import failure, retry_of
from .frames import Json, Request, RequestSettled
from .parts import Parts, item_id, question
from .summaries import Compaction, SummaryLoop, summarised

# These repeat what other events say, or are about OpenCode's own UI.
_REDUNDANT = frozenset(
    {
        "message.part.removed",
        "message.removed",
        "session.deleted",
        "session.diff",
        "command.executed",
        "session.idle",
        "session.updated",
        "todo.updated",
    }
)

Output: TypeAlias = Report | Request | RequestSettled


class ServeTranslator:
    """Follows one session, and its subagents, among the events of a whole runtime.

    An idle status alone does not end a turn: it also comes before an error, twice after one, for an abort that
    found nothing to stop, and between a reply and a message that was steered in too late for it.
    """

    def __init__(self, session_id: str, parts: Parts, *, forked: bool = False, endpoint: str | None = None) -> None:
        self.session_id = session_id
        self.parts = parts
        self.agents: dict[str, str] = {}  # session -> OpenCode agent
        self.busy = False
        self._endpoint = endpoint
        self._skips_copies = forked
        """A fork announces each message that it copies, and those events may come after the fork's reply."""
        self._subagents: dict[str, str] = {}  # session -> the call that it runs under
        self._prompts: dict[str, int] = {}  # user message -> its place in the order that they were stored
        self._replies: dict[str, bool] = {}  # assistant message -> whether it is a summary
        self.new_turn()

    def new_turn(self) -> None:
        self.parts.new_turn()
        self.summary_loop = SummaryLoop()
        self.unanswered: list[str] = []
        """The ids of the messages that were sent and have no reply yet."""
        self.compaction: Compaction | None = None
        self._open_replies: set[str] = set()
        self._error: ProviderError | None = None
        self._overflow: ProviderError | None = None

    @property
    def error(self) -> ProviderError | None:
        return self._error or self._overflow

    @property
    def stored(self) -> bool:
        """Whether OpenCode has stored each message that was sent."""
        return all(message in self._prompts for message in self.unanswered)

    @property
    def state(self) -> Literal["working", "over", "unclear"]:
        """`unclear` is idle with a message or a reply still open. More events follow at once, or none do."""
        if self.busy or not (self.stored or self.error):
            return "working"
        return "unclear" if self._open_replies or (self.unanswered and not self.error) else "over"

    def ask(self, request: Request) -> Ask:
        item = item_id(request.session_id, request.call_id) if request.call_id else None
        if isinstance(request, frames.PermissionAsked):
            return self.parts.permission(request, item)
        assert isinstance(request, frames.QuestionAsked)
        return question(request, item)

    def feed(self, raw: Json) -> list[Output]:
        envelope = parse_frame(frames.Envelope, raw)
        if envelope is None or envelope.type in _REDUNDANT:
            return []
        if envelope.type == "session.created" and self.follows(envelope.parent_id):
            self._subagents.setdefault(envelope.session_id, "")
        if not self.follows(envelope.session_id):
            return []
        return translate_frame("opencode", raw, frames.EVENTS.get(envelope.type), self._translate)

    def _translate(self, event: frames.Event) -> Iterator[Output]:
        own = event.session_id == self.session_id
        if self._skips_copies and isinstance(event, frames.MessageUpdated) and self._is_of_this_turn(event.info):
            self._skips_copies = False
        match event:
            case frames.PartDelta() | frames.PartUpdated() | frames.MessageUpdated() if self._skips_copies:
                pass
            case frames.PartDelta():
                yield from self.parts.delta(event.part_id, event.delta)
            case frames.PartUpdated():
                yield from self._part(event.part, event.session_id)
            case frames.MessageUpdated(info=message):
                self.agents[event.session_id] = message.agent
                if message.role == "assistant":
                    self.summary_loop.add_call(event.session_id, message.id, is_summary=message.summary)
                if own:
                    yield from self._message(message)
            case Request() | RequestSettled():
                yield event
            case frames.SessionStatus(status=status):
                if own:
                    self.busy = status.type != "idle"
                    if self.compaction and self.compaction.message_ids and not self.busy:
                        self.compaction.has_ended = True
                if status.type == "retry":
                    yield retry_of(status, self._endpoint)
            case frames.SessionError() if own:
                error = failure(event.error, self._endpoint)
                if event.error.name == "ContextOverflowError":
                    self._overflow = error  # OpenCode may still summarise and go on.
                elif self._error is None:
                    self._error = error
            case frames.SessionCompacted() if own:
                self._overflow = None
                if self.compaction:
                    self.compaction.succeeded = self.compaction.has_text
                if self.compaction is None or self.compaction.succeeded:
                    yield summarised()

    def follows(self, session_id: str) -> bool:
        return bool(session_id) and (session_id == self.session_id or session_id in self._subagents)

    def _is_of_this_turn(self, message: frames.Message) -> bool:
        return message.created_ms >= self.compaction.began_ms if self.compaction else message.id in self.unanswered

    def _message(self, message: frames.Message) -> Iterator[Report]:
        if message.role == "user":
            if message.id in self._prompts:
                return
            self._prompts[message.id] = len(self._prompts)
        else:
            # An event shows the message as it is when the event is sent, so even the first may show it completed.
            if message.completed_ms:
                self._open_replies.discard(message.id)
            else:
                self._open_replies.add(message.id)
            if message.id in self._replies:
                return
            self._replies[message.id] = message.summary
            # A reply covers its parent and all that was stored before it.
            covered = self._prompts.get(message.parent_id, -1)
            self.unanswered = [each for each in self.unanswered if self._prompts.get(each, covered + 1) > covered]
        if self.compaction and self._is_of_this_turn(message):
            self.compaction.message_ids.append(message.id)
        # A fork gives each message a new id and keeps its time.
        yield Checkpoint(str(message.created_ms))

    def _part(self, part: frames.Part, session_id: str) -> Iterator[Report]:
        if part.message_id in self._prompts:
            return
        if self._replies.get(part.message_id) and isinstance(part, frames.TextPart):
            if self.compaction and part.type == "text" and part.text.strip():
                self.compaction.has_text = True
            return
        if isinstance(part, frames.ToolPart) and part.tool == "task" and part.state.metadata.subagent_session_id:
            self._subagents[part.state.metadata.subagent_session_id] = item_id(session_id, part.call_id)
        if session_id == self.session_id:
            yield from self.parts.update(part)
        elif parent := self._subagents[session_id]:
            yield from self.parts.update(part, parent)
