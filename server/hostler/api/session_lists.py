"""Finding sessions: listing and searching them, and summing what they used."""

import os

import trio

from hostler import protocol as p
from hostler.agents import Agents
from hostler.engine.supervisor import Supervisor
from hostler.store import Store


class SessionListsApi:
    def __init__(self, store: Store, agents: Agents, supervisor: Supervisor) -> None:
        self._store = store
        self._agents = agents
        self._supervisor = supervisor

    async def search(self, params: p.SessionSearchParams) -> p.SessionSearchResult:
        raise NotImplementedError

    async def usage(self, params: p.UsageReadParams) -> p.UsageReadResult:
        raise NotImplementedError

    async def _same_folders(self, workspace: str) -> list[str]:
        """Each stored workspace that is this folder, under whatever symlink."""
        stored = self._store.sessions.workspaces()

        def compare() -> list[str]:
            real = os.path.realpath(workspace) if workspace.startswith("/") and "\0" not in workspace else None
            return [one for one in stored if os.path.realpath(one) == real]

        return await trio.to_thread.run_sync(compare, abandon_on_cancel=True)

    # Last, because its name hides the built-in from the annotations after it.
    async def list(self, params: p.SessionListParams) -> p.SessionListResult:
        if params.cursor is not None and not (params.cursor.isdecimal() and len(params.cursor) < 18):
            raise p.HostlerError("not_found", "That cursor is not one that session/list gave.")
        if params.agent_id is not None:
            self._agents.read(params.agent_id)
        await self._supervisor.recover_abandoned()
        limit = min(params.limit or 100, 1000)
        workspaces = None if params.workspace is None else await self._same_folders(params.workspace)
        before = int(params.cursor) if params.cursor else None
        found = self._store.sessions.newest(limit + 1, before, agent_id=params.agent_id, workspaces=workspaces)
        next_cursor = str(found[limit - 1].key) if len(found) > limit else None
        sessions = [self._agents.describe(session) for session in found[:limit]]
        return p.SessionListResult(sessions=sessions, next_cursor=next_cursor)
