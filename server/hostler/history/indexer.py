"""Keeps the search index up with the journals, in short steps. Any number of servers may do so at once."""

import logging
from dataclasses import dataclass

import trio

from hostler.agents import Agents
from hostler.store import Pending, Progress, Store

from .search_text import SEARCHED_TYPES, SearchText
from .words import tokens_of

log = logging.getLogger(__name__)

_DELAY_SECONDS = 2
_BACKGROUND_PAUSE_SECONDS = 0.03
_RETRY_SECONDS = 30
_STEP_SESSIONS = 32
_STEP_EVENTS = 2000
_STEP_CHARS = 64 * 1024


@dataclass
class _Batch:
    """The part of one session that a step adds."""

    pending: Pending
    progress: Progress
    texts: dict[int, str]
    """By `seq`."""
    chars: int

    def tokens(self) -> list[tuple[int, str]]:
        return [(seq, tokens_of(text)) for seq, text in self.texts.items()]


class Indexer:
    def __init__(self, store: Store, agents: Agents) -> None:
        self._store = store
        self._agents = agents

    async def run(self) -> None:
        """Catches up a little after each change to a session, so a turn does not wait for it, nor a start."""
        changed = self._store.revisions.next_revision()
        while True:
            await changed.wait()
            await trio.sleep(_DELAY_SECONDS)
            changed = self._store.revisions.next_revision()
            try:
                await self.catch_up(_BACKGROUND_PAUSE_SECONDS)
            except Exception as error:
                # A search meets the same failure, and reports it.
                log.debug("Cannot index the sessions yet: %r", error)
                await trio.sleep(_RETRY_SECONDS)

    async def catch_up(self, pause: float = 0.001) -> None:
        """Returns when the index has all that was in the store at the call, unless a shard was emptied meanwhile."""
        texts, first = SearchText(self._store, self._agents), 0
        # One pass over the sessions, since those that stream are behind again at once.
        while sessions := self._store.search.pending(first, _STEP_SESSIONS):
            first = await self._step(texts, sessions)
            await trio.sleep(pause)  # Other servers' writes go here.

    async def _step(self, texts: SearchText, sessions: list[Pending]) -> int:
        """Returns the key of the session to go on from."""
        batches, events, chars = list[_Batch](), _STEP_EVENTS, _STEP_CHARS
        for pending in sessions:
            batches.append(batch := self._read(texts, pending, events, chars))
            events -= batch.progress.through - pending.progress.through
            chars -= batch.chars
            if events <= 0 or chars <= 0:
                break
        # The text is split before the write lock is taken, so other servers wait only for the writes.
        tokens = [await _tokens(batch) for batch in batches]
        async with self._store.transaction():
            written = list(map(self._write, batches, tokens))
        if not all(written):
            return sessions[written.index(False)].progress.session
        last = batches[-1].progress.session
        return last + 1 if events > 0 and chars > 0 else last

    def _read(self, texts: SearchText, pending: Pending, max_events: int, max_chars: int) -> _Batch:
        session, start, _ = pending.progress
        through = min(self._store.mailbox.last_seq(session), start + max_events)
        events, chars = dict[int, str](), 0
        for entry in self._store.mailbox.entries(session, start + 1, through, SEARCHED_TYPES):
            if text := texts.of_event(pending.agent_id, entry):
                events[entry.seq] = text
            chars += len(entry.body)
            if chars >= max_chars:
                through = entry.seq
                break
        title_tokens = tokens_of(texts.of_title(pending.agent_id, pending.title))
        return _Batch(pending, Progress(session, through, title_tokens), events, chars)

    def _write(self, batch: _Batch, tokens: list[tuple[int, str]]) -> bool:
        has_all_events = batch.progress.through == self._store.mailbox.last_seq(batch.progress.session)
        return self._store.search.add(batch.pending, batch.progress, tokens, has_all_events=has_all_events)


async def _tokens(batch: _Batch) -> list[tuple[int, str]]:
    """One large event can take the batch far past a step's size, and would then hold up the server."""
    if batch.chars > 2 * _STEP_CHARS:
        return await trio.to_thread.run_sync(batch.tokens, abandon_on_cancel=True)
    return batch.tokens()
