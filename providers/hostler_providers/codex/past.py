"""From the rows of one rollout to the events of its turns. No I/O."""

from collections.abc import Iterator

from hostler import protocol as p
from hostler.sdk import PastEvent, PastPrompt, UnknownFrame, is_uuid, seconds_of
from pydantic import ValidationError

from . import items, legacy_tools, rows, tools
from .frames import Json
from .translate import COMPACTED

_UNSHOWN_ITEMS = (
    *("Reasoning", "HookPrompt", "FunctionCallOutput", "ContextCompaction", "EnteredReviewMode", "ExitedReviewMode"),
)
# Codex's editor extension and app put their context first, and the user's words under this heading.
_CONTEXT_HEADINGS = ("# Context from my IDE setup", "# Files mentioned by the user")
_REQUEST_HEADING = "## My request for Codex:"


class Past:
    def __init__(self, meta: rows.Meta) -> None:
        self._meta = meta
        self._calls: dict[str, legacy_tools.Call] = {}
        self._turn_time: float | None = None

    def feed(self, row: Json) -> list[PastEvent] | None:
        """None for a row that hostler does not know."""
        try:
            return list(self._translate(row))
        except (UnknownFrame, ValidationError):
            return None

    def _translate(self, row: Json) -> Iterator[PastEvent]:
        match row:
            case {"type": "event_msg", "payload": dict(event)}:
                # A legacy fork copies its source's rows, and stamps each with the time of the copy.
                is_copy = self._meta.is_legacy and self._meta.forked_from_id
                time = self._turn_time if is_copy and self._turn_time else seconds_of(row.get("timestamp"))
                yield from self._event(event, time)
            case {"type": "response_item", "payload": dict(item)} if self._meta.is_legacy:
                yield from self._response_item(item)
            case {"type": "session_meta", "payload": {"timestamp": created_at}}:
                self._turn_time = seconds_of(created_at)
            case {"type": "compacted"}:
                yield p.Notice(code="context_compacted", message=COMPACTED)
            case _ if str(row.get("type")) not in rows.KINDS:
                raise UnknownFrame

    def _event(self, event: Json, time: float | None) -> Iterator[PastEvent]:
        match event:
            case {"type": "item_completed", "item": dict(item)}:
                yield from self._item(item, time)
            case {"type": "task_started", "turn_id": str(turn_id)}:
                self._calls.clear()
                self._turn_time = _time_in(turn_id) or self._turn_time
            case {"type": "user_message", "message": str(text)}:
                yield PastPrompt(_typed(text) or "[image]", time)
            case {"type": "agent_message", "message": str(text)}:
                yield from _answer(text)
            case {"type": "item_completed" | "user_message" | "agent_message"}:
                raise UnknownFrame
            case _ if tool := legacy_tools.ended(event):
                yield from self._tool(tool)

    def _item(self, item: Json, time: float | None) -> Iterator[PastEvent]:
        match item:
            case {"type": "UserMessage"}:
                parts = rows.Message.model_validate(item).content
                text = "\n\n".join(_typed(part.text) for part in parts if part.text)
                yield PastPrompt(text or " ".join(f"[{part.type}]" for part in parts), time)
            case {"type": "AgentMessage"}:
                yield from _answer("".join(part.text for part in rows.Message.model_validate(item).content))
            case {"type": "Plan", "text": str(text)}:
                yield from _answer(text)
            case _ if item.get("type") not in _UNSHOWN_ITEMS:
                tool = rows.saved_tool(item)
                if isinstance(tool, items.CommandExecution) and item.get("source") == "user_shell":
                    yield PastPrompt(f"!{tools.script_of(tool.command)}", time)
                yield from self._tool(tool)

    def _response_item(self, item: Json) -> Iterator[PastEvent]:
        if item.get("type") in ("function_call", "custom_tool_call"):
            call = legacy_tools.Call.model_validate(item)
            self._calls[call.call_id] = call
        elif item.get("type") in ("function_call_output", "custom_tool_call_output"):
            result = legacy_tools.CallOutput.model_validate(item)
            answered = self._calls.get(result.call_id)
            if answered and (tool := legacy_tools.called(answered, result, self._meta.cwd)):
                yield from self._tool(tool)

    def _tool(self, tool: items.Tool) -> Iterator[PastEvent]:
        self._calls.pop(tool.id, None)
        if not isinstance(tool, items.SubAgentActivity) or tool.kind == "started":
            yield tools.started(tool, None)
            yield tools.completed(tool, {}, denied=False)


def _answer(text: str) -> Iterator[PastEvent]:
    if text.strip():
        yield p.MessageCompleted(item_id="message", text=text)


def _typed(text: str) -> str:
    if text.lstrip().startswith(_CONTEXT_HEADINGS) and _REQUEST_HEADING in text:
        return text.partition(_REQUEST_HEADING)[2].strip()
    return text


def _time_in(id: str) -> float | None:
    """A UUID of version 7 begins with its time in milliseconds."""
    return int(id[:8] + id[9:13], 16) / 1000 if is_uuid(id) and id[14] == "7" else None
