"""Mounts the sources that lie in a workspace read-only."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from hostler.platform.files import follow
from hostler.platform.paths import within
from hostler.sdk import ProviderError

from .sources import Kind, Source

# Each takes a descriptor, of which a process often may have 1,024.
_MAX_MOUNTS = 800
_INSTEAD = "or run the agent in a worktree"


class Mount(NamedTuple):
    descriptor: int
    """Given a path, another agent that is running could swap in a symlink."""
    path: Path
    read_only: bool

    @property
    def options(self) -> tuple[str, str, str]:
        return "--ro-bind-fd" if self.read_only else "--bind-fd", str(self.descriptor), str(self.path)


def can_protect(source: Source, workspace: Path) -> bool:
    """A program behind a symlink, as in a virtual environment, has more parts than a mount could cover."""
    if source.kind not in ("program", "submodule"):
        return True
    route = follow(source.path, partial=True)
    return route.end != workspace and not any(within(link, [workspace]) for link in route.links)


def open_mounts(workspace: Path, sources: Iterable[Source], stack: ExitStack) -> list[Mount]:
    """Outermost first. `stack` closes the descriptors. Raises ProviderError or OSError."""
    targets: dict[Path, Kind] = {}
    links: list[Path] = []
    for source in sources:
        route = follow(source.path, partial=True)
        links += [link for link in route.links if within(link, [workspace])]
        if route.end == workspace:
            message = f"Your git takes hooks or settings from {workspace} itself. Choose another workspace, {_INSTEAD}."
            raise ProviderError("other", message)
        if route.end and within(route.end, [workspace]):
            targets[route.end] = source.kind
    for link in links:
        if not within(link, targets):
            message = f"{link} is a symlink on your git's way to its hooks or settings, which isolation cannot protect."
            raise ProviderError("other", f"{message} Put what it names in its place, {_INSTEAD}.")
    mounts = _Mounts(workspace, stack)
    for path, kind in sorted(targets.items()):
        mounts.protect(path, is_file=kind in ("config", "hook", "program"))
    return list(mounts.made.values())


class _Mounts:
    def __init__(self, workspace: Path, stack: ExitStack) -> None:
        self.made: dict[Path, Mount] = {}
        self._workspace = workspace
        self._stack = stack
        self._root = self._open(workspace, None)

    def protect(self, path: Path, *, is_file: bool) -> None:
        """Each folder on the way becomes a mount too, so that it cannot be moved aside for another."""
        above = Mount(self._root, self._workspace, read_only=False)
        for name in path.relative_to(self._workspace).parts:
            here = above.path / name
            if self.made.get(above.path, above).read_only:
                return
            if here not in self.made:
                if not _ensure(name, above.descriptor, is_file=is_file and here == path):
                    self.made[above.path] = above._replace(read_only=True)
                    return
                descriptor = self._open(name, above.descriptor)
                mode = os.fstat(descriptor).st_mode
                if stat.S_ISLNK(mode):
                    raise ProviderError("other", f"{here} became a symlink while the sandbox was being made.")
                self.made[here] = Mount(descriptor, here, read_only=here == path or not stat.S_ISDIR(mode))
            above = self.made[here]

    def _open(self, name: Path | str, folder: int | None) -> int:
        if sys.platform != "linux":
            raise NotImplementedError
        if len(self.made) >= _MAX_MOUNTS:
            message = f"The repositories in {self._workspace} need over {_MAX_MOUNTS} mounts to protect them."
            raise ProviderError("other", f"{message} Choose a smaller workspace, {_INSTEAD}.")
        descriptor = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
        self._stack.callback(os.close, descriptor)
        return descriptor


def _ensure(name: str, folder: int, *, is_file: bool) -> bool:
    """A missing path cannot be mounted, so it is made, empty. False if the folder does not allow that."""
    try:
        if is_file:
            os.close(os.open(name, os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder))
        else:
            os.mkdir(name, dir_fd=folder)
    except FileExistsError:
        pass
    except OSError:
        return False
    return True
