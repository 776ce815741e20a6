"""What is known of one worktree: how it started, what has changed since, and what of that has been applied.

It is all in the checkout's shadow repository, where lists of changes are kept as a turn's are. So it depends on no
`.git`, neither the agent's nor the user's, and it outlasts the checkout.
"""

import json
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hostler.platform.files import Folder, sync

from .branch import is_kept
from .entries import Change, Entry, TurnChanges, join, lies_in, parents, same
from .errors import RevertConflict, SnapshotUnavailable
from .manifest import all_entries, entry_at
from .merge import entry_in, is_alike
from .revert import Plan, Revert
from .shadow import ShadowRepo
from .side_branches import side_branches, tips_of
from .spelling import Spelling
from .user_repository import UserRepository

Files = dict[str, Entry]
Undone = Mapping[str, set[str]]
"""By the turn id of each apply that still stands, its reverted paths."""

_COPIED, _SET_UP = "copied", "set-up"


@dataclass(frozen=True)
class State:
    origin: str
    """The real folder that the top of the checkout stands for."""
    prefix: str
    """The way from there to the workspace."""
    commit: str | None
    """The user's HEAD at the start."""
    tips: list[str] = field(default_factory=list)
    """The commits that the checkout's branches had at the start."""
    ignored: list[str] = field(default_factory=list)
    """The ignored files and folders that were copied."""
    secrets: list[str] = field(default_factory=list)
    """The blob ids of those files."""
    applies: list[str] = field(default_factory=list)
    """The turn ids, each of which names a list of changes."""
    branches: dict[str, str] = field(default_factory=dict)
    """The name of each branch that was made, by its commit, which names a list of changes too."""


class AtRisk(NamedTuple):
    """The work that exists nowhere but in a worktree."""

    paths: list[str]
    branches: list[str]


class Contents(NamedTuple):
    """What a worktree holds at one time."""

    files: Files
    folders: set[str]
    ignored: set[str]
    """The files and folders that are left out of the other two."""


class Worktree:
    """Its methods block, and need the lock of `repo`. Paths are relative to the top of the checkout."""

    def __init__(self, repo: ShadowRepo) -> None:
        self.repo = repo
        self.folder = repo.path / "worktree"
        """It has the state, and is locked for all that changes the state or relies on it."""

    @cached_property
    def state(self) -> State:
        try:
            return State(**json.loads((self.folder / "state.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            raise SnapshotUnavailable(f"The record of how {self.repo.workspace} started is lost.") from None

    def save(self, state: State) -> None:
        self.folder.mkdir(exist_ok=True)
        draft = self.folder / "draft.json"
        draft.write_bytes(json.dumps(vars(state)).encode())
        sync(draft)
        draft.replace(self.folder / "state.json")
        self.state = state

    @property
    def is_isolated(self) -> bool:
        """An isolated agent has been free to write anything in it."""
        return (self.folder / "isolated").exists()

    def note_isolated(self) -> None:
        """It is no part of the state, so that a turn can note it during a check."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "isolated").touch()

    def _list(self, name: str) -> list[Change]:
        return self.repo.manifest.changes(name).files

    def _keep(self, name: str, changes: Iterable[Change]) -> None:
        self.repo.manifest.keep_changes(name, TurnChanges(list(changes)))

    def begin(self, state: State, copied: Files, repositories: Iterable[str]) -> None:
        self._keep(_COPIED, (Change(path, None, entry) for path, entry in copied.items()))
        self._keep(_SET_UP, [])
        tips = (tip for git_dir in self._git_dirs(repositories).values() for tip in tips_of(git_dir).items())
        self.save(replace(state, tips=sorted({id for name, id in tips if name.startswith("refs/heads/")})))

    def _git_dirs(self, nested: Iterable[str]) -> dict[str, Path]:
        """Of the checkout and the repositories in it. One that lies elsewhere does not go with the worktree."""
        top, found = self.repo.workspace, {}
        for folder in ("", *nested):
            with suppress(ValueError):  # A `.git` file may hold anything.
                git_dir = Path(os.path.realpath(UserRepository(top / folder, Path()).shared))
                if git_dir.is_relative_to(top):
                    found[folder] = git_dir
        return found

    def inherit(self, source: "Worktree", state: State) -> None:
        """A copy of a worktree has the same start, so applying it brings the work that it was copied with too."""
        names = (_COPIED, _SET_UP, *state.applies, *state.branches)
        lists = {name: source._list(name) for name in names}
        entries = (entry for changes in lists.values() for _, *sides in changes for entry in sides if entry)
        self.repo.blobs.copy_from(source.repo.blobs, {entry.blob: entry.size for entry in entries if entry.blob})
        for name, changes in lists.items():
            self._keep(name, changes)
        self.save(state)

    def note_set_up(self, before: Files) -> None:
        """What the set-up command has changed is part of the start."""
        start, noted = self.start(), {change.path: change for change in self._list(_SET_UP)}
        self.refresh()
        for change in self.changes_since(before):
            if same(start.get(change.path), change.old):
                noted[change.path] = change._replace(old=noted.get(change.path, change).old)
        self._keep(_SET_UP, noted.values())

    def start(self) -> Files:
        return _after(_after({}, self._list(_COPIED)), self._list(_SET_UP))

    def before_set_up(self) -> dict[str, Entry | None]:
        return {change.path: change.old for change in self._list(_SET_UP)}

    def refresh(self) -> None:
        """Of a checkout that the user has deleted, the last snapshot stands."""
        if (self.repo.workspace / self.state.prefix).is_dir():
            self.repo.capture()

    def files(self) -> Files:
        """Those that can be the agent's work. No `.git` can, and nor can a copied file that it stops ignoring."""
        copied = set(self.state.ignored)
        return {
            path: entry
            for path, entry in all_entries(self.repo.manifest.folders())
            if entry.blob and not entry.ignored
            if ".git" not in path.casefold().split("/") and not (copied and lies_in(path, copied))
        }

    def contents(self) -> Contents:
        folders = self.repo.manifest.folders()
        ignored = {path for path, entry in all_entries(folders) if entry.ignored and path not in folders}
        return Contents(self.files(), set(folders), ignored)

    def changes_since(self, base: Files) -> list[Change]:
        folders = self.repo.manifest.folders()
        if not folders:  # It was deleted before its first snapshot.
            return []
        changes = [Change(path, None, entry) for path, entry in self.files().items() if path not in base]
        for path, old in base.items():
            if (new := entry_at(folders, path)) and new.blob:
                if not same(old, new):
                    changes.append(Change(path, old, new))
            # A file that the agent has put out of the snapshots' reach, as by ignoring it, is not deleted.
            elif all(entry.covered for place in (path, *parents(path)) if (entry := entry_at(folders, place))):
                changes.append(Change(path, old, None))
        return sorted(changes, key=lambda change: os.fsencode(change.path))

    def with_secrets(self, changes: list[Change]) -> list[str]:
        """The changed files that are a copy of an ignored one, unless it began as a copy of a public one."""
        secrets = set(self.state.secrets)
        paths = {path: new.blob for path, _, new in changes if new and new.size and new.blob in secrets}
        public = {entry.blob for entry in self.start().values()} if paths else set()
        return [path for path, blob in paths.items() if blob not in public]

    def not_applied(self, undone: Undone) -> list[Change]:
        """The changes since the start, or for a file that has been applied, since then."""
        start = self.start()
        applied = [
            change
            for turn_id in self.state.applies
            if turn_id in undone
            for change in self._list(turn_id)
            if change.path not in undone[turn_id]
        ]
        # The user may have taken it all back without hostler, as with `git stash` or on another branch.
        if all(self._origin_has({change.path: start.get(change.path) for change in applied})):
            applied = []
        return self.changes_since(_after(start, applied))

    def at_risk(self, undone: Undone) -> AtRisk:
        origin = Path(self.state.origin)
        commits = [commit for commit, name in self.state.branches.items() if is_kept(origin, name, commit)]
        branched = {change.path: change.new for commit in commits for change in self._list(commit)}
        left = {
            path: new
            for path, _, new in self.not_applied(undone)
            if not (path in branched and same(branched[path], new))
        }
        paths = [path for path, is_there in zip(left, self._origin_has(left), strict=True) if not is_there]
        branches = [
            f"{name} of {folder}" if folder else name
            for folder, git_dir in self._git_dirs(self.repo.nested()).items()
            for name in side_branches(git_dir, self.state.tips)
        ]
        return AtRisk(paths, branches)

    def _origin_has(self, entries: Mapping[str, Entry | None]) -> Iterator[bool]:
        if not Path(self.state.origin).is_dir():
            yield from [False] * len(entries)
            return
        with Folder.at(self.state.origin) as root:
            spelling = Spelling(root)
            yield from (is_alike(entry_in(root, spelling, path), entry) for path, entry in entries.items())

    def note_apply(self, turn_id: str, changes: list[Change]) -> None:
        """It counts once the turn is in the store."""
        self._keep(turn_id, changes)
        self.save(replace(self.state, applies=[*self.state.applies, turn_id]))

    def note_branch(self, name: str, commit: str, changes: list[Change]) -> None:
        self._keep(commit, changes)
        self.save(replace(self.state, branches={**self.state.branches, commit: name}))

    def folder_changes(self, changes: list[Change], root: Folder, prefix: str) -> list[Change]:
        """The folders that come and go with these changes to `root`, which stands for the folder `prefix`."""
        here, spelling, found = self.repo.manifest.folders(), Spelling(root), []
        for folder in sorted({folder for change in changes for folder in parents(change.path)}):
            theirs, ours = entry_at(here, join(prefix, folder)), None
            with suppress(OSError):
                ours = Entry(root.lstat(folder).st_mode) if spelling.of(folder) == folder else None
            old, new = (Entry(each.mode, blob="") if each and each.is_folder else None for each in (ours, theirs))
            if (old is None) != (new is None):
                found.append(Change(folder, old, new))
        return found

    def put_back(self, before: Contents, keep_in: Path) -> None:
        """Undoes all from `before` to the last snapshot. What it replaces or removes is copied to `keep_in`."""
        # A file that has only stopped being ignored is not new.
        changes = [change for change in self.changes_since(before.files) if not lies_in(change.path, before.ignored)]
        if not (changes and self.repo.workspace.is_dir()):
            return
        files = [(path, new.blob) for path, _, new in changes if new and new.blob]
        with self.repo.blobs.reading(blob for _, blob in files) as read_next:
            for path, _ in files:
                (keep_in / path).parent.mkdir(parents=True, exist_ok=True)
                with (keep_in / path).open("wb") as file:
                    file.writelines(read_next())
        made = {folder for change in changes for folder in parents(change.path)} - before.folders
        folders = {folder: Change(folder, None, Entry(stat.S_IFDIR)) for folder in made}
        with self.repo.root() as root, suppress(RevertConflict):  # Then someone else is at work here.
            revert = Revert(root, self.repo.blobs, Plan({change.path: change for change in changes}, folders))
            revert.check()
            revert.apply()


def _after(files: Files, changes: Iterable[Change]) -> Files:
    merged = {**files, **{change.path: change.new for change in changes}}
    return {path: entry for path, entry in merged.items() if entry}
