"""Filling a new worktree, from the user's workspace or from another worktree."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hostler.platform.files import Folder, remove_tree
from hostler.platform.paths import real_path
from hostler.platform.repository import is_repository

from .capture import MAX_BYTES
from .checkout import Listing, Wanted, copy_files, copy_whole, list_files
from .clone import clone, has_own_history, head_commit, start_repository
from .entries import join, parents
from .errors import GitFailed
from .ignores import IgnoreRules
from .shadow import privacy
from .staged import staged_files
from .worktree import Files, State, Worktree


def repository_of(workspace: Path) -> Path | None:
    """The top of the repository that the workspace is part of. One that holds a user's whole home is no project."""
    rules = _rules_of(workspace)
    is_project = rules.top == workspace or rules.top != Path.home().resolve()
    return rules.top if is_project and is_repository(rules.top) else None


@dataclass(frozen=True)
class NewWorktree:
    """Its methods block, and need the locks of the worktrees' shadow repositories. They return the copied files."""

    worktree: Worktree
    patterns: Sequence[str]
    private: Sequence[Path]
    isolated: bool

    @property
    def _top(self) -> Path:
        return self.worktree.repo.workspace

    def from_workspace(self, origin: Path, workspace: Path, repository: Path | None) -> Files:
        """`origin` is the folder to copy. The workspace is in it, and it is in `repository`."""
        prefix, rules = "/".join(workspace.relative_to(origin).parts), _rules_of(origin)
        state = State(str(origin), prefix, head_commit(repository) if repository else None)
        whole, repo = rules.repository("") if origin == repository else None, self.worktree.repo
        if whole and self.isolated and not has_own_history(whole):
            whole = None
        repo.create()
        if self.isolated:
            self.worktree.note_isolated()
        with Folder.at(origin) as root, staged_files(whole, repo.path) as staged:
            listing = self._list(root, origin, rules, prefix, set(staged.unchanged))
            files = self._copy(root, listing, staged.check_out(root, listing.files, self._top))
            if whole:
                clone(whole, self._top, isolated=self.isolated)
            else:
                start_repository(repository or origin, self._top, rules.as_excludes())
            for folder in listing.repositories:
                if folder and is_repository(origin / folder):
                    self._add_nested(rules, folder)
            self.worktree.begin(self._copy_ignored(root, listing, state), files, listing.repositories)
        return files

    def from_worktree(self, source: Worktree, *, is_source_isolated: bool) -> Files:
        """The source's `.git` is the agent's, so it is copied as plain files and git is not run on it."""
        state, folder = source.state, source.repo.workspace
        kept = {place for path in source.start() for place in (path, *parents(path))}
        self.worktree.repo.create()
        if self.isolated or source.is_isolated:
            self.worktree.note_isolated()
        with source.repo.root() as root:
            listing = self._list(root, folder, _rules_of(folder), state.prefix, kept)
            files = self._copy(root, listing, {})
            if self.isolated and not is_source_isolated:  # That `.git` needs the user's, which the sandbox lacks.
                excludes = _rules_of(folder / state.prefix).as_excludes()
                start_repository(self._top.parent, self._top / state.prefix, excludes)
            else:
                for each in listing.repositories:
                    copy_whole(root, self._top, join(each, ".git"), lambda path: path.endswith(".lock"))
            self.worktree.inherit(source, self._copy_ignored(root, listing, state))
        return files

    def _list(self, root: Folder, source: Path, rules: IgnoreRules, prefix: str, kept: set[str]) -> Listing:
        reals = (Path(real_path(path)) for path in self.private)
        is_private = privacy(path.relative_to(source).as_posix() for path in reals if path.is_relative_to(source))
        listing = list_files(root, rules, Wanted(self.patterns, prefix), is_private, kept)
        for folder in (prefix, *listing.empty_folders, *listing.repositories):
            (self._top / folder).mkdir(parents=True, exist_ok=True)
        return listing

    def _copy(self, root: Folder, listing: Listing, done: Files) -> Files:
        rest = [path for path in listing.files if path not in done]
        room = MAX_BYTES - sum(entry.size for entry in done.values())
        with self.worktree.repo.blobs.writing() as store:
            return done | copy_files(root, self._top, rest, store, room)

    def _add_nested(self, rules: IgnoreRules, folder: str) -> None:
        source, target = rules.repository(folder), self._top / folder
        with suppress(GitFailed):
            if not self.isolated or has_own_history(source):
                return clone(source, target, isolated=self.isolated)
        remove_tree(target / ".git")
        return start_repository(self._top.parent, target, b"")

    def _copy_ignored(self, root: Folder, listing: Listing, state: State) -> State:
        """They come last, so that no first commit has them."""
        secrets: set[str] = set()
        for path in listing.ignored:
            copies = copy_whole(root, self._top, path, lambda inner: inner.endswith("/.git"))
            secrets.update(entry.blob for entry in copies.values() if entry.blob)
        ignored = sorted({*state.ignored, *listing.ignored})
        return replace(state, ignored=ignored, secrets=sorted({*state.secrets, *secrets}))


def _rules_of(folder: Path) -> IgnoreRules:
    rules = IgnoreRules(folder)
    rules.refresh()
    return rules
