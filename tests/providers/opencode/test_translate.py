"""The translators, on frames that record.py took from the real CLI."""

import copy
import json
import time
from pathlib import Path
from unittest.mock import patch

import pytest
from hostler import protocol as p
from hostler.sdk import Checkpoint, Continuation, Progress, Retry
from hostler_providers.opencode.calls import Calls
from hostler_providers.opencode.errors import failure
from hostler_providers.opencode.frames import Error, Request, RequestSettled
from hostler_providers.opencode.parts import Parts
from hostler_providers.opencode.translate import ServeTranslator
from hostler_providers.opencode.translate_run import RunTranslator
from hypothesis import given
from hypothesis import strategies as st

SERVED = ["text", "tools", "question", "subagent", "auth", "retry", "overflow"]


def frames_of(name):
    return [json.loads(line) for line in (Path(__file__).parent / f"frames/{name}.jsonl").read_text().splitlines()]


def prompt_of(frames):
    return next(frame["properties"]["info"] for frame in frames if frame["type"] == "message.updated")


class Replay:
    """A turn whose prompt is the first message in `frames`."""

    def __init__(self, frames, **options):
        self.turn = ServeTranslator(
            prompt_of(frames)["sessionID"], Parts(Calls(Path("/work"), ["my docs"]), 1000), **options
        )
        self.turn.unanswered.append(prompt_of(frames)["id"])
        self.outputs = []

    def feed(self, frames):
        self.outputs += [output for frame in frames for output in self.turn.feed(frame)]
        return self

    def until_over(self, frames):
        for frame in frames:
            if self.feed([frame]).turn.state == "over":
                return self
        raise AssertionError("the turn never ended")

    def event(self, type, **properties):
        return self.feed([{"type": type, "properties": {"sessionID": self.turn.session_id, **properties}}])

    def tool(self, name, status, **state):
        part = {"id": "prt", "messageID": "msg", "sessionID": self.turn.session_id, "type": "tool", "callID": "call"}
        state = {"status": status, "input": {}, **state}
        return self.event("message.part.updated", part=part | {"tool": name, "state": state})

    def of(self, cls):
        return [output for output in self.outputs if isinstance(output, cls)]


def replay(name):
    return Replay(frames_of(name)).until_over(frames_of(name))


@pytest.fixture
def turn():
    return Replay(frames_of("text"))


@pytest.mark.parametrize("name", SERVED)
def test_every_frame_is_known_and_none_is_lost_after_the_end(name):
    assert not replay(name).of(p.ProviderEvent)
    whole = Replay(frames_of(name)).feed(frames_of(name))
    assert [type(output) for output in whole.outputs] == [type(output) for output in replay(name).outputs]


@pytest.mark.parametrize("name", SERVED)
def test_events_that_are_sent_late_and_show_each_message_as_it_ended_give_the_same_turn(name):
    frames = frames_of(name)
    updates = [frame["properties"] for frame in frames if frame["type"] == "message.updated"]
    last = {update["info"]["id"]: update["info"] for update in updates}
    for update in updates:
        update["info"] = last[update["info"]["id"]]
    late, timely = Replay(frames).until_over(frames), replay(name)
    assert [type(output) for output in late.outputs] == [type(output) for output in timely.outputs]
    assert (late.of(Checkpoint), str(late.turn.error)) == (timely.of(Checkpoint), str(timely.turn.error))


def test_text_reasoning_and_usage():
    turn = replay("text")
    assert [delta.text for delta in turn.of(p.MessageDelta)] == ["Hel", "lo"]
    assert [message.text for message in turn.of(p.MessageCompleted)] == ["Hello"]
    assert [delta.text for delta in turn.of(p.ReasoningDelta)] == ["h", "m"]
    assert turn.of(p.Usage) == [p.Usage(input_tokens=100, cached_input_tokens=40, output_tokens=20)]
    assert turn.of(p.LimitsUpdated) == [p.LimitsUpdated(context_used=120, context_window=1000)]
    assert turn.of(Checkpoint)


def test_tools_with_their_output_diffs_and_plan():
    turn = replay("tools")
    assert [tool.kind for tool in turn.of(p.ToolStarted)] == ["command", "edit", "edit", "other"]
    command, write, edit, _ = turn.of(p.ToolCompleted)
    assert (command.status, command.exit_code, turn.of(p.ToolOutput)[0].text) == ("failed", 3, "out\n")
    assert [change.kind for change in write.changes + edit.changes] == ["add", "update"]
    assert edit.changes[0].diff.startswith("--- ")
    assert edit.changes[0].diff.endswith("-one\n+two\n")
    assert turn.of(p.PlanUpdated)[0].steps == [p.PlanStep(text="A", status="pending")]
    assert [request.id for request in turn.of(Request)] == [settled.request_id for settled in turn.of(RequestSettled)]


def test_a_question_has_its_options():
    turn = replay("question")
    (question,) = turn.turn.ask(turn.of(Request)[0]).questions
    assert (question.text, [option.label for option in question.options]) == ("Colour?", ["Red", "Blue"])


def test_a_subagent_shows_its_tools_and_tokens_but_not_its_words():
    turn = replay("subagent")
    task, command = turn.of(p.ToolStarted)
    assert (task.kind, command.parent_item_id) == ("subagent", task.item_id)
    (request,) = turn.of(Request)
    assert (turn.turn.agents[request.session_id], turn.turn.ask(request).item_id) == ("general", command.item_id)
    assert [message.text for message in turn.of(p.MessageCompleted)] == ["ok"]
    assert (len(turn.of(p.Usage)), len(turn.of(p.LimitsUpdated))) == (4, 2)


def test_another_session_sees_none_of_it():
    other = ServeTranslator("ses_other", Parts(Calls(Path("/work"), []), None))
    assert [output for name in SERVED for frame in frames_of(name) for output in other.feed(frame)] == []


def test_failures_retries_and_overflows():
    assert replay("auth").turn.error.error.kind == "auth"
    assert [(retry.kind, retry.message) for retry in replay("retry").of(Retry)] == [("overloaded", "Try later")]
    overflow = replay("overflow")
    assert overflow.turn.error is None
    assert [notice.code for notice in overflow.of(p.Notice)] == ["context_compacted"]
    assert [message.text for message in overflow.of(p.MessageCompleted)] == ["ok"]


def test_a_retry_ends_when_the_model_begins_to_answer_and_no_sooner():
    kinds = [type(output) for output in replay("retry").outputs]
    assert kinds[kinds.index(Retry) + 1] is Progress
    frames = frames_of("retry")
    waiting = frames[: next(n for n, frame in enumerate(frames) if "step-start" in json.dumps(frame))]
    assert isinstance(Replay(frames).feed(waiting).outputs[-1], Retry)


def test_a_far_retry_is_a_rate_limit(turn):
    turn.event("session.status", status={"type": "retry", "message": "No", "next": (time.time() + 18000) * 1000})
    (retry,) = turn.of(Retry)
    assert retry.kind == "rate_limit"
    assert retry.delay > 17000


def test_what_a_fork_copies_is_not_its_answer_however_late_it_is_announced():
    frames = frames_of("text")
    messages = json.dumps([frame for frame in frames if frame["type"].startswith("message.")])
    copies = json.loads(messages.replace("msg_", "msg_copy").replace("prt_", "prt_copy"))
    assert Replay(frames, forked=True).until_over(copies + frames).outputs == replay("text").outputs


def test_a_stale_idle_does_not_end_the_turn(turn):
    assert turn.event("session.status", status={"type": "idle"}).turn.state == "working"


def test_an_error_with_no_idle_ends_the_turn(turn):
    turn.event("session.error", error={"name": "UnknownError", "data": {"message": "Not found\n    at f (x.js)"}})
    assert (turn.turn.state, str(turn.turn.error)) == ("over", "Not found")


def test_a_message_that_missed_the_loop_keeps_the_turn_open(turn):
    frames = frames_of("text")
    turn.turn.unanswered.append("msg_late")
    assert turn.feed(frames).turn.state == "working"
    turn.event("message.updated", info=prompt_of(frames) | {"id": "msg_late"})
    assert (turn.turn.state, turn.turn.unanswered) == ("unclear", ["msg_late"])


def test_long_output_goes_on_streaming_when_only_its_end_is_shown(turn):
    output = "".join(f"line {number}\n" for number in range(1000))
    for shown in (output[:3000], "...\n\n" + output[2000:5000], "...\n\n" + output[4000:]):
        turn.tool("bash", "running", metadata={"output": shown})
    assert "".join(piece.text for piece in turn.of(p.ToolOutput)) == output


def test_a_patch_has_a_change_for_each_file(turn):
    files = [{"filePath": "/a", "type": "delete", "patch": "@@ -1 +0,0 @@\n-a\n"}]
    files += [{"filePath": "/b", "type": "add", "patch": "@@ -0,0 +1 @@\n+b\n"}]
    (done,) = turn.tool("apply_patch", "completed", output="", metadata={"files": files}).of(p.ToolCompleted)
    assert [(change.path, change.kind) for change in done.changes] == [("/a", "delete"), ("/b", "add")]


@pytest.mark.parametrize(("permission", "kind"), [("teleport", "other"), ("my_docs_lookup", "mcp")])
def test_any_permission_can_be_asked(turn, permission, kind):
    turn.event("permission.asked", id="per_1", permission=permission, patterns=["*"])
    ask = turn.turn.ask(turn.of(Request)[0])
    assert (ask.kind, ask.title) == (kind, permission)


def test_an_unknown_event_is_passed_on(turn):
    assert turn.event("session.teleported").of(p.ProviderEvent)[0].payload["type"] == "session.teleported"


def test_a_broken_config_is_not_quoted():
    error = failure(Error(name="ConfigJsonError", data={"path": "/c.json", "message": '{"apiKey": "secret"'}))
    assert "/c.json" in str(error)
    assert "secret" not in str(error)


def feed_run(turn, frames):
    return [report for frame in frames for report in (turn.log if isinstance(frame, str) else turn.feed)(frame)]


def test_a_headless_turn():
    turn, frames = RunTranslator(None, Parts(Calls(Path("/work"), []), None)), frames_of("run")
    reports = feed_run(turn, frames)
    assert reports[:2] == [Progress(), Continuation(frames[-1]["sessionID"])]
    assert [report.message for report in reports if isinstance(report, Retry)] == ["Try later"]
    assert [report.status for report in reports if isinstance(report, p.ToolCompleted)] == ["denied"]
    assert [report.text for report in reports if isinstance(report, p.MessageCompleted)] == ["Done"]
    assert not [report for report in reports if isinstance(report, p.ProviderEvent)]
    assert turn.error is None
    assert "bash (touch 'a\nb')" in turn.refusals()[0].message


@pytest.mark.parametrize(
    ("cause", "futile"),
    [("The usage limit has been reached", True), ("You exceeded your current quota. Please retry in 2.1s.", False)],
)
def test_without_the_plug_in_a_retry_is_read_from_the_log(cause, futile):
    (line,) = [frame for frame in frames_of("run") if "stream error" in frame]
    turn = RunTranslator(None, Parts(Calls(Path("/work"), []), None), has_plugin=False)
    assert turn.log(line.replace("Try later", cause)) == [Retry("rate_limit", cause, futile=futile)]


def test_a_tool_that_is_first_seen_finished_began_with_its_step():
    output = [frame for frame in frames_of("run") if isinstance(frame, dict) and "timestamp" in frame]
    reports = feed_run(RunTranslator(None, Parts(Calls(Path("/work"), []), None)), output)
    (started,) = [report for report in reports if isinstance(report, p.ToolStarted)]
    assert started.started_at == p.timestamp(output[0]["timestamp"] / 1000 - 0.5)


def test_the_session_id_is_also_found_without_the_log():
    frames = [frame for frame in frames_of("run") if isinstance(frame, dict)]
    assert Continuation(frames[-1]["sessionID"]) in feed_run(
        RunTranslator(None, Parts(Calls(Path("/work"), []), None)), frames
    )


JUNK = st.sampled_from([None, True, -1, 1e300, "", "text", [], [None], {}, {"type": "x"}]).map(copy.deepcopy)


def damaged(data, frames):
    """The frames with some repeated out of order, and some values replaced."""
    frames += copy.deepcopy(data.draw(st.lists(st.sampled_from(frames), max_size=3)))
    for _ in range(data.draw(st.integers(1, 8))):
        node = data.draw(st.sampled_from(frames))
        while isinstance(node, dict) and node:
            key = data.draw(st.sampled_from(sorted(node, key=lambda key: not isinstance(node[key], dict))))
            if not isinstance(node[key], dict) or data.draw(st.integers(0, 4)) == 4:
                node[key] = data.draw(JUNK)
                break
            node = node[key]
    return frames


@given(st.sampled_from([*SERVED, "run"]), st.data())
def test_damaged_frames_show_no_bug_and_no_tool_ends_before_it_starts(name, data):
    with patch("hostler.sdk.frames.log.exception") as logged_bug:
        check_outputs(name, damaged(data, frames_of(name)))
    logged_bug.assert_not_called()


def check_outputs(name, frames):
    if name == "run":
        outputs = feed_run(RunTranslator(None, Parts(Calls(Path("/work"), []), None)), frames)
    else:
        turn = Replay(frames_of(name)).feed(frames)
        outputs = turn.outputs
        assert all(turn.turn.ask(request).kind for request in turn.of(Request))
    started = set()
    for output in outputs:
        if isinstance(output, p.ToolStarted):
            started.add(output.item_id)
        elif isinstance(output, p.ToolOutput | p.ToolCompleted):
            assert output.item_id in started
