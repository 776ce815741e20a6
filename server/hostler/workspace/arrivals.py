"""Finds the files that were moved into the snapshots' reach during a turn. They look new, but may be the only copy."""

from contextlib import suppress
from pathlib import Path

from hostler.platform.files import CLOCK_LAG_SECONDS, birth_time_ns, lstat

from .capture import is_settled
from .entries import TurnChanges, join
from .manifest import Folders

_ARRIVED = "This was moved here from a place that the snapshots leave out, so it may be the only copy."


def leave_arrivals(changes: TurnChanges, workspace: Path, folders: Folders, began_at: float, made: set[str]) -> None:
    """Takes them out of what a revert deletes. `folders` is the last snapshot, and `made` what edit tools created."""
    # Windows gives a new file the time of creation of one that had its name a moment ago, as before an undo.
    added = {path: new for path, old, new in changes.files if new and old is None and path not in made}
    renamed = {old.inode for _, old, _ in changes.files if old}
    older = [path for path, new in added.items() if new.inode not in renamed and _is_older(workspace / path, began_at)]
    if not older:
        return
    # After `mv a a.bak; cp a.bak a`, the origin is no change, since it holds what it held.
    changed = set(changes.paths)
    rewritten = {
        entry.blob
        for folder, entries in folders.items()
        for name, entry in entries.items()
        if entry.ctime / 1e9 >= began_at - CLOCK_LAG_SECONDS and join(folder, name) not in changed
    }
    changes.arrivals = [path for path in older if added[path].blob not in rewritten]
    changes.left |= dict.fromkeys(changes.arrivals, _ARRIVED)
    changes.withheld = sorted({*changes.withheld, *changes.arrivals})  # They may come from an ignored folder.


def _is_older(path: Path, began_at: float) -> bool:
    """A second hard link to an old file does not count."""
    with suppress(OSError):
        if (born := birth_time_ns(path)) and is_settled(born, int(began_at * 1e9)):
            return lstat(path).st_nlink == 1
    return False
