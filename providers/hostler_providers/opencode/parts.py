"""The parts of OpenCode's messages, which both transports send, as reports."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import Ask, OpenTexts, Progress, Report, TextKind, file_change, parse_frame, plan_step

from .calls import Call, Calls
from .frames import (
    HeldCall,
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
from .gate import REFUSAL
from .plugin import APPROVAL_MARK

_DENIED = ("The user rejected permission", "The user has specified a rule", "The user dismissed this question", REFUSAL)
_STAMP_LAG_SECONDS = 0.5
"""A tool may begin a little before OpenCode records its start."""
# By the reason that a step finished.
_CUT_ANSWERS = {
    "length": "The answer is cut short: it reached the model's output limit.",
    "unknown": "The model's answer broke off, so OpenCode asks it again.",
}


@dataclass
class _Tool:
    call: Call
    output: str = ""
    changes: list[p.FileChange] | None = None


def item_id(session_id: str, call_id: str) -> str:
    return f"{session_id}/{call_id}"


class Parts:
    """OpenCode sends a part whole each time that it changes."""

    def __init__(self, calls: Calls, context_window: int | None) -> None:
        self._calls = calls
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
            call = self._calls.describe(part.tool, arguments)
            self.running[item] = _Tool(call)
            yield p.ToolStarted(
                item_id=item,
                kind=call.kind,
                title=call.title,
                input=arguments,
                paths=call.paths,
                server=call.server,
                tool=call.tool,
                parent_item_id=parent_item_id,
                started_at=self._started_at(state),
            )
        tool = self.running[item]
        if state.status == "running":
            if tool.call.name == "bash" and (more := _added(tool.output, state.metadata.output)):
                tool.output = state.metadata.output
                yield p.ToolOutput(item_id=item, text=more)
            return
        del self.running[item]
        self._finished.add(part.id)
        if tool.call.name == "todowrite" and state.status == "completed" and not parent_item_id:
            yield from _plan(tool.call.input)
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
        failed = tool.call.name == "invalid" or (tool.call.name == "bash" and metadata.exit != 0)
        return p.ToolCompleted(
            item_id=item,
            status="failed" if failed else "completed",
            output=state.output,
            exit_code=metadata.exit,
            changes=_changes(tool, metadata) if tool.call.kind == "edit" else None,
        )

    def permission(self, request: PermissionAsked, item: str | None) -> Ask:
        name, metadata = request.permission, request.metadata
        subject = ", ".join(pattern for pattern in request.patterns if pattern != "*")
        command = metadata.command.removeprefix(APPROVAL_MARK)
        tool = self.running.get(item or "")
        call = tool.call if tool else self._calls.describe(name, {"command": command} if command else {})
        if name == "edit":
            changes = _diffs(metadata)
            if tool:
                tool.changes = changes  # The result of a `write` has no diff.
            paths = call.paths or [change.path for change in changes] or request.patterns
            return replace(call, kind="edit", paths=paths).ask(item, changes)
        if name == "external_directory":
            title = f"Reach outside the workspace: {subject}"
            return replace(call.ask(item), kind="other", title=title, command=None, detail=command or None, key=None)
        if name == call.name and call.input:
            return call.ask(item)
        # Such as `doom_loop`, or a request that a custom tool makes.
        return replace(call.ask(item), title=f"{name} {subject}".strip(), key=None)

    def held(self, request: HeldCall, item: str | None, text_of: Callable[[Path], str | None]) -> Ask:
        """From the input as the tool will get it, which another plug-in may have changed since it was reported."""
        call = self._calls.describe(request.name, request.input)
        if request.mentioned:
            title = f"Read for a subagent: {', '.join(request.mentioned)}"
            return replace(call.ask(item), kind="read", title=title, paths=request.mentioned, key=None)
        changes = self._calls.planned_changes(call, text_of)
        if tool := self.running.get(item or ""):
            tool.changes = changes
        return call.ask(item, changes)


def question(request: QuestionAsked, item: str | None) -> Ask:
    questions = [
        p.Question(id=str(number), text=each.question, header=each.header, options=each.options, multiple=each.multiple)
        for number, each in enumerate(request.questions, 1)
    ]
    if not questions:
        return Ask("other", "OpenCode asks a question that hostler cannot read.", item, key=request.id)
    return Ask("question", questions[0].text, item, questions=questions)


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
    if tool.call.name == "write" and not metadata.exists:
        return [file_change(metadata.filepath, None, str(tool.call.input.get("content", "")))]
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
