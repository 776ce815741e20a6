"""Journals the turns that were held in a CLI itself: before its conversation was adopted, or in its terminal since."""

import math
import time
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import trio

from hostler import protocol as p
from hostler import sdk
from hostler.agents import Agents
from hostler.history import transitions
from hostler.history.archive import archive_turn
from hostler.history.own_words import own_words
from hostler.launch.provider_status import TIMEOUT_SECONDS, reason_of, transcript_query
from hostler.launch.secrets import OF_ALL_SESSIONS, learn_config
from hostler.launch.spec import LaunchSpec
from hostler.store import SessionRecord, Store, TurnRecord

from .commands import new_turn_id, title_of
from .items import Items
from .journal_writer import JournalWriter
from .unseen import Unseen

_BATCH_BYTES = 256 * 1024
_TURN_BYTES = 4 * 1024 * 1024
_BYTES_PER_EVENT = 500


class Source(NamedTuple):
    provider: sdk.Provider[Any]
    query: sdk.TranscriptQuery[Any]
    continuation: str


@dataclass
class _PastTurn:
    prompt: str | None
    time: float
    events: list[p.MessageCompleted | p.ToolStarted | p.ToolCompleted | p.Notice] = field(default_factory=list)
    size: int = 0


def sources_of(store: Store, agents: Agents, spec: LaunchSpec) -> list[Source]:
    """Each conversation of the session that a user could have gone on with in a terminal."""
    if spec.isolation:
        return []  # The agent could name any of the user's conversations as its own, and be told of it.
    sources = []
    for name, history in store.histories.all(spec.session).items():
        if history.state == "new" or not history.continuation:
            continue
        try:
            is_current = name == spec.provider.name
            choice = spec.choice if is_current else agents.resolve(spec.agent.config, p.ProviderChoice(provider=name))
        except p.HostlerError:
            continue  # Its plug-in is no longer installed.
        if choice.provider.capabilities.transcripts:
            query = transcript_query(choice.config, spec.agent.config, Path(history.cwd or spec.workspace))
            sources.append(Source(choice.provider, query, history.continuation))
    return sources


class PastTurns:
    """Whoever adds turns holds the session's lock, and has no turn running."""

    def __init__(self, store: Store, session: SessionRecord, agent: p.Agent) -> None:
        self._store = store
        self._session = session
        self._agent = agent
        self._journal = JournalWriter(store, session, lambda _: None)
        self._journal.secrets = OF_ALL_SESSIONS
        self._items = Items(self._journal)
        self._unseen = Unseen(store, session)
        self._latest = self._unseen.ended_at or 0.0
        self._waiting: list[_PastTurn] = []
        self._waiting_size = 0
        self.has_added = False

    async def add_from(self, source: Source) -> p.Notice | None:
        """A transcript that cannot be read to its end costs only its rest, and the notice says so."""
        notice = await self._read(source, partial(self._take, source))
        await self._write(source)
        return notice

    async def has_more(self, source: Source) -> bool:
        """It writes nothing, so it needs no lock."""

        async def take(event: sdk.PastEvent) -> None:
            if isinstance(event, sdk.PastPrompt | p.MessageCompleted | p.ToolStarted):
                reading.cancel()

        with trio.CancelScope() as reading:
            await self._read(source, take)
        return reading.cancel_called

    async def _read(self, source: Source, take_new: sdk.TakeEvent) -> p.Notice | None:
        unseen = deepcopy(self._unseen)

        async def take(event: sdk.PastEvent) -> None:
            if isinstance(event, sdk.PastPrompt):
                event = replace(event, text=own_words(event.text) or "[no text]")
            if unseen.has(event):
                await take_new(event)
            silence.relative_deadline = TIMEOUT_SECONDS

        try:
            with trio.fail_after(TIMEOUT_SECONDS) as silence:
                await source.provider.read_transcript(source.query, source.continuation, unseen.read_after, take)
        except Exception as error:
            if isinstance(error, p.HostlerError) and error.data.type == "storage":
                raise
            message = f"Some of the {source.provider.title} conversation could not be read into the history."
            return p.Notice(code="transcript_skipped", message=f"{message} {reason_of(source.provider.name, error)}")
        return None

    async def _take(self, source: Source, event: sdk.PastEvent) -> None:
        if isinstance(event, sdk.PastPrompt):
            await self._begin_turn(source, event.text, min(event.time or math.inf, time.time()))
            size = len(event.text)
        else:
            # A turn that has grown since its import goes on as another, with no prompt. So does a very long one,
            # because a transaction holds whole turns.
            if not self._waiting or (self._waiting[-1].size > _TURN_BYTES and event.type != "tool_completed"):
                await self._begin_turn(source, None, self._latest)
            self._waiting[-1].events.append(event)
            size = len(event.to_json())
        self._waiting[-1].size += size + _BYTES_PER_EVENT
        self._waiting_size += size + _BYTES_PER_EVENT

    async def _begin_turn(self, source: Source, prompt: str | None, began_at: float) -> None:
        if self._waiting_size > _BATCH_BYTES:
            await self._write(source)
        self._latest = max(self._latest, began_at)
        self._waiting.append(_PastTurn(prompt, self._latest))

    async def _write(self, source: Source) -> None:
        if not self._waiting:
            return
        turns, self._waiting, self._waiting_size = self._waiting, [], 0
        learn_config(self._agent.config)
        store, session = self._store, self._session
        async with store.transaction():
            turn_ids = [self._write_turn(source, turn) for turn in turns]
            first_prompt = next((turn.prompt for turn in turns if turn.prompt), "")
            title = store.sessions.get(session.session_id).title or title_of([p.TextInput(text=first_prompt)])
            store.sessions.update(session, title=title or None, used_at=p.timestamp(time.time()))
        self.has_added = True
        for turn_id in filter(None, turn_ids):
            archive_turn(store, session, turn_id, self._agent)
        await trio.sleep(0.001)  # Other requests, and other servers' writes, go between the batches.

    def _write_turn(self, source: Source, turn: _PastTurn) -> str | None:
        store, session, name = self._store, self._session, source.provider.name
        if turn.prompt is None and all(event.type == "notice" for event in turn.events):
            store.record_all(session, [(None, event) for event in turn.events], OF_ALL_SESSIONS.mask_json)
            return None
        history, last = store.histories.get(session, name), store.turns.last_started(session)
        knows_all = last is None or (last.start_seq or 0) <= max(history.told_through, history.hidden_through)
        turn_id, first_seq = new_turn_id(), store.mailbox.last_seq(session.key) + 1
        continuation = source.continuation if knows_all else None
        store.turns.add(TurnRecord(session.key, turn_id, "queued", first_seq, provider=name, continuation=continuation))
        if turn.prompt is not None:
            self._journal.add(turn_id, p.UserMessage(input=[p.TextInput(text=turn.prompt)]))
        self._journal.add(turn_id, p.TurnStarted(provider=name, imported=True))
        for event in turn.events:
            if event.type == "notice":
                self._journal.add(turn_id, event)
            else:
                self._items.take(turn_id, event)
        self._items.close_all("interrupted")
        self._journal.add(turn_id, p.TurnCompleted(status="completed"))
        self._journal.write(at=turn.time or None)
        told_through = store.turns.get(session, turn_id).start_seq if knows_all else None
        store.histories.apply(session, name, transitions.answered, told_through)
        return turn_id
