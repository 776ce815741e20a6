"""A turn's changes as unified diffs, and each side of one file."""

import os
import re
import stat
from base64 import b64encode

from hostler import protocol as p

from .blobs import Blobs
from .entries import Change, TurnChanges, display
from .errors import SnapshotUnavailable
from .git import join_records, split_records
from .secrets import holding_secrets
from .shadow import ShadowRepo

MAX_FILE_BYTES = 1 << 20  # A larger file is reported without its lines.
MAX_DIFF_BYTES = 4 << 20  # For all files together. JSON can make a byte six.
MAX_COMPARED_BYTES = 64 << 20
MAX_READ_BYTES = 20 << 20

_WITHHELD = "Not shown, because it may hold secrets: git ignores this file, or one that its text may come from"


def read_file(repo: ShadowRepo, changes: TurnChanges, path: str) -> p.TurnFileResult | None:
    """Both sides of the file that is displayed as `path`, if it has changed. A symlink gives its target."""
    if not (change := next((one for one in changes.files if display(one.path) == path), None)):
        return None
    if _size(change) > MAX_READ_BYTES:
        raise SnapshotUnavailable(f"{path} is too large to read: over {MAX_READ_BYTES >> 20} MiB.")
    if change.path in changes.withheld or holding_secrets(repo.blobs, repo.manifest.folders(), changes.files, [change]):
        raise SnapshotUnavailable(f"{path}: {_WITHHELD}.")
    sides = change.old, change.new
    with repo.blobs.reading(entry.blob for entry in sides if entry and entry.blob) as read_next:
        before, after = (b64encode(b"".join(read_next())).decode() if entry else None for entry in sides)
    return p.TurnFileResult(before=before, after=after)


def describe(repo: ShadowRepo, changes: TurnChanges) -> list[p.FileChange]:
    """A rename is a deletion and an addition."""
    withheld, compared, room = set(changes.withheld), [], MAX_COMPARED_BYTES
    for change in changes.files:
        if change.path not in withheld and _size(change) <= min(room, MAX_FILE_BYTES):
            compared.append(change)
            room -= _size(change)
    withheld.update(holding_secrets(repo.blobs, repo.manifest.folders(), changes.files, compared))
    diffs = _diffs(repo.blobs, [change for change in compared if change.path not in withheld])
    described, room = [], MAX_DIFF_BYTES
    for change in changes.files:
        text = diffs.get(change.path)
        if change.path in withheld:
            text = f"{_WITHHELD}\n".encode()
        elif _size(change) > MAX_FILE_BYTES:
            text = b"File too large to show: over %d MiB\n" % (MAX_FILE_BYTES >> 20)
        elif text is None or len(text) > room:
            text = b"Diff too large to show\n"
        else:
            room -= len(text)
        described.append(
            p.FileChange(
                path=display(change.path),
                kind="add" if change.old is None else "delete" if change.new is None else "update",
                diff=text.decode(errors="replace") or _mode_change(change),
                withheld=change.path in withheld or None,
            )
        )
    return described


def _size(change: Change) -> int:
    return max(entry.size for entry in (change.old, change.new) if entry)


def _mode_change(change: Change) -> str:
    """git shows nothing for a change of permissions that leaves the executable bit alone."""
    assert change.old and change.new
    return f"Mode changed from {stat.S_IMODE(change.old.mode):04o} to {stat.S_IMODE(change.new.mode):04o}\n"


def count_lines(blobs: Blobs, changes: list[Change]) -> tuple[int, int]:
    """The added and the removed ones, also where a diff is too large to show. A binary file has none."""
    rows = [line.split() for line in _compare(blobs, changes, "--numstat").splitlines() if not line.startswith(b"-")]
    return sum(int(row[0]) for row in rows), sum(int(row[1]) for row in rows)


def _compare(blobs: Blobs, changes: list[Change], format: str) -> bytes:
    """git compares two flat trees in which each file is named by its number, since git refuses some real names."""
    before = [f"{old.git_mode} blob {old.blob}\t{number}" for number, (_, old, _) in enumerate(changes) if old]
    after = [f"{new.git_mode} blob {new.blob}\t{number}" for number, (_, _, new) in enumerate(changes) if new]
    trees = split_records(blobs.git("mktree", "--batch", stdin=join_records([*before, "", *after, ""], "\n")), "\n")
    return blobs.git("diff-tree", format, "--no-renames", *trees)


def _diffs(blobs: Blobs, changes: list[Change]) -> dict[str, bytes]:
    if not changes:
        return {}
    diffs = dict.fromkeys((change.path for change in changes), b"")
    # A line of content always starts with a sign or a space, so it cannot pass for a header.
    for section in re.split(rb"(?m)^(?=diff --git )", _compare(blobs, changes, "--patch"))[1:]:
        path = changes[int(section.split(maxsplit=3)[2].removeprefix(b"a/"))].path
        header, hunk_mark, hunks = section.partition(b"\n@@")
        diffs[path] += _named(header, path) + hunk_mark + hunks
    return diffs


def _named(header: bytes, path: str) -> bytes:
    """Puts the file's name in place of its number, quoted as git would."""
    name = os.fsencode(path)
    escaped = re.sub(rb'[\x00-\x1f"\\\x7f]', lambda odd: b"\\%03o" % odd[0][0], name)

    def replace(match: re.Match[bytes]) -> bytes:
        marker, side = match[1] or b"", match[2]
        label = side + name if escaped == name else b'"%s%s"' % (side, escaped)
        return marker + label + (b"\t" if marker and b" " in name else b"")

    return re.sub(rb"(--- |\+\+\+ )?\b([ab]/)\d+", replace, header)
