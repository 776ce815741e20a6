"""Converts the snapshots of store format 1, in which each session had a git directory with a tree for each snapshot."""

import os
import stat
from pathlib import Path

from .blobs import Blobs
from .entries import Change, Entry, TurnChanges, lies_in
from .git import git_output, join_records, sealed_environment, split_records
from .shadow import ShadowRepo


def convert_turn(repo: ShadowRepo, source: Path, turn_id: str, trees: tuple[str, str], overlapped: bool) -> TurnChanges:
    """Format 1 did not know who made a change. If another turn `overlapped`, every file may be that turn's."""
    old_blobs = Blobs(source)
    prefix = os.fsdecode((source / "prefix").read_bytes())
    recorded = (record.partition(" ") for record in _records(source / "permissions"))
    permissions = {path: int(mode, 8) for mode, _, path in recorded if path}
    unseen = [{path.rstrip("/") for path in _records(source / "unseen" / tree)} for tree in trees]
    records = split_records(
        old_blobs.git("diff-tree", "-r", "-t", "-z", "--no-renames", f"--relative={prefix}", *trees)
    )
    headers = [header[1:].split() for header in records[::2]]
    sizes = old_blobs.sizes({blob for header in headers for blob in header[2:4]})

    def entry(path: str, git_mode: str, blob: str) -> Entry | None:
        mode = int(git_mode, 8)
        if stat.S_ISREG(mode):
            # Only a file's latest permissions were kept, and the executable bit of each version.
            latest = permissions.get(prefix + path, 0o644)
            executable = (latest & 0o111 or (latest & 0o444) >> 2) if mode & stat.S_IXUSR else 0
            mode = stat.S_IFREG | latest & 0o666 | executable
        return Entry(mode, size=sizes.get(blob, 0), blob=blob) if mode else None

    changes = TurnChanges()
    for (old_mode, new_mode, old_blob, new_blob, _), path in zip(headers, records[1::2], strict=True):
        old, new = entry(path, old_mode, old_blob), entry(path, new_mode, new_blob)
        if not (old and new) and lies_in(prefix + path, unseen[0] if new else unseen[1]):
            continue  # It only stopped or began being ignored.
        if not Change(path, old, new).is_folder:
            changes.files.append(Change(path, old, new))
        elif old is None and path:
            changes.folders.append(Change(path, None, Entry(stat.S_IFDIR | 0o755, blob="")))
    changes.outside = changes.paths if overlapped else []

    repo.manifest.begin_turn(turn_id, {})
    wanted = {side.blob for _, *sides in changes.files for side in sides if side and side.blob in sizes}
    stdin, env = join_records(filter(None, wanted), "\n"), sealed_environment(source)
    reading = git_output("cat-file", "--batch", cwd=source, env=env, stdin=stdin, spool=repo.path)
    with reading as contents, repo.blobs.writing() as store:
        for _ in wanted:
            store(contents, int(contents.readline().split()[2]))
            contents.readline()
    repo.blobs.sync()
    repo.manifest.save_changes(turn_id, changes)
    return changes


def _records(path: Path) -> list[str]:
    return split_records(path.read_bytes()) if path.exists() else []
