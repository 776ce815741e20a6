"""A home's worktrees: making them, locking them, and removing them with their last session."""

import os
import sqlite3
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from trio.to_thread import run_sync as in_thread

from hostler import protocol as p
from hostler.launch.commands import run_command
from hostler.launch.launcher import Launcher
from hostler.launch.spec import LaunchSpec
from hostler.platform.files import remove_tree
from hostler.platform.locks import lock_folder
from hostler.platform.paths import real_path, slashed
from hostler.store import SessionRecord, Store
from hostler.text import cut
from hostler.workspace.entries import display
from hostler.workspace.errors import ApplyRefused, MergeConflict, SnapshotUnavailable, TooLarge
from hostler.workspace.new_worktree import NewWorktree, repository_of
from hostler.workspace.shadow import LOCK_SECONDS
from hostler.workspace.worktree import Files, Undone, Worktree
from hostler.workspace.worktree_folder import WorktreeFolder, checkout_of

from .snapshots import MAX_LISTED_PATHS, Snapshots, listed
from .turn_snapshots import private_paths

_BUSY_SECONDS = 30
_ERROR_OUTPUT_BYTES = 8192
_FULL = ("No space left", "Disk quota exceeded", "File too large")


@contextmanager
def as_refusals(failed: str) -> Iterator[None]:
    """`failed` is a sentence that says what could not be done."""
    try:
        yield
    except MergeConflict as conflict:
        raise p.HostlerError("conflict", str(conflict), paths=conflict.paths[:MAX_LISTED_PATHS]) from None
    except ApplyRefused as refused:
        if refused.type == "invalid_config":
            raise p.HostlerError.invalid_config([p.Problem(path="/branch", message=str(refused))]) from None
        raise p.HostlerError(refused.type, str(refused), paths=refused.paths[:MAX_LISTED_PATHS] or None) from None
    except TooLarge as error:
        raise p.HostlerError("too_large", f"{failed} {error}") from None
    except (SnapshotUnavailable, OSError) as error:
        cause = error.__cause__ or error
        is_full = any(words in str(cause) for words in _FULL)
        is_storage = is_full or isinstance(cause, OSError | sqlite3.Error)
        message = f"{failed} {str(cause).rstrip('.')}.{' Free some disk space and try again.' * is_full}"
        raise p.HostlerError("storage" if is_storage else "unsupported", message) from None


class Worktrees:
    def __init__(self, home: Path, store: Store, snapshots: Snapshots, launcher: Launcher) -> None:
        self._home = home
        self._store = store
        self._snapshots = snapshots
        self._launcher = launcher

    def of(self, session: SessionRecord) -> Worktree:
        if session.worktree is None:
            message = (
                "This session has no worktree. Begin or fork one in a worktree, or review the changes of its turns."
            )
            raise p.HostlerError("unsupported", message)
        return Worktree(self._snapshots.of_workspace(checkout_of(session.worktree)))

    def users(self, session: SessionRecord) -> list[SessionRecord]:
        """The sessions that work in its worktree, itself included."""
        ids = self._store.snapshots.sessions_by_worktree().get(session.worktree or "", [])
        return [found for session_id in ids if (found := self._store.sessions.find(session_id))]

    @asynccontextmanager
    async def reserved(self, session: SessionRecord) -> AsyncIterator[Worktree]:
        """Keeps checks, applies, copies and deletions apart. Turns and diffs go on."""
        worktree = self.of(session)
        async with AsyncExitStack() as stack:
            try:
                await stack.enter_async_context(lock_folder(worktree.folder, _BUSY_SECONDS, create=False))
            except TimeoutError:
                message = "A check or an apply is running in this worktree. Wait for it to end, or cancel it."
                raise p.HostlerError("conflict", message) from None
            yield worktree

    def undone(self, worktree: Worktree) -> Undone:
        """Call it before the worktree's snapshots are locked."""
        table, undone = self._store.snapshots, {}
        for turn_id in worktree.state.applies:
            if (snapshot := table.find(turn_id)) and not snapshot.reverted:
                paths = (path for each in table.reverts(turn_id).values() for path in each)
                undone[turn_id] = {
                    slashed(os.path.relpath(f"{snapshot.workspace}/{path}", worktree.state.origin)) for path in paths
                }
        return undone

    async def create(self, spec: LaunchSpec, source: SessionRecord | None) -> tuple[LaunchSpec, list[p.Notice]]:
        """For a session that is reserved, whose purge removes what a failure leaves. `source` has a worktree."""
        folder = WorktreeFolder(Path(real_path(self._home / "worktrees"), spec.session.session_id))
        with as_refusals("Cannot make the worktree."):
            folder.path.mkdir(mode=0o700, parents=True)
            if spec.isolation:
                folder.isolated_mark.touch()
            fill = partial(self._from_worktree, source) if source else self._from_workspace
            worktree, files = await fill(spec, folder)
        session = replace(
            spec.session,
            workspace=source.workspace if source else spec.agent.config.workspace,
            worktree=str(worktree.repo.workspace / worktree.state.prefix),
        )
        spec = replace(spec, session=session)
        return spec, await self._set_up(spec, worktree, files)

    def _new(self, spec: LaunchSpec, top: Path) -> NewWorktree:
        top.mkdir()  # From now on no purge takes its shadow repository for unused.
        patterns = (spec.agent.config.worktree or p.WorktreeConfig()).copy_ignored or []
        worktree = Worktree(self._snapshots.of_workspace(top))
        return NewWorktree(worktree, patterns, private_paths(spec), isolated=bool(spec.isolation))

    async def _from_workspace(self, spec: LaunchSpec, folder: WorktreeFolder) -> tuple[Worktree, Files]:
        workspace = Path(real_path(spec.agent.config.workspace))
        if str(workspace) in map(real_path, private_paths(spec)):
            raise SnapshotUnavailable("The workspace holds a program's own state, which is never copied.")
        repository = await in_thread(repository_of, workspace)
        # An isolated agent sees nothing outside its workspace, not even in the history.
        origin = repository if repository and not spec.isolation else workspace
        new = self._new(spec, folder.checkout_for(origin))
        async with new.worktree.repo.locked():
            return new.worktree, await in_thread(new.from_workspace, origin, workspace, repository)

    async def _from_worktree(
        self, source: SessionRecord, spec: LaunchSpec, folder: WorktreeFolder
    ) -> tuple[Worktree, Files]:
        is_isolated = WorktreeFolder.of(source.worktree or "").isolated_mark.exists()
        async with self.reserved(source) as old:
            new = self._new(spec, folder.checkout_for(old.repo.workspace))
            async with old.repo.locked(), new.worktree.repo.locked():
                return new.worktree, await in_thread(partial(new.from_worktree, old, is_source_isolated=is_isolated))

    async def _set_up(self, spec: LaunchSpec, worktree: Worktree, copied: Files) -> list[p.Notice]:
        if not (command := (spec.agent.config.worktree or p.WorktreeConfig()).setup):
            return []
        ran = await run_command(self._launcher, spec, command)
        if ran.exit_code:
            said = f" Its output:\n{cut(ran.output.rstrip(), _ERROR_OUTPUT_BYTES)}" if ran.output.strip() else ""
            message = f"The set-up command exited with code {ran.exit_code}, so no session was made.{said}"
            raise p.HostlerError.invalid_config([p.Problem(path="/worktree/setup", message=message)])
        with as_refusals("Cannot read the worktree after its set-up."):
            async with worktree.repo.locked():
                await in_thread(worktree.note_set_up, copied)
        return [p.Notice(code="worktree_setup", message=f"The worktree is set up.\n{ran.output}".rstrip())]

    async def refuse_if_unapplied(self, session: SessionRecord, leaving: Collection[str] = ()) -> None:
        """Refuses if work would be lost with the session, and with those in `leaving`."""
        if not session.worktree or {user.session_id for user in self.users(session)} - {session.session_id, *leaving}:
            return
        worktree, otherwise = self.of(session), "or discard it with the session."
        subject = f"The worktree of “{session.title}”" if session.title else "The worktree of an untitled session"
        refusal = partial(p.HostlerError, "conflict", session_id=session.session_id)
        try:
            undone = self.undone(worktree)
            async with worktree.repo.locked():
                await in_thread(worktree.refresh)
                paths, branches = await in_thread(worktree.at_risk, undone)
        except SnapshotUnavailable as error:
            message = f"{subject} may hold work that is not applied. {error} Mend that, {otherwise}"
            raise refusal(message, paths=[]) from None
        if paths := listed([shown(worktree, path) for path in paths]):
            message = f"{subject} holds work that is not applied: {', '.join(paths[:20])}. Apply it, {otherwise}"
            raise refusal(message, paths=paths)
        if branches:
            names = ", ".join(map(display, branches[:20]))
            advice = f"Have the agent bring them into its files and apply those, {otherwise}"
            raise refusal(f"{subject} has commits put aside in {names}. {advice}", paths=[])

    @asynccontextmanager
    async def leaving(self, session: SessionRecord, *, discard: bool) -> AsyncIterator[None]:
        """The block deletes the session, which is stopped."""
        if session.worktree is None:
            yield
            return
        async with self.reserved(session):
            if not discard:
                await self.refuse_if_unapplied(session)
            if len(self.users(session)) == 1:
                with suppress(OSError):  # The user may have deleted the folder.
                    WorktreeFolder.of(session.worktree).discarded_mark.touch()
            yield

    async def purge(self, session_id: str) -> None:
        """Removes the worktree and the snapshots that a deleted session was the last to use.

        A worktree that the store has never heard of stays, as after the store was moved aside: it may hold work.
        """
        folders = list(map(WorktreeFolder, self._home.glob("worktrees/*")))
        given_up = [each for each in folders if each.path.name == session_id or each.discarded_mark.exists()]
        in_use = {WorktreeFolder.of(each).path.name for each in self._store.snapshots.sessions_by_worktree()}
        try:
            for folder in given_up:
                if folder.path.name not in in_use:
                    await _remove(folder)
        except OSError as error:
            raise p.HostlerError.unwritable("Cannot remove the worktree", error) from None
        await self._snapshots.purge(session_id)


async def _remove(folder: WorktreeFolder) -> None:
    async with lock_folder(folder.path, LOCK_SECONDS, create=False) as exists:  # Two purges may find the same one.
        if exists:
            # The mark goes last, so that a removal that is cut short is taken up again.
            for path in sorted(folder.path.iterdir(), key=lambda path: path == folder.discarded_mark):
                await in_thread(remove_tree, path)
            folder.path.rmdir()


def shown(worktree: Worktree, path: str) -> str:
    """As clients name a file of the checkout: from the workspace, so perhaps with `../`."""
    prefix = worktree.state.prefix
    return os.path.relpath(f"/{path}", f"/{prefix}") if prefix else path
