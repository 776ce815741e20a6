"""What all the sessions of one server share."""

from pathlib import Path

import trio

from hostler import protocol as p
from hostler.agents import Agents
from hostler.sdk import Registry
from hostler.store import SessionRecord, Store
from hostler.workspace import Snapshots

from .runtimes import SharedRuntimes
from .timeouts import Timeouts


class Home:
    def __init__(self, path: Path, tasks: trio.Nursery, timeouts: Timeouts) -> None:
        self.path = path
        self.tasks = tasks
        self.timeouts = timeouts
        self.store = Store(path)
        self.registry = Registry()
        self.agents = Agents(path, self.store, self.registry)
        self.runtimes = SharedRuntimes(tasks)
        self.client_mcp_servers: dict[str, dict[str, p.McpServer]] = {}
        """Those that this server's client adds to a session. They may hold secrets, so they are never stored."""

    def folder_of(self, session_id: str) -> Path:
        return self.path / "sessions" / session_id

    def snapshots(self, session_id: str, workspace: str) -> Snapshots:
        return Snapshots(self.folder_of(session_id) / "snapshots", Path(workspace), exclude=[self.path])

    def describe(self, session: SessionRecord) -> p.Session:
        override = session.override and p.ProviderChoice.model_validate_json(session.override)
        last_seq = self.store.mailbox.last_seq(session.key)
        return p.Session.model_validate({**vars(session), "override": override, "last_seq": last_seq})
