"""Telling that a small workspace has not changed, without starting a process."""

import os
from collections.abc import Container, Iterable
from pathlib import Path

import trio

# Past this many files and folders, git's scan is about as quick as ours.
MAX_WATCHED = 2000
# Up to here, looking costs less than the hop to a thread.
_MAX_INLINE = 100

Stamp = tuple[int, int, int, int] | None


def stamp(path: bytes | Path, *, follow: bool = False, folder: int | None = None) -> Stamp:
    try:
        info = os.stat(path, dir_fd=folder, follow_symlinks=follow)
    except (OSError, ValueError):
        return None
    return info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_ino


def stamps(paths: Iterable[Path]) -> dict[Path, Stamp]:
    return {path: stamp(path, follow=True) for path in paths}


def settled(changed_ns: int, since_ns: int) -> bool:
    """Whether any write after `since_ns` must give another timestamp. File clocks tick every 10 ms, or 2 s."""
    tick = 20_000_000 if changed_ns % 1_000_000_000 else 2_020_000_000
    return changed_ns + tick < since_ns


class Watch:
    """The stamp of each file and folder. A folder's stamp changes when an entry comes or goes."""

    def __init__(self, top: Path, entries: dict[bytes, Stamp], others: dict[Path, Stamp]) -> None:
        self._top = top
        self._entries = entries
        self._others = others

    @classmethod
    def start(
        cls, top: Path, prefix: bytes, ignored: Container[bytes], others: dict[Path, Stamp], since_ns: int
    ) -> "Watch | None":
        """None if there is too much to watch, or if anything may have changed since the scan began at `since_ns`."""
        base = os.fsencode(top) + b"/"
        entries: dict[bytes, Stamp] = {}
        folders = [prefix]
        try:
            while folders:
                folder = folders.pop()
                paths = [folder or b"."]
                with os.scandir(base + folder) as listing:
                    for entry in listing:
                        path = folder + entry.name
                        if entry.name == b".git":
                            continue
                        if entry.is_dir(follow_symlinks=False):
                            if path + b"/" not in ignored:
                                folders.append(path + b"/")
                        elif path not in ignored or entry.name == b".gitignore":
                            paths.append(path)
                        if len(entries) + len(paths) + len(folders) > MAX_WATCHED:
                            return None
                for path in paths:
                    entries[path] = now = stamp(base + path)
                    if now is None or not settled(now[0], since_ns):
                        return None
        except OSError:
            return None
        return cls(top, entries, others)

    async def unchanged(self) -> bool:
        return self._check() if len(self._entries) <= _MAX_INLINE else await trio.to_thread.run_sync(self._check)

    def _check(self) -> bool:
        top = os.open(self._top, os.O_RDONLY)
        try:
            same = all(stamp(path, folder=top) == known for path, known in self._entries.items())
        finally:
            os.close(top)
        return same and stamps(self._others) == self._others
