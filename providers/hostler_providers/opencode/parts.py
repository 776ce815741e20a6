"""The parts of OpenCode's messages, which both transports send, as reports."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from hostler import protocol as p
from hostler.sdk import Ask, OpenTexts, Progress, Report, TextKind, file_change, parse_frame, plan_step

from .frames import (
    Json,
    Metadata,
    Part,
    PermissionAsked,
    QuestionAsked,
    StepFinish,
    StepStart,
    TextPart,
    TodoInput,
    ToolPart,
    ToolState,
)
from .permissions import tool_prefix
from .plugin import APPROVAL_MARK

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
_STAMP_LAG_SECONDS = 0.5
"""A tool may begin a little before OpenCode records its start."""
# By the reason that a step finished.
_CUT_ANSWERS = {
    "length": "The answer is cut short: it reached the model's output limit.",
    "unknown": "The model's answer broke off, so OpenCode asks it again.",
}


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
        self.new_turn()

    def new_turn(self) -> None:
        self._texts = OpenTexts()
        self._finished: set[str] = set()
        self._ends_with_answer = False
        self.running: dict[str, _Tool] = {}
        self.step_began_ms = 0
        """Set by `run`, where a tool may be reported only after it has finished."""
        self.has_output = False
        """Whether the model has said or called anything in this turn."""

    def end_turn(self) -> list[Report]:
        """For a turn that OpenCode ended with no error."""
        if self._ends_with_answer:
            return []
        return [p.Notice(code="answer_empty", message="The model ended the turn with an empty answer.")]

    def delta(self, part_id: str, text: str) -> Iterator[Report]:
        if kind := self._texts.kind_of(part_id):
            yield self._texts.add(kind, part_id, text)

    def update(self, part: Part, parent_item_id: str | None = None) -> Iterator[Report]:
        """A part under `parent_item_id` is a subagent's: its tools and tokens are reported, and its text is not."""
        if part.id in self._finished:
            return
        match part:
            case StepStart():
                yield Progress()
            case TextPart() if not parent_item_id:
                yield from self._text(part)
            case ToolPart() if part.state.status != "pending":
                self.has_output = True
                yield from self._tool(part, parent_item_id)
            case StepFinish():
                yield from self._step_finished(part, is_subagent=bool(parent_item_id))

    def _text(self, part: TextPart) -> Iterator[Report]:
        kind: TextKind = "message" if part.type == "text" else "reasoning"
        if not part.end_ms:
            self._texts.begin(kind, part.id)
            return
        self._finished.add(part.id)
        if part.text:
            self.has_output = True
        if kind == "message" and part.text.strip():
            self._ends_with_answer = True
        yield from self._texts.close(kind, part.id, part.text)

    def _step_finished(self, part: StepFinish, *, is_subagent: bool) -> Iterator[Report]:
        self._finished.add(part.id)
        tokens = part.tokens
        usage = p.Usage(
            input_tokens=tokens.input + tokens.cache_read + tokens.cache_write,
            cached_input_tokens=tokens.cache_read,
            output_tokens=tokens.output + tokens.reasoning,
            cost_usd=part.cost or None,
        )
        yield usage
        if is_subagent:
            return
        if used := usage.input_tokens + usage.output_tokens:
            yield p.LimitsUpdated(context_used=used, context_window=self._context_window)
        if message := _CUT_ANSWERS.get(part.reason):
            yield p.Notice(code="answer_cut", message=message)
        if part.reason != "stop":
            self._ends_with_answer = part.reason == "length"

    def _tool(self, part: ToolPart, parent_item_id: str | None) -> Iterator[Report]:
        item, state = item_id(part.session_id, part.call_id), part.state
        if item not in self.running:
            arguments = dict(state.input)
            if isinstance(command := arguments.get("command"), str):
                arguments["command"] = command.removeprefix(APPROVAL_MARK)
            self.running[item] = _Tool(part.tool, arguments)
            yield p.ToolStarted(
                item_id=item,
                kind=self._kind(part.tool),
                title=_title(part.tool, arguments),
                input=arguments,
                parent_item_id=parent_item_id,
                started_at=self._started_at(state),
            )
        tool = self.running[item]
        if state.status == "running":
            if tool.name == "bash" and (more := _added(tool.output, state.metadata.output)):
                tool.output = state.metadata.output
                yield p.ToolOutput(item_id=item, text=more)
            return
        del self.running[item]
        self._finished.add(part.id)
        if tool.name == "todowrite" and state.status == "completed" and not parent_item_id:
            yield from _plan(tool.input)
        yield self._completed(item, tool, state)

    def _started_at(self, state: ToolState) -> str | None:
        began_ms = state.start_ms if state.status == "running" else self.step_began_ms
        return p.timestamp(began_ms / 1000 - _STAMP_LAG_SECONDS) if began_ms else None

    def _completed(self, item: str, tool: _Tool, state: ToolState) -> p.ToolCompleted:
        metadata = state.metadata
        if state.status == "error":
            status: p.ToolStatus = "denied" if state.error.startswith(_DENIED) else "failed"
            return p.ToolCompleted(
                item_id=item, status="interrupted" if metadata.interrupted else status, output=state.error
            )
        # A command that was killed, as by its timeout, has no exit code.
        failed = tool.name == "invalid" or (tool.name == "bash" and metadata.exit != 0)
        return p.ToolCompleted(
            item_id=item,
            status="failed" if failed else "completed",
            output=state.output,
            exit_code=metadata.exit,
            changes=_changes(tool, metadata) if self._kind(tool.name) == "edit" else None,
        )

    def permission(self, request: PermissionAsked, item: str | None) -> Ask:
        name, metadata, patterns = request.permission, request.metadata, request.patterns
        tool, kind = self.running.get(item or ""), self._kind(name)
        command = metadata.command.removeprefix(APPROVAL_MARK)
        if kind == "command":
            command = command or "\n".join(patterns)
            workdir = tool.input.get("workdir") if tool else None
            return Ask(kind, command, item, command, key=f"{workdir}:{command}")
        if kind == "edit":
            changes = _diffs(metadata)
            if tool:
                tool.changes = changes  # The result of a `write` has no diff.
            paths = [change.path for change in changes] or patterns
            return Ask(kind, f"Edit {', '.join(paths)}", item, changes=changes or None)
        subject = ", ".join(pattern for pattern in patterns if pattern != "*")
        if name == "external_directory":
            return Ask("other", f"Reach outside the workspace: {subject}", item, detail=command or None)
        title = f"{name} {subject}".strip()
        # With no pattern, only the arguments tell one call from another.
        return Ask(kind, title, item, key=f"{title} {sorted(tool.input.items())}" if tool and not subject else None)

    def _kind(self, name: str) -> _Kind:
        return _KINDS.get(name) or ("mcp" if name.startswith(self._mcp_prefixes) else "other")


def question(request: QuestionAsked, item: str | None) -> Ask:
    questions = [
        p.Question(id=str(number), text=each.question, header=each.header, options=each.options, multiple=each.multiple)
        for number, each in enumerate(request.questions, 1)
    ]
    if not questions:
        return Ask("other", "OpenCode asks a question that hostler cannot read.", item, key=request.id)
    return Ask("question", questions[0].text, item, questions=questions)


def _title(name: str, arguments: Json) -> str:
    subject = next((str(arguments[key]) for key in _SUBJECTS if arguments.get(key)), "")
    return subject if subject and name in ("bash", "task") else f"{name} {subject}".strip()


def _added(before: str, now: str) -> str:
    """What a command has printed since `before`. Of long output OpenCode shows only the end."""
    if now.startswith(before):
        return now[len(before) :]
    overlap = before[-500:]
    return now.partition(overlap)[2] if overlap in now else now


def _plan(arguments: Json) -> Iterator[p.PlanUpdated]:
    if written := parse_frame(TodoInput, arguments):
        steps = [plan_step(todo.content, todo.status) for todo in written.todos if todo.status != "cancelled"]
        yield p.PlanUpdated(steps=steps)


def _changes(tool: _Tool, metadata: Metadata) -> list[p.FileChange] | None:
    if tool.name == "write" and not metadata.exists:
        return [file_change(metadata.filepath, None, str(tool.input.get("content", "")))]
    return _diffs(metadata) or tool.changes or None


def _diffs(metadata: Metadata) -> list[p.FileChange]:
    if metadata.files:
        return [
            _change(file.move_path or file.file_path, file.patch, deleted=file.type == "delete")
            for file in metadata.files
        ]
    path = metadata.filepath or metadata.diffed_file
    return [_change(path, metadata.diff)] if path and metadata.diff else []


def _change(path: str, patch: str, deleted: bool = False) -> p.FileChange:
    diff = re.sub(r"\AIndex: .*\n=+\n", "", patch)
    added = re.search(r"^@@ -0,0 ", diff, re.MULTILINE)
    return p.FileChange(path=path, kind="delete" if deleted else "add" if added else "update", diff=diff)
