"""Which agent a person means, and which agent is a folder's own."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import trio

from hostler import protocol as p
from hostler.platform.paths import is_absolute, real_path
from hostler.store import AgentRecord, Store

_SHORTEST_ID = 4


def agent_called(agents: Sequence[p.Agent], wanted: str) -> p.Agent:
    """By id, name, name in another letter case or Unicode form, or the start of an id."""
    found = (
        [agent for agent in agents if agent.agent_id == wanted]
        or [agent for agent in agents if agent.config.name == wanted]
        or [agent for agent in agents if agent.config.name and _folded(agent.config.name) == _folded(wanted)]
        or [agent for agent in agents if len(wanted) >= _SHORTEST_ID and agent.agent_id.startswith(wanted)]
    )
    if not found:
        raise p.HostlerError("not_found", f"There is no agent {wanted!r}. `hostler agent list` shows those that exist.")
    if len(found) > 1:
        choices = "".join(f"\n  {agent.agent_id}  {agent.config.workspace}" for agent in found)
        raise p.HostlerError("conflict", f"{wanted!r} fits {len(found)} agents. Give one's id:{choices}")
    return found[0]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def folder_name(workspace: str) -> str:
    return PurePath(workspace).name.strip() or "root"


def real_folder(workspace: str) -> str:
    if not is_absolute(workspace):
        raise p.HostlerError.invalid_config([p.Problem(path="/workspace", message="Must be an absolute path")])
    return real_path(workspace)


async def folder_agent(store: Store, workspace: str) -> AgentRecord | None:
    real = real_folder(workspace)
    # Format 1 could have one agent for a folder and another for a symlink to it, and each keeps its memory.
    if found := store.agents.of_folder(workspace) or store.agents.of_folder(real):
        return found
    stored = store.agents.own_folders()

    def first_alias() -> str | None:
        return next((folder for folder in stored if real_path(folder) == real), None)

    alias = await trio.to_thread.run_sync(first_alias, abandon_on_cancel=True)
    return store.agents.of_folder(alias) if alias else None


def with_own_folder(store: Store, record: AgentRecord) -> AgentRecord:
    """Makes an agent its workspace's own if that has none, and the agent is named after it or has moved there."""
    workspace = record.config["workspace"]
    if not (record.own_folder or record.config.get("name") == folder_name(workspace)):
        return record
    real = real_path(workspace)
    if record.own_folder in (workspace, real):
        return record
    is_taken = store.agents.of_folder(workspace) or store.agents.of_folder(real)
    return replace(record, own_folder=None if is_taken else real)


def follows_default(record: AgentRecord) -> bool:
    """Whether it is a folder's own agent with no class, as Wardian's have, and no setting of one provider."""
    chosen = record.config.keys() & {"agent_class", "model", "endpoint", "custom_args"}
    has_options = len(record.config["provider_config"]) > 1
    return bool(record.own_folder and not chosen and not has_options)
