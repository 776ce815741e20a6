"""What happens to a finished turn: the archive and the provider's hook. Neither can cost a turn."""

import logging
import time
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


def archive_turn(store: Store, session: SessionRecord, turn_id: str, plan: Plan, status: p.TurnStatus) -> Exchange:
    turn = store.turns.get(session, turn_id)
    events = list(events_of(store, session, turn, "user_message", "message_completed"))
    exchange = Exchange(
        agent_id=session.agent_id,
        session_id=session.session_id,
        turn_id=turn_id,
        provider=plan.provider.name,
        continuation=store.sessions.slot(session, plan.provider.name).continuation,
        prompt="\n\n".join(summary_of(event.input) for event in events if event.type == "user_message"),
        result="\n\n".join(event.text for event in events if event.type == "message_completed"),
        status=status,
        time=p.timestamp(time.time()),
    )
    try:
        archive(Path(plan.agent.folder), exchange)
    except OSError as error:
        log.warning("Cannot archive a turn of session %s: %s", session.session_id, error)
    return exchange


async def call_hook(plan: Plan, exchange: Exchange) -> None:
    try:
        with trio.fail_after(_HOOK_SECONDS):
            await plan.provider.exchange_complete(plan.choice.config, exchange)
    except Exception:
        log.exception("The exchange hook of %s failed.", plan.provider.name)
