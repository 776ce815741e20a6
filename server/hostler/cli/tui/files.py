"""The workspace's files, for completion after `@`."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL, CalledProcessError

import trio

from hostler.platform.programs import which

_MOST_WITHOUT_GIT = 50_000
_SKIPPED_FOLDERS = ("node_modules", "__pycache__")


async def list_files(folder: Path) -> list[str]:
    """Relative paths, shortest first, without what git ignores."""
    listed = await _ask_git(folder)

    def tidy() -> list[str]:
        paths = islice(_walk(folder), _MOST_WITHOUT_GIT) if listed is None else os.fsdecode(listed).split("\0")
        return sorted(sorted({path for path in paths if path and path.isprintable()}), key=len)

    return await trio.to_thread.run_sync(tidy, abandon_on_cancel=True)


async def _ask_git(folder: Path) -> bytes | None:
    if not (git := which("git", os.environ)):
        return None
    # A repository's config can name a program as its file monitor.
    command = [git, "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    try:
        return (await trio.run_process(command, cwd=folder, capture_stdout=True, stderr=DEVNULL)).stdout
    except (OSError, CalledProcessError):
        return None


def _walk(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS]
        start = Path(parent).relative_to(folder)
        yield from ((start / name).as_posix() for name in names if not name.startswith("."))
