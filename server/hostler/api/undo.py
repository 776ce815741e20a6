"""A finished turn's changes to the workspace: showing them, reverting them and applying them again."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from trio.to_thread import run_sync as in_thread

from hostler import protocol as p
from hostler.agents import Agents
from hostler.engine.reverts import Reverts
from hostler.engine.snapshots import Snapshots
from hostler.engine.supervisor import Supervisor
from hostler.isolation.git.incoming import restored_for_git
from hostler.launch.spec import isolation_of
from hostler.platform.paths import real_path
from hostler.store import Selection, SessionRecord, Store, TurnSnapshot
from hostler.workspace import patch
from hostler.workspace.entries import TurnChanges, display
from hostler.workspace.errors import RevertConflict, SnapshotUnavailable
from hostler.workspace.revert import Plan
from hostler.workspace.shadow import ShadowRepo
from hostler.workspace.worktree_folder import WorktreeFolder

_MAX_NOT_REVERTED = 100
_NEW_FOLDER = "The turn made this folder, and it stays because the snapshots leave it out."
_CHANGED_FOLDER = "Something in this ignored folder changed during a command, and the snapshots leave it out."


class UndoApi:
    def __init__(
        self, store: Store, agents: Agents, supervisor: Supervisor, snapshots: Snapshots, reverts: Reverts
    ) -> None:
        self._store = store
        self._agents = agents
        self._supervisor = supervisor
        self._snapshots = snapshots
        self._reverts = reverts

    async def diff(self, params: p.TurnParams) -> p.TurnDiffResult:
        session = await self._session(params.session_id)
        turn_id = params.turn_id or self._newest_to_revert(session)
        for snapshot in self._turns(session, turn_id):
            async with self._locked(snapshot) as repo:
                changes = await in_thread(repo.changes, turn_id)
                described = await in_thread(patch.describe, repo, changes)
            return p.TurnDiffResult(changes=described, outside_paths=list(map(display, changes.outside)))
        return p.TurnDiffResult(changes=[], outside_paths=[])

    async def file(self, params: p.TurnFileParams) -> p.TurnFileResult:
        for snapshot in self._turns(await self._session(params.session_id), params.turn_id):
            async with self._locked(snapshot) as repo:
                changes = await in_thread(repo.changes, params.turn_id)
                if found := await in_thread(patch.read_file, repo, changes, params.path):
                    return found
        raise _not_changed(params.path)

    async def revert(self, params: p.TurnRevertParams) -> p.TurnRevertResult:
        session = await self._idle_session(params.session_id)
        turn_id = params.turn_id or self._newest_to_revert(session)
        chosen = [one for one in self._turns(session, turn_id, later=params.later_turns) if not one.reverted]
        # The turns that were passed over changed no file that a snapshot covers, but may have changed others.
        passed_over = [] if params.turn_id else self._turns(session, turn_id, later=True)
        return await self._apply(session, params, chosen, passed_over, reapply=False)

    async def reapply(self, params: p.TurnRevertParams) -> p.TurnRevertResult:
        session = await self._idle_session(params.session_id)
        if params.turn_id:
            chosen, number = self._turns(session, params.turn_id, later=params.later_turns), None
        elif (number := self._store.snapshots.newest_revert(session)) is not None:
            chosen = self._store.snapshots.of_session(session)
        else:
            raise p.HostlerError("not_found", "There is no revert to take back.")
        reverts = self._store.snapshots.reverts
        chosen = [one for one in chosen if any(number in (None, key) for key in reverts(one.turn_id))]
        return await self._apply(session, params, chosen, [], reapply=True, number=number)

    async def saved(self, params: p.WorkspaceSavedParams) -> p.Empty:
        if self._store.snapshots.running():
            await self._snapshots.disown(await in_thread(_real_paths, params.paths))
        return p.Empty()

    async def _session(self, session_id: str) -> SessionRecord:
        session = await self._supervisor.current(session_id)
        for owner in {one.shadow for one in self._store.snapshots.of_session(session) if one.state == "format_1"}:
            await self._snapshots.convert_format_1(owner)
        return session

    async def _idle_session(self, session_id: str) -> SessionRecord:
        await self._supervisor.let_turn_begin(session_id)
        session = await self._session(session_id)
        if self._store.turns.running(session):
            raise p.HostlerError("conflict", "A turn is running in this session. Wait for it to end, or interrupt it.")
        await self._reverts.finish_all_pending()
        return session

    def _newest_to_revert(self, session: SessionRecord) -> str:
        for snapshot in reversed(self._store.snapshots.of_session(session)):
            if snapshot.ended_at is not None and snapshot.state != "unchanged" and not snapshot.reverted:
                return snapshot.turn_id
        raise p.HostlerError("not_found", "This session has no changes that are still in place.")

    def _turns(self, session: SessionRecord, turn_id: str, *, later: bool | None = False) -> list[TurnSnapshot]:
        """The snapshots of that turn, and perhaps of the `later` ones, oldest first. Not every turn has one."""
        turn = self._store.turns.get(session, turn_id)
        if turn.state != "done":
            raise p.HostlerError("conflict", "The turn has not ended yet.")
        turn_ids = {turn_id}
        if later and turn.start_seq:
            turn_ids |= {each.turn_id for each in self._store.turns.started_after(session, turn.start_seq)}
        return [snapshot for snapshot in self._store.snapshots.of_session(session) if snapshot.turn_id in turn_ids]

    @asynccontextmanager
    async def _locked(self, snapshot: TurnSnapshot) -> AsyncIterator[ShadowRepo]:
        _refuse_if_unavailable(snapshot)
        repo = self._snapshots.named(snapshot.shadow, snapshot.workspace)
        try:
            async with repo.locked():
                yield repo
        except SnapshotUnavailable as error:
            raise p.HostlerError("unsupported", str(error)) from None
        except RevertConflict as conflict:
            raise p.HostlerError("conflict", str(conflict), paths=conflict.paths) from None

    async def _apply(
        self,
        session: SessionRecord,
        params: p.TurnRevertParams,
        chosen: list[TurnSnapshot],
        passed_over: list[TurnSnapshot],
        *,
        reapply: bool,
        number: int | None = None,
    ) -> p.TurnRevertResult:
        """With `number`, a reapply takes back only that revert."""
        if not chosen:
            return p.TurnRevertResult(paths=[], turn_ids=[], not_reverted=[])
        for snapshot in chosen:
            _refuse_if_unavailable(snapshot)
        changed = [snapshot for snapshot in chosen if snapshot.state == "changed"]
        if len({snapshot.workspace for snapshot in changed}) > 1:
            raise p.HostlerError("unsupported", "These turns ran in different workspaces. Take them one at a time.")
        first = (changed or chosen)[0]
        is_apply = self._store.turns.get(session, first.turn_id).is_apply
        if changed and not is_apply and session.worktree not in (None, first.workspace):
            message = f"That turn changed {first.workspace}, before this session had a worktree of its own."
            raise p.HostlerError("unsupported", f"{message} Take it up in the session that this was forked from.")
        unchanged = [one for one in passed_over if one.state == "unchanged"]
        is_isolated = isolation_of(self._agents.read(session.agent_id).config, session.isolation)
        async with self._locked(first) as repo:
            await self._reverts.finish_pending(repo)
            here = [one.turn_id for one in chosen + unchanged if one.shadow == first.shadow]
            turns = await in_thread(repo.changes_of, here)
            selection = self._select(params, {one.turn_id: turns[one.turn_id] for one in changed}, reapply, number)
            if is_isolated and not _has_own_git(session, first):
                await in_thread(_refuse_commands_for_git, repo, turns, selection, reapply)
            left = [] if reapply or params.paths else await in_thread(_not_reverted, repo, list(turns.values()))
            paths = await self._reverts.apply(repo, turns, selection, reapply=reapply, dry_run=bool(params.dry_run))
        if not params.dry_run:
            await self._snapshots.disown([f"{repo.workspace}/{path}" for path in paths], but_in=repo)
        return p.TurnRevertResult(paths=list(map(display, paths)), turn_ids=list(selection), not_reverted=left)

    def _select(
        self, params: p.TurnRevertParams, turns: dict[str, TurnChanges], reapply: bool, number: int | None
    ) -> Selection:
        """Of each turn, the files that are asked for and are not yet as they are wanted."""
        selection, wanted = Selection(), set(params.paths or ())
        for turn_id, changes in turns.items():
            reverts = self._store.snapshots.reverts(turn_id)
            reverted = {path for key, paths in reverts.items() if number in (None, key) for path in paths}
            paths = [path for path in changes.paths if (path in reverted) == reapply]
            if params.paths:
                paths = [path for path in paths if display(path) in wanted]
            # A turn may have changed nothing but folders, or only what no revert reaches.
            if paths or not (changes.paths or params.paths):
                selection[turn_id] = paths
        if params.paths and (unknown := wanted - {display(path) for one in turns.values() for path in one.paths}):
            kept = {display(path): one.left[path] for one in turns.values() for path in one.arrivals}
            if (path := min(unknown)) in kept:
                raise p.HostlerError("unsupported", f"A revert leaves {path:.300} as it is. {kept[path]}")
            raise _not_changed(path)
        return selection


def _refuse_if_unavailable(snapshot: TurnSnapshot) -> None:
    if snapshot.state not in ("changed", "unchanged"):
        problem = snapshot.problem or "Its snapshots cannot be converted from their old format. See the server's log."
        raise p.HostlerError("unsupported", f"That turn has no diff and no revert. {problem}")


def _has_own_git(session: SessionRecord, snapshot: TurnSnapshot) -> bool:
    """Whether the turn ran in a worktree where git runs only in a sandbox."""
    return session.worktree == snapshot.workspace and WorktreeFolder.of(snapshot.workspace).isolated_mark.exists()


def _refuse_commands_for_git(repo: ShadowRepo, turns: dict[str, TurnChanges], chosen: Selection, reapply: bool) -> None:
    plan = Plan.of([(turns[turn_id], paths) for turn_id, paths in chosen.items()], reapply=reapply)
    if paths := list(map(display, restored_for_git(repo.workspace, plan))):
        reason = "Nothing was changed, because your git would take commands from these files of an isolated agent"
        raise p.HostlerError("conflict", f"{reason}: {', '.join(paths[:20])}. Choose the other files.", paths=paths)


def _not_changed(path: str) -> p.HostlerError:
    return p.HostlerError("not_found", f"The turn did not change {path:.300}.")


def _not_reverted(repo: ShadowRepo, turns: list[TurnChanges]) -> list[p.NotReverted]:
    reasons = dict.fromkeys(repo.ignored_folders_changed([one.busy for one in turns if one.busy]), _CHANGED_FOLDER)
    for changes in turns:
        reasons |= dict.fromkeys(changes.left_folders, _NEW_FOLDER) | changes.left
    left = [p.NotReverted(path=display(path) or None, reason=reason) for path, reason in sorted(reasons.items())]
    if len(left) > _MAX_NOT_REVERTED:
        left[_MAX_NOT_REVERTED:] = [p.NotReverted(reason=f"{len(left) - _MAX_NOT_REVERTED:,} more paths stay as well.")]
    return left


def _real_paths(paths: list[str]) -> list[str]:
    """Both a symlink and its target, since an editor may have written through it or replaced it."""
    return [
        real for path in map(Path, paths) for real in (real_path(path), str(Path(real_path(path.parent), path.name)))
    ]
