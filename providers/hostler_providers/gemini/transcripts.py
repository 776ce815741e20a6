"""Finds and reads Gemini's chat files, `~/.gemini/tmp/PROJECT/chats/session-TIME-ID.jsonl`. Everything here blocks."""

import json
import os
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from itertools import islice, zip_longest
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, NamedTuple, cast

from hostler import protocol as p
from hostler.sdk import (
    CamelFrame,
    JsonLines,
    PastEvent,
    ProviderError,
    Transcript,
    TranscriptPage,
    TranscriptQuery,
    decode,
    open_json_lines,
    parse_frame,
    read_text,
    seconds_of,
)

from hostler_providers.acp.frames import Json, Rows, Text, at, read

from .chat_history import ChatHistory
from .chat_rows import Message, Reply, events_of
from .config import GeminiConfig
from .settings import user_folder

Query = TranscriptQuery[GeminiConfig]

PAGE_SIZE = 50
_HEAD_ROWS = 200
"""How far the first prompt is looked for."""
_TAIL_BYTES = 4096
"""How far back the title is looked for, which Gemini adds once the chat is over."""
_CURSOR = re.compile(r"([0-9]{1,20}):(.+)")
_OLD_ID = re.compile(rb'"sessionId":\s*"([\w-]+)"')


class _Header(CamelFrame):
    session_id: Text = ""
    kind: Text = ""


class _OldChat(_Header):
    """Earlier releases wrote one JSON object, `session-*.json`. A resume copies it to a file of rows."""

    summary: Text = ""
    messages: Rows[Json] = ()


class _Update(CamelFrame):
    summary: Text = at("$set", "summary", default="")
    last_updated: Text = at("$set", "lastUpdated", default="")


class _File(NamedTuple):
    modified_ns: int
    name: str
    chats: Path
    workspace: Path


class Chats:
    def __init__(self) -> None:
        self._found: dict[tuple[Path, str], tuple[Path, Path]] = {}
        """By Gemini's folder and id, the file and its workspace. Each turn asks, and a folder may hold thousands."""

    def page(self, query: Query, cursor: str | None) -> TranscriptPage:
        files = _files(user_folder(query.env), query.workspace)
        if cursor:
            if (position := _CURSOR.fullmatch(cursor)) is None:
                raise p.HostlerError.invalid_config([p.Problem(path="/cursor", message="Must be a next_cursor")])
            last = int(position[1]), position[2]
            files = (file for file in files if (file.modified_ns, file.name) < last)
        transcripts: dict[str, Transcript] = {}
        for file in files:
            if transcript := _describe(file):
                transcripts.setdefault(transcript.id, transcript)
            if len(transcripts) == PAGE_SIZE:
                return TranscriptPage(list(transcripts.values()), f"{file.modified_ns}:{file.name}")
        return TranscriptPage(list(transcripts.values()))

    def find(self, query: Query, chat_id: str) -> Transcript | None:
        """A resume leaves a second file of the same id, which has no prompt."""
        folder, chat_id = user_folder(query.env), chat_id.lower()
        for workspace in dict.fromkeys([query.workspace, None]):
            for file in _files(folder, workspace, f"-{chat_id[:8]}"):
                if (transcript := _describe(file)) and transcript.id.lower() == chat_id:
                    self._found[folder, chat_id] = file.chats / file.name, file.workspace
                    return transcript
        return None

    def read(self, query: Query, chat_id: str, after: float | None) -> Generator[PastEvent, None, None]:
        key = user_folder(query.env), chat_id.lower()
        path = self._found[key][0] if key in self._found else None
        if not (path and path.suffix == ".jsonl" and path.exists()) and not self.find(query, chat_id):
            return
        path, workspace = self._found[key]
        if after is not None and path.suffix == ".json":
            return
        with _open(path) as file:
            yield from _events(file, after, workspace)
            yield from file.notices()


def _files(folder: Path, workspace: Path | None, ending: str = "") -> Iterator[_File]:
    """Newest first. A subagent's chat is in a folder below these."""
    found: list[tuple[int, str, Path, Path]] = []
    for marker in folder.glob("tmp/*/.project_root"):
        with suppress(OSError, ValueError):
            root, chats = Path(read_text(marker).strip()), marker.with_name("chats")
            if workspace in (None, root):
                found += [(time, name, chats, root) for time, name in _modified_times(chats, ending)]
    return map(_File._make, sorted(found, reverse=True))


def _modified_times(chats: Path, ending: str) -> Iterator[tuple[int, str]]:
    """A listing of thousands spends its time here, so the folder is opened once, not looked up for each file."""
    endings = f"{ending}.jsonl", f"{ending}.json"
    # Windows cannot open a folder, and has the times in its listing.
    descriptor: int | None = None
    if sys.platform != "win32":
        descriptor = os.open(chats, os.O_RDONLY | os.O_DIRECTORY)
    try:
        entries = {entry.name: entry for entry in os.scandir(chats if descriptor is None else descriptor)}
        for name, entry in entries.items():
            if name.startswith("session-") and name.lower().endswith(endings) and f"{name}l" not in entries:
                try:
                    yield entry.stat().st_mtime_ns, name
                except OSError:
                    continue
    finally:
        if descriptor is not None:
            os.close(descriptor)


@contextmanager
def _open(path: Path) -> Iterator[JsonLines]:
    """Raises OSError, or ProviderError for an old chat that is too large or broken."""
    if path.suffix == ".jsonl":
        with open_json_lines(path) as lines:
            yield lines
        return
    if not path.is_file():
        raise OSError(f"{path} is not a file")
    try:
        chat = read(_OldChat, decode(read_text(path).encode()))
    except ValueError as error:
        raise ProviderError("other", f"Cannot read Gemini's chat {path.name}: {error}") from None
    rows = [{"sessionId": chat.session_id, "kind": chat.kind}, *chat.messages, {"$set": {"summary": chat.summary}}]
    with TemporaryFile() as copy:
        copy.writelines(f"{json.dumps(row)}\n".encode() for row in rows)
        copy.flush()
        yield JsonLines(cast(BinaryIO, copy))


def _describe(file: _File) -> Transcript | None:
    """None for a chat with no prompt, and for a file that is not one."""
    path, found = file.chats / file.name, None
    with suppress(OSError):
        try:
            with _open(path) as lines:
                found = _id_and_title(lines)
        except ProviderError:  # Gemini may still be able to resume it.
            with path.open("rb") as head:
                old_id = _OLD_ID.search(head.read(_TAIL_BYTES))
            found = (old_id[1].decode(), "") if old_id else None
    if found is None:
        return None
    return Transcript(id=found[0], title=found[1] or None, workspace=file.workspace, updated_at=file.modified_ns / 1e9)


def _id_and_title(lines: JsonLines) -> tuple[str, str] | None:
    rows = (row for _, row in islice(lines.rows(), _HEAD_ROWS))
    header = read(_Header, next(rows, None))
    if not header.session_id or header.kind == "subagent":
        return None
    messages = (parse_frame(Message, row) for row in rows if row.get("type") in ("user", "gemini"))
    # A reply shows that there was a prompt, even if its row cannot be read.
    first = next((message for message in messages if message and (message.prompt or message.is_reply)), None)
    if first is None:
        return None
    tail = lines.rows_backwards(lines.size - _TAIL_BYTES)
    summaries = (read(_Update, row).summary for _, row in tail if "$set" in row)
    return header.session_id, next(filter(None, summaries), first.prompt[:1000])


def _time_of(row: Json) -> float | None:
    return seconds_of(row.get("timestamp") or read(_Update, row).last_updated)


def _events(file: JsonLines, after: float | None, workspace: Path) -> Iterator[PastEvent]:
    history = ChatHistory(is_whole=after is None)
    for offset, row in file.rows(0 if after is None else file.start_after(after, _time_of)):
        if not history.feed(offset, row):
            file.skip(offset)
    has_begun = after is None
    for entry, following in zip_longest(history.entries, history.entries[1:]):
        has_begun = has_begun or entry.kind == "prompt"
        if has_begun and entry.kind == "compaction":
            yield p.Notice(code="context_compacted", message="Gemini summarised the conversation to make room.")
        elif has_begun and entry.kind in ("prompt", "reply"):
            if (message := _message_at(file, entry.offset)) is None:
                continue
            if message.has_open_calls and following and (results := _message_at(file, following.offset)):
                message = message.with_refusals(results)
            yield from events_of(message, workspace)


def _message_at(file: JsonLines, offset: int) -> Reply | None:
    _, row = next(file.rows(offset), (offset, None))
    return parse_frame(Reply, row)
