"""The use cases of editors that no method of the protocol covers.

An editor has a folder and settings. The settings are a provider choice for the folder's own agent, or for the agent
that their `agent` names, or else a whole config without its workspace.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from hostler import protocol as p
from hostler.agents import Agents, agent_called
from hostler.launch.spec import LaunchSpecs
from hostler.platform.paths import real_path
from hostler.store import Store

from .new_sessions import NewSessionsApi
from .session_lists import SessionListsApi

Settings = dict[str, Any]


class EditorsApi:
    def __init__(
        self,
        home: Path,
        store: Store,
        agents: Agents,
        specs: LaunchSpecs,
        new_sessions: NewSessionsApi,
        session_lists: SessionListsApi,
    ) -> None:
        self._home = home
        self._store = store
        self._agents = agents
        self._specs = specs
        self._new_sessions = new_sessions
        self._session_lists = session_lists

    async def spawn(self, folder: str, settings: Settings) -> p.Session:
        fields = {name: value for name, value in settings.items() if value not in (None, "")}
        params: dict[str, Any]
        if "agent" in fields:
            agent = agent_called(self._agents.list(), str(fields.pop("agent")))
            _check_same_project(folder, agent.config.workspace)
            params = {"agent_id": agent.agent_id, "override": fields or None}
        elif fields.keys() <= p.ProviderChoice.model_fields.keys():
            params = {"workspace": folder, "override": fields or None}
        else:
            params = {"config": fields | {"workspace": real_path(folder)}}
        return (await self._new_sessions.spawn(p.SessionSpawnParams.model_validate(params))).session

    async def sessions(self, folder: str | None, settings: Settings, cursor: str | None = None) -> p.SessionListResult:
        """A page of the folder's sessions, or of those of the agent that the settings name."""
        query = p.SessionListParams(workspace=folder, cursor=cursor)
        if name := settings.get("agent"):
            agent = agent_called(self._agents.list(), str(name))
            query.agent_id = agent.agent_id
            if folder and _is_same_project(folder, agent.config.workspace):
                query.workspace = None
        return await self._session_lists.list(query)

    def session(self, session_id: str) -> p.Session:
        return self._agents.describe(self._store.sessions.get(session_id))

    def session_in(self, folder: str, session_id: str) -> p.Session:
        """Refuses a session of another project."""
        session = self.session(session_id)
        _check_same_project(folder, session.workspace)
        return session

    def exists(self, session_id: str) -> bool:
        return self._store.sessions.find(session_id) is not None

    def installed_providers(self, agent_id: str) -> dict[str, str]:
        return self._agents.installed_providers(agent_id)

    def check_mcp_servers(self, folder: str, servers: dict[str, p.McpServer]) -> None:
        config = {"workspace": folder, "mcp_servers": {name: server.to_wire() for name, server in servers.items()}}
        problems = self._agents.validate(config) if servers else []
        if problems := [problem for problem in problems if problem.path.startswith("/mcp_servers")]:
            raise p.HostlerError.invalid_config(problems)

    async def note_unused_mcp_servers(self, session_id: str) -> None:
        """A worker does not get the servers of `add_mcp_servers`."""
        session = self._store.sessions.get(session_id)
        if session.detached and self._specs.client_mcp_servers.get(session_id):
            message = "A detached session does not get the editor's MCP servers. Add them to the agent's mcp_servers."
            async with self._store.transaction():
                self._store.record(session, None, p.Notice(code="setting_ignored", message=message))

    def add_mcp_servers(self, session_id: str, servers: dict[str, p.McpServer]) -> None:
        """For as long as this server runs the session. They may hold secrets, so they are never stored."""
        self._specs.client_mcp_servers[session_id] = servers

    def remove_mcp_servers(self, session_id: str) -> None:
        self._specs.client_mcp_servers.pop(session_id, None)

    def documents_folder(self, session_id: str) -> Path:
        """For the answers that an editor opens as files. It is deleted with the session."""
        return self._home / "sessions" / session_id / "shown"

    def bookmarked(self, folder: str, settings: Settings) -> str | None:
        """The id of the session that this folder last used with these settings. It may have been deleted since."""
        try:
            return self._bookmark_path(folder, settings).read_text(encoding="utf-8", errors="replace")
        except OSError:
            return None

    def bookmark(self, folder: str, settings: Settings, session_id: str) -> None:
        """Raises OSError."""
        path = self._bookmark_path(folder, settings)
        path.parent.mkdir(exist_ok=True)
        path.write_text(session_id, encoding="utf-8")

    def _bookmark_path(self, folder: str, settings: Settings) -> Path:
        key = json.dumps([folder, settings], sort_keys=True)
        return self._home / "lsp" / hashlib.sha256(key.encode()).hexdigest()[:32]


def _is_same_project(folder: str, workspace: str) -> bool:
    here, there = Path(real_path(folder)), Path(real_path(workspace))
    return here.is_relative_to(there) or there.is_relative_to(here)


def _check_same_project(folder: str, workspace: str) -> None:
    """An agent must not edit one project while the editor shows another."""
    if not _is_same_project(folder, workspace):
        raise p.HostlerError("conflict", f"That agent works in {workspace}, but the editor is in {folder}.")
