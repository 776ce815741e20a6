"""Native values as ACP's content blocks."""

import re
from pathlib import Path

from hostler import protocol as p
from hostler.api import fenced

from ..editor import Json

_HUNK_HEADER = re.compile(r"^@@.*\n", re.MULTILINE)
_NO_NEWLINE = re.compile(r"\n\\ .*\n?")


def text(words: str) -> Json:
    return {"type": "text", "text": words}


def link(path: Path) -> Json:
    return {"type": "resource_link", "uri": path.as_uri(), "name": path.name}


def block(part: p.Input, workspace: Path) -> Json:
    if part.type == "text":
        return text(part.text)
    if part.type == "image":
        return {"type": "image", "mimeType": part.media_type, "data": part.data}
    if part.text is None:
        return link(workspace / part.path)
    return {"type": "resource", "resource": {"uri": (workspace / part.path).as_uri(), "text": part.text}}


def markdown(words: str | None) -> list[Json]:
    return [{"type": "content", "content": text(words)}] if words else []


def verbatim(words: str | None) -> list[Json]:
    return markdown(words and fenced(words))


def diffs(changes: list[p.FileChange] | None, workspace: Path) -> list[Json]:
    """ACP wants the text before and after, and a unified diff has those for each hunk."""
    content = []
    for change in changes or ():
        path = str(workspace / change.path)
        hunks = _HUNK_HEADER.split(change.diff)[1:]
        for hunk in hunks:
            old = _side(hunk, "-")
            is_new = change.kind == "add" and not old
            content.append(
                {"type": "diff", "path": path, "oldText": None if is_new else old, "newText": _side(hunk, "+")}
            )
        if not hunks:
            content += verbatim(f"{change.kind} {path}\n{change.diff}")
    return content


def locations(changes: list[p.FileChange] | None, workspace: Path) -> list[Json]:
    return [{"path": str(workspace / change.path)} for change in changes or () if change.kind != "delete"]


def _side(hunk: str, sign: str) -> str:
    lines = re.findall(rf"^[ {sign}](.*\n?(?:\\ .*\n?)?)", hunk, re.MULTILINE)
    return "".join(_NO_NEWLINE.sub("", line) for line in lines)
