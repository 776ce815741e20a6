"""Which requests need no question, and how an answer is put to the agent."""

from hostler.sdk import Context, all_inside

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
        return all_inside(tool.paths, [context.memory_dir, context.skills_dir, *skills, *context.directories])
    # A move may name one of its ends alone.
    return tool.acp_kind in ("edit", "delete") and all_inside(tool.paths, [context.memory_dir])
