"""Follows paths without being led out of a sandbox by a symlink that its agent has planted."""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

_MAX_LINKS = 40


def within(path: Path, folders: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


@dataclass(frozen=True)
class Route:
    links: dict[Path, str]
    """The user's symlinks on the way, each with its target."""
    end: Path | None
    """The real path. None if the way leads through a folder in which the agent decides what comes next."""


def follow(path: Path, writable: Sequence[Path]) -> Route:
    """`path` is absolute, and `writable` are real paths. Raises OSError if there is nothing at its end."""
    real, steps, followed = Path("/"), list(path.parts[::-1]), 0
    links: dict[Path, str] = {}
    while steps:
        if (step := steps.pop()) == "..":
            real = real.parent
        elif within(real, writable):
            return Route(links, None)
        elif not stat.S_ISLNK((real / step).lstat().st_mode):
            real /= step
        elif (followed := followed + 1) > _MAX_LINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        else:
            target = links[real / step] = os.readlink(real / step)  # noqa: PTH115
            steps += Path(target).parts[::-1]
    return Route(links, real)


def open_regular(path: Path, allowed: Callable[[Path], bool]) -> BinaryIO:
    """Judges the real path of the very file that is opened, so a link that is swapped meanwhile changes nothing."""
    handle = os.open(path, os.O_PATH)
    try:
        opened = Path(f"/proc/self/fd/{handle}")
        if not allowed(opened.readlink()):
            raise FileNotFoundError(errno.ENOENT, "It is outside the agent's sandbox", str(path))
        if not stat.S_ISREG(os.fstat(handle).st_mode):
            raise OSError(errno.EINVAL, "It is not a regular file", str(path))
        return opened.open("rb")
    finally:
        os.close(handle)


def open_inside(path: Path, folders: Iterable[Path]) -> BinaryIO:
    """Opens a file that the agent names."""
    reals = _real_folders(folders)
    return open_regular(path, lambda real: within(real, reals))


def open_unplanted(path: Path, writable: Iterable[Path]) -> BinaryIO:
    """Opens any file that the user names. A way through a `writable` folder must end in one."""
    folders = _real_folders(writable)
    end = follow(path, folders).end
    return open_regular(path, lambda real: real == end or within(real, folders))


def _real_folders(folders: Iterable[Path]) -> list[Path]:
    """One that lies in an earlier one is left out, since the agent could have swapped it for a link."""
    reals: list[Path] = []
    for folder in folders:
        with suppress(OSError):
            reals += filter(None, [follow(folder, reals).end])
    return reals
