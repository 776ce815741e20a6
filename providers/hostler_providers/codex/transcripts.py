"""Finds and reads the rollouts in `sessions/YEAR/MONTH/DAY/`. Everything here blocks.

A rollout is named `rollout-TIME-THREAD.jsonl`. A rewind begins another, `rollout-TIME-THREAD_ROLLOUT.jsonl`, which
like a fork's holds only what follows, and names its base. `codex app-server` could read them too, but it takes long to
start, writes to Codex's databases, and sends a whole turn as one message.
"""

import math
import os
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import (
    JsonLines,
    PastEvent,
    PastPrompt,
    Transcript,
    TranscriptPage,
    TranscriptQuery,
    decode,
    entries_of,
    is_uuid,
    open_json_lines,
    page_of_files,
    parse_frame,
    seconds_of,
    skipped_rows,
)

from .config import CodexConfig
from .opening import codex_home
from .past import Past
from .rows import Meta

_THREAD = slice(28, 64)
"""Where a file's name has the id of its thread."""
_CWD = re.compile(rb'"cwd":("(?:[^"\\]|\\.)*")')
_FILE_LOST = "Some turns were left out: Codex's file for them is gone, or has lost its first row."


@dataclass(frozen=True)
class _Part:
    """What one rollout adds to a thread, between two offsets."""

    path: Path
    meta: Meta
    start: int
    end: int


def page(query: TranscriptQuery[CodexConfig], cursor: str | None) -> TranscriptPage:
    home, created_at = codex_home(query.env), {}

    def describe(path: Path) -> Transcript | None:
        if _is_cleared(query, path.name[_THREAD]) or (query.workspace and _is_elsewhere(path, query.workspace)):
            return None
        parts = _parts(home, path)
        if not parts or not parts[-1].meta.is_users or query.workspace not in (None, Path(parts[-1].meta.cwd)):
            return None
        transcript = _describe(parts)
        created_at[transcript.id] = seconds_of(parts[0].meta.timestamp) or 0
        return transcript if transcript.title else None

    current: dict[str, os.DirEntry[str]] = {}
    for folder in _day_folders(home):
        for file in sorted(entries_of(folder), key=lambda file: _age_key(file.name), reverse=True):
            if _is_rollout(file.name):
                current.setdefault(file.name[_THREAD], file)
    found = page_of_files(current.values(), cursor, describe)
    return replace(found, transcripts=_named(home, found.transcripts, created_at))


def find(query: TranscriptQuery[CodexConfig], id: str) -> Transcript | None:
    home = codex_home(query.env)
    if not (path := _current_rollout(home, id)) or not (parts := _parts(home, path)):
        return None
    transcript = _describe(parts)
    return _named(home, [transcript], {transcript.id: seconds_of(parts[0].meta.timestamp) or 0})[0]


def events(query: TranscriptQuery[CodexConfig], id: str, after: float | None) -> Generator[PastEvent, None, None]:
    home = codex_home(query.env)
    if _is_cleared(query, id) or not (path := _current_rollout(home, id)):
        return
    parts, skipped, is_wanted = _parts(home, path, after), 0, after is None
    for part in parts:
        with open_json_lines(part.path, part.end) as file:
            past, rewound = Past(part.meta), _rolled_back(file, part.start) if part.meta.is_legacy else set()
            for offset, row in file.rows(part.start):
                if (found := past.feed(row)) is None:
                    file.skip(offset)
                for event in found or ():
                    if isinstance(event, PastPrompt):
                        is_wanted = offset not in rewound and (after is None or (event.time or 0) > after)
                    if is_wanted:
                        yield event
            skipped += file.skipped
    if after is None and (not parts or parts[0].meta.history_base):
        yield p.Notice(code="transcript_skipped", message=_FILE_LOST)
    elif after is None or is_wanted:
        yield from skipped_rows(skipped)


def _is_cleared(query: TranscriptQuery[CodexConfig], id: str) -> bool:
    """The agent is to forget such a thread, and an import would hand it back."""
    return id in (query.config.cleared_provider_sessions or ())


def _rolled_back(file: JsonLines, start: int) -> set[int]:
    """The offsets of the prompts that a legacy rollout takes back with a later row."""
    offsets, count = set(), 0
    for offset, row in file.rows_backwards(start):
        match row.get("payload"):
            case {"type": "thread_rolled_back", "num_turns": int(turns)}:
                count += turns
            case {"type": "user_message"} if count > 0:
                offsets.add(offset)
                count -= 1
    return offsets


def _parts(home: Path, newest: Path, after: float | None = None) -> list[_Part]:
    """A rollout and its bases, oldest first. With `after`, only the rows that were written since."""
    parts: list[_Part] = []
    path: Path | None = newest
    end = None
    while path and all(part.path != path for part in parts):
        with open_json_lines(path, end) as file:
            start = 0 if after is None else file.start_after(after, lambda row: seconds_of(row.get("timestamp")))
            if start == file.size or not (meta := _meta_of(file)):
                break
            parts.append(_Part(path, meta, start, file.size))
        if start or not meta.history_base:
            break
        path, end = _base_rollout(home, meta.history_base.rollout_id), meta.history_base.end_byte_offset
    return parts[::-1]


def _meta_of(file: JsonLines) -> Meta | None:
    match next(file.rows(), None):
        case _, {"type": "session_meta", "payload": payload} if meta := parse_frame(Meta, payload):
            return meta
    return None


def _describe(parts: Sequence[_Part]) -> Transcript:
    path = parts[-1].path
    return Transcript(
        id=path.name[_THREAD],
        title=_first_prompt(parts),
        workspace=Path(parts[-1].meta.cwd),
        updated_at=path.stat().st_mtime,
    )


def _first_prompt(parts: Sequence[_Part]) -> str | None:
    for part in parts:
        with open_json_lines(part.path, part.end) as file:
            past = Past(part.meta)
            for _, row in file.rows():
                for event in past.feed(row) or ():
                    if isinstance(event, PastPrompt):
                        return event.text
    return None


def _named(home: Path, transcripts: Sequence[Transcript], created_at: dict[str, float]) -> list[Transcript]:
    """With the name that the user or the model has given, in place of the first prompt."""
    names: dict[str, str] = {}
    unnamed = {each.id: created_at[each.id] for each in transcripts}
    with suppress(OSError), open_json_lines(home / "session_index.jsonl") as index:
        for _, row in index.rows_backwards():
            if not unnamed or (seconds_of(row.get("updated_at")) or math.inf) < min(unnamed.values()):
                break
            if unnamed.pop(id := str(row.get("id")), None) is not None:
                names[id] = str(row.get("thread_name") or "")
    return [replace(each, title=names.get(each.id) or each.title) for each in transcripts]


def _is_elsewhere(path: Path, workspace: Path) -> bool:
    """A quick look, since Codex keeps the threads of all folders together and a first row has some 20 KB."""
    with open_json_lines(path) as file, suppress(ValueError):
        if found := _CWD.search(file.read(0, 2048)):
            return Path(decode(found[1])) != workspace
    return False


def _current_rollout(home: Path, thread_id: str) -> Path | None:
    if is_uuid(thread_id := thread_id.lower()):
        for folder in _day_folders(home):
            names = (file.name for file in entries_of(folder) if file.name[_THREAD] == thread_id)
            if name := max(filter(_is_rollout, names), key=_age_key, default=None):
                return Path(folder, name)
    return None


def _base_rollout(home: Path, rollout_id: str) -> Path | None:
    for folder in chain(_day_folders(home), [str(home / "archived_sessions")]):
        for file in entries_of(folder):
            if file.name.endswith(f"{rollout_id}.jsonl"):
                return Path(file.path)
    return None


def _day_folders(home: Path) -> Iterator[str]:
    """Newest first."""

    def inside(folder: Path | str) -> list[str]:
        return sorted((entry.path for entry in entries_of(folder)), reverse=True)

    return (day for year in inside(home / "sessions") for month in inside(year) for day in inside(month))


def _is_rollout(name: str) -> bool:
    return name.startswith("rollout-") and name.endswith(".jsonl")


def _age_key(name: str) -> str:
    """Orders the rollouts of a thread. Their ids grow with time, unlike the local time before them."""
    return name[_THREAD.stop :]
