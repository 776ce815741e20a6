"""What happens to a finished turn: the archive and the provider's hook. Neither can cost a turn."""

import logging
from collections import deque
from collections.abc import Iterable
from pathlib import Path

import trio

from hostler import protocol as p
from hostler.context import archive
from hostler.sdk import Exchange
from hostler.store import SessionRecord, Store

from .handoff import events_of
from .plans import Plan
from .prompts import summary_of

log = logging.getLogger(__name__)

_HOOK_SECONDS = 30
_ARCHIVED = ("user_message", "turn_started", "turn_completed")
_MAX_RESULT_CHARS = 4 * 1024 * 1024


def archive_turn(
    store: Store, session: SessionRecord, turn_id: str, agent: p.Agent, ended_on: str | None = None
) -> Exchange:
    """`ended_on` is the provider of a turn that has just ended. Of another turn only its record is known."""
    turn = store.turns.get(session, turn_id)
    events = list(events_of(store, session, turn, *_ARCHIVED))
    began_on = next(event.provider for event in events if event.type == "turn_started")
    exchange = Exchange(
        agent_id=session.agent_id,
        session_id=session.session_id,
        turn_id=turn_id,
        provider=ended_on or turn.provider or began_on,
        continuation=store.sessions.slot(session, ended_on).continuation if ended_on else turn.continuation,
        prompt="\n\n".join(summary_of(event.input) for event in events if event.type == "user_message"),
        result=_result(events_of(store, session, turn, "message_completed")),
        status=next(event.status for event in events if event.type == "turn_completed"),
        time=p.timestamp(turn.ended_at or 0),
    )
    try:
        archive(Path(agent.folder), exchange)
    except OSError as error:
        log.warning("Cannot archive a turn of session %s: %s", session.session_id, error)
    return exchange


def _result(events: Iterable[p.Event]) -> str:
    """The turn's messages; of a flood, the newest."""
    kept: deque[str] = deque()
    length, left_out = 0, 0
    for text in (event.text for event in events if event.type == "message_completed"):
        kept.append(text)
        length += len(text)
        while length > _MAX_RESULT_CHARS and len(kept) > 1:
            length -= len(kept.popleft())
            left_out += 1
    if left_out:
        kept.appendleft(f"[{left_out} earlier messages are only in the journal.]")
    return "\n\n".join(kept)


async def call_hook(plan: Plan, exchange: Exchange) -> None:
    try:
        with trio.fail_after(_HOOK_SECONDS):
            await plan.provider.exchange_complete(plan.choice.config, exchange)
    except Exception:
        log.exception("The exchange hook of %s failed.", plan.provider.name)
