"""Making a branch of a worktree's changes. It is all that hostler writes in a user's `.git`: objects and one ref.

git runs with the user's own config and attributes, so that their filters encrypt and convert as in their own commits.
"""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hostler.platform.paths import fold, ignores_case
from hostler.platform.repository import repository_root

from .blobs import Blobs
from .clone import head_commit
from .entries import Change, Entry, display, parents
from .errors import ApplyRefused, GitFailed
from .git import join_records, run_user_git, scratch_folder, split_records
from .merge import merge_texts
from .patch import MAX_READ_BYTES

_CONVERSIONS = ("filter", "ident", "working-tree-encoding")
_SUBMODULE = "160000"


def make_branch(top: Path, name: str, start: str | None, changes: Sequence[Change], blobs: Blobs, message: str) -> str:
    """Returns its one commit, made on `start` or on HEAD if the user has pruned that. Paths are relative to `top`."""
    ref = f"refs/heads/{name}"
    parent = start and (head_commit(top, start) or head_commit(top))
    with scratch_folder() as scratch:
        commit = _Commit(top, scratch, parent)
        commit.refuse_nested(changes)
        commit.add(commit.as_committed(changes), blobs)
        made = commit.write(message)
    # The empty old value makes git refuse a branch that has appeared meanwhile.
    run_user_git("update-ref", ref, made, "", top=top)
    return made


def is_kept(folder: Path, name: str, commit: str) -> bool:
    """Whether the repository around `folder` still has the branch, or any ref that leads to its commit."""
    with suppress(GitFailed):  # The commit has been pruned.
        if top := repository_root(folder):
            holders = ("for-each-ref", "--count=1", "--contains", commit)
            return bool(head_commit(top, f"refs/heads/{name}") or run_user_git(*holders, top=top))
    return False


def check_name(top: Path, name: str) -> None:
    is_valid = run_user_git("check-ref-format", "--normalize", f"refs/heads/{name}", top=top, ok=1)
    if os.fsdecode(is_valid) != f"refs/heads/{name}\n" or name.startswith("-") or name == "HEAD":
        raise ApplyRefused("invalid_config", f"git does not take {name!r:.200} as the name of a branch.")
    # Where the disk ignores letter case, the file of a new `Main` would stand in for a packed `main`.
    key = fold if ignores_case(top) else str
    branches = run_user_git("for-each-ref", "--format=%(refname:strip=2)", "refs/heads", top=top)
    for taken in split_records(branches, "\n"):
        if key(f"{name}/").startswith(key(f"{taken}/")) or key(taken).startswith(key(f"{name}/")):
            raise ApplyRefused("conflict", f"The branch {display(taken)} already exists. Choose another name.")


class _Commit:
    """It is put together in an index of its own."""

    def __init__(self, top: Path, scratch: Path, parent: str | None) -> None:
        self._top = top
        self._scratch = scratch
        self._parent = parent
        self._env = {"GIT_INDEX_FILE": str(scratch / "index")}
        self._git("read-tree", parent or "--empty")
        self._committed: dict[str, tuple[str, str]] = {}
        """The mode and the id of each file of the parent."""
        for record in split_records(self._git("ls-files", "--stage", "-z")):
            facts, _, path = record.partition("\t")
            mode, blob, _ = facts.split()
            self._committed[path] = mode, blob

    def _git(self, *args: str, stdin: bytes = b"") -> bytes:
        return run_user_git(*args, top=self._top, env=self._env, stdin=stdin)

    def refuse_nested(self, changes: Sequence[Change]) -> None:
        def is_repository(folder: str) -> bool:
            return self._committed.get(folder, ("",))[0] == _SUBMODULE or os.path.lexists(self._top / folder / ".git")

        if paths := [display(change.path) for change in changes if any(map(is_repository, parents(change.path)))]:
            reason = "A branch cannot hold changes inside a submodule or a nested repository"
            raise ApplyRefused("unsupported", f"{reason}: {', '.join(paths[:20])}. Apply them to the workspace.", paths)

    def as_committed(self, changes: Sequence[Change]) -> Sequence[Change]:
        """Where the disk ignores letter case, git may know a file by another spelling than the disk has."""
        if not ignores_case(self._top):
            return changes
        known = {fold(path): path for path in self._committed}
        return [
            change._replace(path=known.get(fold(change.path), change.path))
            if change.old and change.path not in self._committed
            else change
            for change in changes
        ]

    def add(self, changes: Sequence[Change], blobs: Blobs) -> None:
        kept = {number: change for number, change in enumerate(changes) if change.new}
        with_carriage_return = self._write_sides(kept, blobs)
        converted = self._converted([change.path for change in kept.values()])
        # Most files go in as they are, and one git stores them all.
        plain = [
            number
            for number, (path, old, _) in kept.items()
            if path not in converted and f"new-{number}" not in with_carriage_return and not self._differs(path, old)
        ]
        names = join_records((str(self._scratch / f"new-{number}") for number in plain), "\n")
        stored = self._git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names)
        ids = dict(zip(plain, split_records(stored, "\n"), strict=True))
        records = [f"0 {self._committed[path][1]}\t{path}" for path, _, new in changes if self._is_removed(path, new)]
        for number, change in kept.items():
            # git leaves the line ends of a file alone that was committed with CRLF.
            is_raw = f"old-{number}" in with_carriage_return and not self._differs(change.path, change.old)
            blob = ids.get(number) or self._store(number, change, is_raw=is_raw, can_merge=change.path not in converted)
            records.append(f"{self._mode(change)} {blob}\t{change.path}")
        self._git("update-index", "-z", "--index-info", stdin=join_records(records))

    def _is_removed(self, path: str, new: Entry | None) -> bool:
        return new is None and path in self._committed

    def _differs(self, path: str, old: Entry | None) -> bool:
        """Whether the worktree started from other bytes than the parent has."""
        return old is not None and path in self._committed and old.blob != self._committed[path][1]

    def _write_sides(self, changes: dict[int, Change], blobs: Blobs) -> set[str]:
        """Returns the names of the files that hold a carriage return."""
        sides = {f"old-{number}": change.old for number, change in changes.items() if change.old}
        sides |= {f"new-{number}": change.new for number, change in changes.items() if change.new}
        found = set()
        with blobs.reading(entry.blob or "" for entry in sides.values()) as read_next:
            for name in sides:
                with (self._scratch / name).open("wb") as file:
                    for chunk in read_next():
                        file.write(chunk)
                        if b"\r" in chunk:
                            found.add(name)
        return found

    def _converted(self, paths: list[str]) -> set[str]:
        """Those that git changes in more than their line ends."""
        fields = split_records(self._git("check-attr", "-z", "--stdin", *_CONVERSIONS, stdin=join_records(paths)))
        values = zip(fields[::3], fields[2::3], strict=True)
        return {path for path, value in values if value not in ("unspecified", "unset")}

    def _store(self, number: int, change: Change, *, is_raw: bool, can_merge: bool) -> str:
        """The user's own uncommitted edits to the file are left out, unless they touch the same lines."""
        path, old, new = change
        assert new
        is_link = stat.S_ISLNK(new.mode)
        how = "--no-filters" if is_link or (is_raw and can_merge) else f"--path={path}"

        def store(side: str) -> str:
            return self._git("hash-object", "-w", how, str(self._scratch / f"{side}-{number}")).decode().strip()

        theirs = store("new")
        if is_link or not (can_merge and old and self._differs(path, old)) or max(old.size, new.size) > MAX_READ_BYTES:
            return theirs
        ours, base = self._committed[path][1], store("old")
        text = (
            None if base == ours else merge_texts(*(self._git("cat-file", "blob", id) for id in (ours, base, theirs)))
        )
        return theirs if text is None else self._git("hash-object", "-w", "--stdin", stdin=text).decode().strip()

    def _mode(self, change: Change) -> str:
        """A file system without modes shows every file as executable, so the parent's mode stands unless it changed."""
        path, old, new = change
        assert new
        is_unchanged = old is not None and old.git_mode == new.git_mode and not stat.S_ISLNK(new.mode)
        committed = self._committed.get(path, ("",))[0]
        return committed if is_unchanged and committed.startswith("100") else new.git_mode

    def write(self, message: str) -> str:
        for role in ("AUTHOR", "COMMITTER"):
            try:
                self._git("var", f"GIT_{role}_IDENT")
            except GitFailed:  # The user has not told git who they are.
                self._env |= {f"GIT_{role}_NAME": "hostler", f"GIT_{role}_EMAIL": "hostler@localhost"}
        tree = self._git("write-tree", "--missing-ok").decode().strip()
        parent = ("-p", self._parent) if self._parent else ()
        text = message.replace("\0", "").encode(errors="replace") + b"\n"
        return self._git("commit-tree", *parent, tree, stdin=text).decode().strip()
