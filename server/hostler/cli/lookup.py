"""Finds agents and sessions by what a person types."""

import argparse
from collections.abc import AsyncIterator

from hostler import protocol as p
from hostler.client import Client

from .connection import server_path
from .errors import Failure

SHORT_ID = 8
SHORTEST_ID = 4


def name_of(agent: p.Agent) -> str:
    return agent.config.name or agent.agent_id[:SHORT_ID]


async def folder_agent(client: Client, workspace: str) -> p.Agent | None:
    try:
        return (await client.agent_find(workspace=workspace)).agent
    except p.HostlerError as error:
        if error.data.type != "not_found":
            raise
        return None


async def find_agent(client: Client, args: argparse.Namespace, wanted: str) -> p.Agent:
    """By name or id. `.` is the current folder's own agent."""
    if wanted != ".":
        return (await client.agent_find(name=wanted)).agent
    if agent := await folder_agent(client, server_path(args, ".")):
        return agent
    raise Failure("This folder has no agent yet. `hostler run` makes one.")


async def find_filters(client: Client, args: argparse.Namespace) -> tuple[str | None, str | None]:
    """The agent's id and the folder that `--agent` and `--workspace` name."""
    agent_id = None if args.agent is None else (await find_agent(client, args, args.agent)).agent_id
    return agent_id, None if args.workspace is None else server_path(args, args.workspace)


async def all_sessions(
    client: Client, *, agent_id: str | None = None, workspace: str | None = None
) -> AsyncIterator[p.Session]:
    """Newest first. That order never changes, so no page misses a session that is used meanwhile."""
    cursor = None
    while True:
        page = await client.session_list(agent_id=agent_id, workspace=workspace, cursor=cursor, limit=1000)
        for session in page.sessions:
            yield session
        if not (cursor := page.next_cursor):
            return


def used_at(session: p.Session) -> str:
    return session.used_at or session.updated_at


async def sessions_by_use(
    client: Client, *, agent_id: str | None = None, workspace: str | None = None
) -> list[p.Session]:
    found = [session async for session in all_sessions(client, agent_id=agent_id, workspace=workspace)]
    return sorted(found, key=used_at, reverse=True)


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
    return max(found, key=lambda session: (session.title is not None, used_at(session)))


async def named_or_last_session(client: Client, args: argparse.Namespace, wanted: str | None) -> p.Session:
    if wanted is None:
        return await last_session(client, workspace=server_path(args, "."))
    return await find_session(client, wanted)
