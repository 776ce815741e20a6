"""Reads the files that a provider has announced."""

import mimetypes
import os
import stat
from base64 import b64encode
from pathlib import Path

from hostler import protocol as p
from hostler.store import SessionRecord

from .home import Home

# As base64 it still fits in a message.
_MAX_BYTES = p.MAX_MESSAGE_BYTES * 3 // 4 - 4096


def read_announced(home: Home, session: SessionRecord, path: str) -> p.FileReadResult:
    announced = home.store.mailbox.entries(session.key, 1, 2**32, ["file"])
    if not any(entry.event.path == path for entry in announced):
        raise p.HostlerError("not_found", f"No file event of this session announced {path:.300}.")
    try:
        with open(Path(session.workspace, path), "rb", opener=_without_following) as file:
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


def _without_following(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
