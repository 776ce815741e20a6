"""The snapshots of one workspace, which all its sessions and all servers share.

Whoever takes a snapshot logs what changed since the one before, as steps. A turn's changes are picked from the steps
between its beginning and its end, so no snapshot is ever stored whole.
"""

import math
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio
from trio.to_thread import run_sync as in_thread

from hostler.platform.files import CAN_DELETE_OPEN_FILES, Folder, lstat, remove_tree
from hostler.platform.locks import lock_folder
from hostler.platform.paths import real_path, slashed

from .arrivals import leave_arrivals
from .attribution import NOT_COVERED, attribute
from .blobs import Blobs
from .capture import Capture, Scope, change_time
from .entries import TurnChanges, join, lies_in, parents, same
from .errors import GitFailed, SnapshotUnavailable, TooLarge, explaining_errors
from .ignores import IgnoreRules
from .manifest import Manifest, all_entries, entry_at, remove_manifest
from .ownership import Activity, Claims
from .revert import STAGING

LOCK_SECONDS = 300
_MANIFEST = "manifest.db"
_REFUSAL_SECONDS = 900
_QUICK_SECONDS = 0.01
_SEARCH_SECONDS = 2
DOT_ENTRIES = ".*"
"""As the last part of a private path: every entry of that folder whose name starts with a dot."""


class ShadowRepo:
    """Methods that are not async block, and need `locked`. They raise `SnapshotUnavailable`, or `locked` does."""

    def __init__(self, path: Path, workspace: Path) -> None:
        self.path = path
        self.workspace = workspace
        self.blobs = Blobs(path)
        self.scan_seconds = 0.0
        """How long the last walk of the whole workspace took."""
        self._queue = trio.Lock()
        self._manifest: Manifest | None = None
        self._rules: IgnoreRules | None = None
        self._refusal: tuple[TooLarge, float] | None = None

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[None]:
        with explaining_errors(self.workspace):
            async with self._queue, lock_folder(self.path, LOCK_SECONDS):
                if self._manifest and self._manifest.was_deleted():
                    self._drop_manifest()
                try:
                    yield
                except sqlite3.Error:
                    self._drop_manifest()  # Opening it again may mend it.
                    raise
                finally:
                    if self._manifest and not CAN_DELETE_OPEN_FILES:  # Any server may delete these snapshots.
                        with trio.CancelScope(shield=True):
                            await in_thread(self._manifest.close)

    def _drop_manifest(self) -> None:
        if self._manifest:
            self._manifest.close()
        self._manifest = None

    @property
    def manifest(self) -> Manifest:
        if self._manifest is None:
            self.create()
            self._manifest = Manifest(self.path / _MANIFEST)
        return self._manifest

    def create(self) -> None:
        if not (self.path / "HEAD").exists():
            self.blobs.create()

    def root(self) -> Folder:
        return Folder.at(self.workspace)

    def relative(self, paths: Iterable[str | Path]) -> set[str]:
        """Those of the real, absolute `paths` that lie below the workspace."""
        inside = f"{slashed(self.workspace).rstrip('/')}/"
        return {path.removeprefix(inside) for path in map(slashed, paths) if path.startswith(inside)}

    def heartbeat_file(self, turn_id: str) -> Path:
        return self.path / f"heartbeat-{turn_id}"

    def capture_without(self, private: Sequence[Path]) -> float:
        """Like `capture`. From now on no session's snapshot enters the `private` paths."""
        real = [real_path(path) for path in private]
        if str(self.workspace) in real:
            raise SnapshotUnavailable("The workspace holds a program's own state, which is never copied or reverted.")
        state = self.manifest.state()
        if new := self.relative(real) - set(state.private):
            state.private += sorted(new)
            self.manifest.save(state)
        return self.capture()

    def capture(self, only: set[str] | None = None) -> float:
        """Takes a snapshot, of everything or at least of the paths in `only`. Returns when it began."""
        began = time.time()
        self._rules = self._rules or IgnoreRules(self.workspace)
        self._rules.refresh()
        self._repeat_refusal(self._rules)
        try:
            try:
                self._capture(self._rules, only, began)
            except (GitFailed, OSError):  # A path can be swapped for a symlink while it is read.
                self._capture(self._rules, only, began)
        except TooLarge as error:
            self._refusal = error, time.monotonic() + _REFUSAL_SECONDS
            raise
        if only is None:
            self.scan_seconds = time.time() - began
        return began

    def _repeat_refusal(self, rules: IgnoreRules) -> None:
        """A workspace that was too large is not walked again while the files that made it so still count."""
        if self._refusal:
            error, until = self._refusal
            exist = all(os.path.lexists(self.workspace / path) for path in error.causes)
            with suppress(GitFailed):
                if time.monotonic() < until and exist and not rules.ignored(error.causes):
                    raise error.with_traceback(None)
        self._refusal = None

    def _capture(self, rules: IgnoreRules, only: set[str] | None, began: float) -> None:
        state, folders = self.manifest.state(), self.manifest.folders()
        is_first, is_private = not folders, privacy(state.private)
        above = {folder for path in only or () for folder in parents(path)}

        def is_wanted(folder: str) -> bool:
            return only is None or folder in above or lies_in(folder, only)

        try:
            with self.root() as root:
                walk = Capture(root, folders, rules, self.blobs, Scope(is_private, is_wanted, reclassify=False))
                steps, changed = walk.run(state.scanned_at), walk.changed_folders
                # Changes are found under the old rules first, so a file that was edited and then ignored is undone.
                gitignores: list[object] = [(f, e[".gitignore"].blob) for f, e in folders.items() if ".gitignore" in e]
                fingerprint = rules.fingerprint(self.nested(), sorted(gitignores, key=repr)) + str(len(state.private))
                if fingerprint != state.rules and not is_first:
                    walk = Capture(root, folders, rules, self.blobs, Scope(is_private, lambda _: True, reclassify=True))
                    steps += walk.run(state.scanned_at)
                    changed |= walk.changed_folders
            state.rules = fingerprint
            if only is None:
                state.scanned_at = began
            self.manifest.save(state, changed, steps)
        except BaseException:
            self.manifest.discard_unsaved()
            raise

    def nested(self) -> list[str]:
        """The folders below the top that have a `.git`."""
        return sorted(folder for folder, entries in self.manifest.folders().items() if ".git" in entries)

    def _heads(self) -> dict[str, str]:
        assert self._rules
        return self._rules.heads(self.nested())

    def disown(self, paths: set[str]) -> None:
        """The change that has just been made to each of `paths`, or below it, is no turn's."""
        self.capture(only=paths)
        folders, positions = self.manifest.folders(), []
        with self.root() as root:
            # An earlier snapshot may have logged the change already. A save that changed nothing has no step.
            times = {path: change_time(root, path, entry_at(folders, path)) for path in paths}
        for position, step in self.manifest.steps_since(min(times.values(), default=math.inf)):
            path = step.change.path
            if any(step.time >= times[place] for place in (path, *parents(path)) if place in times):
                positions.append(position)
        self.manifest.disown(positions)

    def begin_turn(self, turn_id: str, private: Sequence[Path]) -> float:
        began = self.capture_without(private)
        self.manifest.begin_turn(turn_id, self._heads())
        return began

    def end_turn(self, turn_id: str, activity: Activity, others: Callable[[], list[Activity]]) -> TurnChanges:
        """`others` gives the turns that ran at the same time. The lifetime of `activity` has ended."""
        own, ended_at = Claims(activity), activity.lifetime.end
        edited = self.relative(own.edited)
        # If a walk has begun since the last command ended, the turn need not wait for another. That walk could
        # find only the changes of others, which `changes` adds later.
        can_defer = self.scan_seconds > _QUICK_SECONDS and activity.busy_until() < self.manifest.state().scanned_at
        self.capture(only=edited if can_defer else None)
        steps = self.manifest.steps_of(turn_id)
        timely = [step for step in steps if step.time <= ended_at or step.change.path in edited]
        rivals = [Claims(other) for other in others()] if timely else []
        changes = attribute(timely, self.workspace, own, rivals, self.manifest.folders())
        changes.steps = len(steps)
        made = self.relative(own.made)
        leave_arrivals(changes, self.workspace, self.manifest.folders(), activity.lifetime.start, made)
        self._note_edits_out_of_reach(own, changes)
        if edges := own.commands.edges:
            changes.busy = [max(edges[0], activity.lifetime.start), min(edges[-1], ended_at)]
            before = self.manifest.heads_before(turn_id)
            for folder, head in self._heads().items():
                if before.get(folder, head) != head:
                    changes.left[folder] = "git's HEAD has moved, and a revert changes no branch or commit."
        # The server may have died before it heard of a tool, or a command may have run on for a moment. The note also
        # keeps a later revert from skipping the turn.
        may_have_run_on = activity.busy_until() > ended_at and len(timely) < len(steps)
        if activity.cut_short and (changes.outside or may_have_run_on):
            crash = "The server crashed during this turn. Changes that may not be its own are left as they are."
            changes.left[""] = f"{changes.left.get('', '')} {crash}".strip()
        self.manifest.save_changes(turn_id, changes, unchecked_until=ended_at if can_defer else None)
        return changes

    def _note_edits_out_of_reach(self, own: Claims, changes: TurnChanges) -> None:
        is_private, folders = privacy(self.manifest.state().private), self.manifest.folders()
        for absolute in own.edited:
            path = min(self.relative([absolute]), default=None)
            if path is None:
                changes.left[absolute] = "This file is outside the workspace."
                continue
            for place in (path, *parents(path)):
                if is_private(place) or ((entry := entry_at(folders, place)) and not entry.covered):
                    changes.left.setdefault(path, NOT_COVERED)

    def changes(self, turn_id: str) -> TurnChanges:
        changes = self.manifest.changes(turn_id)
        if (ended_at := self.manifest.unchecked_turns().get(turn_id)) is not None:
            if self.manifest.state().scanned_at < ended_at:
                with suppress(SnapshotUnavailable, OSError):
                    self.capture()
            changes.outside = sorted({*changes.outside, *self._late_changes(turn_id, changes, ended_at)})
            self.manifest.save_changes(turn_id, changes)
        return changes

    def changes_of(self, turn_ids: list[str]) -> dict[str, TurnChanges]:
        return {turn_id: self.changes(turn_id) for turn_id in turn_ids}

    def _late_changes(self, turn_id: str, changes: TurnChanges, ended_at: float) -> Iterator[str]:
        for step in self.manifest.steps_of(turn_id)[changes.steps :]:
            if step.time <= ended_at and not step.change.is_folder and not same(step.change.old, step.change.new):
                yield step.change.path

    def ignored_folders_changed(self, spans: Sequence[Sequence[float]]) -> list[str]:
        """The folders outside the snapshot in which a short search finds a change from one of these times."""
        deadline = time.monotonic() + _SEARCH_SECONDS

        def has_change(top: Path) -> bool:
            for folder, _, names in os.walk(top):
                for name in (".", *names):
                    with suppress(OSError):
                        changed = lstat(f"{folder}/{name}").st_ctime
                        if any(start <= changed <= end for start, end in spans):
                            return True
                    if time.monotonic() > deadline:
                        return False
            return False

        unseen = (path for path, entry in all_entries(self.manifest.folders()) if not entry.covered and entry.is_folder)
        return [path for path in unseen if spans and Path(path).name != ".git" and has_change(self.workspace / path)]

    async def tidy(self, running: Callable[[], list[str]], forget: Sequence[str] = ()) -> None:
        """Drops the turns in `forget`, and packs the blobs if that is due. `running` gives the ids of running turns."""
        async with self._packing_lock(create=False) as exists:
            if not exists:
                return
            async with self.locked():
                should_pack = await in_thread(self._prune, running(), forget)
            if should_pack:
                await self._repack()

    @asynccontextmanager
    async def _packing_lock(self, *, create: bool) -> AsyncIterator[bool]:
        """Taken before `locked`. It keeps a second packer or a deletion away, and lets turns go on."""
        with explaining_errors(self.workspace):
            async with lock_folder(self.path / "refs", LOCK_SECONDS, create=create) as exists:
                yield exists

    async def _repack(self) -> None:
        """Turns go on during the slow part. What they have stored meanwhile goes into a second pack."""
        async with self.locked():
            blobs = await in_thread(self._needed_blobs, ())
        packs = await in_thread(self.blobs.pack, blobs)
        async with self.locked():
            packs |= await in_thread(self.blobs.pack, await in_thread(self._needed_blobs, blobs))
            await in_thread(self.blobs.remove_all_but, packs)

    def _prune(self, running: list[str], forget: Sequence[str]) -> bool:
        """Returns whether the blobs should be packed anew."""
        self.manifest.forget_turns(forget)
        if forget and self.manifest.folders():
            with suppress(SnapshotUnavailable, OSError):
                self.capture()  # The last snapshot may hold files of those turns that the workspace no longer has.
        self.changes_of(list(self.manifest.unchecked_turns()))
        self.manifest.keep_steps_of(running)
        for file in set(self.path.glob("heartbeat-*")) - set(map(self.heartbeat_file, running)):
            file.unlink()
        return self.blobs.is_untidy() or bool(forget and self.blobs.stored() - self.manifest.blobs().keys())

    def _needed_blobs(self, packed: Collection[str]) -> dict[str, str]:
        return {blob: path for blob, path in self.manifest.blobs().items() if blob not in packed}

    async def delete_unless(self, is_needed: Callable[[], bool]) -> None:
        """`is_needed` is asked once the locks are held."""
        async with self._packing_lock(create=True), self.locked():
            if not is_needed():
                self._drop_manifest()
                await in_thread(remove_manifest, self.path / _MANIFEST)
                await in_thread(remove_tree, self.path)


def privacy(paths: Iterable[str]) -> Callable[[str], bool]:
    private = {".git", *paths}

    def is_private(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return path in private or name == STAGING or (name[0] == "." and join(folder, DOT_ENTRIES) in private)

    return is_private
