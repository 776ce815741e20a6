"""A session's own checkout: its changes, a check in it, and applying them."""

import logging
import time
from itertools import islice

import trio
from trio.to_thread import run_sync as in_thread

from hostler import protocol as p
from hostler.engine.applies import Applies
from hostler.engine.supervisor import Supervisor
from hostler.engine.worktrees import Worktrees, as_refusals, shown
from hostler.launch.commands import run_command
from hostler.launch.launcher import Launcher
from hostler.launch.spec import LaunchSpecs
from hostler.store import SessionRecord, Store, session_folder
from hostler.workspace import patch
from hostler.workspace.entries import TurnChanges
from hostler.workspace.errors import SnapshotUnavailable
from hostler.workspace.worktree import Contents, Worktree

log = logging.getLogger(__name__)

_UNREADABLE = "Cannot read the worktree's changes."


class WorktreesApi:
    def __init__(
        self,
        store: Store,
        specs: LaunchSpecs,
        launcher: Launcher,
        supervisor: Supervisor,
        worktrees: Worktrees,
        applies: Applies,
    ) -> None:
        self._store = store
        self._specs = specs
        self._launcher = launcher
        self._supervisor = supervisor
        self._worktrees = worktrees
        self._applies = applies

    async def diff(self, params: p.SessionParams) -> p.SessionDiffResult:
        session = await self._supervisor.current(params.session_id)
        worktree = self._worktrees.of(session)
        with as_refusals(_UNREADABLE):
            undone = self._worktrees.undone(worktree)
            async with worktree.repo.locked():
                changes = await in_thread(_changes, worktree)
                described = await in_thread(patch.describe, worktree.repo, changes)
                added, removed = await in_thread(patch.count_lines, worktree.repo.blobs, changes.files)
                at_risk = await in_thread(worktree.at_risk, undone)
        unapplied = any(at_risk) and len(self._worktrees.users(session)) == 1
        return p.SessionDiffResult(changes=described, added_lines=added, removed_lines=removed, unapplied=unapplied)

    async def file(self, params: p.SessionFileParams) -> p.TurnFileResult:
        worktree = self._worktrees.of(await self._supervisor.current(params.session_id))
        with as_refusals("Cannot read the file."):
            async with worktree.repo.locked():
                changes = await in_thread(_changes, worktree)
                if found := await in_thread(patch.read_file, worktree.repo, changes, params.path):
                    return found
        raise p.HostlerError("not_found", f"{params.path:.300} has not changed in this worktree.")

    async def apply(self, params: p.SessionApplyParams) -> p.SessionApplyResult:
        session = await self._supervisor.current(params.session_id)
        async with self._worktrees.reserved(session) as worktree:
            await self._refuse_during_a_turn(session)
            with as_refusals("Nothing was applied."):
                if params.branch is None:
                    return await self._applies.to_workspace(session, worktree)
                return await self._applies.to_branch(session, worktree, params.branch)

    async def check(self, params: p.SessionCheckParams) -> p.SessionCheckResult:
        session = await self._supervisor.current(params.session_id)
        async with self._worktrees.reserved(session) as worktree:
            spec, began = self._specs.current(session), time.time()
            await self._refuse_during_a_turn(session)
            with as_refusals(_UNREADABLE):
                async with worktree.repo.locked():
                    await in_thread(worktree.refresh)
                    before = await in_thread(worktree.contents)
            try:
                return await run_command(self._launcher, spec, params.command)
            finally:
                with trio.CancelScope(shield=True):
                    await self._clean_up(session, worktree, before, began)

    async def _clean_up(self, session: SessionRecord, worktree: Worktree, before: Contents, began: float) -> None:
        """What a check has changed is not the agent's work. If a turn ran meanwhile, it cannot be told from that."""
        name = p.timestamp(began).replace(":", "-")  # Windows allows no colon.
        keep_in = session_folder(self._store.home, session.session_id) / "checks" / name
        try:
            async with worktree.repo.locked():
                await in_thread(worktree.refresh)
                if not any(self._has_worked(user, began) for user in self._worktrees.users(session)):
                    await in_thread(worktree.put_back, before, keep_in)
        except SnapshotUnavailable as error:
            log.warning("Cannot undo what a check changed in %s: %s", session.worktree, error)

    def _has_worked(self, session: SessionRecord, since: float) -> bool:
        """Whether a turn or a revert may have changed its files."""
        turns, began = self._store.turns, p.timestamp(since)
        seqs = [turn.end_seq for turn in islice(turns.started_after(session, 0), 1)]
        seqs += [turn.reverted_seq for turn in turns.reverted_after(session, 0)]
        is_recent = any(self._store.entry(session, seq).time >= began for seq in seqs if seq)
        return is_recent or turns.running(session) is not None

    async def _refuse_during_a_turn(self, session: SessionRecord) -> None:
        for user in self._worktrees.users(session):
            await self._supervisor.let_turn_begin(user.session_id)
            if self._store.turns.running(user):
                message = f"{user.label} is in a turn in this worktree. Wait for it, or interrupt it."
                raise p.HostlerError("conflict", message, session_id=user.session_id)


def _changes(worktree: Worktree) -> TurnChanges:
    """All since the start, named as clients see them."""
    worktree.refresh()
    changes = worktree.changes_since(worktree.start())
    return TurnChanges(
        [change._replace(path=shown(worktree, change.path)) for change in changes],
        withheld=[shown(worktree, path) for path in worktree.with_secrets(changes)],
    )
