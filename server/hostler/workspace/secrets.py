"""Finds the changed files that hold a key or a password from an ignored file, such as one line of `.env`."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate

from .blobs import Blobs
from .entries import Change, Entry
from .manifest import Folders

_MAX_SOURCE_BYTES = 64 << 10
_MAX_SOURCES_BYTES = 4 << 20  # The smallest go first.
_WORD = re.compile(rb"[\w+/-]{12,}")
_VALUE = re.compile(
    rb"""(?:key|token|secret|passw|pwd|credential|auth)\w{0,40}["']?[ \t]{0,40}[:=] (?P<setting>[^\r\n]{1,4096})
    | ://[^\s/:@]{0,200}:(?P<in_url>[^\s/@]{1,200})@
    | PRIVATE[ ]KEY-----(?P<block>[^-]+)""",
    re.IGNORECASE | re.VERBOSE,
)


def holding_secrets(blobs: Blobs, folders: Folders, changes: list[Change]) -> list[str]:
    """Either side counts, since a diff also shows the lines that go, and those around a change."""
    sides = [(path, entry) for path, *entries in changes for entry in entries if entry and entry.blob]
    present = (entry for entries in folders.values() for entry in entries.values())
    if not (sides and (secrets := _secrets_in(blobs, [*present, *(entry for _, entry in sides)]))):
        return []
    wanted = {entry.blob for _, entry in sides if entry.blob}
    holding = {blob for blob, text in _texts(blobs, wanted) if not secrets.isdisjoint(_WORD.findall(text))}
    return sorted({path for path, entry in sides if entry.blob in holding})


def _secrets_in(blobs: Blobs, entries: Iterable[Entry]) -> set[bytes]:
    """A word needs a letter and a digit, or a setting such as `AUTH=development` would hide every diff."""
    sources = sorted({(e.size, e.blob) for e in entries if e.ignored and e.blob and e.size <= _MAX_SOURCE_BYTES})
    totals = accumulate(size for size, _ in sources)
    wanted = [blob for (_, blob), total in zip(sources, totals, strict=True) if total <= _MAX_SOURCES_BYTES]
    values = (
        b"".join(found) for _, text in _texts(blobs, wanted) if b"\0" not in text for found in _VALUE.findall(text)
    )
    words = (word for value in values for word in _WORD.findall(value))
    return {word for word in words if re.search(rb"\d", word) and re.search(rb"[A-Za-z]", word)}


def _texts(blobs: Blobs, wanted: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Leaves out the blobs that are lost."""
    if (asked := list(wanted)) and (stored := list(blobs.sizes(asked))):
        with blobs.reading(stored) as read_next:
            for blob in stored:
                yield blob, b"".join(read_next())
