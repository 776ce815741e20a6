"""What undo keeps of each turn. A fork shares these rows with its original, as it shares the files."""

import json
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .database import Database
from .sessions import SessionRecord

SnapshotState = Literal["running", "unchanged", "changed", "unavailable", "format_1"]
Selection = dict[str, list[str]]
"""Paths by turn id, oldest turn first."""


@dataclass(frozen=True)
class TurnSnapshot:
    turn_id: str
    shadow: str
    """The name of its shadow repository. In the state `format_1`, the session whose folder has its snapshots."""
    workspace: str
    began_at: float
    ended_at: float | None = None
    reports_tools: bool = False
    state: SnapshotState = "running"
    problem: str | None = None
    """Why it is `unavailable`."""
    reverted: bool = False
    """As a whole."""


class PendingRevert(NamedTuple):
    """A revert or reapply that may have begun to change files."""

    shadow: str
    workspace: str
    reapply: bool
    selection: Selection


class SnapshotTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, snapshot: TurnSnapshot) -> None:
        if self.find(snapshot.turn_id):
            self._database.update("turn_snapshots", vars(snapshot), turn_id=snapshot.turn_id)
        else:
            self._database.insert("turn_snapshots", vars(snapshot))

    def find(self, turn_id: str) -> TurnSnapshot | None:
        return next(iter(self._select("WHERE turn_id = ?", turn_id)), None)

    def of_session(self, session: SessionRecord) -> list[TurnSnapshot]:
        """Oldest first. A turn that never started has none, and nor has a `/clear`."""
        return self._select("JOIN turns USING (turn_id) WHERE session = ? ORDER BY start_seq", session.key)

    def running(self) -> list[TurnSnapshot]:
        return self._select("WHERE turn_snapshots.ended_at IS NULL")

    def overlapping(self, snapshot: TurnSnapshot, until: float) -> list[TurnSnapshot]:
        """The other turns that ran at some time between its beginning and `until`, in any workspace."""
        others = self._select("WHERE ended_at > ? AND began_at < ?", snapshot.began_at, until) + self.running()
        return [other for other in others if other.turn_id != snapshot.turn_id and other.began_at < until]

    def unused(self) -> list[TurnSnapshot]:
        """Those of turns that no session has any more."""
        return self._select("WHERE turn_id NOT IN (SELECT turn_id FROM turns)")

    def delete(self, snapshots: list[TurnSnapshot]) -> None:
        self._database.write_many("DELETE FROM turn_snapshots WHERE turn_id = ?", [[one.turn_id] for one in snapshots])

    def shadows_in_use(self) -> set[str]:
        query = "SELECT DISTINCT shadow FROM turn_snapshots WHERE turn_id IN (SELECT turn_id FROM turns)"
        return {shadow for (shadow,) in self._database.read(query)}

    def sessions_by_worktree(self) -> dict[str, list[str]]:
        """The ids of the sessions that work in each."""
        query = "SELECT worktree, json_group_array(session_id) FROM sessions WHERE worktree NOT NULL GROUP BY worktree"
        return {worktree: json.loads(ids) for worktree, ids in self._database.read(query)}

    def in_format_1(self, owner: str) -> list[TurnSnapshot]:
        return self._select("WHERE state = 'format_1' AND shadow = ?", owner)

    def format_1_trees(self, turn_id: str) -> tuple[str, str, int | None]:
        """The turn's two trees, and the `seq` of its revert."""
        _, before, after, seq = self._database.read("SELECT * FROM format_1_trees WHERE turn_id = ?", turn_id)[0]
        return before, after, seq

    def reverts(self, turn_id: str) -> dict[int, list[str]]:
        """The turn's reverted paths, by the number of the revert. A later revert has a higher number."""
        rows = self._database.read("SELECT number, paths FROM reverts WHERE turn_id = ?", turn_id)
        return {number: json.loads(paths) for number, paths in rows}

    def set_reverts(self, turn_id: str, reverts: dict[int, list[str]], *, whole: bool) -> None:
        self._database.write("DELETE FROM reverts WHERE turn_id = ?", turn_id)
        for number, paths in reverts.items():
            self._database.insert("reverts", {"turn_id": turn_id, "number": number, "paths": json.dumps(paths)})
        self._database.update("turn_snapshots", {"reverted": whole}, turn_id=turn_id)

    def next_revert_number(self) -> int:
        return int(self._database.read("SELECT coalesce(max(number), 0) + 1 FROM reverts")[0][0])

    def newest_revert(self, session: SessionRecord) -> int | None:
        query = "SELECT max(number) FROM reverts JOIN turns USING (turn_id) WHERE session = ?"
        number: int | None = self._database.read(query, session.key)[0][0]
        return number

    def pending_reverts(self) -> list[PendingRevert]:
        rows = self._database.read("SELECT shadow, workspace, reapply, selection FROM pending_reverts")
        return [PendingRevert(row[0], row[1], bool(row[2]), json.loads(row[3])) for row in rows]

    def add_pending_revert(self, revert: PendingRevert) -> None:
        self._database.insert("pending_reverts", revert._asdict() | {"selection": json.dumps(revert.selection)})

    def delete_pending_revert(self, shadow: str) -> None:
        self._database.write("DELETE FROM pending_reverts WHERE shadow = ?", shadow)

    def _select(self, query: str, *values: object) -> list[TurnSnapshot]:
        rows = self._database.read(f"SELECT turn_snapshots.* FROM turn_snapshots {query}", *values)
        return [TurnSnapshot(*row) for row in rows]
