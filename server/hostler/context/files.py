"""Reads files for the composer without being led astray by what an agent has planted."""

import errno
import os
import stat
from collections.abc import Iterable
from pathlib import Path

MAX_FILE_BYTES = 16 * 1024 * 1024
_MAX_LINKS = 40
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def printable(name: str) -> str:
    """A file name need not be valid UTF-8, but all that is sent on must be."""
    return name.encode(errors="replace").decode()


def as_text(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n").strip()


def draft_name() -> str:
    """For something that is written aside and then renamed. Other sessions may be writing the same."""
    return f".{os.urandom(8).hex()}"


class EscapingLink(OSError):
    """A symlink that the agent may have planted leads where the agent cannot go."""


class Reader:
    """Follows the user's symlinks anywhere. One in a folder that the agent can write must stay in that folder.

    Paths are strings here: with hundreds of skills, pathlib would be most of the cost.
    """

    def __init__(self, writable: Iterable[Path]) -> None:
        self._fences = [f"{os.path.realpath(folder)}/" for folder in writable]

    def _fence_around(self, path: str) -> str | None:
        return next((fence for fence in self._fences if path.startswith(fence)), None)

    def resolve(self, path: str, start: str = "") -> str:
        """The real path of `path`, which is absolute or relative to the real path `start`."""
        real, steps, links, fences = start, path.split("/")[::-1], 0, set()
        while steps:
            step = steps.pop()
            if step == "..":
                real = real.rpartition("/")[0]
            elif step not in ("", "."):
                here = f"{real}/{step}"
                if not stat.S_ISLNK(os.lstat(here).st_mode):
                    real = here
                    continue
                if (links := links + 1) > _MAX_LINKS:
                    raise OSError(errno.ELOOP, "It is a symlink loop")
                fences.add(self._fence_around(here))
                target = os.readlink(here)  # noqa: PTH115
                real = "" if target.startswith("/") else real
                steps += target.split("/")[::-1]
        for fence in fences:
            if fence and not f"{real}/".startswith(fence):
                raise EscapingLink(errno.EPERM, f"A symlink leads out of {fence[:-1]}, where the agent can write")
        return real or "/"

    def read(self, real: str, limit: int, *, whole: bool = True) -> bytes:
        """The bytes of a text file at a resolved path. Past `limit` bytes it is refused or, unless `whole`, cut."""
        descriptor = self._open(real)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "It is not a regular file")
            if whole and status.st_size > limit:
                raise OSError(errno.EFBIG, f"It is larger than {limit} bytes")
            data = os.read(descriptor, min(status.st_size, limit))
        finally:
            os.close(descriptor)
        if b"\0" in data:
            raise OSError(errno.EILSEQ, "It is not UTF-8 text")
        return data

    def _open(self, real: str) -> int:
        if not (fence := self._fence_around(real)):
            return os.open(real, _FILE)
        # Step by step, since the agent may have swapped a folder for a link after `resolve` looked.
        *folders, name = fence[:-1], *real.removeprefix(fence).split("/")
        parent = None
        try:
            for folder in folders:
                parent, above = os.open(folder, _FOLDER, dir_fd=parent), parent
                if above is not None:
                    os.close(above)
            return os.open(name, _FILE, dir_fd=parent)
        finally:
            if parent is not None:
                os.close(parent)
