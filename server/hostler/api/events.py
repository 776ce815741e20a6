"""Reading and following a session's journal."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from hostler import protocol as p
from hostler.engine.supervisor import Supervisor
from hostler.store import Store

from .feeds import Feeds

R = TypeVar("R", bound=p.Model)

_PAGE_BYTES = 4 * 1024 * 1024


@dataclass(frozen=True)
class Serialized(Generic[R]):
    """A result that is already JSON, since the journal is stored as that."""

    text: str

    def to_json(self) -> str:
        return self.text


class EventsApi:
    def __init__(self, store: Store, supervisor: Supervisor, feeds: Feeds) -> None:
        self._store = store
        self._supervisor = supervisor
        self._feeds = feeds

    async def subscribe(self, params: p.EventsSubscribeParams) -> p.EventsSubscribeResult:
        session = await self._supervisor.current(params.session_id)
        return p.EventsSubscribeResult(last_seq=self._feeds.subscribe(session, params.after_seq))

    async def unsubscribe(self, params: p.SessionParams) -> p.Empty:
        self._feeds.unsubscribe(self._store.sessions.get(params.session_id).session_id)
        return p.Empty()

    async def read(self, params: p.EventsReadParams) -> Serialized[p.EventsReadResult]:
        session = await self._supervisor.current(params.session_id)
        page = self._store.mailbox.page(
            session.key,
            after=params.after_seq,
            before=params.before_seq,
            limit=min(params.limit or 1000, 10_000),
            size=_PAGE_BYTES,
            deltas=params.deltas is not False,
        )
        events = ",".join(entry.to_json(session.session_id) for entry in page.entries)
        return Serialized(f'{{"events":[{events}],"has_more":{"true" if page.has_more else "false"}}}')
