"""Claude's tool calls as hostler's events."""

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import file_change, plan_step

from .frames import Block, Json, ToolDetails, ToolEnding, ToolInput

# Each tool's kind, and the argument that names the call.
_TOOLS: dict[str, tuple[p.ToolKind, Callable[[ToolInput], str]]] = {
    "Bash": ("command", lambda input: input.command),
    "PowerShell": ("command", lambda input: input.command),
    "Monitor": ("command", lambda input: input.command),
    "Edit": ("edit", lambda input: input.file_path),
    "Write": ("edit", lambda input: input.file_path),
    "NotebookEdit": ("edit", lambda input: input.notebook_path),
    "Read": ("read", lambda input: input.file_path),
    "WebFetch": ("read", lambda input: input.url),
    "Glob": ("search", lambda input: input.pattern),
    "Grep": ("search", lambda input: input.pattern),
    "WebSearch": ("search", lambda input: input.query),
    "Agent": ("subagent", lambda input: input.description),
    "Task": ("subagent", lambda input: input.description),
    "Skill": ("other", lambda input: input.skill),
}
_WEB_TOOLS = ("WebFetch", "WebSearch", "SandboxNetworkAccess")
# These touch nothing but Claude's own state. What a skill or a subagent goes on to do is a call of its own.
_BOOKKEEPING = (
    *("TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop"),
    *("ToolSearch", "Skill", "Agent", "Task", "EnterPlanMode"),
)


class Call:
    def __init__(self, name: str, arguments: Json, servers: Collection[str] = ()) -> None:
        self.name = name
        self.arguments = arguments
        """As the model wrote them, to show and to pass back."""
        self.input = ToolInput.model_validate(arguments)
        self.kind: p.ToolKind = "mcp" if name.startswith("mcp__") else "other"
        self.subject = ""
        """The command, path or query."""
        if name in _TOOLS:
            self.kind, subject_of = _TOOLS[name]
            self.subject = subject_of(self.input)
        self.server: str | None
        self.server, self.tool = _split_mcp_name(name, servers) if self.kind == "mcp" else (None, name)
        self.is_web = name in _WEB_TOOLS
        # An isolated subagent gets a git worktree or a remote machine.
        self.is_bookkeeping = name in _BOOKKEEPING and not self.input.isolation

    def paths(self, cwd: str = "") -> list[str] | None:
        """Claude resolves a relative path from where its shell is, which is `cwd`."""
        if self.is_web or self.kind not in ("read", "edit", "search"):
            return None
        if self.kind != "search":
            return [_resolved(self.subject, cwd)] if self.subject else None
        folder = _resolved(self.input.path or ".", cwd)
        if self.name == "Glob":  # Its pattern can lead out of the folder.
            literal = re.split(r"[*?\[{]", self.subject)[0].replace(os.sep, "/").rpartition("/")
            return [_resolved(literal[0] + literal[1], folder)]
        return [folder]

    @property
    def title(self) -> str:
        if self.kind == "mcp":
            return self.name.removeprefix("mcp__").replace("__", ".", 1)
        return self.subject if self.kind == "command" and self.subject else f"{self.name} {self.subject}".strip()

    def change(self, before: str | None) -> p.FileChange | None:
        """What the call does to a file that holds `before`."""
        if self.name == "Write":
            return file_change(self.subject, before, self.input.content.replace("\r\n", "\n"))
        if self.name != "Edit":
            return None
        old, new, text = self.input.old_string, self.input.new_string, before or ""
        if old not in text:
            # Claude matches loosely, such as curly quotes with straight ones. The two strings still show its intent.
            return file_change(self.subject, old, new)
        if old and not new and not old.endswith("\n") and f"{old}\n" in text:
            old += "\n"  # Claude deletes the line's end with it.
        after = text.replace(old, new, -1 if self.input.replace_all else 1) if old else new
        return file_change(self.subject, before, after)


def _resolved(path: str, cwd: str) -> str:
    """As Claude does it: blanks around the path are dropped, and `..` is applied before any link is followed."""
    path = path.strip()
    # On Windows, /c/x must not get the drive of `cwd`: Claude takes it for C:\x.
    is_rooted = re.match(r"/|~(/|$)", path.replace(os.sep, "/"))
    return os.path.normpath(path if is_rooted else Path(cwd, path))


def _split_mcp_name(name: str, servers: Collection[str]) -> tuple[str, str]:
    """The server and the tool in `mcp__SERVER__TOOL`. Either may hold `__`, and Claude replaces odd characters."""
    for server in sorted(servers, key=len, reverse=True):
        prefix = f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server)}__"
        if name.startswith(prefix):
            return server, name.removeprefix(prefix)
    server, _, tool = name.removeprefix("mcp__").partition("__")
    return server, tool


def started(call: Call, item_id: str) -> p.ToolStarted:
    return p.ToolStarted(
        item_id=item_id,
        kind=call.kind,
        title=call.title,
        input=call.arguments,
        paths=call.paths(),
        server=call.server,
        tool=call.tool,
    )


def completed(call: Call, block: Block, details: ToolDetails, ending: ToolEnding, *, denied: bool) -> p.ToolCompleted:
    """`block` is the call's `tool_result`."""
    output = _output(block)
    event = p.ToolCompleted(item_id=block.tool_use_id, status="completed", output=output)
    if not block.is_error:
        if call.kind == "edit" and (change := _change_made(call, details)):
            event.changes = [change]
        # A command may also be left running, or have failed in a way that Claude excuses, as grep with no match.
        if call.name == "Bash" and not (details.background_task_id or details.return_code_interpretation):
            event.exit_code = 0
        if details.is_async:
            event.output = "Running in the background."
    elif ending.call_ended:
        event.status, event.output = "interrupted", None
    elif denied or ending.refused_by or ending.permission_decision.decision == "reject":
        event.status = "denied"
    else:
        event.status = "failed"
        if call.kind == "command" and (found := re.match(r"Exit code (\d{1,10})\n?", output)):
            event.exit_code, event.output = int(found[1]), output[found.end() :]
    return event


def _output(block: Block) -> str:
    if isinstance(block.content, str):
        return block.content
    return "\n".join(part.text or f"[{part.type}]" for part in block.content)


def _change_made(call: Call, details: ToolDetails) -> p.FileChange | None:
    if details.type == "create" or (call.name == "Edit" and not call.input.old_string):
        return call.change(None)
    if details.original_file is not None and call.input.old_string in details.original_file:
        return call.change(details.original_file)
    # Claude's own hunks have spaces for tabs, so they serve only where it leaves out the original.
    if not details.structured_patch:
        return None
    lines = [f"--- {call.subject}", f"+++ {call.subject}"]
    for hunk in details.structured_patch:
        lines += [f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@", *hunk.lines]
    return p.FileChange(path=call.subject, kind="update", diff="\n".join(lines) + "\n")


class Plan:
    """Follows `TodoWrite`, or the task tools of a user who has turned them on."""

    def __init__(self) -> None:
        self._steps: dict[str, p.PlanStep] = {}

    def after(self, call: Call, details: ToolDetails) -> p.PlanUpdated | None:
        input = call.input
        if call.name == "TodoWrite":
            self._steps = {str(n): plan_step(todo.content, todo.status) for n, todo in enumerate(input.todos)}
        elif call.name == "TaskList":
            self._steps = {task.id: plan_step(task.subject, task.status) for task in details.tasks}
        elif call.name == "TaskCreate":
            self._steps[details.task.id] = plan_step(input.subject, input.status)
        elif call.name != "TaskUpdate" or input.task_id not in self._steps:
            return None
        elif input.status == "deleted":
            del self._steps[input.task_id]
        else:
            step = self._steps[input.task_id]
            self._steps[input.task_id] = plan_step(input.subject or step.text, input.status or step.status)
        return p.PlanUpdated(steps=list(self._steps.values()))
