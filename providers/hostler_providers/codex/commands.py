"""What a prompt can begin with in Codex. The app server lists skills, but none of the terminal UI's commands."""

from collections.abc import Mapping
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import Launch, Prompt, ProviderError

from .config import CodexConfig
from .connection import Connection
from .replies import Skill, SkillsReply

REVIEW = p.SlashCommand(name="review", description="Review the uncommitted changes, or what you describe")
# Codex's `review/start` runs a subagent that never asks for approval and reports no usage, so it is not used.
_HOW_TO_REVIEW = (
    "The user asks for a code review: of what they name, or else of the staged, unstaged and untracked changes. "
    "Change no file. Look for faults that the author would want to fix, and check each against the code around it. "
    "Report them most serious first, each with its file and line and the case in which it goes wrong. "
    "If you find none, say so."
)


async def list_skills(codex: Connection, launch: Launch[CodexConfig]) -> dict[str, Skill]:
    """Of two with one name, the agent's own wins."""
    try:
        folders = (await codex.query(SkillsReply, "skills/list", cwds=[str(launch.workspace)])).data
    except ProviderError:
        return {}
    skills = [skill for folder in folders for skill in folder.skills if skill.enabled]
    context = launch.context
    own_folders = {folder for each in context.skills for folder in (each.folder, context.skills_dir / each.name)}
    skills.sort(key=lambda skill: Path(skill.path).parent in own_folders)
    return {skill.name: skill for skill in skills}


def commands_of(skills: Mapping[str, Skill]) -> list[p.SlashCommand]:
    listed = [p.SlashCommand(name=name, description=each.description, is_skill=True) for name, each in skills.items()]
    return listed if REVIEW.name in skills else [REVIEW, *listed]


def texts_of(prompt: Prompt, skills: Mapping[str, Skill]) -> list[str]:
    texts = [prompt.preamble, prompt.text]
    if prompt.command == REVIEW.name and REVIEW.name not in skills:
        texts = [prompt.preamble, _HOW_TO_REVIEW, f"Review: {prompt.arguments or 'the uncommitted changes'}"]
    return list(filter(None, texts))


def input_of(prompt: Prompt, skills: Mapping[str, Skill]) -> list[dict[str, str]]:
    items = [{"type": "text", "text": text} for text in texts_of(prompt, skills)]
    items += ({"type": "image", "url": f"data:{each.media_type};base64,{each.data}"} for each in prompt.images)
    if skill := skills.get(prompt.command or ""):
        items.append({"type": "skill", "name": skill.name, "path": skill.path})
    return items
