"""Agents: lasting identities with a config, instructions and memory."""

from typing import Any

from pydantic import SkipValidation

from .base import Model
from .config import AgentConfig
from .errors import Problem


class Agent(Model):
    agent_id: str
    config: AgentConfig
    folder: str
    """Holds its `instructions.prepend.md` (the persona), `AGENTS.md`, `memory/` and `conversations/`."""
    is_folder_agent: bool = False
    """It is its workspace's own agent, which `session/spawn` runs when given that `workspace`."""
    follows_default: bool = False
    """It is a folder's own agent with no setting of one provider, so it moves when the default provider does."""


class AgentParams(Model):
    agent_id: str


class AgentDeleteParams(AgentParams):
    discard: bool | None = None
    """Delete it even if a worktree of its sessions holds work that is not applied."""


class AgentResult(Model):
    agent: Agent


class AgentListResult(Model):
    agents: list[Agent]


class AgentFindParams(Model):
    name: str | None = None
    """An id, a name in any letter case, or the start of an id."""
    workspace: str | None = None
    """In place of `name`: the folder whose own agent is wanted."""


class Settings(Model):
    default_provider: str | None = None
    """For a config that names no provider. Absent until one is saved, and `claude` is used meanwhile."""


class SettingsUpdateParams(Model):
    default_provider: str


class SettingsUpdateResult(Settings):
    moved_agent_ids: list[str]
    """The agents that followed the old default, and are now on the new one."""


class ConfigParams(Model):
    # Left raw, so that a fault in it is `invalid_config` with a path and not a params error.
    config: SkipValidation[AgentConfig]


class AgentCloneParams(Model):
    agent_id: str
    patch: dict[str, Any] | None = None
    """A JSON Merge Patch for the copy's config."""


class ConfigUpdateParams(Model):
    agent_id: str
    patch: dict[str, Any]
    """A JSON Merge Patch: null removes a field."""


class ConfigValidateResult(Model):
    problems: list[Problem]


class ConfigImportParams(Model):
    path: str
    """A Wardian state file."""


class ConfigImportResult(Model):
    agents: list[Agent]
    problems: list[Problem]


class ConfigExportParams(Model):
    agent_ids: list[str] | None = None


class ConfigExportResult(Model):
    state: list[dict[str, Any]]
    """A Wardian state array."""


class ContextSource(Model):
    """One part of the composed document."""

    title: str
    path: str | None = None
    bytes: int


class ContextSkill(Model):
    name: str
    description: str
    path: str
    """Its `SKILL.md`."""


class ContextOmission(Model):
    """Something that the provider is not given."""

    title: str
    path: str | None = None
    reason: str


class ContextPreviewResult(Model):
    document: str
    sources: list[ContextSource]
    skills: list[ContextSkill]
    omitted: list[ContextOmission]


class AgentChanged(Model):
    agent_id: str
    agent: Agent | None = None
    """Absent when it was deleted."""
