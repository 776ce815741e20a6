"""What differs between two snapshots, as entries and as unified diffs, and each side of a file."""

import re
from dataclasses import dataclass
from typing import Literal

import trio

from hostler.protocol import FileChange
from hostler.workspace.errors import SnapshotUnavailable
from hostler.workspace.git import split_records
from hostler.workspace.store import Store, covers

MAX_FILE_BYTES = 1 << 20  # A larger file is reported without its lines.
MAX_DIFF_BYTES = 4 << 20  # For all files together. JSON can make a byte six.
MAX_READ_BYTES = 20 << 20


@dataclass(frozen=True)
class Version:
    mode: int
    blob: bytes


@dataclass(frozen=True)
class Change:
    path: bytes  # Relative to the workspace.
    old: Version | None
    new: Version | None
    real: bool  # False when the file only stopped or began being ignored.

    @property
    def kind(self) -> Literal["add", "update", "delete"]:
        return "add" if self.old is None else "delete" if self.new is None else "update"


def display(path: bytes) -> str:
    """JSON cannot carry a name that is not UTF-8, so its odd bytes are shown as escapes."""
    return path.decode(errors="backslashreplace")


def _undisplay(path: bytes) -> bytes:
    return re.sub(rb"\\x([89a-f][0-9a-f])", lambda escape: bytes([int(escape[1], 16)]), path)


def _check(store: Store, *trees: str) -> None:
    if not (store.exists() and all(re.fullmatch("[0-9a-f]{40}", tree) for tree in trees)):
        raise SnapshotUnavailable("There is no such snapshot of this workspace.")


async def read_file(store: Store, tree: str, path: str) -> bytes | None:
    _check(store, tree)
    literal = path.encode(errors="surrogatepass")
    if b"\0" in literal or {b"", b".", b".."} & set(literal.split(b"/")):
        return None
    for name in dict.fromkeys([literal, _undisplay(literal)]):
        entry = await store.read("--literal-pathspecs", "ls-tree", "--long", tree, "--", store.prefix() + name)
        match entry.partition(b"\t")[0].split():
            case [_, b"blob", blob, size]:
                if size.isdigit() and int(size) > MAX_READ_BYTES:
                    raise SnapshotUnavailable(f"{path} is too large to read: over {MAX_READ_BYTES >> 20} MiB.")
                return await store.read("cat-file", "blob", blob)
    return None


def _diff_tree(store: Store, before: str, after: str) -> list[str | bytes]:
    _check(store, before, after)
    return ["diff-tree", "-r", "--no-renames", b"--relative=" + store.prefix(), before, after]


async def compare(store: Store, before: str, after: str) -> list[Change]:
    output = await store.read(*_diff_tree(store, before, after), "-z")

    def parse() -> list[Change]:
        prefix, unseen_before, unseen_after = store.prefix(), store.unseen(before), store.unseen(after)
        records = split_records(output)
        changes = []
        for header, path in zip(records[::2], records[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, status = header[1:].split()
            old = None if status == b"A" else Version(int(old_mode, 8), old_blob)
            new = None if status == b"D" else Version(int(new_mode, 8), new_blob)
            real = bool(old and new) or not covers(unseen_before if new else unseen_after, prefix + path)
            changes.append(Change(path, old, new, real))
        return changes

    return await trio.to_thread.run_sync(parse)


async def describe(store: Store, before: str, after: str) -> list[FileChange]:
    changes = await compare(store, before, after)
    if not any(change.real for change in changes):
        return []
    blobs = {version.blob for change in changes for version in (change.old, change.new) if version}
    sizes = await store.read("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=b"\n".join([*blobs, b""]))
    limit = 8 * MAX_DIFF_BYTES  # Room for the files that are passed over.
    threshold = f"core.bigFileThreshold={MAX_FILE_BYTES}"
    patch = await store.read("-c", threshold, *_diff_tree(store, before, after), "--patch", limit=limit)
    return await trio.to_thread.run_sync(_attach, changes, sizes, patch, len(patch) > limit)


def _attach(changes: list[Change], sizes: bytes, patch: bytes, cut: bool) -> list[FileChange]:
    huge = {line[:40] for line in sizes.splitlines() if line[41:].isdigit() and int(line[41:]) > MAX_FILE_BYTES}
    # A line of content always starts with a sign or a space, so it cannot pass for a header.
    sections = iter(re.split(rb"(?m)^(?=diff --git )", patch)[1 : -1 if cut else None])
    room = MAX_DIFF_BYTES
    described = []
    for change in changes:
        text = next(sections, b"")
        if change.old and change.new and (change.old.mode ^ change.new.mode) & 0o170000:
            # git writes a swap of file and symlink as a deletion and then an addition.
            addition = next(sections, b"")
            text = addition and text + addition
        if not change.real:
            continue
        if any(version and version.blob in huge for version in (change.old, change.new)):
            text = b"File too large to show: over %d MiB\n" % (MAX_FILE_BYTES >> 20)
        elif not text or len(text) > room:
            text = b"Diff too large to show\n"
        else:
            room -= len(text)
        described.append(FileChange(path=display(change.path), kind=change.kind, diff=text.decode(errors="replace")))
    return described
