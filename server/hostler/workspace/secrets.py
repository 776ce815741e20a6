"""Finds the changed files that hold a key or a password from an ignored file, such as one line of `.env`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from .blobs import Blobs
from .entries import Change, Entry, join
from .manifest import Folders

_MAX_SOURCE_BYTES = 64 << 10
_MAX_SOURCES_BYTES = 4 << 20  # The smallest go first.
# No `-` or `/` is part of a word, so names such as `text-embedding-3-small` have none, and a key is found in a URL.
_WORD = re.compile(rb"[A-Za-z0-9]{12,}")
# Generated code and logs are ignored too, so a value counts only if it is quoted or ends its line.
_SETTING = re.compile(
    rb"""(?:key|token|secret|passw(?:or)?d|pwd|credential|auth(?:orization)?)s?
    (?:[_\d]|(?-i:(?<=[a-z])[A-Z])|\b)\w{0,40}
    (?<!url)(?<!uri)(?<!host)(?<!domain)(?<!path)(?<!file)
    ["']?[ \t]{0,40}[:=][ \t]{0,40}
    (?: ["']([^"'\r\n]++)["']
      | (?:(?:bearer|basic)[ ])? ([^\s"',;]++) (?<![()]) (?=[ \t]*+(?:\#|\r?$))
      | [^\s"',;]*+  # Any other value is passed over, so that it is not searched again.
    )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_OTHER = re.compile(rb"://[^\s/:@]{0,200}:([^\s/@]{1,200})@|BEGIN[A-Z ]{1,20}PRIVATE KEY-----([^-]+)")
_TEMPLATE = re.compile(r"[.-](example|sample|template|dist)(\.\w+)?$", re.IGNORECASE)


def holding_secrets(blobs: Blobs, folders: Folders, changes: Sequence[Change], asked: Sequence[Change]) -> list[str]:
    """Of `asked`, which are among `changes`. Either side counts, since a diff also shows the lines that go."""
    sides = [(path, entry.blob) for path, *entries in asked for entry in entries if entry and entry.blob]
    present = (entry for entries in folders.values() for entry in entries.values())
    changed = (entry for _, *entries in changes for entry in entries if entry)
    if not (sides and (secrets := _secrets_in(blobs, [*present, *changed]))):
        return []
    secrets -= _placeholders(blobs, folders, changes)
    texts = _texts(blobs, {blob for _, blob in sides} if secrets else ())
    holding = {blob for blob, text in texts if not secrets.isdisjoint(_words(text))}
    return sorted({path for path, blob in sides if blob in holding})


def _secrets_in(blobs: Blobs, entries: Iterable[Entry]) -> set[bytes]:
    """A word needs a letter and a digit, or a setting such as `AUTH=authenticated` would hide every diff."""
    texts = (text for _, text in _texts(blobs, _smallest(entry for entry in entries if entry.ignored)))
    found = (each for text in texts if b"\0" not in text for each in (*_SETTING.findall(text), *_OTHER.findall(text)))
    return {word for value in found for word in _words(b"".join(value)) if not (word.isalpha() or word.isdigit())}


def _placeholders(blobs: Blobs, folders: Folders, changes: Sequence[Change]) -> set[bytes]:
    """The words of files such as `.env.example`, but for those that these changes bring in or take out."""
    templates: dict[str, Sequence[Entry | None]] = {
        join(folder, name): [entry]
        for folder, entries in folders.items()
        for name, entry in entries.items()
        if _TEMPLATE.search(name)
    }
    templates |= {path: sides for path, *sides in changes if path in templates}
    public = (entry for sides in templates.values() for entry in sides if entry and not entry.ignored)
    words = {blob: set(_words(text)) for blob, text in _texts(blobs, _smallest(public))}
    versions = ([words.get(e.blob or "", set()) if e else set() for e in sides] for sides in templates.values())
    return {word for each in versions for word in set.intersection(*each)}


def _words(text: bytes) -> Iterator[bytes]:
    return (found[0] for found in _WORD.finditer(text.replace(b"\\n", b"\n")))


def _smallest(entries: Iterable[Entry]) -> list[str]:
    """The blobs of as many files as are worth reading."""
    files = sorted({(entry.size, entry.blob) for entry in entries if entry.blob and entry.size <= _MAX_SOURCE_BYTES})
    totals = accumulate(size for size, _ in files)
    return [blob for (_, blob), total in zip(files, totals, strict=True) if total <= _MAX_SOURCES_BYTES]


def _texts(blobs: Blobs, wanted: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Leaves out the blobs that are lost."""
    if (asked := list(wanted)) and (stored := list(blobs.sizes(asked))):
        with blobs.reading(stored) as read_next:
            for blob in stored:
                yield blob, b"".join(read_next())
