"""The translator, fed with frames that record.py took from the real CLI."""

import copy
import json
from functools import reduce
from pathlib import Path

import pytest
from hostler import protocol as p
from hostler.sdk import Checkpoint, Continuation, KeepAlive, Progress, Retry
from hostler_providers.claude.translate import Translator
from hostler_providers.claude.turns import Began, Ended
from hypothesis import given
from hypothesis import strategies as st

FRAMES = Path(__file__).with_name("frames")
PROMPT = "00000000-0000-4000-8000-000000000001"


def recorded(name):
    return [json.loads(line) for line in (FRAMES / f"{name}.jsonl").read_text().splitlines()]


def feed(translator, frames):
    return [output for frame in frames for output in translator.feed(frame)]


def prompted():
    translator = Translator()
    translator.turns.sent(PROMPT)
    return translator


def replay(name):
    return feed(prompted(), recorded(name))


def of(outputs, kind):
    return [output for output in outputs if isinstance(output, kind)]


def outline(outputs):
    """The messages, and where turns begin and end."""
    marks = of(outputs, Began | Ended | p.MessageCompleted)
    return [getattr(mark, "text", type(mark).__name__) for mark in marks]


@pytest.mark.parametrize("name", sorted(path.stem for path in FRAMES.iterdir()))
def test_every_recorded_frame_is_known_and_the_turn_ends(name):
    outputs = replay(name)
    assert not of(outputs, p.ProviderEvent)
    assert len(of(outputs, Continuation)) == 1
    assert isinstance(outputs[-1], Ended)


def test_deltas_belong_to_their_items():
    outputs = replay("tools")
    thought, said = of(outputs, p.ReasoningCompleted)[0], of(outputs, p.MessageCompleted)[0]
    assert [d.text for d in of(outputs, p.ReasoningDelta) if d.item_id == thought.item_id] == ["Let me ", "see."]
    assert [d.text for d in of(outputs, p.MessageDelta) if d.item_id == said.item_id] == ["First ", "this."]
    assert (thought.text, said.text) == ("Let me see.", "First this.")


def test_tools_have_their_status_output_and_diff():
    create, edit, overwrite, failed, denied, missing, _ = of(replay("tools"), p.ToolCompleted)
    assert [event.changes[0].kind for event in (create, edit, overwrite)] == ["add", "update", "update"]
    assert edit.changes[0].diff.endswith("@@ -1,2 +1,2 @@\n \tone\n-two\n+2\n")
    assert overwrite.changes[0].diff.endswith("-\tone\n-2\n+three\n")
    assert (failed.status, failed.exit_code, failed.output) == ("failed", 3, "out")
    assert (denied.status, denied.exit_code) == ("denied", None)
    assert missing.status == "failed"


def test_an_edit_without_the_original_file_uses_the_hunks():
    frames = recorded("tools")
    for frame in frames:
        if "oldString" in frame.get("tool_use_result", ()):
            frame["tool_use_result"]["originalFile"] = None
    edit = of(feed(prompted(), frames), p.ToolCompleted)[1]
    assert edit.changes[0].diff.endswith("@@ -1,2 +1,2 @@\n   one\n-two\n+2\n")


def test_usage_sums_the_requests_and_the_fill_is_the_last_one():
    outputs = replay("tools")
    (*calls, cost), (limits,) = of(outputs, p.Usage), of(outputs, p.LimitsUpdated)
    assert len(calls) > 1 and all(call.cost_usd is None for call in calls)
    usage = reduce(p.Usage.plus, calls, cost)
    assert (usage.input_tokens, usage.cached_input_tokens, usage.output_tokens) == (800, 320, 160)
    assert usage.cost_usd > 0
    assert limits.context_used == 120 < limits.context_window
    assert of(outputs, Checkpoint) == [
        Checkpoint([f for f in recorded("tools") if f["type"] == "assistant"][-1]["uuid"])
    ]


def test_a_local_model_has_no_price():
    assert {usage.cost_usd for usage in of(replay("local_model"), p.Usage)} == {None}


def test_the_task_tools_make_a_plan():
    plans = [[(step.text, step.status) for step in plan.steps] for plan in of(replay("tasks"), p.PlanUpdated)]
    assert plans == [[("Saddle up", "pending")], [("Saddle up", "in_progress")], [("Ride", "in_progress")], []]


def test_a_broken_stream_goes_on_in_a_new_message():
    assert outline(replay("broken_stream")) == ["Cut ", "whole.", "Ended"]


def test_background_work_keeps_it_alive_and_then_has_a_turn_of_its_own():
    outputs = replay("background")
    assert outline(outputs) == ["Started.", "Ended", "Began", "It ended.", "Ended"]
    assert of(outputs, KeepAlive) == [KeepAlive(True), KeepAlive(False)]


def test_work_that_gets_ahead_of_a_sent_prompt_is_not_its_answer():
    frames = recorded("background")
    own_run = frames[max(n for n, frame in enumerate(frames) if frame.get("subtype") == "init") :]
    outputs = feed(prompted(), own_run + recorded("local_model"))
    assert outline(outputs) == ["ok", "Ended", "Began", "It ended.", "Ended"]


def test_a_prompt_that_is_dropped_without_a_result_fails_its_turn():
    (ended,) = prompted().feed({"type": "command_lifecycle", "command_uuid": PROMPT, "state": "discarded"})
    assert "discarded" in ended.failure.error.message


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("plan_limit", "rate_limit"),
        ("overloaded", "overloaded"),
        ("too_long", "context_window"),
        ("logged_out", "auth"),
    ],
)
def test_a_failure_is_classified_and_is_no_message(name, kind):
    outputs = replay(name)
    error = outputs[-1].failure.error
    assert (error.kind, error.resets_at is not None) == (kind, name == "plan_limit")
    assert ("claude auth login" in error.message) == (kind == "auth")
    assert not of(outputs, p.MessageCompleted)


def test_a_retry_has_its_kind_and_delay():
    retry = of(replay("overloaded"), Retry)[0]
    assert retry.kind == "overloaded"
    assert "529" in retry.message
    assert 0 < retry.delay < 5


def test_tool_input_that_shows_nothing_ends_a_retry():
    frames = recorded("tools")
    silent = next(frame for frame in frames if "input_json_delta" in str(frame))
    retry = next(frame for frame in recorded("overloaded") if frame.get("subtype") == "api_retry")
    assert [type(output) for output in feed(prompted(), [retry, silent, silent])] == [Retry, Progress]


def test_only_the_third_refusal_of_a_login_in_a_row_is_futile():
    def retry(status):
        return {"type": "system", "subtype": "api_retry", "error_status": status, "retry_delay_ms": 500}

    retries = feed(prompted(), map(retry, (401, 401, 500, 401, 401, 401)))
    assert [each.futile for each in retries] == [False] * 5 + [True]


def test_a_quota_is_a_percentage():
    outputs = replay("plan_limit")
    (quota,) = of(outputs, p.LimitsUpdated)[0].quotas
    assert (quota.name, quota.used_percent) == ("five_hour", 100)
    assert quota.resets_at == outputs[-1].failure.error.resets_at


def test_an_unknown_frame_is_passed_on():
    frame = {"type": "system", "subtype": "new_in_a_later_release", "value": 1}
    assert prompted().feed(frame) == [p.ProviderEvent(provider="claude", payload=frame)]


ODD_VALUES = [None, True, -1, 1e300, 10**30, float("nan"), "", "text", [], [None], [{}], {}, {"type": {}}]
RECORDINGS = [recorded(path.stem) for path in sorted(FRAMES.iterdir())]


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@given(st.sampled_from(RECORDINGS), st.randoms(use_true_random=True))
def test_odd_frames_neither_crash_it_nor_keep_the_turn_open(caplog, recording, random):
    frames = copy.deepcopy([frame for frame in recording if random.random() < 0.9])
    for frame in frames:
        for node, key in random.sample(list(places(frame)), random.randrange(3)):
            node[key] = copy.deepcopy(random.choice(ODD_VALUES))
    if random.random() < 0.3:
        random.shuffle(frames)
    outputs = feed(prompted(), [*frames, {"type": "result", "user_message_uuids": [PROMPT]}])
    marks = [type(mark) for mark in of(outputs, Began | Ended)]
    assert marks == [Ended] + [Began, Ended] * (len(marks) // 2)
    assert all(output.to_wire() for output in outputs if hasattr(output, "to_wire"))
    assert "has a bug" not in caplog.text
