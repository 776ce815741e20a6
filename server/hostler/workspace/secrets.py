"""Finds the changes whose text is not shown: ignored files, their copies, and files that hold a key from one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain

from .blobs import Blobs
from .entries import Change, Entry, Step, join
from .manifest import Folders, all_entries

_MAX_SOURCE_BYTES = 64 << 10
_MAX_SOURCES_BYTES = 4 << 20  # The smallest go first.
# No `-` or `/` is part of a word, so names such as `text-embedding-3-small` have none, and a key is found in a URL.
_WORD = re.compile(rb"[A-Za-z0-9]{12,}")
# Generated code and logs are ignored too, so a value counts only if it is quoted or ends its line.
_SETTING = re.compile(
    rb"""(?:key|token|secret|passw(?:or)?d|pwd|credential|auth(?:orization)?)s?
    (?:[_\d]|(?-i:(?<=[a-z])[A-Z])|\b)\w{0,40}+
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


def ignored_or_copied(files: list[Change], steps: dict[str, list[Step]], folders: Folders) -> list[str]:
    """The files that were ignored at any time in the turn, and those that were copied or moved from an ignored file."""
    paths, gone_names = set(), set()
    blobs = {
        entry.blob
        for folder, entries in folders.items()
        for name, entry in entries.items()
        if entry.ignored and entry.blob and entry.size and join(folder, name) not in steps
    }
    for path, path_steps in steps.items():
        for step in path_steps:
            old, new = step.change.old, step.change.new
            if any(entry and entry.ignored and not entry.is_folder for entry in (old, new)):
                paths.add(path)
            if old and old.ignored and old.blob and old.size:
                blobs.add(old.blob)
            if old and old.ignored and not old.is_folder and new is None:
                gone_names.add(path.rpartition("/")[2])

    def is_withheld(change: Change) -> bool:
        # The old side of an update is not compared, or a template such as .env.example could never be shown.
        versions = [step.change.new for step in steps[change.path]] if change.new else [change.old]
        may_have_moved = change.old is None and change.path.rpartition("/")[2] in gone_names
        return change.path in paths or may_have_moved or any(entry and entry.blob in blobs for entry in versions)

    return [change.path for change in files if is_withheld(change)]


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
    changed = [(old, new) for path, old, new in changes if _TEMPLATE.search(path)]
    written = {new.blob for _, new in changed if new}
    kept = [entry for path, entry in all_entries(folders) if _TEMPLATE.search(path) and entry.blob not in written]
    pairs = [(old, new) for old, new in [*changed, *zip(kept, kept, strict=True)] if old and new and not new.ignored]
    texts = _texts(blobs, _smallest(chain.from_iterable(pairs)))
    words: dict[str | None, set[bytes]] = {blob: set(_words(text)) for blob, text in texts}
    return {word for old, new in pairs for word in words.get(old.blob, set()) & words.get(new.blob, set())}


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
