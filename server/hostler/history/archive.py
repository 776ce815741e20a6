"""What happens to a finished turn: the archive and the provider's hook. A failure of either is only logged."""

import logging
from collections import deque
from collections.abc import Iterable

import trio

from hostler import protocol as p
from hostler.context import archive
from hostler.launch.folders import SessionFolders
from hostler.launch.secrets import OF_ALL_SESSIONS, learn_config
from hostler.launch.spec import LaunchSpec
from hostler.sdk import Exchange
from hostler.store import SessionRecord, Store
from hostler.text import summary_of

log = logging.getLogger(__name__)

_HOOK_SECONDS = 30
_ARCHIVED = ("user_message", "turn_started", "turn_completed")
_MAX_RESULT_CHARS = 4 * 1024 * 1024


def archive_turn(
    store: Store, session: SessionRecord, turn_id: str, agent: p.Agent, ended_on: str | None = None
) -> Exchange:
    """`ended_on` is the provider of a turn that has just ended. For an older turn, its record says which."""
    turn = store.turns.get(session, turn_id)
    events = list(store.delivered_events_of(session, turn, *_ARCHIVED))
    began_on = next(event.provider for event in events if event.type == "turn_started")
    prompt = "\n\n".join(summary_of(event.input) for event in events if event.type == "user_message")
    learn_config(agent.config)
    exchange = Exchange(
        agent_id=session.agent_id,
        session_id=session.session_id,
        turn_id=turn_id,
        provider=ended_on or turn.provider or began_on,
        continuation=store.histories.get(session, ended_on).continuation if ended_on else turn.continuation,
        prompt=OF_ALL_SESSIONS.mask(prompt),
        result=_result(store.events_of(session, turn, "message_completed")),
        status=next(event.status for event in events if event.type == "turn_completed"),
        time=store.entry(session, turn.end_seq or 0).time,
    )
    try:
        archive(SessionFolders(store.home, agent, session).records, exchange)
    except OSError as error:
        log.warning("Cannot archive a turn of session %s: %s", session.session_id, error)
    return exchange


def _result(events: Iterable[p.Event]) -> str:
    """The turn's messages, or the newest of them if they are too long."""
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


async def call_hook(spec: LaunchSpec, exchange: Exchange) -> None:
    try:
        with trio.fail_after(_HOOK_SECONDS):
            await spec.provider.exchange_complete(spec.choice.config, exchange)
    except Exception:
        log.exception("The exchange hook of %s failed.", spec.provider.name)
