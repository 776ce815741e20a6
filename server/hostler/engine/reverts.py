"""Carries out reverts and reapplies, and records them. One that a crash cut short is finished later."""

import logging
import time
from contextlib import suppress

import trio
from trio.to_thread import run_sync as in_thread

from hostler import protocol as p
from hostler.store import PendingRevert, Selection, SessionRecord, Store, TurnRecord, TurnSnapshot
from hostler.workspace.entries import TurnChanges
from hostler.workspace.errors import HalfReverted, RevertConflict, SnapshotUnavailable
from hostler.workspace.revert import Plan, Revert
from hostler.workspace.shadow import ShadowRepo

from .snapshots import Snapshots, listed

log = logging.getLogger(__name__)


class Reverts:
    def __init__(self, store: Store, snapshots: Snapshots) -> None:
        self._store = store
        self._snapshots = snapshots

    async def run(self) -> None:
        """Finishes what a server left half done, when the store is opened and whenever a server dies."""
        unlocked = self._store.mailbox.next_unlock()
        while True:
            await unlocked.wait()
            unlocked = self._store.mailbox.next_unlock()
            try:
                await self.finish_all_pending()
            except p.HostlerError as error:
                log.info("Cannot finish a revert yet: %s", error)

    async def finish_all_pending(self) -> None:
        for pending in self._store.snapshots.pending_reverts():
            repo = self._snapshots.named(pending.shadow, pending.workspace)
            with suppress(SnapshotUnavailable):  # Whoever next gets the lock tries again.
                async with repo.locked():
                    await self.finish_pending(repo)

    async def apply(
        self, repo: ShadowRepo, turns: dict[str, TurnChanges], selection: Selection, *, reapply: bool, dry_run: bool
    ) -> list[str]:
        """Returns the paths that it puts back. The caller holds the lock of `repo`, as for `finish_pending`."""
        pending = PendingRevert(repo.path.name, str(repo.workspace), reapply, selection)
        plan = await in_thread(_plan, pending, turns)
        with repo.root() as root:
            revert = Revert(root, repo.blobs, plan)
            await in_thread(revert.check)
            if dry_run or not selection:
                return plan.paths
            await in_thread(revert.save)
            async with self._store.transaction():
                self._store.snapshots.add_pending_revert(pending)
            with trio.CancelScope(shield=True):
                try:
                    await self._store.database.sync()
                    await in_thread(revert.apply)
                except HalfReverted:
                    raise
                except Exception:
                    await self._forget(pending)
                    raise
        await self._record(repo, pending, turns, plan)
        return plan.paths

    async def finish_pending(self, repo: ShadowRepo) -> None:
        for pending in self._store.snapshots.pending_reverts():
            if pending.shadow != repo.path.name:
                continue
            try:
                turns = await in_thread(repo.changes_of, list(pending.selection))
                plan = await in_thread(_plan, pending, turns)
                with repo.root() as root, trio.CancelScope(shield=True):
                    revert = Revert(root, repo.blobs, plan)
                    await in_thread(revert.check_after_crash)
                    await in_thread(revert.apply)
            except (SnapshotUnavailable, RevertConflict, OSError) as error:
                # Trying for ever would block every later turn and revert. Both sides of each file stay stored.
                log.error("Cannot finish the revert in %s: %s", repo.workspace, error)
                await self._forget(pending)
            else:
                await self._record(repo, pending, turns, plan)

    async def _forget(self, pending: PendingRevert) -> None:
        async with self._store.transaction():
            self._store.snapshots.delete_pending_revert(pending.shadow)

    async def _record(
        self, repo: ShadowRepo, pending: PendingRevert, turns: dict[str, TurnChanges], plan: Plan
    ) -> None:
        if any(snapshot.shadow == pending.shadow for snapshot in self._store.snapshots.running()):
            with suppress(SnapshotUnavailable):
                await in_thread(repo.disown, {*plan.paths, *plan.folders})
        async with self._store.transaction():
            self._store.snapshots.delete_pending_revert(pending.shadow)
            number = self._store.snapshots.next_revert_number()
            for turn_id, paths in pending.selection.items():
                if snapshot := self._store.snapshots.find(turn_id):  # Its last session may have been deleted meanwhile.
                    self._record_turn(snapshot, turns[turn_id], paths, None if pending.reapply else number)
                elif pending.reapply and (session := self._store.sessions.find(turns[turn_id].applied_by or "")):
                    self._record_apply(session, pending, turn_id, paths)

    def _record_apply(self, session: SessionRecord, pending: PendingRevert, turn_id: str, paths: list[str]) -> None:
        """A worktree's changes are in the workspace. They become a turn, so that they can be reverted as one."""
        now, first_seq = time.time(), self._store.mailbox.last_seq(session.key) + 1
        self._store.snapshots.put(TurnSnapshot(turn_id, pending.shadow, pending.workspace, now, now, state="changed"))
        self._store.turns.add(TurnRecord(session.key, turn_id, "queued", first_seq, is_apply=True))
        self._store.record(
            session,
            turn_id,
            p.TurnStarted(provider=session.provider),
            p.Notice(code="worktree_applied", message=f"Applied {_count(paths)} to {pending.workspace}."),
            p.TurnCompleted(status="completed", changed_paths=listed(paths)),
        )

    def _record_turn(self, snapshot: TurnSnapshot, changes: TurnChanges, paths: list[str], number: int | None) -> None:
        """`number` is that of the revert, or None for a reapply."""
        turn_id = snapshot.turn_id
        reverts, concerned = self._store.snapshots.reverts(turn_id), set(paths)
        if number is None:
            rests = {key: [path for path in old if path not in concerned] for key, old in reverts.items()}
            reverts = {key: rest for key, rest in rests.items() if rest}
        else:
            reverts[number] = paths
        reverted = {path for each in reverts.values() for path in each}
        whole = bool(reverts) and reverted.issuperset(changes.paths)
        self._store.snapshots.set_reverts(turn_id, reverts, whole=whole)
        notice = p.Notice(
            code="turn_reapplied" if number is None else "turn_reverted",
            message=f"{'Reapplied' if number is None else 'Reverted'} {_count(paths)}.",
            reverted_turn_id=turn_id,
            reverted_paths=listed([path for path in changes.paths if path in reverted])
            if reverts and not whole
            else None,
        )
        for session in self._store.sessions.with_turn(turn_id):
            # A fork with a worktree of its own has a copy of the files, which has not changed.
            if changes.applied_by or session.worktree in (None, snapshot.workspace):
                self._store.turns.update(session, turn_id, reverted_seq=self._store.record(session, None, notice))


def _count(paths: list[str]) -> str:
    return f"{len(paths)} file{'s' * (len(paths) != 1)}"


def _plan(pending: PendingRevert, turns: dict[str, TurnChanges]) -> Plan:
    return Plan.of([(turns[turn_id], paths) for turn_id, paths in pending.selection.items()], reapply=pending.reapply)
