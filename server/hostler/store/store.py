"""All that is kept in a home's database."""

import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import trio

from hostler import protocol as p
from hostler.platform.locks import NumberedLocks

from .agents import AgentTable
from .approvals import ApprovalRecord, ApprovalTable
from .database import Database
from .disk_reserve import DiskReserve
from .mailbox import MAX_SEQ, E, Entry, Mailbox
from .notifier import Notifier
from .prompt_masks import PromptMaskTable
from .provider_histories import ProviderHistoryTable
from .provider_reports import ProviderReportTable
from .revisions import Revisions
from .search_index import SearchIndex
from .sessions import SessionRecord, SessionTable
from .snapshots import SnapshotTable
from .sqlite_mailbox import SqliteMailbox
from .steers import SteerTable
from .tool_calls import ToolCallRecord, ToolCallTable
from .turns import TurnRecord, TurnTable
from .usage import UsageTable


def session_folder(home: Path, session_id: str) -> Path:
    return home / "sessions" / session_id


def state_folder(home: Path, state_id: str) -> Path:
    return home / "state" / state_id


class Store:
    """Opens its file at first use. A failure of the disk or the file raises a `storage` error.

    Reads never wait. Every write belongs inside `async with store.transaction()`.
    """

    def __init__(self, home: Path, find_secrets: Callable[[str], Iterable[tuple[int, int]]] = lambda _: ()) -> None:
        """`find_secrets` gives the start and length of each secret in an event's JSON."""
        self.home = home
        self._notifier = Notifier(home / "servers")
        self.database = Database(home / "hostler.db", self._notifier)
        self.transaction = self.database.transaction
        self.disk_reserve = DiskReserve(home / "reserve")
        self.revisions = Revisions(self.database, self._notifier)
        self.agents = AgentTable(self.database, self.revisions)
        self.sessions = SessionTable(self.database, self.revisions)
        self.histories = ProviderHistoryTable(self.database)
        self.reports = ProviderReportTable(self.database)
        self.steers = SteerTable(self.database)
        self.turns = TurnTable(self.database)
        self.snapshots = SnapshotTable(self.database)
        self.approvals = ApprovalTable(self.database)
        self.tool_calls = ToolCallTable(self.database)
        self.search = SearchIndex(self.database)
        self.prompt_masks = PromptMaskTable(self.database, find_secrets)
        self.usage = UsageTable(self.database)
        self.mailbox: Mailbox = SqliteMailbox(self.database, self._notifier, NumberedLocks(home / "runners.lock"))

    async def run(self) -> None:
        """Hears of other servers' commits and syncs our own, until it is cancelled."""
        async with trio.open_nursery() as tasks:
            tasks.start_soon(self._notifier.listen)
            tasks.start_soon(self.database.keep_synced)
            tasks.start_soon(self.database.finish_upgrades)

    def close(self) -> None:
        self.database.close()
        self._notifier.close()

    @property
    def client_id(self) -> str:
        """A server has one client, so the server's name stands for both."""
        return self._notifier.servers.name

    def is_connected(self, client_id: str) -> bool:
        """The end of any server sets each event that `mailbox` has given out."""
        return self._notifier.servers.is_alive(client_id)

    def entry(self, session: SessionRecord, seq: int) -> Entry:
        entry = next(self.mailbox.entries(session.key, seq, seq), None)
        if entry is None:
            raise p.HostlerError.damaged(f"The store lacks event {seq} of session {session.session_id}")
        return entry

    def event(self, session: SessionRecord, seq: int, kind: type[E]) -> E:
        return self.entry(session, seq).event_as(kind)

    def events_of(self, session: SessionRecord, turn: TurnRecord, *types: str) -> Iterator[p.Event]:
        return (entry.event for entry in self._entries_of(session, turn, *types))

    def delivered_events_of(self, session: SessionRecord, turn: TurnRecord, *types: str) -> Iterator[p.Event]:
        """Without the steers that were not delivered. The user may send those again, so no model may learn of them."""
        undelivered = None
        for entry in self._entries_of(session, turn, *types):
            event = entry.event
            if undelivered is None and event.type == "user_message" and event.steer:
                receipts = self._entries_of(session, turn, "steer_resolved")
                undelivered = {
                    one.seq for one in (each.event_as(p.SteerResolved) for each in receipts) if not one.delivered
                }
            if entry.seq not in (undelivered or ()):
                yield event

    def _entries_of(self, session: SessionRecord, turn: TurnRecord, *types: str) -> Iterator[Entry]:
        spans = [(turn.first_seq, turn.end_seq or MAX_SEQ)]
        if turn.start_seq and turn.start_seq > turn.first_seq + 1:
            # Between a turn's prompt and its start lie all the turns that it waited for.
            spans = [(turn.first_seq, turn.first_seq), (turn.start_seq, turn.end_seq or MAX_SEQ)]
        entries = (entry for first, last in spans for entry in self.mailbox.entries(session.key, first, last, types))
        return (entry for entry in entries if entry.turn_id == turn.turn_id)

    def record(self, session: SessionRecord, turn_id: str | None, *events: p.Event) -> int:
        """Journals events and returns the last `seq`."""
        return self.record_all(session, [(turn_id, event) for event in events])

    def record_all(
        self,
        session: SessionRecord,
        events: Iterable[tuple[str | None, p.Event]],
        scrub: Callable[[str], str] = str,
        *,
        at: float | None = None,
    ) -> int:
        """Keeps the tables in step with the journal. A second resolution of one request is left out."""
        now, entries = p.timestamp(time.time() if at is None else at), list[Entry]()
        seq = self.mailbox.last_seq(session.key)
        for turn_id, event in self._with_undelivered_steers(session, events):
            if isinstance(event, p.ApprovalResolved) and not self.approvals.resolve(session, event.approval_id):
                continue
            if isinstance(event, p.ToolResolved) and not self.tool_calls.resolve(session, event.call_id):
                continue
            seq += 1
            self._update_tables(session, turn_id, event, seq, now)
            entries.append(Entry(now, turn_id, event.type, vars(event).get("item_id"), scrub(event.to_json())))
        self.mailbox.append(session.key, entries)
        for entry in entries:
            self._note_secrets(session, entry)
        return seq

    def _with_undelivered_steers(
        self, session: SessionRecord, events: Iterable[tuple[str | None, p.Event]]
    ) -> Iterator[tuple[str | None, p.Event]]:
        """However a turn ends, and in whichever server, the steers that still wait are resolved first."""
        for turn_id, event in events:
            if event.type == "turn_completed":
                for seq in self.steers.waiting(session, turn_id):
                    yield turn_id, p.SteerResolved(seq=seq, delivered=False)
            yield turn_id, event

    def _note_secrets(self, session: SessionRecord, entry: Entry) -> None:
        """The server that runs a turn may know more keys than the one that took its prompt, as from the keyring."""
        if entry.type == "user_message":
            self.prompt_masks.add(entry)
        elif entry.type == "provider_started" and (turns := self.turns.unfinished(session)):
            self._mask_prompts(session, turns[0].first_seq, MAX_SEQ)
        elif entry.type == "turn_completed" and entry.turn_id:
            for turn in self.turns.copies_of(entry.turn_id):
                if turn.session == session.key:
                    self._mask_prompts(session, turn.first_seq, turn.end_seq or MAX_SEQ)

    def _mask_prompts(self, session: SessionRecord, first: int, last: int) -> None:
        for prompt in self.mailbox.entries(session.key, first, last, ["user_message"]):
            if self.prompt_masks.add(prompt) and (now := self.sessions.find(session.session_id)) and now.title:
                self.sessions.update(session, title=self.prompt_masks.masked_title(prompt, now.title))

    async def erase(self, session: int) -> None:
        """Removes what the tables hold of a session that has been deleted."""
        await self.search.erase(session)
        await self.mailbox.erase(session)
        async with self.transaction():
            self.prompt_masks.remove_unused()

    def _update_tables(self, session: SessionRecord, turn_id: str | None, event: p.Event, seq: int, now: str) -> None:
        if event.type == "status_changed":
            self.sessions.update(session, status=event.status)
        elif event.type == "approval_requested":
            self.approvals.add(session, ApprovalRecord(event.approval_id, seq, turn_id, pending=True))
        elif event.type == "tool_requested":
            self.tool_calls.add(session, ToolCallRecord(event.call_id, seq, turn_id, pending=True))
        elif event.type == "user_message":
            self.sessions.update(session, used_at=now)
            if event.steer and turn_id:
                self.steers.add(session, turn_id, seq)
        elif event.type == "steer_resolved":
            self.steers.remove(session, event.seq)
        elif event.type == "turn_started" and turn_id:
            self.turns.update(session, turn_id, state="running", start_seq=seq)
        elif event.type == "turn_completed" and turn_id:
            self.turns.update(session, turn_id, state="done", end_seq=seq)
            if event.status == "completed":  # A restart ends turns in the other ways, and is no use.
                self.sessions.update(session, used_at=now)
            if event.usage:
                self.sessions.update(session, usage=event.usage.plus(self.sessions.get(session.session_id).usage))
