"""Merging a worktree's changes with what the workspace holds now, three ways. Nothing here changes the workspace."""

import errno
import io
import stat
import subprocess
from collections.abc import Mapping, Sequence

from hostler.platform.files import Folder

from .blobs import Blobs, Store, blob_id
from .capture import open_content
from .entries import Change, Entry, display, same
from .errors import MergeConflict
from .git import scratch_folder, sealed_environment, start_git
from .patch import MAX_READ_BYTES
from .spelling import Spelling


def entry_in(root: Folder, spelling: Spelling, path: str, store: Store = blob_id) -> Entry | None:
    """None unless a file or a symlink is there, spelled just so and with no symlink on the way to it."""
    if spelling.of(path) != path:
        return None
    try:
        with open_content(root, path) as (file, info):
            return Entry(info.st_mode, size=info.st_size, blob=store(file, info.st_size))
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EINVAL):
            return None
        raise


def merge_texts(ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
    """None if they conflict, or if one is binary."""
    if any(b"\0" in side for side in (ours, base, theirs)):
        return None
    with scratch_folder() as folder:
        sides = {"ours": ours, "base": base, "theirs": theirs}
        for name, content in sides.items():
            (folder / name).write_bytes(content)
        env, nothing = sealed_environment(folder / "none"), subprocess.DEVNULL
        # Up to 127, the exit status counts the conflicts.
        with start_git(
            "merge-file", "--quiet", *sides, cwd=folder, env=env, stdin=nothing, stdout=nothing, ok=127
        ) as git:
            pass
        return None if git.returncode else (folder / "ours").read_bytes()


def merge(
    root: Folder, changes: Sequence[Change], other_bases: Mapping[str, Entry | None], source: Blobs, target: Blobs
) -> list[Change]:
    """The changes to make in the folder `root`. `source` has both sides of `changes`, and `target` gets theirs.

    A path that conflicts is tried again with its entry in `other_bases`.
    """
    merged, conflicts, spelling = [], [], Spelling(root)
    with target.writing() as store:
        for path, base, theirs in changes:
            ours = entry_in(root, spelling, path, store)
            for each in [base, other_bases[path]] if path in other_bases else [base]:
                if change := _merge_file(root, Change(path, each, theirs), ours, source, store):
                    merged.append(change)
                    break
            else:
                conflicts.append(display(path))
    if conflicts:
        raise MergeConflict(conflicts)
    merged = [change for change in merged if not same(change.old, change.new)]
    wanted = {change.new.blob: change.new.size for change in merged if change.new and change.new.blob}
    target.copy_from(source, wanted)
    return merged


def _merge_file(root: Folder, change: Change, ours: Entry | None, source: Blobs, store: Store) -> Change | None:
    """From `ours` to the merged file, or None for a conflict."""
    path, base, theirs = change
    if base and ours and theirs and all(stat.S_ISREG(side.mode) for side in (base, ours, theirs)):
        changed_bits = base.mode ^ theirs.mode
        mode = (ours.mode & ~changed_bits) | (theirs.mode & changed_bits)
        if theirs.blob in (base.blob, ours.blob):
            return Change(path, ours, ours._replace(mode=mode))
        if ours.blob == base.blob:
            return Change(path, ours, theirs._replace(mode=mode))
        if max(base.size, ours.size, theirs.size) > MAX_READ_BYTES:
            return None
        with open_content(root, path) as (file, _), source.reading([base.blob or "", theirs.blob or ""]) as read_next:
            text = merge_texts(file.read(ours.size), b"".join(read_next()), b"".join(read_next()))
        if text is None:
            return None
        return Change(path, ours, Entry(mode, size=len(text), blob=store(io.BytesIO(text), len(text))))
    if is_alike(ours, theirs):
        return Change(path, ours, ours)
    return Change(path, ours, theirs) if is_alike(ours, base) else None


def is_alike(one: Entry | None, other: Entry | None) -> bool:
    """Whether git would see no difference."""
    return (one and (one.git_mode, one.blob)) == (other and (other.git_mode, other.blob))
