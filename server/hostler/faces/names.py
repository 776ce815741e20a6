"""Which agent and provider a person means, alike on the command line and in editors."""

import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath

from hostler import protocol as p

SHORTEST_ID = 4


def folder_name(workspace: str) -> str:
    return PurePosixPath(workspace).name.strip() or "root"


def is_folders_own(agent: p.Agent) -> bool:
    """Each workspace has one agent by default: the one that is named after it."""
    return agent.config.name == folder_name(agent.config.workspace)


def folder_agent(agents: Sequence[p.Agent], workspace: str) -> p.Agent | None:
    return next((agent for agent in agents if agent.config.workspace == workspace and is_folders_own(agent)), None)


def folder_config(workspace: str, provider: str | None) -> p.AgentConfig:
    """What a folder's own agent starts as."""
    return p.AgentConfig(workspace=workspace, name=folder_name(workspace), provider=provider)


def agent_called(agents: Sequence[p.Agent], wanted: str) -> p.Agent:
    """By id, name, name in another letter case or Unicode form, or the start of an id."""
    found = (
        [agent for agent in agents if agent.agent_id == wanted]
        or [agent for agent in agents if agent.config.name == wanted]
        or [agent for agent in agents if agent.config.name and _folded(agent.config.name) == _folded(wanted)]
        or [agent for agent in agents if len(wanted) >= SHORTEST_ID and agent.agent_id.startswith(wanted)]
    )
    if not found:
        raise p.HostlerError("not_found", f"There is no agent {wanted!r}. `hostler agent list` shows those that exist.")
    if len(found) > 1:
        choices = "".join(f"\n  {agent.agent_id}  {agent.config.workspace}" for agent in found)
        raise p.HostlerError("conflict", f"{wanted!r} fits {len(found)} agents. Give one's id:{choices}")
    return found[0]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def override_for(session: p.Session, provider: str) -> p.ProviderChoice:
    """For a switch. A session that is on this provider already keeps its options."""
    name = provider.strip().lower()
    return (
        session.override if session.override and session.override.provider == name else p.ProviderChoice(provider=name)
    )
