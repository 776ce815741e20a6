import pytest
from hostler.testing.traffic import check_traffic
from jsonschema import ValidationError


def check(event):
    params = {"session_id": "s", "seq": 1, "time": "2026-01-01T00:00:00.000Z", "event": event}
    check_traffic([], [{"method": "session/event", "params": params}])


@pytest.mark.parametrize("change", [{"type": "unheard_of"}, {"type": "tool_started"}, {"text": 1}])
def test_an_event_that_does_not_fit_the_schema_is_caught(change):
    delta = {"type": "message_delta", "item_id": "m", "text": "hi"}
    check(delta)
    with pytest.raises(ValidationError):
        check(delta | change)
