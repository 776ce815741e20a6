"""A runner's open calls of the app's tools."""

import secrets
from typing import NamedTuple

from hostler import protocol as p
from hostler.store import SessionRecord, Store

from .journal_writer import JournalWriter
from .messages import Request, ToolCall

_CLIENT_GONE = "The app that has this tool is no longer connected."


class _Pending(NamedTuple):
    call: ToolCall
    turn_id: str | None
    client_id: str


class ToolCalls:
    def __init__(self, store: Store, session: SessionRecord, journal: JournalWriter) -> None:
        self._store = store
        self._session = session
        self._journal = journal
        self.pending: dict[str, _Pending] = {}

    def request(self, call: ToolCall, turn_id: str | None) -> None:
        call_id = "call_" + secrets.token_hex(8)
        client_id = self._store.sessions.get(self._session.session_id).tools_client_id or ""
        self.pending[call_id] = _Pending(call, turn_id, client_id)
        requested = p.ToolRequested(call_id=call_id, name=call.name, input=call.input, client_id=client_id)
        self._journal.add(turn_id, requested)
        self.fail_abandoned()

    def settle(self, resolved: p.ToolResolved) -> None:
        if pending := self.pending.pop(resolved.call_id, None):
            pending.call.reply(resolved)

    def fail_abandoned(self) -> None:
        for call_id, pending in list(self.pending.items()):
            if not self._store.is_connected(pending.client_id):
                self._fail(call_id, _CLIENT_GONE)

    def withdraw(self, call: Request | ToolCall) -> None:
        for call_id in [id for id, pending in self.pending.items() if pending.call is call]:
            self._fail(call_id, "The provider no longer waits for the call.")

    def cancel_all(self, turn_id: str) -> None:
        for call_id in [id for id, pending in self.pending.items() if pending.turn_id == turn_id]:
            self._fail(call_id, "The turn ended before the tool answered.")

    def _fail(self, call_id: str, error: str) -> None:
        resolved = p.ToolResolved(call_id=call_id, error=error)
        self._journal.add(self.pending[call_id].turn_id, resolved)
        self.settle(resolved)
