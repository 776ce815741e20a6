"""Codex's tool items as tool events."""

import json
import shlex
from pathlib import PurePath
from typing import Any

from hostler import protocol as p
from hostler.sdk import file_change

Item = dict[str, Any]

STATUSES: dict[str, p.ToolStatus] = {"failed": "failed", "declined": "denied", "interrupted": "interrupted"}


def started(item: Item, parent_item_id: str | None) -> p.ToolStarted | None:
    """None for an item that is not known as a tool."""
    kind: p.ToolKind
    arguments: Any
    match item["type"]:
        case "commandExecution":
            kind, title = "command", script_of(item["command"])
            arguments = {"command": title, "cwd": item.get("cwd")}
        case "fileChange":
            paths = [change.path for change in changes_of(item)]
            kind, title, arguments = "edit", f"Edit {', '.join(paths)}", {"paths": paths}
        case "mcpToolCall":
            kind, title, arguments = "mcp", f"{item['server']}: {item['tool']}", item.get("arguments")
        case "dynamicToolCall":
            kind, title, arguments = "other", item["tool"], item.get("arguments")
        case "webSearch":
            kind, title, arguments = "search", f"Search the web {item.get('query') or ''}".strip(), item.get("action")
        case "imageView":
            kind, title, arguments = "read", f"View {item['path']}", {"path": item["path"]}
        case "imageGeneration":
            kind, title, arguments = "other", "Generate an image", None
        case "collabAgentToolCall":
            kind, title, arguments = "subagent", f"Subagent: {item['tool']}", {"prompt": item.get("prompt")}
        case "subAgentActivity" if item["kind"] == "started":
            kind, title, arguments = "subagent", f"Subagent {item['agentPath']}", None
        case "sleep":
            kind, title, arguments = "other", f"Wait {item['durationMs'] / 1000:g} s", None
        case _:
            return None
    given = arguments if isinstance(arguments, dict) else None
    return p.ToolStarted(item_id=item["id"], kind=kind, title=title, input=given, parent_item_id=parent_item_id)


def completed(item: Item, *, denied: bool) -> p.ToolCompleted:
    status = "denied" if denied else STATUSES.get(item.get("status", ""), "completed")
    return p.ToolCompleted(
        item_id=item["id"],
        status=status,
        output=_output(item),
        exit_code=None if status == "denied" else item.get("exitCode"),
        changes=changes_of(item) if item["type"] == "fileChange" and status == "completed" else None,
    )


def script_of(command: str) -> str:
    """What the model wrote, without the `/bin/bash -lc` that Codex puts around it."""
    try:
        shell, flag, script = shlex.split(command or "")  # Given None, it would read stdin.
    except ValueError:
        return command
    # The model may name a shell of its own, and the user must see that before they approve.
    path = PurePath(shell)
    is_system_shell = str(path.parent) in ("/bin", "/usr/bin") and path.name in ("bash", "zsh", "sh")
    return script if is_system_shell and flag in ("-c", "-lc") else command


def changes_of(item: Item) -> list[p.FileChange]:
    changes = []
    for change in item["changes"]:
        path, kind, text = change["path"], change["kind"], change["diff"]
        if kind["type"] == "add":
            changes.append(file_change(path, None, text))
        elif kind["type"] == "delete":
            changes.append(file_change(path, text, None))
        elif target := kind.get("move_path"):
            hunks = text.removesuffix(f"\n\nMoved to: {target}")
            changes.append(p.FileChange(path=path, kind="delete", diff=""))
            changes.append(p.FileChange(path=target, kind="add", diff=f"--- {path}\n+++ {target}\n{hunks}"))
        else:
            changes.append(p.FileChange(path=path, kind="update", diff=f"--- {path}\n+++ {path}\n{text}"))
    return changes


def _output(item: Item) -> Any:
    if error := item.get("error") or item.get("failure"):
        return error.get("message") or json.dumps(error)
    if item["type"] == "mcpToolCall" and (result := item.get("result")):
        parts = [part.get("text", f"[{part.get('type')}]") for part in result["content"]]
        return "\n".join(parts) if parts else json.dumps(result.get("structuredContent"))
    return item.get("aggregatedOutput") or item.get("revisedPrompt")
