"""An agent's own conversations, from `session/list` and from what `session/load` replays."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from hostler import protocol as p
from hostler.sdk import (
    METHOD_NOT_FOUND,
    Child,
    PastEvent,
    PastPrompt,
    Peer,
    ProviderError,
    RpcError,
    TakeEvent,
    Transcript,
    TranscriptPage,
    TranscriptQuery,
    background,
    home_in,
    parse_frame,
    seconds_of,
    spawn,
)

from . import offer
from .briefing import without_briefing
from .dialects import DIALECTS, UNKNOWN
from .failures import AUTH_REQUIRED, failure
from .frames import Envelope, Hello, Json, SessionPage, SessionUpdate, UserChunk, read
from .translate import Translator


class Replay:
    """From the notifications of a load to past events. No I/O."""

    def __init__(self, translator: Translator, session_id: str) -> None:
        self._translator = translator
        self._prompt: list[str] = []
        self._prompt_id = ""
        self.skipped = 0
        translator.session_id = session_id
        translator.begin()

    def feed(self, method: str, frame: Json) -> Iterator[PastEvent]:
        notification = parse_frame(SessionUpdate, frame)
        if notification and isinstance(chunk := notification.update, UserChunk):
            if chunk.audience == ("assistant",) or not (text := without_briefing(chunk.content.as_text)):
                return
            if not self._prompt or chunk.message_id != self._prompt_id:
                yield from self._end_turn()
            self._prompt.append(text)
            self._prompt_id = chunk.message_id
        elif reports := self._translator.feed(method, frame):
            yield from self._take_prompt()
            yield from self._past(reports)

    def end(self) -> Iterator[PastEvent]:
        yield from self._end_turn()
        if self.skipped:
            message = f"{self.skipped} of the agent's updates were left out: too long, broken, or in an unknown form."
            yield p.Notice(code="transcript_skipped", message=message)

    def _end_turn(self) -> Iterator[PastEvent]:
        yield from self._take_prompt()
        yield from self._past(self._translator.end(None)[0])
        self._translator.begin()

    def _take_prompt(self) -> Iterator[PastPrompt]:
        if self._prompt:
            yield PastPrompt("".join(self._prompt))
        self._prompt = []

    def _past(self, reports: Sequence[object]) -> Iterator[PastEvent]:
        for report in reports:
            if isinstance(report, p.MessageCompleted | p.ToolStarted | p.ToolCompleted):
                yield report
            elif isinstance(report, p.ProviderEvent) and report.payload.get("method") == "session/update":
                self.skipped += 1


class Library:
    """An agent that is started only to be asked about its conversations."""

    def __init__(self, child: Child, workspace: Path | None) -> None:
        self._child, self._workspace = child, workspace
        self._peer = Peer(child.send)
        self._hello = Hello()
        self._loading: tuple[Replay, TakeEvent] | None = None

    @classmethod
    @asynccontextmanager
    async def open(cls, argv: Sequence[str], query: TranscriptQuery[Any]) -> AsyncIterator["Library"]:
        # OpenCode lists only the project that it was started in.
        folders = (folder for folder in (query.workspace, home_in(query.env)) if folder and folder.is_dir())
        async with spawn(argv, env=query.env, cwd=next(folders, Path("/"))) as child, background() as tasks:
            library = cls(child, query.workspace)
            tasks.start_soon(library._read)
            try:
                library._hello = read(Hello, await library._peer.request("initialize", offer.INITIALIZE))
                if not offer.has_transcripts(library._hello):
                    raise p.HostlerError("unsupported", "This ACP agent cannot list and load its conversations.")
                yield library
            except RpcError as error:
                raise failure(error, offer.login_hint(library._hello)) from None

    async def page(self, workspace: Path | None, cursor: str | None) -> TranscriptPage:
        params = {name: str(value) for name, value in (("cwd", workspace), ("cursor", cursor)) if value}
        page = read(SessionPage, await self._peer.request("session/list", params))
        transcripts = [
            Transcript(
                id=each.session_id,
                title=without_briefing(each.title) or None,
                workspace=Path(each.cwd or workspace or "/"),
                updated_at=seconds_of(each.updated_at) or 0,
            )
            for each in page.sessions
        ]
        transcripts.sort(key=lambda each: each.updated_at, reverse=True)
        return TranscriptPage(transcripts, None if page.next_cursor in ("", cursor) else page.next_cursor)

    async def find(self, session_id: str) -> Transcript | None:
        for workspace in dict.fromkeys([self._workspace, None]):
            cursor = None
            while True:
                page = await self.page(workspace, cursor)
                if found := next((each for each in page.transcripts if each.id == session_id), None):
                    return found
                if not (cursor := page.next_cursor):
                    break
        return await self._find_unlisted(session_id, self._workspace) if self._workspace else None

    async def _find_unlisted(self, session_id: str, workspace: Path) -> Transcript | None:
        """A list may not be whole: OpenCode's ends at 100."""
        try:
            await self._load(session_id, workspace)
        except RpcError as error:
            if error.code == AUTH_REQUIRED:
                raise
            return None
        return Transcript(id=session_id, title=None, workspace=workspace, updated_at=0)

    async def load(self, session_id: str, take: TakeEvent) -> None:
        workspace = self._workspace
        if workspace is None:
            if (found := await self.find(session_id)) is None:
                return
            workspace = found.workspace
        replay = Replay(DIALECTS.get(self._hello.name, UNKNOWN).translator("acp"), session_id)
        self._loading = replay, take
        await self._load(session_id, workspace)
        for event in replay.end():
            await take(event)

    async def _load(self, session_id: str, workspace: Path) -> None:
        await self._peer.request("session/load", {"sessionId": session_id, "cwd": str(workspace), "mcpServers": []})

    async def _read(self) -> None:
        while True:
            try:
                frame = await self._child.receive()
            except ProviderError as error:
                if error.error.kind != "protocol":
                    raise
                if self._loading:
                    self._loading[0].skipped += 1
                continue
            envelope = read(Envelope, frame)
            if envelope.id is None:
                if self._loading:
                    replay, take = self._loading
                    for event in replay.feed(envelope.method, frame):
                        await take(event)
            elif self._peer.settle(frame):
                self._loading = None
            else:
                self._peer.refuse(envelope.id, RpcError(METHOD_NOT_FOUND, f"Method not found: {envelope.method}"))
