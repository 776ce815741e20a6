"""What one client follows. Each feed is a cursor into the store, so a slow client costs no memory."""

import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import trio

from hostler import protocol as p
from hostler.agents import Agents
from hostler.rpc import RawJson
from hostler.store import SessionRecord, Store

log = logging.getLogger(__name__)

_PAGE_EVENTS = 500
_PAGE_BYTES = 256 * 1024
_RETRY_SECONDS = 1


@dataclass
class _Feed:
    session: SessionRecord
    cursor: int
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)


class Feeds:
    def __init__(
        self,
        store: Store,
        agents: Agents,
        tasks: trio.Nursery,
        notify: Callable[[str, Any], None],
        has_room: Callable[[], Awaitable[None]],
    ) -> None:
        self._store = store
        self._agents = agents
        self._tasks = tasks
        self._notify = notify
        self._has_room = has_room
        self._feeds: dict[str, _Feed] = {}
        self._pauses = Counter[str]()
        self._resumed = trio.lowlevel.ParkingLot()
        self._revision: int | None = None
        self._last_failure: str | None = None
        self.on_deleted: Callable[[str], None] = lambda session_id: None
        """Called when a followed session is deleted. Its last events may never be sent."""

    def subscribe(self, session: SessionRecord, after_seq: int | None) -> int:
        """Returns the journal's last `seq`. With no `after_seq` a feed that exists goes on from where it is."""
        last_seq = self._store.mailbox.last_seq(session.key)
        if after_seq is not None or session.session_id not in self._feeds:
            self.unsubscribe(session.session_id)
            feed = self._feeds[session.session_id] = _Feed(session, last_seq if after_seq is None else after_seq)
            self._tasks.start_soon(self._follow, feed)
        return last_seq

    def unsubscribe(self, session_id: str) -> None:
        if feed := self._feeds.pop(session_id, None):
            feed.scope.cancel()

    @contextmanager
    def paused(self, session_id: str) -> Iterator[None]:
        """Sends none of the session's events during the block, even if the subscription begins inside it."""
        self._pauses[session_id] += 1
        try:
            yield
        finally:
            self._pauses[session_id] -= 1
            if not self._pauses[session_id]:
                del self._pauses[session_id]
                self._resumed.unpark_all()

    def watch(self) -> None:
        # A failing store must not fail `initialize`. From revision 0, everything is sent once the store works.
        self._revision = 0
        with suppress(p.HostlerError):
            self._revision = self._store.revisions.latest()
        self._tasks.start_soon(self._follow_changes)

    async def catch_up(self) -> None:
        """Sends what is left, before the server exits."""
        try:
            for feed in list(self._feeds.values()):
                while self._send_events(feed):
                    await self._has_room()
            while self._revision is not None and self._send_changes():
                await self._has_room()
        except Exception as error:
            self._log(error)

    async def _follow(self, feed: _Feed) -> None:
        with feed.scope:
            while True:
                await self._has_room()
                while feed.session.session_id in self._pauses:
                    await self._resumed.park()
                if feed.scope.cancel_called:
                    return
                changed = self._store.mailbox.next_append(feed.session.key)
                await self._send_or_wait(lambda: self._send_events(feed), changed)

    async def _follow_changes(self) -> None:
        while True:
            await self._has_room()
            await self._send_or_wait(self._send_changes, self._store.revisions.next_revision())

    async def _send_or_wait(self, send: Callable[[], bool], changed: trio.Event) -> None:
        try:
            if send():
                await trio.lowlevel.checkpoint()
            else:
                await changed.wait()
        except Exception as error:
            # A repeated failure is logged once, because a log that nobody reads would fill its pipe and block us.
            if self._last_failure != str(error):
                self._last_failure = str(error)
                self._log(error)
            await trio.sleep(_RETRY_SECONDS)

    def _log(self, error: Exception) -> None:
        if not isinstance(error, p.HostlerError):
            try:
                self._store.database.check()
            except p.HostlerError as damage:
                error = damage
        log.warning("Cannot send events: %s", error, exc_info=None if isinstance(error, p.HostlerError) else error)

    def _send_events(self, feed: _Feed) -> bool:
        """True if there is more."""
        session = feed.session
        if not self._store.sessions.find(session.session_id):
            self.unsubscribe(session.session_id)
            self.on_deleted(session.session_id)
            return False
        page = self._store.mailbox.page(session.key, after=feed.cursor, limit=_PAGE_EVENTS, size=_PAGE_BYTES)
        for entry in page.entries:
            self._notify("session/event", RawJson(entry.to_json(session.session_id)))
            feed.cursor = entry.seq
        return page.has_more

    def _send_changes(self) -> bool:
        if (self._revision or 0) > self._store.revisions.latest():
            self._revision = 0  # The store was replaced.
        changes = self._store.revisions.since(self._revision or 0)
        for revision, noun, id in changes:
            change: p.Model
            if noun == "agent":
                change = p.AgentChanged(
                    agent_id=id, agent=self._agents.read(id) if self._store.agents.get(id) else None
                )
            else:
                session = self._store.sessions.find(id)
                change = p.SessionChanged(session_id=id, session=self._agents.describe(session) if session else None)
            self._notify(f"{noun}/changed", change.to_wire())
            self._revision = revision
        return bool(changes)
