"""Codex's tool items as tool events."""

import json
import shlex
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any, TypeAlias, assert_never

from hostler import protocol as p
from hostler.sdk import file_change

from . import items
from .asking import NO_OP

STATUSES: dict[str, p.ToolStatus] = {"failed": "failed", "declined": "denied", "interrupted": "interrupted"}

Overwritten: TypeAlias = Mapping[str, str | None]
"""The text of each file that an edit replaces, by path. It is None for a file that cannot be shown."""


def started(item: items.Tool, parent_item_id: str | None) -> p.ToolStarted:
    kind, title, arguments = _described(item)
    event = p.ToolStarted(item_id=item.id, kind=kind, title=title, input=arguments, parent_item_id=parent_item_id)
    match item:
        case items.McpToolCall():
            event.server, event.tool = item.server, item.tool
        case items.DynamicToolCall():
            event.tool = item.tool
        case items.CommandExecution():
            event.tool = "exec_command"
        case items.FileChange():
            event.tool, event.paths = "apply_patch", paths_of(item)
        case items.ImageView():
            event.tool, event.paths = "view_image", [item.path]
        case items.WebSearch():
            event.tool = "web_search"
    return event


def completed(item: items.Tool, overwritten: Overwritten, *, denied: bool) -> p.ToolCompleted:
    status = "denied" if denied else STATUSES.get(item.status, "completed")
    event = p.ToolCompleted(item_id=item.id, status=status)
    match item:
        case items.CommandExecution():
            event.output = item.aggregated_output or None
            event.exit_code = None if status == "denied" else item.exit_code
        case items.FileChange() if status == "completed":
            event.changes = changes_of(item, overwritten)
        case items.McpToolCall():
            event.output = _mcp_output(item)
        case items.ImageGeneration():
            event.output = json.dumps(item.failure) if item.failure else item.revised_prompt
    return event


def script_of(command: str) -> str:
    """What the model wrote, without the `/bin/bash -lc` that Codex puts around it."""
    try:
        shell, flag, script = shlex.split(command)
    except ValueError:
        return command
    # The model may name a shell of its own, and the user must see that before they approve.
    path = PurePath(shell)
    is_system_shell = str(path.parent) in ("/bin", "/usr/bin") and path.name in ("bash", "zsh", "sh")
    return script.removeprefix(NO_OP) if is_system_shell and flag in ("-c", "-lc") else command


def edit_title(item: items.FileChange) -> str:
    return f"Edit {', '.join(paths_of(item))}"


def new_paths(item: items.FileChange) -> list[str]:
    """The files that the edit adds, or moves others to. Codex overwrites one that exists, and does not say so."""
    added = [change.path for change in item.changes if change.kind.type == "add"]
    return added + [change.kind.move_path for change in item.changes if change.kind.move_path]


def changes_of(item: items.FileChange, overwritten: Overwritten) -> list[p.FileChange]:
    return [each for change in item.changes for each in _changes(change, overwritten)]


def _changes(change: items.Change, overwritten: Overwritten) -> Iterator[p.FileChange]:
    path, text = change.path, change.diff
    if change.kind.type == "add":
        yield _replacement(path, overwritten[path], text) if path in overwritten else file_change(path, None, text)
    elif change.kind.type == "delete":
        yield file_change(path, text, None)
    elif target := change.kind.move_path:
        hunks = text.removesuffix(f"\n\nMoved to: {target}")
        yield p.FileChange(path=path, kind="delete", diff="")
        if target in overwritten:
            yield _replacement(target, overwritten[target], None)
        yield p.FileChange(path=target, kind="add", diff=f"--- {path}\n+++ {target}\n{hunks}")
    else:
        yield p.FileChange(path=path, kind="update", diff=f"--- {path}\n+++ {path}\n{text}")


def _replacement(path: str, before: str | None, after: str | None) -> p.FileChange:
    return file_change(path, "[binary, large or unreadable content]\n" if before is None else before, after)


def paths_of(item: items.FileChange) -> list[str]:
    return [path for change in item.changes for path in (change.path, change.kind.move_path) if path]


def _described(item: items.Tool) -> tuple[p.ToolKind, str, dict[str, Any] | None]:
    """The tool's kind, title and input."""
    match item:
        case items.CommandExecution():
            script = script_of(item.command)
            return "command", script, {"command": script, "cwd": item.cwd}
        case items.FileChange():
            return "edit", edit_title(item), {"paths": paths_of(item)}
        case items.McpToolCall():
            return "mcp", f"{item.server}: {item.tool}", item.arguments
        case items.DynamicToolCall():
            return "other", item.tool, item.arguments
        case items.WebSearch():
            return "search", f"Search the web {item.query}".strip(), item.action
        case items.ImageView():
            return "read", f"View {item.path}", {"path": item.path}
        case items.ImageGeneration():
            return "other", "Generate an image", None
        case items.CollabAgentToolCall():
            return "subagent", f"Subagent: {item.tool}", {"prompt": item.prompt}
        case items.SubAgentActivity():
            return "subagent", f"Subagent {item.agent_path}", None
        case items.Sleep():
            return "other", f"Wait {item.duration_ms / 1000:g} s", None
        case _:
            assert_never(item)


def _mcp_output(call: items.McpToolCall) -> str | None:
    if call.error:
        return call.error.message
    if not call.result:
        return None
    parts = [f"[{part.type}]" if part.text is None else part.text for part in call.result.content]
    return "\n".join(parts) if parts else json.dumps(call.result.structured_content)
