"""Takes a worktree's changes into the workspace, or into a branch."""

from dataclasses import replace
from pathlib import Path

from trio.to_thread import run_sync as in_thread

from hostler import protocol as p
from hostler.isolation.git.incoming import obeyed_by_git
from hostler.store import SessionRecord
from hostler.workspace import branch
from hostler.workspace.entries import Change, TurnChanges, display, join
from hostler.workspace.errors import ApplyRefused, HalfReverted, MergeConflict, RevertConflict
from hostler.workspace.merge import merge
from hostler.workspace.new_worktree import repository_of
from hostler.workspace.shadow import ShadowRepo
from hostler.workspace.worktree import Undone, Worktree

from .commands import new_turn_id
from .reverts import Reverts
from .snapshots import Snapshots
from .worktrees import Worktrees, shown


class Applies:
    """The caller has reserved the worktree."""

    def __init__(self, worktrees: Worktrees, snapshots: Snapshots, reverts: Reverts) -> None:
        self._worktrees = worktrees
        self._snapshots = snapshots
        self._reverts = reverts

    async def to_workspace(self, session: SessionRecord, worktree: Worktree) -> p.SessionApplyResult:
        """The merge is kept as a turn's changes, which are then put in place as those of a reverted turn would be."""
        await self._reverts.finish_all_pending()
        state, undone, turn_id = worktree.state, self._worktrees.undone(worktree), new_turn_id()
        if not Path(state.origin, state.prefix).is_dir():
            raise p.HostlerError("not_found", f"The workspace {session.workspace} no longer exists.")
        async with worktree.repo.locked():
            changes = await in_thread(_not_applied, worktree, undone)
            # Only changes outside the workspace need the snapshots of the whole repository.
            prefix = state.prefix if all(one.path.startswith(f"{state.prefix}/") for one in changes) else ""
            target = self._snapshots.of_workspace(Path(state.origin, prefix))
            async with target.locked():
                await self._reverts.finish_pending(target)
                try:
                    merged = await in_thread(_merge, worktree, changes, target, prefix)
                    if not merged.files:
                        return p.SessionApplyResult(paths=[])
                    await in_thread(worktree.note_apply, turn_id, changes)
                    await self._write(target, turn_id, replace(merged, applied_by=session.session_id))
                except (MergeConflict, RevertConflict) as conflict:
                    raise MergeConflict([shown(worktree, join(prefix, path)) for path in conflict.paths]) from None
        await self._snapshots.disown([f"{target.workspace}/{path}" for path in merged.paths], but_in=target)
        paths = [display(shown(worktree, join(prefix, path))) for path in merged.paths]
        return p.SessionApplyResult(paths=paths, turn_id=turn_id)

    async def _write(self, target: ShadowRepo, turn_id: str, merged: TurnChanges) -> None:
        await in_thread(target.manifest.keep_changes, turn_id, merged)
        try:
            await self._reverts.apply(target, {turn_id: merged}, {turn_id: merged.paths}, reapply=True, dry_run=False)
        except HalfReverted as error:
            message = f"The apply stopped partway: {error.__cause__}. It is finished before the next turn or apply."
            raise p.HostlerError("storage", message) from None
        except (OSError, RevertConflict):
            target.manifest.forget_turns([turn_id])
            raise

    async def to_branch(self, session: SessionRecord, worktree: Worktree, name: str) -> p.SessionApplyResult:
        message = session.title or f"Apply the work of session {session.session_id}"
        async with worktree.repo.locked():
            changes = await in_thread(_make_branch, worktree, name, message)
        return p.SessionApplyResult(paths=[display(shown(worktree, change.path)) for change in changes])


def _not_applied(worktree: Worktree, undone: Undone) -> list[Change]:
    worktree.refresh()
    changes = worktree.not_applied(undone)
    _refuse_commands_for_git(worktree, changes)
    return changes


def _refuse_commands_for_git(worktree: Worktree, changes: list[Change]) -> None:
    """An isolated agent cannot write these in the workspace, so it may not bring them there either."""
    if not worktree.is_isolated:
        return
    if found := obeyed_by_git(Path(worktree.state.origin), [change.path for change in changes]):
        paths = [display(shown(worktree, path)) for path in found]
        reason = "Nothing was applied, because your git would take commands from these files of an isolated agent"
        raise ApplyRefused("conflict", f"{reason}: {', '.join(paths[:20])}. Have the agent undo them.", paths)


def _merge(worktree: Worktree, changes: list[Change], target: ShadowRepo, prefix: str) -> TurnChanges:
    """`target` stands for the folder `prefix` of the checkout."""

    def inner(path: str) -> str:
        return path.removeprefix(f"{prefix}/")

    inside = [change._replace(path=inner(change.path)) for change in changes]
    # The workspace has not seen the set-up, which may have made or changed a file that the agent then edited.
    before = worktree.before_set_up()
    other_bases = {inner(change.path): before[change.path] for change in changes if change.path in before}
    target.create()
    with target.root() as root:
        files = merge(root, inside, other_bases, worktree.repo.blobs, target.blobs)
        folders = worktree.folder_changes(files, root, prefix)
    return TurnChanges(files, folders, withheld=list(map(inner, worktree.with_secrets(changes))))


def _make_branch(worktree: Worktree, name: str, message: str) -> list[Change]:
    origin = Path(worktree.state.origin)
    if not (origin.is_dir() and (top := repository_of(origin))):
        raise ApplyRefused("unsupported", f"{origin} is in no git repository, so it can have no branch.")
    branch.check_name(top, name)
    worktree.refresh()
    changes = worktree.changes_since(worktree.start())
    _refuse_commands_for_git(worktree, changes)
    if paths := [display(shown(worktree, path)) for path in worktree.with_secrets(changes)]:
        reason = "These files are copies of ignored files, which never go into a branch"
        raise ApplyRefused("conflict", f"{reason}: {', '.join(paths[:20])}. Have the agent remove them.", paths)
    if changes:
        in_repository = [one._replace(path=(origin / one.path).relative_to(top).as_posix()) for one in changes]
        commit = branch.make_branch(top, name, worktree.state.commit, in_repository, worktree.repo.blobs, message)
        worktree.note_branch(name, commit, changes)
    return changes
