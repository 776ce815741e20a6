"""What a call of one of OpenCode's tools does, read from its name and its input."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hostler import protocol as p
from hostler.sdk import Ask, file_change

from .frames import Json
from .permissions import tool_prefix

Kind = Literal["command", "edit", "read", "search", "mcp", "subagent", "other"]
_KINDS: dict[str, Kind] = {
    "bash": "command",
    "edit": "edit",
    "write": "edit",
    "apply_patch": "edit",
    "read": "read",
    "lsp": "read",
    "glob": "search",
    "grep": "search",
    "websearch": "search",
    "task": "subagent",
}
_WEB_TOOLS = ("webfetch", "websearch")
_RESOURCE_TOOLS = ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")
_SUBJECTS = ("command", "filePath", "pattern", "url", "query", "description", "name")
_PATCH_HEADER = re.compile(r"^\*\*\* (Add File|Delete File|Update File|Move to):(.*)$", re.MULTILINE)
_PATCH_KINDS: dict[str, p.ChangeKind] = {"Add File": "add", "Delete File": "delete"}
# What JavaScript's `trim` removes. Python's `strip` would give another name for some paths.
_SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))


@dataclass(frozen=True)
class Call:
    name: str
    input: Json
    kind: Kind
    tool: str
    """Its name on `server`, or else `name`."""
    server: str | None = None
    paths: list[str] | None = None
    cwd: str | None = None

    @property
    def title(self) -> str:
        subject = next((str(self.input[key]) for key in _SUBJECTS if self.input.get(key)), "")
        return subject if subject and self.name in ("bash", "task") else f"{self.name} {subject}".strip()

    def ask(self, item: str | None, changes: list[p.FileChange] | None = None) -> Ask:
        command = _text(self.input, "command") if self.kind == "command" else None
        title, key = self.title, None
        if self.kind == "edit":
            title = f"Edit {', '.join(self.paths or ())}".strip()
        elif command is not None:
            key = f"{self.cwd}:{command}"
        elif self.kind != "read":
            key = f"{self.name} {self.input.get('url') or sorted(self.input.items())}"
        return Ask(
            self.kind,
            title,
            item,
            command,
            changes=changes or None,
            key=key,
            paths=self.paths,
            cwd=self.cwd,
            server=self.server,
            tool=self.tool,
            input=self.input,
            web=self.name in _WEB_TOOLS,
        )


class Calls:
    def __init__(self, workspace: Path, mcp_servers: Sequence[str]) -> None:
        self._workspace = workspace.resolve()
        # Of the servers `git` and `git_hub`, the tool `git_hub_search` is taken as the second's.
        self._servers = sorted(mcp_servers, key=len, reverse=True)

    def describe(self, name: str, arguments: Json) -> Call:
        if name in _RESOURCE_TOOLS:
            return Call(name, arguments, "mcp", name, _text(arguments, "server") or None)
        if kind := _KINDS.get(name):
            workdir = _text(arguments, "workdir") if kind == "command" else ""
            cwd = self._absolute(workdir) if workdir else None
            return Call(name, arguments, kind, name, paths=self._paths(name, arguments) or None, cwd=cwd)
        for server in self._servers:
            if name.startswith(prefix := tool_prefix(server)):
                return Call(name, arguments, "mcp", name.removeprefix(prefix), server)
        return Call(name, arguments, "other", name)

    def planned_changes(self, call: Call, text_of: Callable[[Path], str | None]) -> list[p.FileChange]:
        """For an edit that OpenCode has not looked at yet. Empty if the file cannot be shown."""
        if call.name == "apply_patch":
            return list(self._patch_changes(_text(call.input, "patchText")))
        if call.kind != "edit" or not call.paths:
            return []
        path = call.paths[0]
        try:
            before = text_of(Path(path))
        except (OSError, ValueError):
            return []
        if call.name == "write":
            return [file_change(path, before, _text(call.input, "content"))]
        old, new = _text(call.input, "oldString"), _text(call.input, "newString")
        if before is None:
            return [file_change(path, None, new)]
        if old and old in before:
            return [file_change(path, before, before.replace(old, new, -1 if call.input.get("replaceAll") else 1))]
        # OpenCode also finds text whose white space differs, so only the two pieces can be shown.
        return [file_change(path, old, new)]

    def _paths(self, name: str, arguments: Json) -> list[str]:
        if name == "apply_patch":
            return [change.path for change in self._patch_changes(_text(arguments, "patchText"))]
        if name in ("glob", "grep"):
            paths = self._readings(_text(arguments, "path"))
            return [_searched_folder(path) for path in paths] if name == "grep" else paths
        file = _text(arguments, "filePath")
        return self._readings(file) if file and _KINDS[name] in ("read", "edit") else []

    def _readings(self, path: str) -> list[str]:
        """After a link, `..` leads to one place in the text and to another on the disk. OpenCode takes either."""
        is_ambiguous = path.startswith("/") and ".." in Path(path).parts
        return [self._absolute(path), path] if is_ambiguous else [self._absolute(path)]

    def _absolute(self, path: str) -> str:
        return os.path.normpath(self._workspace / path)

    def _patch_changes(self, patch: str) -> Iterator[p.FileChange]:
        pieces = _PATCH_HEADER.split(patch)
        for action, name, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            diff = body.partition("\n*** End")[0].strip("\n")
            path = self._absolute(name.strip(_SPACES))
            yield p.FileChange(path=path, kind=_PATCH_KINDS.get(action, "update"), diff=f"{diff}\n" if diff else "")


def _searched_folder(path: str) -> str:
    """Given a file, `grep` searches the whole folder that holds it."""
    try:
        return path if Path(path).is_dir() else str(Path(os.path.realpath(path)).parent)
    except (OSError, ValueError):
        return str(Path(path).parent)


def _text(arguments: Json, name: str) -> str:
    return value if isinstance(value := arguments.get(name), str) else ""
