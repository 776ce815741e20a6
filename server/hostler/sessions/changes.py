"""Snapshots the workspace around each turn of a runner."""

from collections.abc import Callable
from pathlib import Path

import trio

from hostler import protocol as p
from hostler.workspace import Snapshots, SnapshotUnavailable

from .home import Home

_MAX_LISTED_PATHS = 1000


class ChangeTracker:
    def __init__(self, home: Home, session_id: str, record: Callable[[p.Event], None]) -> None:
        self._home = home
        self._session_id = session_id
        self._record = record
        self._snapshots: dict[Path, Snapshots] = {}
        self._one_at_a_time = trio.Lock()
        self._refusal: str | None = None
        self._scope = trio.CancelScope()

    def hurry(self, seconds: float) -> None:
        """The server is exiting, and a turn with no diff is better than a long wait."""
        self._scope.relative_deadline = seconds

    async def snapshot(self, workspace: Path) -> str | None:
        if workspace not in self._snapshots:
            self._snapshots = {workspace: self._home.snapshots(self._session_id, str(workspace))}
        snapshots = self._snapshots[workspace]
        try:
            async with self._one_at_a_time:
                return await snapshots.take()
        except SnapshotUnavailable as error:
            if self._refusal != str(error):
                self._refusal = str(error)
                self._record(p.Notice(code="snapshot_skipped", message=f"{error} Turns have no diff and no revert."))
            return None

    async def since(self, before: str | None, workspace: Path) -> tuple[str | None, list[str]]:
        """A new snapshot, and the files in which it differs from `before`."""
        try:
            with self._scope:
                if before and (after := await self.snapshot(workspace)):
                    paths = [] if after == before else await self._snapshots[workspace].changed_paths(before, after)
                    return after, paths[:_MAX_LISTED_PATHS]
        except SnapshotUnavailable as error:
            self._record(p.Notice(code="snapshot_skipped", message=str(error)))
        finally:
            self._scope = trio.CancelScope()
        return None, []
