import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hostler.protocol import ErrorType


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
    """Someone else has changed these paths or is using them, so the workspace was left as it is."""

    def __init__(self, paths: list[str], *, in_use: bool = False) -> None:
        reason = "someone else changed these files during the turn, or they have changed since"
        if in_use:
            reason = "another program has these files open, or access to them is denied"
        super().__init__(f"All files were left as they are, because {reason}: {', '.join(paths[:20])}.")
        self.paths = paths


class MergeConflict(Exception):
    """The workspace and a worktree have changed these paths in ways that do not fit together."""

    def __init__(self, paths: list[str]) -> None:
        reason = "the workspace has other changes to these files"
        advice = "Undo those, or apply to a branch and merge that."
        super().__init__(f"Nothing was applied, because {reason}: {', '.join(paths[:20])}. {advice}")
        self.paths = paths


class ApplyRefused(Exception):
    """`type` is that of the error that the client gets."""

    def __init__(self, type: ErrorType, message: str, paths: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.type = type
        self.paths = list(paths)


@contextmanager
def explaining_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise SnapshotUnavailable("Another hostler server holds the snapshots and does not respond.") from None
    except (OSError, sqlite3.Error) as error:
        raise SnapshotUnavailable(f"Cannot use the snapshots of {folder}: {error}.") from error
