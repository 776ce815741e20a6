"""Snapshots the workspace around each turn of a runner."""

import time
from collections.abc import Callable
from pathlib import Path

import trio

from hostler import protocol as p
from hostler.launch.spec import LaunchSpec
from hostler.store import SessionRecord, Store, session_folder
from hostler.workspace import Snapshots, SnapshotUnavailable

_MAX_LISTED_PATHS = 1000


def snapshots_of(home: Path, session_id: str, workspace: Path) -> Snapshots:
    return Snapshots(session_folder(home, session_id) / "snapshots", workspace, exclude=[home])


class TurnSnapshots:
    def __init__(self, store: Store, session: SessionRecord, record: Callable[[p.Event], None]) -> None:
        self._store = store
        self._session = session
        self._record = record
        self._snapshots: dict[Path, Snapshots] = {}
        self._one_at_a_time = trio.Lock()
        self._refusal: str | None = None
        self._scope = trio.CancelScope()
        self._before: str | None = None
        self._after: str | None = None

    async def begin(self, turn_id: str, spec: LaunchSpec) -> None:
        self._before = await self.warm(spec)

    def record_start(self, turn_id: str, spec: LaunchSpec) -> None:
        self._store.turns.update(
            self._session,
            turn_id,
            workspace=str(spec.workspace),
            started_at=time.time(),
            snapshot_owner=self._session.session_id,
            tree_before=self._before,
        )

    def record_end(self, turn_id: str) -> None:
        self._store.turns.update(self._session, turn_id, tree_after=self._after)

    def hurry(self, seconds: float) -> None:
        """The server is exiting, and a turn with no diff is better than a long wait."""
        self._scope.relative_deadline = seconds

    async def warm(self, spec: LaunchSpec) -> str | None:
        workspace = spec.workspace
        if workspace not in self._snapshots:
            self._snapshots = {workspace: snapshots_of(spec.home, self._session.session_id, workspace)}
        snapshots = self._snapshots[workspace]
        try:
            async with self._one_at_a_time:
                return await snapshots.take()
        except SnapshotUnavailable as error:
            if self._refusal != str(error):
                self._refusal = str(error)
                self._record(p.Notice(code="snapshot_skipped", message=f"{error} Turns have no diff and no revert."))
            return None

    async def end(self, spec: LaunchSpec) -> list[str]:
        """Takes a new snapshot, and gives the files that have changed since `begin`."""
        before, workspace, self._after = self._before, spec.workspace, None
        try:
            with self._scope:
                if before and (after := await self.warm(spec)):
                    paths = [] if after == before else await self._snapshots[workspace].changed_paths(before, after)
                    self._after = after
                    return paths[:_MAX_LISTED_PATHS]
        except SnapshotUnavailable as error:
            self._record(p.Notice(code="snapshot_skipped", message=str(error)))
        finally:
            self._scope = trio.CancelScope()
        return []
