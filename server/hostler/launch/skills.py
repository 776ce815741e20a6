"""An agent's skills as commands, for a provider that does not run them itself."""

from pathlib import Path

from hostler import protocol as p
from hostler.context import preview
from hostler.sdk import Prompt

from .prompts import read_file
from .spec import LaunchSpec


def skills_of(spec: LaunchSpec) -> list[p.ContextSkill]:
    return preview(spec.home, spec.agent, spec.provider).skills


def with_skill(prompt: Prompt, spec: LaunchSpec) -> Prompt:
    """If the prompt begins with a skill's name after a slash, the model is given that skill's file."""
    if prompt.command is None:
        return prompt
    skill = next((skill for skill in skills_of(spec) if skill.name == prompt.command), None)
    if skill is None:
        return prompt
    return prompt.using_skill(skill.path, read_file(Path(skill.path), spec) or "")
