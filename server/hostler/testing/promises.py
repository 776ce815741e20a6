"""The promises of a session's event stream, whatever its provider did."""

from collections import defaultdict
from typing import Any

Json = dict[str, Any]

_TURN_ONLY = {"user_message", "steer_resolved", "turn_started", "turn_completed"}


def open_turns(journal: list[Json]) -> set[str]:
    turns = {entry["turn_id"] for entry in journal if "turn_id" in entry}
    return turns - {entry["turn_id"] for entry in journal if entry["event"]["type"] == "turn_completed"}


def check_promises(journal: list[Json]) -> None:
    """Check the whole journal, as `events/read` returns it, of a session with no turn in progress."""
    assert [entry["seq"] for entry in journal] == list(range(1, len(journal) + 1)), "seq has a gap"
    turns = defaultdict(list)
    for entry in journal:
        if "turn_id" in entry:
            turns[entry["turn_id"]].append(entry["event"])
        else:
            assert entry["event"]["type"] not in _TURN_ONLY, f"no turn_id on {entry}"
    for turn_id, events in turns.items():
        types = [event["type"] for event in events]
        assert types.count("turn_completed") == 1, f"turn {turn_id} did not complete exactly once: {types}"
        assert types[-1] == "turn_completed", f"turn {turn_id} has events after its end: {types}"
        _check_text(events, "message")
        _check_text(events, "reasoning")
        _check_pairs(events, "tool_started", "tool_completed", "item_id")
    _check_pairs([entry["event"] for entry in journal], "approval_requested", "approval_resolved", "approval_id")
    _check_steers(journal)


def _check_steers(journal: list[Json]) -> None:
    waiting = set()
    for entry in journal:
        event = entry["event"]
        if event["type"] == "user_message" and event.get("steer"):
            waiting.add((entry["turn_id"], entry["seq"]))
        elif event["type"] == "steer_resolved":
            assert (entry["turn_id"], event["seq"]) in waiting, f"a steer_resolved with no waiting steer: {entry}"
            waiting.remove((entry["turn_id"], event["seq"]))
    assert not waiting, f"no steer_resolved for {waiting}"


def _check_text(events: list[Json], kind: str) -> None:
    deltas = defaultdict(list)
    for event in events:
        if event["type"] == f"{kind}_delta":
            deltas[event["item_id"]].append(event["text"])
        elif event["type"] == f"{kind}_completed":
            assert "".join(deltas.pop(event["item_id"], [])) == event["text"], f"the deltas do not add up to {event}"
    assert not deltas, f"no {kind}_completed for {list(deltas)}"


def _check_pairs(events: list[Json], opening: str, closing: str, key: str) -> None:
    pending = set()
    for event in events:
        if event["type"] == opening:
            assert event[key] not in pending, f"a second {opening}: {event}"
            pending.add(event[key])
        elif event["type"] == closing:
            assert event[key] in pending, f"a {closing} with no open {opening}: {event}"
            pending.remove(event[key])
    assert not pending, f"no {closing} for {pending}"
