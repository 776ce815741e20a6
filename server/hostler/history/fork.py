"""Copies a session's finished turns into a new session."""

from collections.abc import Iterator
from dataclasses import replace

import trio

from hostler import protocol as p
from hostler.launch.spec import LaunchSpec
from hostler.store import Entry, SessionRecord, Store, TurnRecord

from .transitions import forked

_OF_THE_PROCESS = ("status_changed", "provider_started", "approval_requested", "approval_resolved", "tool_output")
_BATCH_EVENTS = 2000
_BATCH_BYTES = 1024 * 1024


async def fork_session(
    store: Store, source: SessionRecord, fork: SessionRecord, spec: LaunchSpec, before_turn_id: str | None
) -> SessionRecord:
    """`fork` is reserved. The last of many short transactions adds it, so nobody sees half a fork."""
    async with store.transaction():
        started = list(store.turns.started_after(source, 0))
        end = _end_of_copy(store, source, before_turn_id)
        history = store.histories.get(source, spec.provider.name)
    kept = [turn for turn in started if turn.state == "done" and (turn.start_seq or 0) < end]
    new_seqs = await _copy_events(store, source, fork, kept, end)
    can_copy = spec.provider.capabilities.native_fork and history.cwd == str(spec.workspace)
    is_whole = len(kept) == len(started)
    history = forked(history, spec.provider.name, kept, new_seqs, is_whole=is_whole, can_copy=bool(can_copy))
    async with store.transaction():
        store.sessions.get(source.session_id)  # Another window may have deleted it during the copy.
        fork = store.sessions.add(fork)
        store.histories.put(fork, spec.provider.name, history)
        for turn in reversed(kept):
            if turn.reverted_seq and turn.reverted_seq not in new_seqs:
                # A revert that came after the end of the copy has changed the files all the same.
                new_seqs[turn.reverted_seq] = store.mailbox.append(fork.key, [store.entry(source, turn.reverted_seq)])
            store.turns.add(_moved(turn, fork, new_seqs))
    return fork


def _end_of_copy(store: Store, source: SessionRecord, before_turn_id: str | None) -> int:
    if before_turn_id is None:
        return store.mailbox.last_seq(source.key) + 1
    if start_seq := store.turns.get(source, before_turn_id).start_seq:
        return start_seq
    raise p.HostlerError("conflict", "That turn never started, so there is nothing to rewind.")


def _moved(turn: TurnRecord, fork: SessionRecord, new_seqs: dict[int, int]) -> TurnRecord:
    return replace(
        turn,
        session=fork.key,
        idempotency_key=None,
        first_seq=new_seqs[turn.first_seq],
        start_seq=turn.start_seq and new_seqs[turn.start_seq],
        end_seq=turn.end_seq and new_seqs[turn.end_seq],
        reverted_seq=turn.reverted_seq and new_seqs[turn.reverted_seq],
    )


async def _copy_events(
    store: Store, source: SessionRecord, fork: SessionRecord, kept: list[TurnRecord], end: int
) -> dict[int, int]:
    """Returns the new `seq` of each event that a turn's record or another event points to."""
    turn_ids = {turn.turn_id for turn in kept}
    marks = {seq for turn in kept for seq in (turn.first_seq, turn.start_seq, turn.end_seq, turn.reverted_seq)}
    new_seqs: dict[int, int] = {}
    for page in _pages(store, source, end):
        batch = [one for one in page if (one.turn_id in turn_ids if one.turn_id else one.type not in _OF_THE_PROCESS)]
        numbered = enumerate(batch, store.mailbox.last_seq(fork.key) + 1)
        new_seqs |= {entry.seq: seq for seq, entry in numbered if entry.seq in marks or entry.type == "user_message"}
        async with store.transaction():
            store.mailbox.append(fork.key, [_renumbered(entry, new_seqs) for entry in batch])
        await trio.sleep(0.001)  # Other requests, and other servers' writes, go between the batches.
    return new_seqs


def _renumbered(entry: Entry, new_seqs: dict[int, int]) -> Entry:
    if entry.type != "steer_resolved":
        return entry
    event = entry.event_as(p.SteerResolved)
    return entry._replace(body=event.model_copy(update={"seq": new_seqs[event.seq]}).to_json())


def _pages(store: Store, source: SessionRecord, end: int) -> Iterator[list[Entry]]:
    after = 0
    while page := store.mailbox.page(source.key, after=after, before=end, limit=_BATCH_EVENTS, size=_BATCH_BYTES)[0]:
        yield page
        after = page[-1].seq
