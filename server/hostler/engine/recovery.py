"""Closes what a runner left open when it died."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hostler import protocol as p
from hostler.store import Store

from .snapshots import Snapshots


class Failure(NamedTuple):
    """Why a runner ended, in a server that lives on."""

    time: str
    message: str


async def recover(store: Store, snapshots: Snapshots, session_id: str, failure: Failure | None = None) -> str | None:
    """The caller holds the session's lock. Returns the id of the running turn, which is not run again.

    Queued turns stay after a crash. Those that waited for a runner that failed end with it, and say why.
    """
    if (session := store.sessions.find(session_id)) is None or (session.status == "stopped" and not failure):
        return None
    running = store.turns.running(session)
    snapshot, changed_paths = await snapshots.end_crashed_turn(session_id, running.turn_id) if running else (None, [])
    async with store.transaction():
        if snapshot:
            store.snapshots.put(snapshot)
        store.mailbox.take_commands(session.key)
        for approval in store.approvals.pending(session):
            cancelled = p.ApprovalResolved(approval_id=approval.approval_id, decision="cancelled")
            store.record(session, approval.turn_id, cancelled)
        for call in store.tool_calls.pending(session):
            error = "The session's runner ended before the tool answered."
            store.record(session, call.turn_id, p.ToolResolved(call_id=call.call_id, error=error))
        for turn in store.turns.unfinished(session):
            if failure and store.entry(session, turn.first_seq).time <= failure.time:
                end = p.TurnCompleted(status="failed", error=p.TurnError(kind="other", message=failure.message))
            elif turn.state == "running":
                end = p.TurnCompleted(status="interrupted")
            else:
                continue
            end.changed_paths = changed_paths if changed_paths and turn.state == "running" else None
            closers = _closers(store.events_of(session, turn)) if turn.state == "running" else ()
            store.record(session, turn.turn_id, *closers, end)
        if session.status != "stopped":
            store.record(session, None, p.StatusChanged(status="stopped"))
    return running.turn_id if running else None


def _closers(events: Iterable[p.Event]) -> Iterator[p.Event]:
    unfinished: dict[str, tuple[str, list[str]]] = {}
    for event in events:
        if isinstance(event, p.MessageDelta | p.ReasoningDelta):
            unfinished.setdefault(event.item_id, (event.type, []))[1].append(event.text)
        elif isinstance(event, p.ToolStarted):
            unfinished[event.item_id] = event.type, []
        elif isinstance(event, p.MessageCompleted | p.ReasoningCompleted | p.ToolCompleted):
            unfinished.pop(event.item_id, None)
    for item_id, (opened_by, parts) in unfinished.items():
        if opened_by == "tool_started":
            yield p.ToolCompleted(item_id=item_id, status="interrupted")
        else:
            completed = p.MessageCompleted if opened_by == "message_delta" else p.ReasoningCompleted
            yield completed(item_id=item_id, text="".join(parts))
