"""The text files that the composer reads and writes."""

import errno
import os
from pathlib import Path

from hostler.platform.files import WritableFolders

MAX_FILE_BYTES = 16 * 1024 * 1024


def printable(name: str) -> str:
    """A file name need not be valid UTF-8, but all that is sent on must be."""
    return name.encode(errors="replace").decode()


def as_text(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n").strip()


def temporary_name() -> str:
    """For a file that is written aside and then renamed, since other sessions may be writing the same one."""
    return f".{os.urandom(8).hex()}"


def read(path: Path, writable: WritableFolders, limit: int, *, whole: bool = True) -> bytes:
    """The bytes of a text file. Past `limit` bytes it is refused or, unless `whole`, cut."""
    with writable.open_without_escape(path) as file:
        size = os.fstat(file.fileno()).st_size
        if whole and size > limit:
            raise OSError(errno.EFBIG, f"It is larger than {limit} bytes")
        data = file.read(min(size, limit))
    if b"\0" in data:
        raise OSError(errno.EILSEQ, "It is not UTF-8 text")
    return data
