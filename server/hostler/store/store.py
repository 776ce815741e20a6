"""All that is kept in a home's database."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

from hostler import protocol as p

from .agents import AgentTable
from .approvals import ApprovalRecord, ApprovalTable
from .bells import Bells
from .changes import Changes
from .database import Database
from .locks import RunnerLocks
from .mailbox import Entry, Mailbox
from .reserve import Reserve
from .sessions import SessionRecord, SessionTable
from .sqlite_mailbox import SqliteMailbox
from .turns import TurnTable


class Store:
    """Opens its file at first use. A failure of the disk or the file raises a `storage` error."""

    def __init__(self, home: Path) -> None:
        self.database = Database(home / "hostler.db")
        self.atomic = self.database.atomic
        self.reserve = Reserve(home / "reserve")
        self._bells = Bells()
        # Anything may have changed while it was closed. It may even be another file.
        self.database.on_open = self._bells.ring_all
        self.changes = Changes(self.database, self._bells)
        self.agents = AgentTable(self.database, self.changes)
        self.sessions = SessionTable(self.database, self.changes)
        self.turns = TurnTable(self.database)
        self.approvals = ApprovalTable(self.database)
        self.mailbox: Mailbox = SqliteMailbox(self.database, self._bells, RunnerLocks(home / "runners.lock"))

    async def follow_other_servers(self) -> None:
        await self._bells.ring_for_other_processes(self.database)

    def entry(self, session: SessionRecord, seq: int) -> Entry:
        for entry in self.mailbox.entries(session.key, seq, seq):
            return entry
        raise p.HostlerError.damaged(f"The store lacks event {seq} of session {session.session_id}")

    def record(self, session: SessionRecord, turn_id: str | None, *events: p.Event) -> int:
        """Journals events and returns the last `seq`."""
        return self.record_all(session, [(turn_id, event) for event in events])

    def record_all(
        self, session: SessionRecord, events: Iterable[tuple[str | None, p.Event]], scrub: Callable[[str], str] = str
    ) -> int:
        """Keeps the tables in step with the journal. A second resolution of one approval is left out."""
        now, entries = p.timestamp(time.time()), list[Entry]()
        with self.atomic():
            seq = self.mailbox.last_seq(session.key)
            for turn_id, event in events:
                if isinstance(event, p.ApprovalResolved) and not self.approvals.resolve(session, event.approval_id):
                    continue
                seq += 1
                self._project(session, turn_id, event, seq)
                body = scrub(event.to_json())
                entries.append(Entry(now, turn_id, event.type, vars(event).get("item_id"), body))
            self.mailbox.append(session.key, entries)
        return seq

    def _project(self, session: SessionRecord, turn_id: str | None, event: p.Event, seq: int) -> None:
        if event.type == "status_changed":
            self.sessions.update(session, status=event.status)
        elif event.type == "approval_requested":
            self.approvals.add(session, ApprovalRecord(event.approval_id, seq, turn_id, pending=True))
        elif event.type == "turn_started" and turn_id:
            self.turns.update(session, turn_id, state="running", start_seq=seq)
        elif event.type == "turn_completed" and turn_id:
            self.turns.update(session, turn_id, state="done", end_seq=seq, ended_at=time.time())
