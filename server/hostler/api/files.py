"""Reads the files that a provider has announced."""

import mimetypes
import os
from base64 import b64encode
from pathlib import Path
from typing import BinaryIO

import trio

from hostler import protocol as p
from hostler.agents import Agents
from hostler.launch.folders import SessionFolders
from hostler.launch.spec import isolation_of
from hostler.platform.files import open_last
from hostler.store import MAX_SEQ, SessionRecord, Store

# As base64 it still fits in a message.
_MAX_BYTES = p.MAX_MESSAGE_BYTES * 3 // 4 - 4096


class FilesApi:
    def __init__(self, home: Path, store: Store, agents: Agents) -> None:
        self._home = home
        self._store = store
        self._agents = agents

    async def read(self, params: p.FileReadParams) -> p.FileReadResult:
        session, path = self._store.sessions.get(params.session_id), params.path
        announced = self._store.mailbox.entries(session.key, 1, MAX_SEQ, ["file"])
        if not any(entry.event_as(p.FileMade).path == path for entry in announced):
            raise p.HostlerError("not_found", f"{path:.300} is not a file that this session made for you.")
        try:
            with self._open(session, Path(session.worktree or session.workspace, path)) as file:
                data = await trio.to_thread.run_sync(_as_base64, file, path)
        except OSError as error:
            raise p.HostlerError("not_found", f"Cannot read {path}: {error.strerror}.") from None
        return p.FileReadResult(media_type=mimetypes.guess_type(path)[0] or "application/octet-stream", data=data)

    def _open(self, session: SessionRecord, path: Path) -> BinaryIO:
        agent = self._agents.read(session.agent_id)
        if not isolation_of(agent.config, session.isolation):
            return open_last(path)
        # An isolated provider can announce any path, so it must be one where that provider keeps files.
        workspace = Path(session.worktree or session.workspace)
        return SessionFolders(self._home, agent, session).sandbox_folders(workspace).open_inside(path)


def _as_base64(file: BinaryIO, path: str) -> str:
    if os.fstat(file.fileno()).st_size > _MAX_BYTES:
        raise p.HostlerError("too_large", f"{path} is larger than the {_MAX_BYTES} bytes that can be sent.")
    return b64encode(file.read(_MAX_BYTES)).decode()
