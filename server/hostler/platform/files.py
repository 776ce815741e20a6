"""Opens files without following a symlink that an agent has made out of the folders in which it can write."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

_MAX_LINKS = 40
# With O_PATH, which only Linux has, a folder on the way need not be readable.
_FOLDER = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
# O_NONBLOCK keeps a named pipe from blocking the call.
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


class EscapingLink(OSError):
    """A symlink in a folder that the agent can write leads out of such folders."""


@dataclass(frozen=True)
class Route:
    links: dict[Path, str]
    """The symlinks that were followed, each with its target."""
    end: Path | None
    """The real path, or None if the walk stopped early."""


def within(path: Path | str, folders: Iterable[Path]) -> bool:
    # Compares text: with hundreds of skills, pathlib would be most of the cost of a start.
    return f"{path}/".startswith(tuple(f"{str(folder).rstrip('/')}/" for folder in folders))


def follow(path: Path, stop_in: Sequence[Path] = (), *, partial: bool = False) -> Route:
    """Resolves `path` step by step, but takes no step inside the real folders `stop_in`.

    Raises OSError, unless `partial`: then a step that is missing is taken as written, and a loop stops the walk.
    """
    real, followed = "", 0
    steps = str(path.absolute()).split("/")[::-1]
    links: dict[Path, str] = {}
    while steps:
        step = steps.pop()
        here = f"{real}/{step}"
        if step in ("", "."):
            continue
        if step == "..":
            real = real.rpartition("/")[0]
        elif stop_in and within(real, stop_in):
            return Route(links, None)
        elif not (os.path.islink(here) if partial else stat.S_ISLNK(os.lstat(here).st_mode)):  # noqa: PTH114
            real = here
        elif followed == _MAX_LINKS:
            if partial:
                return Route(links, None)
            raise OSError(errno.ELOOP, "It is a symlink loop")
        else:
            followed += 1
            target = links[Path(here)] = os.readlink(here)  # noqa: PTH115
            real = "" if target.startswith("/") else real
            steps += target.split("/")[::-1]
    return Route(links, Path(real or "/"))


@contextmanager
def open_folder(path: Path | bytes, root: int | None = None) -> Iterator[int]:
    """A descriptor to pass as `dir_fd`. `path` is absolute or lies under `root`. A symlink on the way is an OSError."""
    folder = os.open("/", _FOLDER) if root is None else os.dup(root)
    try:
        for name in filter(None, os.fsencode(path).split(b"/")):
            inner = os.open(name, _FOLDER, dir_fd=folder)
            os.close(folder)
            folder = inner
        yield folder
    finally:
        os.close(folder)


def grant_owner(descriptor: int, permissions: int) -> None:
    """Adds permissions to a file of this user's that `open_folder` has opened. It needs Linux."""
    status = os.fstat(descriptor)
    if status.st_uid == os.getuid() and permissions & ~status.st_mode:
        with suppress(OSError):
            Path(f"/proc/self/fd/{descriptor}").chmod(stat.S_IMODE(status.st_mode) | permissions)


def open_regular(path: Path | str | bytes, folder: int | None = None) -> BinaryIO:
    """Opens a regular file for reading. A symlink as the last step, a pipe or a device is an OSError."""
    descriptor = os.open(path, _FILE, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "It is not a regular file")
    return os.fdopen(descriptor, "rb")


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


def remove_tree(path: Path) -> None:
    """Removes a file or a folder if it exists, and follows no symlink. Raises OSError."""
    if path.is_symlink() or not path.is_dir():
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        # Some tools, such as Go's module cache, make their folders read-only.
        for *_, parent in os.fwalk(path):
            os.chmod(parent, stat.S_IRWXU)  # noqa: PTH101
        shutil.rmtree(path)


def make_private(folder: Path) -> bool:
    """Creates the folder, or takes other users' access away. False for a shared folder, which is left as it is."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if status.st_uid != os.getuid() or status.st_mode & stat.S_ISVTX:
        return False
    try:
        if status.st_mode & 0o077:
            folder.chmod(status.st_mode & 0o7700)
    except OSError:  # Some file systems have no modes.
        return False
    return True
