"""Keeps an agent from changing the hooks and the config that the user's own git acts on."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hostler.sdk import ProviderError

# These exist only in some repositories. Each holds a config, or says where the config is.
_OPTIONAL = ("commondir", "config.worktree", "modules", "worktrees")


@contextmanager
def git_mounts(workspace: Path, *, own_git: bool) -> Iterator[list[tuple[str, int, Path]]]:
    """Each mount as an option, a descriptor and a target. Given a path, a running agent could swap in a symlink."""
    with ExitStack() as stack:

        def open_path(path: str | Path, folder: int | None = None) -> int:
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
            stack.callback(os.close, descriptor)
            return descriptor

        git = workspace / ".git"
        if own_git or not os.path.lexists(git):
            yield []
            return
        top = open_path(git)
        if _is_link(top):
            raise ProviderError("other", f"{git} is a symlink, which isolation cannot protect. Put the folder there.")
        all_read_only = [("--ro-bind-fd", top, git)]
        if not stat.S_ISDIR(os.fstat(top).st_mode):
            yield all_read_only
            return
        # A missing path cannot be mounted read-only, so the agent could create it.
        with suppress(OSError):
            os.mkdir("hooks", dir_fd=top)
        with suppress(OSError):
            os.close(os.open("config", os.O_CREAT | os.O_EXCL, 0o666, dir_fd=top))
        parts = {}
        for name in ("hooks", "config", *_OPTIONAL):
            with suppress(FileNotFoundError):
                parts[name] = open_path(name, top)
        if not {"hooks", "config"} <= parts.keys() or any(map(_is_link, parts.values())):
            yield all_read_only
            return
        # As a mount of its own, .git cannot be moved aside for another.
        yield [("--bind-fd", top, git), *(("--ro-bind-fd", part, git / name) for name, part in parts.items())]


def git_stamp(workspace: Path) -> tuple[tuple[str, int, int], ...]:
    """Changes when a sandbox needs new mounts: the user's own `git config` replaces the file, and so its mount."""
    stamps = []
    for name in ("", "hooks", "config", *_OPTIONAL):
        with suppress(OSError):
            found = (workspace / ".git" / name).lstat()
            stamps.append((name, found.st_ino, 0 if stat.S_ISDIR(found.st_mode) else found.st_ctime_ns))
    return tuple(stamps)


def _is_link(descriptor: int) -> bool:
    return stat.S_ISLNK(os.fstat(descriptor).st_mode)
