"""OpenCode's stored sessions as transcripts. Everything here blocks."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import (
    Lenient,
    PastEvent,
    PastPrompt,
    ProviderError,
    Transcript,
    TranscriptPage,
    TranscriptQuery,
    parse_frame,
)

from .calls import Calls
from .config import OpenCodeConfig
from .database import MAX_ROW_BYTES, PAGE_SIZE, Database, SessionRow, open_database
from .frames import Json, Message, Model, Part, TextPart, ToolPart
from .parts import Parts
from .summaries import summarised
from .user_config import read_user_config, setting

Query = TranscriptQuery[OpenCodeConfig]

_NO_TITLE = re.compile(r"|New session - \d{4}-\S+|hostler in .*", re.DOTALL)
_BY_HAND = "The following tool was executed by the user"


class _StoredMessage(Message):
    finish: Lenient[str] = ""
    error: Lenient[Json | None] = None


class _ReplyPart(Model):
    part: Part


class _PromptPart(Model):
    type: str
    text: Lenient[str] = ""
    synthetic: Lenient[bool] = False
    """OpenCode added it, as it does the content of an `@path`."""
    filename: Lenient[str] = ""
    prompt: Lenient[str] = ""
    """Of a slash command that runs in a subagent."""
    overflow: Lenient[bool] = False
    """Of a compaction."""


def list_sessions(query: Query, cursor: str | None) -> TranscriptPage:
    with open_database(query.env) as database:
        if database is None:
            return TranscriptPage([])
        rows = database.page(query.workspace, cursor)
        next_cursor = rows[-1].cursor if len(rows) == PAGE_SIZE else None
        return TranscriptPage([_transcript(database, row) for row in rows], next_cursor)


def find_session(query: Query, session_id: str) -> Transcript | None:
    with open_database(query.env) as database:
        row = database.session(session_id) if database else None
        return _transcript(database, row) if database and row else None


def read_session(query: Query, session_id: str, after: float | None) -> Generator[PastEvent, None, None]:
    with open_database(query.env) as database:
        if database is None or (row := database.session(session_id)) is None:
            return
        reader = _Reader(database, row, query)
        for message in database.messages(row.id, (after or 0) * 1000):
            yield from reader.message(message)
        yield from reader.notices()


def _transcript(database: Database, row: SessionRow) -> Transcript:
    title = row.title
    if _NO_TITLE.fullmatch(title) and (first := next(database.messages(row.id, 0), None)):
        title = _typed(_prompt_parts(database, first["id"]))[:1000] or title
    return Transcript(id=row.id, title=title or None, workspace=Path(row.directory), updated_at=row.updated_ms / 1000)


def _prompt_parts(database: Database, message_id: str) -> list[_PromptPart]:
    return [part for raw in database.parts(message_id) if (part := parse_frame(_PromptPart, raw))]


def _typed(parts: Sequence[_PromptPart]) -> str:
    texts = [text for part in parts if not part.synthetic and (text := part.text or part.prompt)]
    return "\n\n".join(texts) or " ".join(f"[{part.filename or 'file'}]" for part in parts if part.type == "file")


@dataclass
class _Reader:
    """Takes a session's messages in order. Those before the first prompt belong to a turn that is not wanted."""

    database: Database
    session: SessionRow
    query: Query
    _parts: Parts | None = field(default=None, init=False)
    """Set from the first prompt on."""
    _by_hand_at: float | None = field(default=None, init=False)
    """The time of a `!command`, whose text is only in the reply."""
    _overflowed: bool = field(default=False, init=False)
    _repeats_prompt: bool = field(default=False, init=False)
    """When a prompt has overflowed the window, OpenCode stores it again after the summary."""
    _is_unfinished: bool = field(default=False, init=False)

    def message(self, raw: Json) -> Iterator[PastEvent]:
        message = parse_frame(_StoredMessage, raw)
        if message is None:
            self.database.skipped += 1
        elif message.role == "user":
            yield from self._prompt(message)
        elif not message.summary:
            yield from self._reply(message)
        elif message.finish and not message.error:
            self._repeats_prompt = self._overflowed
            if self._parts:
                yield summarised()

    def notices(self) -> Iterator[p.Notice]:
        faults = []
        if count := self.database.skipped:
            rows = "1 row of the transcript was" if count == 1 else f"{count} rows of the transcript were"
            faults.append(f"{rows} left out: cut short, over {MAX_ROW_BYTES // 2**20} MB, or in an unknown form.")
        if self._is_unfinished:
            faults.append("The last answer is incomplete: OpenCode was stopped, or is still writing it elsewhere.")
        if faults:
            yield p.Notice(code="transcript_skipped", message=" ".join(faults))

    def _prompt(self, message: Message) -> Iterator[PastEvent]:
        parts = _prompt_parts(self.database, message.id)
        is_repeat, self._repeats_prompt = self._repeats_prompt, False
        self._overflowed = any(part.overflow for part in parts)
        self._by_hand_at = message.created_ms / 1000 if any(part.text == _BY_HAND for part in parts) else None
        if (text := _typed(parts)) and not is_repeat:
            yield self._begin_turn(text, message.created_ms / 1000)

    def _begin_turn(self, text: str, time: float) -> PastPrompt:
        if self._parts is None:
            workspace, servers = Path(self.session.directory), {}
            with suppress(ProviderError):
                servers = setting(read_user_config(self.query.env, workspace).settings, "mcp", default={})
            self._parts = Parts(Calls(workspace, [*servers, p.APP_SERVER]), None)
        self._parts.new_turn()
        self._is_unfinished = False
        return PastPrompt(text, time)

    def _reply(self, message: Message) -> Iterator[PastEvent]:
        if self._parts is None and self._by_hand_at is None:
            return
        for raw in self.database.parts(message.id):
            stored = parse_frame(_ReplyPart, {"part": raw | {"messageID": message.id, "sessionID": self.session.id}})
            if stored is None:
                self.database.skipped += 1
            elif isinstance(part := stored.part, ToolPart):
                yield from self._tool(part)
            elif isinstance(part, TextPart) and part.type == "text" and part.text.strip():
                yield p.MessageCompleted(item_id=part.id, text=part.text)
        self._is_unfinished = not message.completed_ms

    def _tool(self, part: ToolPart) -> Iterator[PastEvent]:
        if self._by_hand_at:
            yield self._begin_turn(f"!{part.state.input.get('command', '')}", self._by_hand_at)
        assert self._parts
        for report in self._parts.update(part):
            if isinstance(report, p.ToolCompleted) and self._by_hand_at:
                yield report.model_copy(update={"status": "completed"})  # OpenCode keeps no exit code of it.
            elif isinstance(report, p.ToolStarted | p.ToolCompleted):
                yield report
