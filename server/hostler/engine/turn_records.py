"""The rows that a runner writes for its turns. Each method that writes needs the journal's transaction."""

from hostler import protocol as p
from hostler.history import transitions
from hostler.launch.spec import LaunchSpec
from hostler.store import SessionRecord, Store, TurnRecord

from .fallbacks import reason_of, return_time
from .journal_writer import JournalWriter
from .turn import Attempt, Turn


class TurnRecords:
    def __init__(self, store: Store, session: SessionRecord, journal: JournalWriter) -> None:
        self._store = store
        self._session = session
        self._journal = journal

    def session(self) -> SessionRecord:
        """As it is now. Any server may have changed it."""
        return self._store.sessions.get(self._session.session_id)

    def next_queued(self) -> TurnRecord | None:
        return next(iter(self._store.turns.queued(self._session)), None)

    def is_queued(self, turn_id: str) -> bool:
        return self._store.turns.get(self._session, turn_id).state == "queued"

    def end_queued(self, turn_id: str, error: p.TurnError | None = None) -> None:
        if self.is_queued(turn_id):
            self._journal.add(turn_id, p.TurnCompleted(status="failed" if error else "interrupted", error=error))

    def begin(self, turn: Turn, *, steerable: bool) -> None:
        if not turn.input:
            first_seq = self._store.mailbox.last_seq(self._session.key) + 1
            self._store.turns.add(TurnRecord(self._session.key, turn.id, "queued", first_seq))
        self._journal.add(turn.id, p.TurnStarted(provider=turn.spec.provider.name))
        self.set_steerable(turn, steerable)

    def set_steerable(self, turn: Turn, steerable: bool) -> None:
        self._store.turns.update(self._session, turn.id, steerable=steerable)

    def cleared(self, turn: Turn) -> None:
        provider = turn.spec.provider
        self._store.histories.apply(self._session, provider.name, transitions.dropped)
        self._store.turns.update(self._session, turn.id, cleared=True)
        message = f"{provider.title} begins a new conversation."
        self._journal.add(turn.id, p.Notice(code="context_cleared", message=message))

    def summarised(self, turn: Turn) -> None:
        provider, start_seq = turn.spec.provider, self._store.turns.get(self._session, turn.id).start_seq
        self._store.histories.apply(self._session, provider.name, transitions.summarised, start_seq or 1)
        self._store.turns.update(self._session, turn.id, provider=provider.name)
        message = f"{provider.title} begins a new conversation from this summary."
        self._journal.add(turn.id, p.Notice(code="context_compacted", message=message))

    def answered(self, turn: Turn, attempt: Attempt) -> None:
        """Records what the provider knows, now that it has answered."""
        session, name = self._session, turn.spec.provider.name
        told_through = self._store.turns.get(session, turn.id).start_seq if attempt.knows_all else None
        self._store.histories.apply(session, name, transitions.answered, told_through)
        if attempt.knows_all:
            continuation = self._store.histories.get(session, name).continuation
            self._store.turns.update(
                session, turn.id, provider=name, continuation=continuation, checkpoint=attempt.checkpoint
            )

    def record_provider(
        self, spec: LaunchSpec, turn_id: str | None, reason: str = "", detail: str | None = None
    ) -> None:
        """Brings the session's record in line with what is about to run."""
        session = self.session()
        provider, model, workspace = spec.provider.name, spec.choice.model, str(spec.real_workspace)
        has_moved = (session.provider, session.fallback) != (provider, spec.fallback)
        if reason or has_moved:
            message = f"{reason} Going on with {spec.label}.".strip()
            self._journal.add(turn_id, p.Notice(code="provider_switched", message=message, detail=detail))
        if has_moved or (session.model, session.workspace) != (model, workspace):
            self._store.sessions.update(
                session, provider=provider, model=model, workspace=workspace, fallback=spec.fallback
            )

    def record_fallback(self, turn: Turn, fallback: LaunchSpec | None, error: p.TurnError) -> None:
        """The turn's provider has failed with `error`, and `fallback` takes over if there is one."""
        session, failed = self.session(), turn.spec
        if fallback is None:
            if failed.fallback is not None:
                # With every choice out, the next turn may as well begin at the first.
                self._store.sessions.update(session, fallback=None, fallback_until=None)
            return
        if failed.fallback is None:
            # After a switch during this turn, the fallback is for this turn alone.
            until = return_time(error) if session.override == failed.session.override else None
            self._store.sessions.update(session, fallback_until=until)
        self._store.turns.update(session, turn.id, provider=fallback.provider.name)
        self.record_provider(fallback, turn.id, reason_of(failed.label, error), error.message)
