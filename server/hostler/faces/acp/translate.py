"""A session's events as ACP's updates, with no I/O."""

from collections.abc import Iterator
from pathlib import Path

from hostler import protocol as p
from hostler.api import tool_input_of

from ..editor import Json, Steers, quoted, with_detail
from . import content

_KINDS = {"command": "execute", "edit": "edit", "read": "read", "search": "search", "subagent": "think"}
# Each update replaces a tool's whole content, so sending all the output so far would take quadratic time.
_LIVE_OUTPUT_CHARS = 4096


class Translator:
    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self._sent: dict[str, int] = {}
        """How much of each open message has gone out."""
        self._tools: dict[str, str] = {}
        """The end of each open tool call's output."""
        self._unstarted: dict[str, str | None] = {}
        """The turn of each call that only an approval has announced. If it never starts, the turn's end closes it."""
        self._approvals: dict[str, p.ApprovalRequested] = {}
        self._last_chunk: tuple[str, str] | None = None
        self._context: Json = {}
        self._steers = Steers()

    def updates(self, entry: p.SessionEvent) -> Iterator[Json]:
        if warning := self._steers.warning_after(entry):
            yield self._words("message", f"notice_{entry.seq}", f"{quoted(warning)}\n")
        match event := entry.event:
            case p.UserMessage():
                self._last_chunk = None
                for part in event.input:
                    yield _chunk("user_message", f"prompt_{entry.seq}", content.block(part, self.workspace))
            case p.MessageDelta() | p.ReasoningDelta():
                self._sent[event.item_id] = self._sent.get(event.item_id, 0) + len(event.text)
                yield self._words(event.type, event.item_id, event.text)
            case p.MessageCompleted() | p.ReasoningCompleted():
                if rest := event.text[self._sent.pop(event.item_id, 0) :]:
                    yield self._words(event.type, event.item_id, rest)
            case p.Notice():
                yield self._words("message", f"notice_{entry.seq}", f"{quoted(with_detail(event))}\n")
            case p.FileMade():
                yield _chunk("agent_message", f"file_{entry.seq}", content.link(self.workspace / event.path))
            case p.ToolStarted():
                self._unstarted.pop(event.item_id, None)
                fields: Json = {"title": event.title, "kind": _KINDS.get(event.kind, "other"), "status": "in_progress"}
                yield self._open_tool(event.item_id, fields | ({"rawInput": event.input} if event.input else {}))
            case p.ToolOutput() if event.item_id in self._tools:
                tail = self._tools[event.item_id] = (self._tools[event.item_id] + event.text)[-_LIVE_OUTPUT_CHARS:]
                yield _tool_update(event.item_id, content=content.verbatim(tail))
            case p.ToolCompleted():
                yield self._complete_tool(event)
            case p.ApprovalRequested():
                self._approvals[event.approval_id] = event
                call = self.tool_call(event)
                if (id := call.pop("toolCallId")) not in self._tools:
                    self._unstarted[id] = entry.turn_id
                    yield self._open_tool(id, call)
            case p.ApprovalResolved() if request := self._approvals.pop(event.approval_id, None):
                yield from self._resolve(request, allowed=event.decision in ("allow", "allow_session"))
            case p.PlanUpdated():
                entries = [{"content": step.text, "status": step.status, "priority": "medium"} for step in event.steps]
                yield {"sessionUpdate": "plan", "entries": entries}
            case p.LimitsUpdated():
                usage = {"used": event.context_used, "size": event.context_window}
                reported = {name: value for name, value in usage.items() if value is not None}
                self._context |= reported
                if reported and self._context.keys() == usage.keys():  # ACP requires both.
                    yield {"sessionUpdate": "usage_update", **self._context}
            case p.TurnCompleted():
                self._last_chunk = None
                for id in [id for id, turn_id in self._unstarted.items() if turn_id == entry.turn_id]:
                    yield self._close_unstarted(id, "completed" if event.status == "completed" else "failed")

    def tool_call(self, request: p.ApprovalRequested) -> Json:
        """What an approval is about."""
        shown = content.markdown(request.detail) + content.verbatim(request.command or tool_input_of(request))
        return {
            "toolCallId": request.item_id or request.approval_id,
            "title": request.title,
            "kind": _KINDS.get(request.kind, "other"),
            "status": "pending",
            "content": shown + content.diffs(request.changes, self.workspace),
            "locations": content.locations(request.changes, self.workspace),
        }

    def _words(self, type: str, item_id: str, words: str) -> Json:
        kind = "agent_thought" if type.startswith("reasoning") else "agent_message"
        # A client that ignores messageId joins chunks that follow one another.
        if self._last_chunk and self._last_chunk[0] == kind and self._last_chunk[1] != item_id:
            words = f"\n\n{words}"
        self._last_chunk = kind, item_id
        return _chunk(kind, item_id, content.text(words))

    def _open_tool(self, id: str, fields: Json) -> Json:
        """An approval may have announced the call before it starts."""
        kind = "tool_call_update" if id in self._tools else "tool_call"
        self._tools[id], self._last_chunk = "", None
        return {"sessionUpdate": kind, "toolCallId": id, **fields}

    def _complete_tool(self, event: p.ToolCompleted) -> Json:
        self._tools.pop(event.item_id, None)
        self._unstarted.pop(event.item_id, None)
        update = _tool_update(event.item_id, status="completed" if event.status == "completed" else "failed")
        if shown := content.diffs(event.changes, self.workspace) + content.verbatim(event.output):
            update["content"] = shown
        if event.changes:
            update["locations"] = content.locations(event.changes, self.workspace)
        if event.exit_code is not None:
            update["rawOutput"] = {"exit_code": event.exit_code}
        return update

    def _resolve(self, request: p.ApprovalRequested, allowed: bool) -> Iterator[Json]:
        id = request.item_id or request.approval_id
        if id in self._unstarted and not (allowed and request.item_id):
            yield self._close_unstarted(id, "completed" if allowed else "failed")
        elif id in self._tools:
            yield _tool_update(id, status="in_progress" if allowed else "failed")

    def _close_unstarted(self, id: str, status: str) -> Json:
        del self._unstarted[id], self._tools[id]
        return _tool_update(id, status=status)


def commands_update(commands: list[p.SessionCommand]) -> Json:
    available = [{"name": command.name, "description": command.description or ""} for command in commands]
    return {"sessionUpdate": "available_commands_update", "availableCommands": available}


def _chunk(kind: str, message_id: str, block: Json) -> Json:
    return {"sessionUpdate": f"{kind}_chunk", "messageId": message_id, "content": block}


def _tool_update(id: str, **fields: object) -> Json:
    return {"sessionUpdate": "tool_call_update", "toolCallId": id, **fields}
