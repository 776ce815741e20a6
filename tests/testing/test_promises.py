"""The checks that every other suite leans on can fail."""

import jsonschema
import pytest
from hostler.testing.promises import check_promises
from hostler.testing.traffic import check_traffic

END = {"type": "turn_completed", "status": "completed"}
DELTA = {"type": "message_delta", "item_id": "m", "text": "a"}
MESSAGE = {"type": "message_completed", "item_id": "m", "text": "aa"}
TOOL = {"type": "tool_started", "item_id": "t"}
ASKED = {"type": "approval_requested", "approval_id": "a"}
RESOLVED = {"type": "approval_resolved", "approval_id": "a"}


def journal(*events):
    return [{"seq": seq, "turn_id": "turn", "event": event} for seq, event in enumerate(events, 1)]


@pytest.mark.parametrize(
    ("entries", "complaint"),
    [
        (journal(DELTA, DELTA, MESSAGE, END)[1:], "gap"),
        (journal(ASKED, RESOLVED), "exactly once"),
        (journal(END, END), "exactly once"),
        (journal(END, DELTA), "after its end"),
        (journal(DELTA, MESSAGE, END), "do not add up"),
        (journal(DELTA, END), "no message_completed"),
        (journal(TOOL, END), "no tool_completed"),
        (journal(ASKED, END), "no approval_resolved"),
        (journal(ASKED, RESOLVED, RESOLVED, END), "no open approval_requested"),
        ([{"seq": 1, "event": END}], "no turn_id"),
    ],
)
def test_a_broken_promise_is_named(entries, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_promises(entries)


def test_traffic_outside_the_schema_is_refused():
    params = {"session_id": "s", "seq": 1, "time": "2026-01-01T00:00:00Z", "event": END}
    check_traffic([("turn/start", {"result": {"turn_id": "t"}})], [{"method": "session/event", "params": params}])
    with pytest.raises(jsonschema.ValidationError):
        check_traffic([("turn/start", {"result": {}})], [])
    with pytest.raises(jsonschema.ValidationError):
        check_traffic([], [{"method": "session/event", "params": params | {"event": TOOL}}])
