"""Stores the agents of a state file, and copies their include roots."""

from pathlib import Path
from typing import Any

import trio

from hostler.protocol import Problem
from hostler.sdk import Registry
from hostler.store import AgentRecord, ProviderHistory, SessionRecord, Store

from ..lookup import with_own_folder
from .home import WardianHome, read_state
from .load import Loaded, load_state


async def import_state(
    path: str | Path, home: Path, store: Store, registry: Registry
) -> tuple[list[AgentRecord], list[Problem]]:
    """The agents that were added, and the problems in the file's order."""
    state, wardian = await trio.to_thread.run_sync(read_state, path)
    loaded, problems = await trio.to_thread.run_sync(load_state, state, wardian, home, registry)
    added: list[Loaded] = []
    async with store.transaction():
        for agent in loaded:
            if store.agents.get(agent.record.agent_id):
                problems.append(Problem(path=f"{agent.at}/session_id", message="Skipped: an agent with this id exists"))
            else:
                _put(store, agent)
                added.append(agent)
                problems += agent.problems
    await store.database.sync()

    # Files come after the commit, so that a failed import leaves none. A later import makes up for missing ones.
    problems += await trio.to_thread.run_sync(_write_files, loaded, added, wardian, home)
    problems.sort(key=_position)
    return [agent.record for agent in added], [_named(problem, state) for problem in problems]


def _position(problem: Problem) -> int:
    return int(problem.path.split("/")[1])


def _named(problem: Problem, state: list[Any]) -> Problem:
    """People know an agent by its name, and not by its place in the file."""
    position = _position(problem)
    name = state[position].get("session_name") if isinstance(state[position], dict) else None
    agent = f'"{name:.100}"' if isinstance(name, str) and name.strip() else f"Agent number {position + 1}"
    field = ".".join(problem.path.split("/")[2:])
    subject = "".join(filter(str.isprintable, f"{agent}, {field:.100}" if field else agent))
    return Problem(path=problem.path, message=f"{subject}: {problem.message}")


def _write_files(loaded: list[Loaded], added: list[Loaded], wardian: WardianHome, home: Path) -> list[Problem]:
    roots = {root: agent.at for agent in loaded for root in agent.roots}
    problems = [
        Problem(path=at, message=fault) for root, at in roots.items() for fault in wardian.copy_root(root, home)
    ]
    for agent in added:
        try:
            (agent.own_workspace or home / "agents" / agent.record.agent_id).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            problems.append(Problem(path=agent.at, message=f"Cannot make the agent's folder: {error}"))
    return problems


def _put(store: Store, agent: Loaded) -> None:
    agent.record = with_own_folder(store, agent.record)
    store.agents.put(agent.record)
    if agent.continuation:
        config = agent.record.config
        workspace, provider = config["workspace"], config["provider"]
        session = SessionRecord(
            agent_id=agent.record.agent_id, workspace=workspace, provider=provider, model=config.get("model")
        )
        history = ProviderHistory(agent.continuation, workspace, "known")
        store.histories.put(store.sessions.add(session), provider, history)
