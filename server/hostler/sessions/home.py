"""What all the sessions of one server share."""

import os
from pathlib import Path

import trio

from hostler import protocol as p
from hostler.agents import Agents
from hostler.sdk import Registry
from hostler.store import SessionRecord, Store
from hostler.workspace import Snapshots

from .runtimes import SharedRuntimes


class Home:
    def __init__(self, path: Path, tasks: trio.Nursery) -> None:
        self.path = path
        self.tasks = tasks
        self.store = Store(path)
        self.registry = Registry()
        self.agents = Agents(path, self.store, self.registry)
        self.runtimes = SharedRuntimes(tasks)
        self.client_mcp_servers: dict[str, dict[str, p.McpServer]] = {}
        """Those that this server's client adds to a session. They may hold secrets, so they are never stored."""
        self.idle_seconds = _seconds("HOSTLER_IDLE_SECONDS", 600)
        self.handshake_seconds = _seconds("HOSTLER_HANDSHAKE_SECONDS", 30)

    def folder_of(self, session_id: str) -> Path:
        return self.path / "sessions" / session_id

    def snapshots(self, session_id: str, workspace: str) -> Snapshots:
        return Snapshots(self.folder_of(session_id) / "snapshots", Path(workspace), exclude=[self.path])

    def describe(self, session: SessionRecord) -> p.Session:
        override = session.override and p.ProviderChoice.model_validate_json(session.override)
        last_seq = self.store.mailbox.last_seq(session.key)
        return p.Session.model_validate({**vars(session), "override": override, "last_seq": last_seq})


def _seconds(variable: str, default: float) -> float:
    try:
        if (seconds := float(os.environ.get(variable) or default)) > 0:
            return seconds
    except ValueError:
        pass
    raise SystemExit(f"{variable} must be a number of seconds above 0.")
