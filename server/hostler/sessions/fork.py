"""Copies a session's finished turns into a new session."""

from itertools import islice, takewhile

from hostler import protocol as p
from hostler.store import SessionRecord, Store, TurnRecord

from .plans import Plan

_OF_THE_PROCESS = ("status_changed", "provider_started", "approval_requested", "approval_resolved", "tool_output")


def copy_history(store: Store, source: SessionRecord, fork: SessionRecord, plan: Plan, before: str | None) -> None:
    started = list(store.turns.started_after(source, 0))
    cut = store.turns.get(source, before) if before is not None else None
    if cut and cut.start_seq is None:
        raise p.HostlerError("conflict", f"Turn {before} never started, so there is nothing to rewind.")
    end = cut.start_seq if cut and cut.start_seq else store.mailbox.last_seq(source.key) + 1
    kept = [turn for turn in started if turn.state == "done" and (turn.start_seq or 0) < end]
    seqs = _copy_events(store, source, fork, kept, end)
    max_seq = store.mailbox.last_seq(fork.key)
    for turn in kept:
        places = {name: seqs[getattr(turn, name)] for name in ("first_seq", "start_seq", "end_seq")}
        # A revert that came after the cut has changed the files all the same.
        reverted_seq = turn.reverted_seq and seqs.get(turn.reverted_seq, max_seq)
        own = {"session": fork.key, "idempotency_key": None, "reverted_seq": reverted_seq}
        store.turns.add(**vars(turn) | places | own)
    name = plan.provider.name
    slot = store.sessions.slot(source, name)
    floor, seen = (
        next((seqs[turn.start_seq] for turn in kept if (turn.start_seq or 0) <= seq), 0)
        for seq in (slot.floor, slot.seen)
    )
    store.sessions.update_slot(fork, name, floor=floor)
    if not plan.provider.capabilities.native_fork or slot.cwd != str(plan.workspace):
        return
    remembered = takewhile(lambda turn: not turn.cleared, kept)
    base = next((t for t in remembered if t.provider == name and t.continuation == slot.continuation), None)
    if base and base.checkpoint:
        seen = seqs[base.start_seq]
        store.sessions.update_slot(fork, name, fork_of=base.continuation, fork_checkpoint=base.checkpoint, seen=seen)
    elif len(kept) == len(started) and slot.standing == "known":
        store.sessions.update_slot(fork, name, fork_of=slot.continuation, seen=seen)


def _copy_events(
    store: Store, source: SessionRecord, fork: SessionRecord, kept: list[TurnRecord], end: int
) -> dict[int | None, int]:
    """Returns the new `seq` of the first, the starting and the last event of each turn, and of its revert."""
    turn_ids = {turn.turn_id for turn in kept}
    marks = {seq for turn in kept for seq in (turn.first_seq, turn.start_seq, turn.end_seq, turn.reverted_seq)}
    entries = (
        entry
        for entry in store.mailbox.entries(source.key, 1, end - 1)
        if (entry.turn_id in turn_ids if entry.turn_id else entry.type not in _OF_THE_PROCESS)
    )
    seqs: dict[int | None, int] = {}
    while batch := list(islice(entries, 256)):
        first = store.mailbox.append(fork.key, batch)
        seqs |= {entry.seq: seq for seq, entry in enumerate(batch, first) if entry.seq in marks}
    return seqs
