"""Small things that more than one adapter needs."""

import difflib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hostler.platform.environment import home_in as home_in
from hostler.protocol import ChangeKind, FileChange, Notice, PlanStep, StepStatus

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_STRING = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")


def lines_of(text: str) -> list[str]:
    """Lines with their ends, as editors count them: `str.splitlines` also splits on U+2028 and form feed."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def file_change(path: str, before: str | None, after: str | None) -> FileChange:
    """The change between two whole texts. None is a file that does not exist."""
    kind: ChangeKind = "add" if before is None else "delete" if after is None else "update"
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text or "") for text in (before, after))
    lines = difflib.unified_diff(
        old, new, "/dev/null" if before is None else path, "/dev/null" if after is None else path
    )
    diff = "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)
    return FileChange(path=path, kind=kind, diff=diff)


def ignored(message: str) -> Notice:
    """The notice for a setting that has no effect."""
    return Notice(code="setting_ignored", message=message)


def plan_step(text: str, status: object) -> PlanStep:
    """Any status but `in_progress` and `completed` is `pending`."""
    known: dict[str, StepStatus] = {"in_progress": "in_progress", "completed": "completed"}
    return PlanStep(text=text, status=known.get(str(status), "pending"))


def all_inside(paths: Sequence[str], folders: Sequence[Path]) -> bool:
    """Whether there are paths, and each is absolute and leads into one of the folders, with links followed."""
    if not paths or not all(Path(path).is_absolute() and "\0" not in path for path in paths):
        return False
    roots = [os.path.realpath(folder) for folder in folders]
    return all(any(Path(os.path.realpath(path)).is_relative_to(root) for root in roots) for path in paths)


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


def parse_jsonc(text: str) -> dict[str, Any]:
    """A JSON object that may have comments and trailing commas, or be blank. Raises ValueError."""
    value = json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)).strip() or "{}")
    if not isinstance(value, dict):
        raise ValueError(f"it is a {type(value).__name__}")
    return value
