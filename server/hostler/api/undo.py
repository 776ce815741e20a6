"""A finished turn's changes to the workspace: showing them and taking them back."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hostler import protocol as p
from hostler.engine.supervisor import Supervisor
from hostler.engine.turn_snapshots import snapshots_of
from hostler.store import SessionRecord, Store
from hostler.workspace import RevertConflict, SnapshotUnavailable


class UndoApi:
    def __init__(self, home: Path, store: Store, supervisor: Supervisor) -> None:
        self._home = home
        self._store = store
        self._supervisor = supervisor

    async def diff(self, params: p.TurnParams) -> p.TurnDiffResult:
        return p.TurnDiffResult(changes=await (await self._changes(params.session_id, params.turn_id)).diff())

    async def file(self, params: p.TurnFileParams) -> p.TurnFileResult:
        return await (await self._changes(params.session_id, params.turn_id)).file(params.path)

    async def revert(self, params: p.TurnRevertParams) -> p.TurnRevertResult:
        await self._supervisor.let_turn_begin(params.session_id)
        return p.TurnRevertResult(paths=await (await self._changes(params.session_id, params.turn_id or "")).revert())

    async def _changes(self, session_id: str, turn_id: str) -> "TurnChanges":
        await self._supervisor.recover_abandoned()
        return TurnChanges(self._home, self._store, self._store.sessions.get(session_id), turn_id)


class TurnChanges:
    def __init__(self, home: Path, store: Store, session: SessionRecord, turn_id: str) -> None:
        self._store, self._session = store, session
        self._turn = turn = store.turns.get(session, turn_id)
        if turn.state != "done":
            raise p.HostlerError("conflict", "The turn has not ended yet.")
        if turn.start_seq and (turn.tree_before is None or turn.tree_after is None):
            reason = "its workspace could not be snapshotted, or the server crashed during it"
            raise p.HostlerError("unsupported", f"This turn has no diff: {reason}.")
        self._trees = turn.tree_before or "", turn.tree_after or ""
        self._unchanged = turn.tree_before == turn.tree_after
        owner = turn.snapshot_owner or session.session_id
        if not self._unchanged and not store.sessions.find(owner):
            raise p.HostlerError("unsupported", "This turn's snapshots went with the session that it was forked from.")
        self._snapshots = snapshots_of(home, owner, Path(turn.workspace or session.workspace))

    async def diff(self) -> list[p.FileChange]:
        with _as_refusals():
            return [] if self._unchanged else await self._snapshots.diff(*self._trees)

    async def file(self, path: str) -> p.TurnFileResult:
        with _as_refusals():
            if self._unchanged or path not in await self._snapshots.changed_paths(*self._trees):
                raise p.HostlerError("not_found", f"The turn did not change {path:.300}. turn/diff lists its files.")
            versions = [await self._snapshots.read(tree, path) for tree in self._trees]
        before, after = (None if data is None else b64encode(data).decode() for data in versions)
        return p.TurnFileResult(before=before, after=after)

    async def revert(self) -> list[str]:
        if self._unchanged:
            return []
        here = Path(self._turn.workspace or "").resolve()
        for other in self._store.turns.beside(self._turn):
            there = Path(other.workspace or "").resolve()
            if here.is_relative_to(there) or there.is_relative_to(here):
                when = "ran in this workspace at the same time" if other.ended_at else "is running in this workspace"
                raise p.HostlerError("conflict", f"Another turn {when}, so nothing was reverted.")
        with _as_refusals():
            paths = await self._snapshots.revert(*self._trees)
        async with self._store.transaction():
            message = f"Reverted {len(paths)} file{'s' * (len(paths) != 1)}."
            notice = p.Notice(code="turn_reverted", message=message, reverted_turn_id=self._turn.turn_id)
            seq = self._store.record(self._session, None, notice)
            self._store.turns.update(self._session, self._turn.turn_id, reverted_seq=seq)
        return paths


@contextmanager
def _as_refusals() -> Iterator[None]:
    try:
        yield
    except SnapshotUnavailable as error:
        raise p.HostlerError("unsupported", str(error)) from None
    except RevertConflict as conflict:
        raise p.HostlerError("conflict", str(conflict), paths=conflict.paths) from None
