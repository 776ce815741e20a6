"""What a home takes on disk."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_BLOCK_BYTES = 512


def disk_use(home: Path) -> dict[str, int]:
    """Bytes by the home's own files and folders, the largest first. It follows no symlink."""
    sizes, linked = Counter[str](), set[tuple[int, int]]()
    for top in _entries(str(home)):
        name = top.name.removesuffix("-wal").removesuffix("-shm")
        waiting = [top]
        while waiting:
            entry = waiting.pop()
            with suppress(OSError):  # A running session may have removed it.
                status = entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False) and not getattr(status, "st_reparse_tag", 0):  # A junction.
                    waiting += _entries(entry.path)
                elif status.st_nlink > 1:
                    if (status.st_dev, status.st_ino) in linked:
                        continue
                    linked.add((status.st_dev, status.st_ino))
                if sys.platform == "win32":
                    sizes[name] += status.st_size
                else:
                    sizes[name] += status.st_blocks * _BLOCK_BYTES
    return dict(sizes.most_common())


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        yield from entries


def format_size(size: float) -> str:
    for unit in "kB", "MB":
        if (size := size / 1000) < 999.95:
            return f"{size:.1f} {unit}"
    return f"{size / 1000:,.1f} GB"
