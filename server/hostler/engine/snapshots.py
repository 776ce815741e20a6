"""A home's shadow repositories: one for each workspace, kept for as long as a session needs it."""

import hashlib
import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

import trio
from trio.to_thread import run_sync as in_thread

from hostler import protocol as p
from hostler.platform.files import remove_tree
from hostler.platform.locks import lock_folder
from hostler.platform.paths import real_path
from hostler.store import MAX_SEQ, Store, TurnSnapshot, session_folder
from hostler.workspace.entries import TurnChanges, display
from hostler.workspace.errors import SnapshotUnavailable, explaining_errors
from hostler.workspace.format_1 import convert_turn
from hostler.workspace.ownership import Activity
from hostler.workspace.shadow import LOCK_SECONDS, ShadowRepo
from hostler.workspace.worktree_folder import checkout_of

log = logging.getLogger(__name__)

MAX_LISTED_PATHS = 1000
_ACTIVITY_EVENTS = ("tool_started", "tool_completed", "approval_requested", "approval_resolved")


def listed(paths: list[str]) -> list[str]:
    """As an event has them."""
    return [display(path) for path in paths[:MAX_LISTED_PATHS]]


class Snapshots:
    def __init__(self, home: Path, store: Store, tasks: trio.Nursery) -> None:
        self._home = home
        self._store = store
        self._tasks = tasks
        self._repos: WeakValueDictionary[tuple[str, str], ShadowRepo] = WeakValueDictionary()
        self._tidying: set[ShadowRepo] = set()
        self._recoveries: dict[str, trio.Event] = {}

    async def run(self) -> None:
        """Converts the snapshots of format 1, once the store has been opened."""
        await self._store.mailbox.next_unlock().wait()
        try:
            for source in await in_thread(sorted, self._home.glob("sessions/*/snapshots")):
                await self.convert_format_1(source.parent.name)
        except p.HostlerError as error:
            log.info("Cannot convert old snapshots yet: %s", error)

    def of_workspace(self, workspace: Path | str) -> ShadowRepo:
        real = real_path(workspace)
        return self.named(hashlib.sha256(os.fsencode(real)).hexdigest()[:32], real)

    def named(self, shadow: str, workspace: str) -> ShadowRepo:
        path = self._home.absolute() / "snapshots" / shadow
        return self._repos.setdefault((shadow, workspace), ShadowRepo(path, Path(workspace)))

    async def end_turn(self, snapshot: TurnSnapshot, activity: Activity) -> tuple[TurnSnapshot, list[str]]:
        """The row to store, and the paths for `turn_completed`. The lifetime of `activity` has ended."""
        snapshot = replace(snapshot, ended_at=activity.lifetime.end)
        if snapshot.state == "unavailable":
            return snapshot, []
        repo = self.named(snapshot.shadow, snapshot.workspace)
        others = partial(trio.from_thread.run_sync, self._activities_beside, snapshot)
        try:
            async with repo.locked():
                changes = await in_thread(repo.end_turn, snapshot.turn_id, activity, others)
        except SnapshotUnavailable as error:
            return replace(snapshot, state="unavailable", problem=str(error)), []
        return _with_state(snapshot, changes), listed([change.path for change in changes.files])

    async def end_crashed_turn(self, session_id: str, turn_id: str) -> tuple[TurnSnapshot | None, list[str]]:
        """It is not cancelled, so that even an impatient reader never finds a dead session running."""
        snapshot = self._store.snapshots.find(turn_id)
        if snapshot is None or snapshot.ended_at is not None:
            return None, []
        activity = self._activity_of(snapshot)
        last_seen = max([snapshot.began_at, *(at for at, _ in self._events_of(snapshot))])
        with suppress(OSError):
            last_seen = max(last_seen, self.heartbeat_file(snapshot).stat().st_mtime)
        activity.lifetime.end, activity.cut_short = last_seen, True
        self._recoveries[session_id] = trio.Event()
        try:
            with trio.CancelScope(shield=True):
                ended = await self.end_turn(snapshot, activity)
        finally:
            self._recoveries.pop(session_id).set()
        return ended

    async def let_recovery_end(self, session_id: str) -> None:
        if (recovery := self._recoveries.get(session_id)) is not None:
            with trio.CancelScope(shield=True):
                await recovery.wait()

    def heartbeat_file(self, snapshot: TurnSnapshot) -> Path:
        """Its timestamp is the last time at which the turn's server is known to have lived."""
        return self.named(snapshot.shadow, snapshot.workspace).heartbeat_file(snapshot.turn_id)

    def _beside(self, snapshot: TurnSnapshot) -> Iterator[TurnSnapshot]:
        """The turns that ran at the same time in this workspace, or in one above or below it."""
        here = Path(snapshot.workspace)
        for other in self._store.snapshots.overlapping(snapshot, snapshot.ended_at or time.time()):
            if here.is_relative_to(other.workspace) or Path(other.workspace).is_relative_to(here):
                yield other

    def _activities_beside(self, snapshot: TurnSnapshot) -> list[Activity]:
        return [self._activity_of(other) for other in self._beside(snapshot)]

    def _activity_of(self, snapshot: TurnSnapshot) -> Activity:
        activity = Activity(Path(snapshot.workspace), snapshot.began_at, reports_tools=snapshot.reports_tools)
        activity.lifetime.end = snapshot.ended_at or activity.lifetime.end
        for at, event in self._events_of(snapshot):
            activity.add(at, event)
        return activity

    def _events_of(self, snapshot: TurnSnapshot) -> Iterator[tuple[float, p.Event]]:
        for turn in self._store.turns.copies_of(snapshot.turn_id)[:1]:
            span = turn.start_seq or 0, turn.end_seq or MAX_SEQ
            for entry in self._store.mailbox.entries(turn.session, *span, _ACTIVITY_EVENTS):
                # The journal cuts its times to whole milliseconds.
                yield datetime.fromisoformat(entry.time).timestamp() + 0.001, entry.event

    async def disown(self, paths: list[str], but_in: ShadowRepo | None = None) -> None:
        """No running turn made the change that these real, absolute paths have just had."""
        running = {self.named(one.shadow, one.workspace) for one in self._store.snapshots.running()}
        for repo in running - {but_in}:
            if inside := repo.relative(paths):
                # A snapshot that fails here fails at the end of the turn too, which reports it.
                with suppress(SnapshotUnavailable):
                    async with repo.locked():
                        await in_thread(repo.disown, inside)

    def tidy_soon(self, repo: ShadowRepo) -> None:
        if repo not in self._tidying:
            self._tidying.add(repo)
            self._tasks.start_soon(self._tidy, repo)

    async def _tidy(self, repo: ShadowRepo) -> None:
        try:
            await repo.tidy(self._running_turn_ids)
        except (SnapshotUnavailable, p.HostlerError) as error:
            log.info("Cannot pack the snapshots of %s: %s", repo.workspace, error)
        finally:
            self._tidying.remove(repo)

    def _running_turn_ids(self) -> list[str]:
        return [snapshot.turn_id for snapshot in self._store.snapshots.running()]

    async def purge(self, session_id: str) -> None:
        """Frees all that no session needs, now that this one is deleted. Its folder is about to be removed."""
        await self.convert_format_1(session_id)
        unused = self._store.snapshots.unused()
        try:
            kept = await self._delete_unneeded_shadows()
            for shadow, workspace in {(one.shadow, one.workspace) for one in unused if one.shadow in kept}:
                forget = [snapshot.turn_id for snapshot in unused if snapshot.shadow == shadow]
                await self.named(shadow, workspace).tidy(self._running_turn_ids, forget)
        except SnapshotUnavailable as error:
            raise p.HostlerError("storage", str(error)) from None
        async with self._store.transaction():
            self._store.snapshots.delete(unused)

    async def _delete_unneeded_shadows(self) -> set[str]:
        """Returns those that stay."""
        folder = self._home / "snapshots"
        with explaining_errors(folder):
            async with lock_folder(folder, LOCK_SECONDS, create=False):  # One server at a time deletes.
                for shadow in {path.name for path in folder.glob("*")} - self._needed_shadows():
                    await self.named(shadow, str(folder / shadow)).delete_unless(partial(self._is_needed, shadow))
                return {path.name for path in folder.glob("*")}

    def _is_needed(self, shadow: str) -> bool:
        return shadow in self._needed_shadows()

    def _needed_shadows(self) -> set[str]:
        worktrees = self._store.snapshots.sessions_by_worktree()
        # A checkout that is still being made has no session yet.
        checkouts = [*map(checkout_of, worktrees), *self._home.glob("worktrees/*/*")]
        folders: list[Path | str] = [*self._store.sessions.workspaces(), *worktrees, *checkouts]
        return {self.of_workspace(folder).path.name for folder in folders} | self._store.snapshots.shadows_in_use()

    async def convert_format_1(self, owner: str) -> None:
        """Moves the snapshots in that session's folder to shadow repositories. A turn that fails stays as it was."""
        source = session_folder(self._home.absolute(), owner) / "snapshots"
        for snapshot in self._store.snapshots.in_format_1(owner):
            repo = self.of_workspace(snapshot.workspace)
            try:
                async with repo.locked():
                    if self._store.snapshots.find(snapshot.turn_id) == snapshot:  # Or another task was first.
                        await self._convert(repo, source, snapshot)
            except SnapshotUnavailable as error:
                log.warning("Cannot convert the snapshots of turn %s: %s", snapshot.turn_id, error)
        if source.exists() and not self._store.snapshots.in_format_1(owner):
            await self._store.database.sync()
            with suppress(OSError):
                await in_thread(remove_tree, source)

    async def _convert(self, repo: ShadowRepo, source: Path, snapshot: TurnSnapshot) -> None:
        table, turn_id = self._store.snapshots, snapshot.turn_id
        converted = replace(snapshot, shadow=repo.path.name, workspace=str(repo.workspace))
        if not source.exists():
            problem = "Its snapshots went with the session that it was forked from."
            async with self._store.transaction():
                table.put(replace(converted, state="unavailable", problem=problem))
            return
        before, after, reverted_seq = table.format_1_trees(turn_id)
        overlapped = any(self._beside(snapshot))
        changes = await in_thread(convert_turn, repo, source, turn_id, (before, after), overlapped)
        async with self._store.transaction():
            table.put(_with_state(converted, changes))
            if reverted_seq:
                table.set_reverts(turn_id, {reverted_seq - MAX_SEQ: changes.paths}, whole=True)


def _with_state(snapshot: TurnSnapshot, changes: TurnChanges) -> TurnSnapshot:
    return replace(snapshot, state="unchanged" if changes.is_empty else "changed")
