"""A runner's open approvals."""

import hashlib
import secrets
from typing import NamedTuple

from hostler import protocol as p
from hostler.sdk import Answer, Ask
from hostler.store import SessionRecord, Store
from hostler.text import cut

from .journal_writer import JournalWriter
from .messages import CANCELLED, Request
from .truncate import cut_changes


class _Pending(NamedTuple):
    request: Request
    turn_id: str | None
    identity: str | None


class Approvals:
    def __init__(self, store: Store, session: SessionRecord, journal: JournalWriter) -> None:
        self._store = store
        self._session = session
        self._journal = journal
        self.pending: dict[str, _Pending] = {}

    def ask(self, request: Request, provider: str, turn_id: str | None, item_id: str | None) -> None:
        ask = request.ask
        identity = _identity(ask, provider)
        if identity and self._store.approvals.is_allowed(self._session, identity):
            request.reply(Answer("allow"))
            return
        approval_id = "approval_" + secrets.token_hex(8)
        self.pending[approval_id] = _Pending(request, turn_id, identity)
        event = p.ApprovalRequested(
            approval_id=approval_id,
            kind=ask.kind,
            title=cut(ask.title),
            item_id=item_id,
            command=ask.command,
            detail=ask.detail,
            changes=cut_changes(ask.changes),
            questions=ask.questions,
            decisions=["allow", "allow_session", "deny"] if identity else ["allow", "deny"],
        )
        self._journal.add(turn_id, event)

    def settle(self, resolved: p.ApprovalResolved) -> None:
        """Needs a transaction."""
        if pending := self.pending.pop(resolved.approval_id, None):
            if resolved.decision == "allow_session" and pending.identity:
                self._store.approvals.allow(self._session, pending.identity)
            allowed = resolved.decision != "deny"
            pending.request.reply(Answer("allow" if allowed else "deny", resolved.message, resolved.answers or {}))

    def withdraw(self, request: Request) -> None:
        self._close([id for id, pending in self.pending.items() if pending.request is request])

    def close_all(self, turn_id: str | None) -> list[Request]:
        """Returns the requests, which the provider still waits for."""
        return self._close([id for id, pending in self.pending.items() if pending.turn_id == turn_id])

    def cancel_all(self, turn_id: str | None) -> None:
        for request in self.close_all(turn_id):
            request.reply(CANCELLED)

    def _close(self, approval_ids: list[str]) -> list[Request]:
        for id in approval_ids:
            self._journal.add(self.pending[id].turn_id, p.ApprovalResolved(approval_id=id, decision="cancelled"))
        return [self.pending.pop(id).request for id in approval_ids]


def _identity(ask: Ask, provider: str) -> str | None:
    """What `allow_session` remembers. It is hashed because a command may hold a secret."""
    if ask.kind in ("question", "plan"):
        return None
    subject = ask.key or ask.command or sorted(change.path for change in ask.changes or ()) or ask.title
    return hashlib.sha256(ascii((provider, ask.kind, subject)).encode()).hexdigest()
