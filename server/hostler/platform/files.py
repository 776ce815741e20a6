"""Opens files without following a symlink that an agent has made out of the folders in which it can write."""

import errno
import os
import stat
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from .paths import slashed, within

if sys.platform == "win32":
    from .windows import files as system
else:
    from .posix import files as system

CAN_DELETE_OPEN_FILES = sys.platform != "win32"
CLOCK_LAG_SECONDS = system.CLOCK_LAG_SECONDS
Folder = system.Folder
birth_time_ns = system.birth_time_ns
fstat = system.fstat
is_in_use = system.is_in_use
is_link = system.is_link
link_or_copy = system.link_or_copy
link_target = system.link_target
lstat = system.lstat
make_private = system.make_private
remove_tree = system.remove_tree
set_mode = system.set_mode
sync = system.sync

_MAX_LINKS = 40


class EscapingLink(OSError):
    """A symlink in a folder that the agent can write leads out of such folders."""


@dataclass(frozen=True)
class Route:
    links: dict[Path, str]
    """The symlinks that were followed, each with its target."""
    end: Path | None
    """The real path, or None if the walk stopped early."""


def follow(path: Path, stop_in: Sequence[Path] = (), *, partial: bool = False) -> Route:
    """Resolves `path` step by step, but takes no step inside the real folders `stop_in`.

    Raises OSError, unless `partial`: then a step that is missing is taken as written, and a loop stops the walk.
    """
    real, steps = _split(str(path.absolute()), "")
    followed = 0
    links: dict[Path, str] = {}
    while steps:
        step = steps.pop()
        here = f"{real}/{step}"
        if step in ("", "."):
            continue
        if step == "..":
            real = real.rpartition("/")[0] if os.path.splitdrive(real)[1] else real
        elif stop_in and within(real, stop_in):
            return Route(links, None)
        elif not (is_link(here) if partial else stat.S_ISLNK(lstat(here).st_mode)):
            is_short_name = sys.platform == "win32" and "~" in step
            real = f"{real}/{Path(here).resolve().name}" if is_short_name else here
        elif followed == _MAX_LINKS:
            if partial:
                return Route(links, None)
            raise OSError(errno.ELOOP, "It is a symlink loop")
        else:
            followed += 1
            target = links[Path(here)] = link_target(here)
            real, more = _split(target, real)
            steps += more
    return Route(links, Path(f"{real}/"))


def _split(path: str, folder: str) -> tuple[str, list[str]]:
    """Where a walk from `folder` along `path` starts, and its steps, last first."""
    drive, rest = os.path.splitdrive(slashed(path))
    if drive or rest.startswith("/"):
        folder = drive or os.path.splitdrive(folder)[0]
    return folder, rest.split("/")[::-1]


def open_folder(real: Path) -> Folder:
    """Opens a resolved path. A symlink on the way is an OSError."""
    with Folder.at(real.anchor, listable=False) as top:
        return top.open("/".join(real.parts[1:]))


def open_regular(name: str, folder: Folder) -> BinaryIO:
    """Opens a regular file for reading. A symlink, a pipe or a device is an OSError."""
    return _regular(folder.open_file(name))


def open_file(path: Path) -> BinaryIO:
    """Opens a regular file through any symlink. On Windows, other programs can still rename or delete it."""
    return _regular(system.open_to_read(path), f"{path} is not a file")


def _regular(descriptor: int, refusal: str = "It is not a regular file") -> BinaryIO:
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, refusal)
    return os.fdopen(descriptor, "rb")


def open_last(path: Path) -> BinaryIO:
    """Opens a regular file. Symlinks on the way are followed, but one as the last step is an OSError."""
    with Folder.at(path.parent, listable=False) as folder:
        return open_regular(path.name or ".", folder)


def open_real(real: Path) -> BinaryIO:
    """Opens a resolved path. It fails if a part has been swapped for a symlink since the path was checked."""
    with open_folder(real.parent) as folder:
        return open_regular(real.name or ".", folder)


def open_if(path: Path, allowed: Callable[[Path], bool]) -> BinaryIO:
    """Opens a file whose real path is `allowed`. Any other is not found."""
    real = Path(os.path.realpath(path))
    if not allowed(real):
        raise FileNotFoundError(errno.ENOENT, "It is outside the agent's sandbox", str(path))
    return open_real(real)


class WritableFolders:
    """The folders in which an agent can make symlinks. A symlink anywhere else is the user's, and is trusted."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._reals: list[Path] = []
        for folder in folders:
            with suppress(OSError):
                # A folder inside an earlier one is left out, since the agent could have swapped it for a symlink.
                if real := follow(folder, self._reals).end:
                    self._reals.append(real)

    def resolve(self, path: Path) -> Path:
        """The real path. Raises EscapingLink, or another OSError."""
        route = follow(path)
        assert route.end
        if route.links and not within(route.end, self._reals):
            for folder in self._reals:
                if any(within(link, [folder]) for link in route.links):
                    raise EscapingLink(errno.EPERM, f"A symlink leads out of {folder}, where the agent can write")
        return route.end

    def open_without_escape(self, path: Path) -> BinaryIO:
        """Opens a file that the user names, which may be anywhere."""
        return open_real(self.resolve(path))

    def open_inside(self, path: Path) -> BinaryIO:
        """Opens a file that the agent names, which must be in one of these folders."""
        return open_if(path, lambda real: within(real, self._reals))
