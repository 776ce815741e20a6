"""Stores prompts, steers, interrupts and answers for a runner, which may be in another server.

Each function needs a transaction.
"""

import secrets

from hostler import protocol as p
from hostler.launch.secrets import OF_ALL_SESSIONS
from hostler.store import Command, SessionRecord, Store, TurnRecord
from hostler.text import is_host_command, summary_of

_TITLE_CHARS = 80


def new_turn_id() -> str:
    return "turn_" + secrets.token_hex(8)


def title_of(input: list[p.Input]) -> str:
    title = " ".join(OF_ALL_SESSIONS.mask(summary_of(input))[: 10 * _TITLE_CHARS].split())
    return title if len(title) <= _TITLE_CHARS else title[: _TITLE_CHARS - 1] + "…"


def queue(store: Store, session: SessionRecord, prompt: p.UserMessage, idempotency_key: str | None = None) -> str:
    if idempotency_key is not None and (earlier := store.turns.with_key(session, idempotency_key)):
        if store.event(session, earlier.first_seq, p.UserMessage) != prompt:
            raise p.HostlerError("conflict", "That idempotency_key was used with other input. Use a new key.")
        return earlier.turn_id
    if len(store.turns.queued(session)) >= p.MAX_QUEUED_TURNS:
        message = f"The session already has {p.MAX_QUEUED_TURNS} queued turns. Try again when one has ended."
        raise p.HostlerError("overloaded", message)
    turn_id = new_turn_id()
    seq = store.record(session, turn_id, prompt)
    store.turns.add(TurnRecord(session.key, turn_id, "queued", seq, idempotency_key=idempotency_key))
    title = store.sessions.get(session.session_id).title or title_of(prompt.input) or None
    store.sessions.update(session, title=title, should_run=True)
    store.mailbox.post(session.key, Command("start"))
    return turn_id


def steer(store: Store, session: SessionRecord, input: list[p.Input]) -> p.TurnSteerResult:
    turn = store.turns.running(session)
    message = p.UserMessage(input=input, steer=None if is_host_command(input) else True)
    if not (turn and turn.steerable and message.steer):
        queued = store.turns.get(session, queue(store, session, message))
        return p.TurnSteerResult(turn_id=queued.turn_id, steered=False, seq=queued.first_seq)
    seq = store.record(session, turn.turn_id, message)
    store.mailbox.post(session.key, Command("steer", turn.turn_id, seq))
    return p.TurnSteerResult(turn_id=turn.turn_id, steered=True, seq=seq)


def interrupt(store: Store, session: SessionRecord, turn_id: str | None = None) -> None:
    for turn in store.turns.unfinished(session) if turn_id is None else [store.turns.get(session, turn_id)]:
        if turn.state == "queued":
            store.record(session, turn.turn_id, p.TurnCompleted(status="interrupted"))
        elif turn.state == "running":
            # A later steer must become a turn of its own, and not end with this one.
            store.turns.update(session, turn.turn_id, steerable=False)
            store.mailbox.post(session.key, Command("interrupt", turn.turn_id))


def answer(store: Store, session: SessionRecord, params: p.ApprovalRespondParams) -> p.ApprovalRequested:
    if (approval := store.approvals.find(session, params.approval_id)) is None:
        raise p.HostlerError("not_found", "This session has no such approval.")
    if not approval.pending:
        raise p.HostlerError("already_resolved", "That approval has already been answered or cancelled.")
    request = store.event(session, approval.seq, p.ApprovalRequested)
    asked = [question.id for question in request.questions or ()]
    if unknown := [id for id in params.answers or () if id not in asked]:
        raise p.HostlerError("not_found", f"There is no question {unknown[0]:.100}. Its questions are {asked}.")
    resolved = p.ApprovalResolved(
        approval_id=params.approval_id,
        decision=params.decision,
        message=params.message,
        answers=params.answers,
        add_rules=params.add_rules,
    )
    seq = store.record(session, approval.turn_id, resolved)
    store.mailbox.post(session.key, Command("answer", approval.turn_id, seq))
    return request


def answer_tool_call(store: Store, session: SessionRecord, resolved: p.ToolResolved) -> None:
    if (call := store.tool_calls.find(session, resolved.call_id)) is None:
        raise p.HostlerError("not_found", "This session has no such tool call.")
    if not call.pending:
        raise p.HostlerError("already_resolved", "That tool call has already been answered or cancelled.")
    if store.event(session, call.seq, p.ToolRequested).client_id != store.client_id:
        raise p.HostlerError("conflict", "Another client gave the session's tools, and only that one answers the call.")
    seq = store.record(session, call.turn_id, resolved)
    store.mailbox.post(session.key, Command("tool_answer", call.turn_id, seq))
