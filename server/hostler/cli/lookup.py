"""Finds agents and sessions by what a person types."""

import argparse
from collections.abc import AsyncIterator, Sequence

from hostler import protocol as p
from hostler.client import Client
from hostler.faces.names import SHORTEST_ID, agent_called, folder_agent, is_folders_own

from .connection import server_path
from .errors import Failure

SHORT_ID = 8


def name_of(agent: p.Agent) -> str:
    return agent.config.name or agent.agent_id[:SHORT_ID]


def follows_default(agent: p.Agent) -> bool:
    """It is as `hostler run` made it: it has no class, as Wardian's have, and nothing that belongs to its provider."""
    config = agent.config
    has_options = len(config.provider_config or ()) > 1
    chosen = config.agent_class or config.model or config.endpoint or config.custom_args or has_options
    return is_folders_own(agent) and not chosen


def pick_agent(agents: Sequence[p.Agent], args: argparse.Namespace, wanted: str) -> p.Agent:
    """`.` is the current folder's."""
    if wanted == ".":
        if agent := folder_agent(agents, server_path(args, ".")):
            return agent
        raise Failure("This folder has no agent yet. `hostler run` makes one.")
    return agent_called(agents, wanted)


async def find_agent(client: Client, args: argparse.Namespace, wanted: str) -> p.Agent:
    return pick_agent((await client.agent_list()).agents, args, wanted)


async def all_sessions(
    client: Client, *, agent_id: str | None = None, workspace: str | None = None
) -> AsyncIterator[p.Session]:
    cursor = None
    while True:
        page = await client.session_list(agent_id=agent_id, workspace=workspace, cursor=cursor, limit=1000)
        for session in page.sessions:
            yield session
        if not (cursor := page.next_cursor):
            return


async def find_session(client: Client, wanted: str, hint: str = "") -> p.Session:
    """By its id or the start of that."""
    start = wanted.strip().lower()
    found = [one async for one in all_sessions(client) if one.session_id.startswith(start)]
    if not found or len(start) < SHORTEST_ID:
        raise Failure(f"There is no session {wanted!r}. `hostler sessions` lists them.{hint}")
    if len(found) > 1:
        raise Failure(f"{wanted!r} fits {len(found)} sessions: {', '.join(one.session_id for one in found)}")
    return found[0]


async def last_session(client: Client, *, agent_id: str | None = None, workspace: str | None = None) -> p.Session:
    """The one that was last used. One that never had a prompt counts only when there is no other."""
    found = [session async for session in all_sessions(client, agent_id=agent_id, workspace=workspace)]
    if not found:
        raise Failure(f"{'That agent' if agent_id else workspace} has no session yet. `hostler run` begins one.")
    return max(found, key=lambda session: (session.title is not None, session.updated_at))
