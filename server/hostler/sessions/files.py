"""Reads the files that a provider has announced."""

import mimetypes
import os
import stat
from base64 import b64encode
from pathlib import Path
from typing import BinaryIO

from hostler import protocol as p
from hostler.isolation import open_inside, state_folder
from hostler.store import MAX_SEQ, SessionRecord

from .home import Home
from .plans import isolation_of

# As base64 it still fits in a message.
_MAX_BYTES = p.MAX_MESSAGE_BYTES * 3 // 4 - 4096


def read_announced(home: Home, session: SessionRecord, path: str) -> p.FileReadResult:
    announced = home.store.mailbox.entries(session.key, 1, MAX_SEQ, ["file"])
    if not any(entry.event.path == path for entry in announced):
        raise p.HostlerError("not_found", f"No file event of this session announced {path:.300}.")
    try:
        with _open(home, session, Path(session.workspace, path)) as file:
            details = os.fstat(file.fileno())
            if not stat.S_ISREG(details.st_mode):
                raise p.HostlerError("not_found", f"{path} is no longer a regular file.")
            if details.st_size > _MAX_BYTES:
                raise p.HostlerError("too_large", f"{path} is larger than the {_MAX_BYTES} bytes that can be sent.")
            data = file.read(_MAX_BYTES)
    except OSError as error:
        raise p.HostlerError("not_found", f"Cannot read {path}: {error.strerror}.") from None
    media_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
    return p.FileReadResult(media_type=media_type, data=b64encode(data).decode())


def _open(home: Home, session: SessionRecord, path: Path) -> BinaryIO:
    agent = home.agents.read(session.agent_id)
    if not isolation_of(agent.config, session.isolation):
        return open(path, "rb", opener=_without_following)
    # An isolated provider can announce any path, so it must be one where that provider keeps files.
    own = (
        Path(session.workspace),
        Path(agent.folder, "memory"),
        state_folder(home.path, agent.agent_id),
        home.folder_of(session.session_id) / "providers",
    )
    return open_inside(path, own)


def _without_following(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
