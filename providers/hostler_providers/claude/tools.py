"""Claude's tool calls as hostler's events."""

import re
from dataclasses import dataclass

from hostler import protocol as p
from hostler.sdk import file_change, plan_step

from .frames import Frame

# Each tool's kind, and the input field that names the call.
_TOOLS: dict[str, tuple[p.ToolKind, str]] = {
    "Bash": ("command", "command"),
    "PowerShell": ("command", "command"),
    "Monitor": ("command", "command"),
    "Edit": ("edit", "file_path"),
    "Write": ("edit", "file_path"),
    "NotebookEdit": ("edit", "notebook_path"),
    "Read": ("read", "file_path"),
    "WebFetch": ("read", "url"),
    "Glob": ("search", "pattern"),
    "Grep": ("search", "pattern"),
    "WebSearch": ("search", "query"),
    "Agent": ("subagent", "description"),
    "Task": ("subagent", "description"),
    "Skill": ("other", "skill"),
}


@dataclass(frozen=True)
class Call:
    name: str
    input: Frame

    @property
    def kind(self) -> p.ToolKind:
        return "mcp" if self.name.startswith("mcp__") else _TOOLS.get(self.name, ("other", ""))[0]

    @property
    def subject(self) -> str:
        """The command, path or query."""
        return self.input.text(_TOOLS[self.name][1]) if self.name in _TOOLS else ""

    @property
    def title(self) -> str:
        if self.kind == "mcp":
            return self.name.removeprefix("mcp__").replace("__", ".", 1)
        return self.subject if self.kind == "command" and self.subject else f"{self.name} {self.subject}".strip()

    def change(self, before: str | None) -> p.FileChange | None:
        """What the call does to a file that holds `before`."""
        if self.name == "Write":
            return file_change(self.subject, before, self.input.text("content").replace("\r\n", "\n"))
        if self.name != "Edit":
            return None
        old, new, text = self.input.text("old_string"), self.input.text("new_string"), before or ""
        if old not in text:
            # Claude matches loosely, on quotes for one. The two strings still say what it means to do.
            return file_change(self.subject, old, new)
        if old and not new and not old.endswith("\n") and f"{old}\n" in text:
            old += "\n"  # Claude deletes the line's end with it.
        after = text.replace(old, new, -1 if self.input.flag("replace_all") else 1) if old else new
        return file_change(self.subject, before, after)


def completed(call: Call, block: Frame, frame: Frame) -> p.ToolCompleted:
    """`block` is the call's `tool_result` in the user frame `frame`."""
    item_id, details = block.text("tool_use_id"), frame["tool_use_result"]
    parts = (part.text("text") or f"[{part.text('type')}]" for part in block.rows("content"))
    output = block.text("content") or "\n".join(parts)
    meta = next((row for row in frame.rows("tool_result_meta") if row.text("id") == item_id), Frame())
    event = p.ToolCompleted(item_id=item_id, status="completed", output=output)
    if not block.flag("is_error"):
        if call.kind == "edit" and (change := _change_made(call, details)):
            event.changes = [change]
        # A command may also be left running, or have failed in a way that Claude excuses, as grep with no match.
        if call.name == "Bash" and not details.raw.keys() & {"backgroundTaskId", "returnCodeInterpretation"}:
            event.exit_code = 0
        if details.flag("isAsync"):
            event.output = "Running in the background."
    elif meta.text("call_ended"):
        event.status, event.output = "interrupted", None
    elif meta.text("refused_by") or meta["permission_decision"].text("decision") == "reject":
        event.status = "denied"
    else:
        event.status = "failed"
        if call.kind == "command" and (found := re.match(r"Exit code (\d{1,10})\n?", output)):
            event.exit_code, event.output = int(found[1]), output[found.end() :]
    return event


def _change_made(call: Call, details: Frame) -> p.FileChange | None:
    # Claude's own hunks have spaces for tabs, so they serve only where it leaves out the original.
    original, hunks = details.raw.get("originalFile"), details.rows("structuredPatch")
    if details.text("type") == "create" or (call.name == "Edit" and not call.input.text("old_string")):
        return call.change(None)
    if isinstance(original, str) and call.input.text("old_string") in original:
        return call.change(original)
    if not hunks:
        return None
    lines = [f"--- {call.subject}", f"+++ {call.subject}"]
    for hunk in hunks:
        old, new = (f"{hunk.count(f'{side}Start')},{hunk.count(f'{side}Lines')}" for side in ("old", "new"))
        lines += [f"@@ -{old} +{new} @@", *hunk.texts("lines")]
    return p.FileChange(path=call.subject, kind="update", diff="\n".join(lines) + "\n")


class Plan:
    """Follows `TodoWrite`, or the task tools of a user who has turned them on."""

    def __init__(self) -> None:
        self._steps: dict[str, p.PlanStep] = {}

    def after(self, call: Call, details: Frame) -> p.PlanUpdated | None:
        task = call.input.text("taskId")
        if call.name == "TodoWrite":
            self._steps = {str(n): _step(row.text("content"), row) for n, row in enumerate(call.input.rows("todos"))}
        elif call.name == "TaskList":
            self._steps = {row.text("id"): _step(row.text("subject"), row) for row in details.rows("tasks")}
        elif call.name == "TaskCreate":
            self._steps[details["task"].text("id")] = _step(call.input.text("subject"), call.input)
        elif call.name != "TaskUpdate" or task not in self._steps:
            return None
        elif call.input.text("status") == "deleted":
            del self._steps[task]
        else:
            step = self._steps[task]
            self._steps[task] = _step(
                call.input.text("subject") or step.text, Frame({"status": step.status} | call.input.raw)
            )
        return p.PlanUpdated(steps=list(self._steps.values()))


def _step(text: str, source: Frame) -> p.PlanStep:
    return plan_step(text, source.text("status"))
