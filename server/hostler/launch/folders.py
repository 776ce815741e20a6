"""Where in the home a session's memory, archive and provider files are."""

from dataclasses import dataclass
from pathlib import Path

from hostler import protocol as p
from hostler.platform.files import WritableFolders
from hostler.store import SessionRecord, session_folder, state_folder


@dataclass(frozen=True)
class SessionFolders:
    home: Path
    agent: p.Agent
    session: SessionRecord

    @property
    def records(self) -> Path:
        """Holds `memory/` and `conversations/`. An agent without memory shares neither between its sessions."""
        if self.agent.config.memory is False:
            return session_folder(self.home, self.session.session_id)
        return Path(self.agent.folder)

    @property
    def scratch(self) -> Path:
        """Holds a folder for each provider's adapter."""
        return session_folder(self.home, self.session.session_id) / "providers"

    @property
    def state(self) -> Path:
        """Holds a HOME for each isolated provider."""
        return state_folder(self.home, self.session.state_id)

    def sandbox_folders(self, *workspaces: Path) -> WritableFolders:
        """Where an isolated provider keeps files."""
        return WritableFolders([*workspaces, self.records / "memory", self.state, self.scratch])
