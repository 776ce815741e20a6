"""The parts of OpenCode's messages, which both transports send, as reports."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from hostler import protocol as p
from hostler.sdk import Ask, Report, file_change, plan_step

from .permissions import tool_prefix
from .user_config import Json

MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)
"""What reading a frame of another shape raises."""

_Kind = Literal["command", "edit", "read", "search", "mcp", "subagent", "other"]
_KINDS: dict[str, _Kind] = {
    "bash": "command",
    "edit": "edit",
    "write": "edit",
    "apply_patch": "edit",
    "read": "read",
    "glob": "search",
    "grep": "search",
    "websearch": "search",
    "task": "subagent",
}
_SUBJECTS = ("command", "filePath", "pattern", "url", "query", "description", "name")
_DENIED = ("The user rejected permission", "The user has specified a rule", "The user dismissed this question")


@dataclass
class _Tool:
    name: str
    input: Json
    output: str = ""
    changes: list[p.FileChange] | None = None


def item_id(session_id: str, call_id: str) -> str:
    return f"{session_id}/{call_id}"


class Parts:
    """OpenCode sends a part whole each time that it changes."""

    def __init__(self, mcp_servers: Sequence[str], context_window: int | None) -> None:
        self._mcp_prefixes = tuple(map(tool_prefix, mcp_servers))
        self._context_window = context_window
        self._streaming: dict[str, str] = {}
        self._finished: set[str] = set()
        self.running: dict[str, _Tool] = {}
        self.worked = False
        """Whether the model has said or called anything in this turn."""

    def new_turn(self) -> None:
        self._streaming, self._finished, self.running, self.worked = {}, set(), {}, False

    def delta(self, part_id: str, text: str) -> Iterator[Report]:
        if kind := self._streaming.get(part_id):
            yield (p.MessageDelta if kind == "text" else p.ReasoningDelta)(item_id=part_id, text=text)

    def update(self, part: Json, parent_item_id: str | None = None) -> Iterator[Report]:
        """A part under `parent_item_id` is a subagent's: its tools and tokens count, and its words do not."""
        if part["id"] in self._finished:
            return
        match part["type"]:
            case "text" | "reasoning" if not parent_item_id:
                yield from self._words(part)
            case "tool" if part["state"]["status"] != "pending":
                self.worked = True
                yield from self._tool(part, parent_item_id)
            case "step-finish":
                self._finished.add(part["id"])
                yield (usage := _usage(part))
                if not parent_item_id and (used := usage.input_tokens + usage.output_tokens):
                    yield p.LimitsUpdated(context_used=used, context_window=self._context_window)

    def _words(self, part: Json) -> Iterator[Report]:
        if not part.get("time", {}).get("end"):
            self._streaming[part["id"]] = part["type"]
            return
        self._streaming.pop(part["id"], None)
        self._finished.add(part["id"])
        if part["text"]:
            self.worked = True
            completed = p.MessageCompleted if part["type"] == "text" else p.ReasoningCompleted
            yield completed(item_id=part["id"], text=part["text"])

    def _tool(self, part: Json, parent_item_id: str | None) -> Iterator[Report]:
        item, name, state = item_id(part["sessionID"], part["callID"]), part["tool"], part["state"]
        metadata = state.get("metadata") or {}
        if (tool := self.running.get(item)) is None:
            tool = _Tool(name, state["input"])
            title = self._title(name, tool.input)
            yield p.ToolStarted(
                item_id=item, kind=self._kind(name), title=title, input=tool.input, parent_item_id=parent_item_id
            )
            self.running[item] = tool
        if state["status"] == "running":
            if name == "bash" and (more := _added(tool.output, metadata.get("output", ""))):
                tool.output = metadata["output"]
                yield p.ToolOutput(item_id=item, text=more)
            return
        if state["status"] == "completed":
            exit_code = metadata.get("exit")
            failed = name == "invalid" or metadata.get("exit", 0) != 0
            if name == "todowrite" and not parent_item_id:
                yield _plan(tool.input["todos"])
            yield p.ToolCompleted(
                item_id=item,
                status="failed" if failed else "completed",
                output=state["output"],
                exit_code=exit_code,
                changes=_changes(tool, metadata) if self._kind(name) == "edit" else None,
            )
        else:
            error = state["error"]
            status: p.ToolStatus = "denied" if error.startswith(_DENIED) else "failed"
            yield p.ToolCompleted(
                item_id=item, status="interrupted" if metadata.get("interrupted") else status, output=error
            )
        del self.running[item]
        self._finished.add(part["id"])

    def permission(self, request: Json, item: str | None) -> Ask:
        name, metadata, patterns = request["permission"], request.get("metadata") or {}, request["patterns"]
        tool, kind = self.running.get(item or ""), self._kind(name)
        if kind == "command":
            command = metadata.get("command") or "\n".join(patterns)
            return Ask(kind, command, item, command, key=f"{(tool.input if tool else {}).get('workdir')}:{command}")
        if kind == "edit":
            changes = _diffs(metadata)
            if tool:
                # The result of a `write` has no diff.
                tool.changes = changes
            paths = [change.path for change in changes] or patterns
            return Ask(kind, f"Edit {', '.join(paths)}", item, changes=changes or None)
        subject = ", ".join(pattern for pattern in patterns if pattern != "*")
        if name == "external_directory":
            return Ask("other", f"Reach outside the workspace: {subject}", item, detail=metadata.get("command"))
        title = f"{name} {subject}".strip()
        # With no pattern, only the arguments tell one call from another.
        return Ask(kind, title, item, key=f"{title} {sorted(tool.input.items())}" if tool and not subject else None)

    def _kind(self, name: str) -> _Kind:
        return _KINDS.get(name) or ("mcp" if name.startswith(self._mcp_prefixes) else "other")

    def _title(self, name: str, arguments: Json) -> str:
        subject = next((str(arguments[key]) for key in _SUBJECTS if arguments.get(key)), "")
        return subject if subject and name in ("bash", "task") else f"{name} {subject}".strip()


def question(request: Json, item: str | None) -> Ask:
    questions = [
        p.Question(
            id=str(number),
            text=asked["question"],
            header=asked.get("header"),
            options=asked["options"],
            multiple=asked.get("multiple"),
        )
        for number, asked in enumerate(request["questions"], 1)
    ]
    return Ask("question", questions[0].text if questions else "Question", item, questions=questions)


def _added(before: str, now: str) -> str:
    """What a command has printed since `before`. Of long output OpenCode shows only the end."""
    if now.startswith(before):
        return now[len(before) :]
    seam = before[-500:]
    return now.partition(seam)[2] if seam in now else now


def _usage(part: Json) -> p.Usage:
    tokens = part["tokens"]
    return p.Usage(
        input_tokens=tokens["input"] + tokens["cache"]["read"] + tokens["cache"]["write"],
        cached_input_tokens=tokens["cache"]["read"],
        output_tokens=tokens["output"] + tokens["reasoning"],
        cost_usd=part.get("cost") or None,
    )


def _plan(todos: list[Json]) -> p.PlanUpdated:
    kept = [todo for todo in todos if todo["status"] != "cancelled"]
    return p.PlanUpdated(steps=[plan_step(todo["content"], todo["status"]) for todo in kept])


def _changes(tool: _Tool, metadata: Json) -> list[p.FileChange] | None:
    if tool.name == "write" and metadata.get("exists") is False:
        return [file_change(metadata["filepath"], None, tool.input["content"])]
    return _diffs(metadata) or tool.changes or None


def _diffs(metadata: Json) -> list[p.FileChange]:
    if "files" in metadata:
        return [
            _change(file.get("movePath") or file["filePath"], file["patch"], deleted=file["type"] == "delete")
            for file in metadata["files"]
        ]
    path = metadata.get("filepath") or metadata.get("filediff", {}).get("file")
    return [_change(path, metadata["diff"])] if path and metadata.get("diff") else []


def _change(path: str, patch: str, deleted: bool = False) -> p.FileChange:
    diff = re.sub(r"\AIndex: .*\n=+\n", "", patch)
    added = re.search(r"^@@ -0,0 ", diff, re.MULTILINE)
    return p.FileChange(path=path, kind="delete" if deleted else "add" if added else "update", diff=diff)
