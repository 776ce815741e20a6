"""Which agent a person means, alike on the command line and in editors."""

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


def agents_called(agents: Sequence[p.Agent], wanted: str) -> list[p.Agent]:
    """By id, name, name in another letter case, or the start of an id."""
    return (
        [agent for agent in agents if agent.agent_id == wanted]
        or [agent for agent in agents if agent.config.name == wanted]
        or [agent for agent in agents if agent.config.name and agent.config.name.casefold() == wanted.casefold()]
        or [agent for agent in agents if len(wanted) >= SHORTEST_ID and agent.agent_id.startswith(wanted)]
    )
