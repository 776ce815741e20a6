"""A runner's open approvals."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from hostler import protocol as p
from hostler.sdk import Answer, Ask
from hostler.store import SessionRecord, Store

from .bounds import cut, cut_changes
from .recorder import Recorder

CANCELLED = Answer("cancelled")


@dataclass
class _Pending:
    turn_id: str | None
    request: str | None
    answer: Answer = CANCELLED
    settled: trio.Event = field(default_factory=trio.Event)


class Approvals:
    def __init__(self, store: Store, session: SessionRecord, recorder: Recorder, on_change: Callable[[], None]) -> None:
        self._store = store
        self._session = session
        self._recorder = recorder
        self._on_change = on_change
        self.pending: dict[str, _Pending] = {}

    async def ask(self, ask: Ask, provider: str, turn_id: str | None, item_id: str | None) -> Answer:
        request = _identity(ask, provider)
        if request and self._store.approvals.is_allowed(self._session, request):
            return Answer("allow")
        approval_id = "approval_" + secrets.token_hex(8)
        pending = self.pending[approval_id] = _Pending(turn_id, request)
        event = p.ApprovalRequested(
            approval_id=approval_id,
            kind=ask.kind,
            title=cut(ask.title),
            item_id=item_id,
            command=ask.command,
            detail=ask.detail,
            changes=cut_changes(ask.changes),
            questions=ask.questions,
        )
        self._recorder.add(turn_id, event)
        self._on_change()
        try:
            await pending.settled.wait()
        finally:
            self._cancel(approval_id)
        return pending.answer

    def settle(self, resolved: p.ApprovalResolved) -> None:
        if pending := self.pending.pop(resolved.approval_id, None):
            if resolved.decision == "allow_session" and pending.request:
                self._store.approvals.allow(self._session, pending.request)
            allowed = resolved.decision != "deny"
            pending.answer = Answer("allow" if allowed else "deny", resolved.message, resolved.answers or {})
            pending.settled.set()
            self._on_change()

    def cancel_all(self, turn_id: str | None) -> None:
        for approval_id in [id for id, pending in self.pending.items() if pending.turn_id == turn_id]:
            self._cancel(approval_id)

    def _cancel(self, approval_id: str) -> None:
        if pending := self.pending.pop(approval_id, None):
            self._recorder.add(pending.turn_id, p.ApprovalResolved(approval_id=approval_id, decision="cancelled"))
            pending.settled.set()
            self._on_change()


def _identity(ask: Ask, provider: str) -> str | None:
    """What `allow_session` remembers. It is hashed because a command may hold a secret."""
    if ask.kind in ("question", "plan"):
        return None
    subject = ask.key or ask.command or sorted(change.path for change in ask.changes or ()) or ask.title
    return hashlib.sha256(ascii((provider, ask.kind, subject)).encode()).hexdigest()
