"""The workspace's files, for completion after `@`."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL

import trio

_MOST_WITHOUT_GIT = 50_000
_SKIPPED_FOLDERS = ("node_modules", "__pycache__")


async def list_files(folder: Path) -> list[str]:
    """Relative paths, shortest first, without what git ignores."""
    # A repository's config can name a program as its file monitor.
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    try:
        listed = await trio.run_process(command, cwd=folder, capture_stdout=True, stderr=DEVNULL, check=False)
    except OSError:
        listed = None

    def tidy() -> list[str]:
        if listed and listed.returncode == 0:
            paths = set(os.fsdecode(listed.stdout).split("\0"))
        else:
            paths = set(islice(_walk(folder), _MOST_WITHOUT_GIT))
        return sorted(sorted(path for path in paths if path and path.isprintable()), key=len)

    return await trio.to_thread.run_sync(tidy, abandon_on_cancel=True)


def _walk(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS]
        start = Path(parent).relative_to(folder)
        yield from ((start / name).as_posix() for name in names if not name.startswith("."))
