import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class SnapshotUnavailable(Exception):
    """A snapshot could not be taken, read or restored. The message is for a person."""


class GitFailed(SnapshotUnavailable):
    """git ran and reported an error."""


class HalfReverted(SnapshotUnavailable):
    """A revert failed, and so did taking it back."""


class TooLarge(SnapshotUnavailable):
    """The workspace is past a limit. `causes` are some of the paths that make it so."""

    def __init__(self, reason: str, causes: list[str]) -> None:
        advice = "Files named in .gitignore do not count."
        super().__init__(f"The workspace is too large for diffs and undo: {reason}. {advice}")
        self.causes = causes


class RevertConflict(Exception):
    """Someone else has changed these paths, so the workspace was left as it is."""

    def __init__(self, paths: list[str]) -> None:
        reason = "someone else changed these files during the turn, or they have changed since"
        super().__init__(f"All files were left as they are, because {reason}: {', '.join(paths[:20])}.")
        self.paths = paths


@contextmanager
def explaining_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise SnapshotUnavailable("Another hostler server holds the snapshots and does not respond.") from None
    except (OSError, sqlite3.Error) as error:
        raise SnapshotUnavailable(f"Cannot use the snapshots of {folder}: {error}.") from error
