"""Which requests need no question, and how an answer is put to the agent."""

import os
from collections.abc import Sequence
from pathlib import Path

from hostler.sdk import Context

from .tools import Tool
from .values import Json, objects_at

CANCELLED: Json = {"outcome": {"outcome": "cancelled"}}


def option(request: Json, *kinds: str) -> Json | None:
    """The reply that picks the first of these kinds that is on offer."""
    for kind in kinds:
        for each in objects_at(request, "params", "options"):
            if each.get("kind") == kind and "optionId" in each:
                return {"outcome": {"outcome": "selected", "optionId": each["optionId"]}}
    return None


def is_granted(tool: Tool, context: Context) -> bool:
    """The agent may change its memory, and read that, its skills and its include directories."""
    if tool.acp_kind in ("read", "search"):
        skills = [skill.folder for skill in context.skills]
        return _all_inside(tool.paths, [context.memory_dir, context.skills_dir, *skills, *context.directories])
    # A move may name one of its ends alone.
    return tool.acp_kind in ("edit", "delete") and _all_inside(tool.paths, [context.memory_dir])


def _all_inside(paths: Sequence[str], folders: Sequence[Path]) -> bool:
    if not paths or not all(Path(path).is_absolute() and "\0" not in path for path in paths):
        return False
    roots = [os.path.realpath(folder) for folder in folders]
    return all(any(Path(os.path.realpath(path)).is_relative_to(root) for root in roots) for path in paths)
