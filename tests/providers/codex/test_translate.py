"""The translator, fed with frames that record.py took from the real CLI."""

import copy
import io
import json
from datetime import datetime
from pathlib import Path

import pytest
from hostler import protocol as p
from hostler.sdk import Answer, KeepAlive, Progress, Retry
from hostler_providers.codex.frames import Elicitation
from hostler_providers.codex.items import McpToolCall
from hostler_providers.codex.requests import question_for
from hostler_providers.codex.translate import Asked, Translator, TurnEnded, Unanswerable
from hypothesis import given
from hypothesis import strategies as st

RECORDINGS = {
    path.stem: [json.loads(line) for line in path.read_text().splitlines()]
    for path in sorted(Path(__file__).with_name("frames").glob("*.jsonl"))
}


def translator_for(frames):
    translator = Translator()
    translator.thread_id = next(frame["params"]["threadId"] for frame in frames if frame["method"] == "turn/started")
    return translator


def translate(frames, translator=None):
    translator = translator or translator_for(frames)
    return [output for frame in frames for output in translator.feed(frame)]


def of(kind, outputs):
    return [output for output in outputs if isinstance(output, kind)]


def first(recording, method):
    return copy.deepcopy(next(frame for frame in RECORDINGS[recording] if frame["method"] == method))


def failure_for(error):
    ending = first("bad_request", "turn/completed")
    ending["params"]["turn"]["error"] = error
    return translate([first("bad_request", "turn/started"), ending])[-1].error.error


def request(method, **params):
    return Translator().feed({"id": 7, "method": method, "params": params})


@pytest.mark.parametrize("recording", RECORDINGS)
def test_each_recorded_frame_is_known_and_the_turn_ends_once(recording):
    outputs = translate(RECORDINGS[recording])
    assert of(p.ProviderEvent | p.Notice, outputs) == []
    assert len(of(TurnEnded, outputs)) == 1


def test_the_tour_has_its_tools_approvals_and_meters():
    outputs = translate(RECORDINGS["tour"])
    started, completed = of(p.ToolStarted, outputs), of(p.ToolCompleted, outputs)
    assert [tool.kind for tool in started] == ["command", "edit", "mcp", "read"]
    assert [tool.item_id for tool in completed] == [tool.item_id for tool in started]
    assert started[0].title == "sleep 1; echo late; exit 3"
    assert (completed[0].status, completed[0].exit_code, completed[0].output) == ("failed", 3, "late\n")
    assert [output.text for output in of(p.ToolOutput, outputs)] == ["late\n"]
    assert completed[2].output == "bay means a colour"

    asks = [asked.ask for asked in of(Asked, outputs)]
    assert [ask.kind for ask in asks] == ["command", "edit", "mcp", "question"]
    assert [ask.item_id for ask in asks[:3]] == [tool.item_id for tool in started[:3]]
    assert not any(ask.background for ask in asks)

    assert sum(usage.input_tokens for usage in of(p.Usage, outputs)) == 700
    limits = of(p.LimitsUpdated, outputs)
    assert (limits[-1].context_used, limits[-1].context_window) == (120, 258_400)
    quota = p.Quota(name="five_hour", used_percent=12, resets_at=p.timestamp(1_900_000_000))
    assert [each.quotas for each in limits if each.quotas] == [[quota]]


def test_edits_become_unified_diffs():
    changes = of(p.ToolCompleted, translate(RECORDINGS["tour"]))[1].changes
    assert [(change.path, change.kind, change.diff) for change in changes] == [
        ("/project/gone.txt", "delete", "--- /project/gone.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-bye\n"),
        (
            "/project/kept.txt",
            "update",
            "--- /project/kept.txt\n+++ /project/kept.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n",
        ),
        ("/project/old.txt", "delete", ""),
        ("/project/new.txt", "add", "--- /project/old.txt\n+++ /project/new.txt\n@@ -1,2 +1,2 @@\n-one\n+1\n two\n"),
    ]


def test_a_usage_limit_has_its_reset_and_does_not_count_the_last_call_twice():
    outputs = translate(RECORDINGS["usage_limit"])
    error = outputs[-1].error.error
    assert (error.kind, error.resets_at) == ("rate_limit", p.timestamp(1_900_000_000))
    assert sum(usage.input_tokens for usage in of(p.Usage, outputs)) == 100


def test_a_retry_is_reported_with_its_cause_and_ends_when_the_model_begins():
    retry, progress = of(Retry | Progress, translate(RECORDINGS["retry"]))
    assert (retry.kind, retry.futile, progress) == ("auth", False, Progress())
    assert "Wrong key." in retry.message


def test_a_refused_request_has_the_apis_message():
    assert translate(RECORDINGS["bad_request"])[-1].error.error.message == "The history is malformed."


def test_a_background_command_keeps_codex_alive_until_it_ends():
    outputs = translate(RECORDINGS["background"])
    assert [type(output) for output in outputs[-4:]] == [KeepAlive, TurnEnded, p.ToolOutput, KeepAlive]
    assert of(KeepAlive, outputs) == [KeepAlive(True), KeepAlive(False)]


def test_a_subagent_is_a_tool_and_its_words_are_not_the_answer():
    outputs = translate(RECORDINGS["subagent"])
    subagent = of(p.ToolStarted, outputs)[0]
    (command,) = (tool for tool in of(p.ToolStarted, outputs) if tool.kind == "command")
    assert (subagent.kind, command.parent_item_id) == ("subagent", subagent.item_id)
    assert [tool.output for tool in of(p.ToolCompleted, outputs) if tool.item_id == subagent.item_id] == ["Found."]
    assert [message.text for message in of(p.MessageDelta | p.MessageCompleted, outputs)] == ["It found it."] * 2
    assert sum(usage.input_tokens for usage in of(p.Usage, outputs)) == 500


@pytest.mark.parametrize(
    ("info", "message", "kind"),
    [
        ({"httpConnectionFailed": {"httpStatusCode": 401}}, "no", "auth"),
        ("other", "Missing environment variable: `KEY`.", "auth"),
        ({"responseTooManyFailedAttempts": {"httpStatusCode": 429}}, "no", "rate_limit"),
        ("serverOverloaded", "no", "overloaded"),
        ("internalServerError", "no", "overloaded"),
        ("contextWindowExceeded", "no", "context_window"),
        ({"responseStreamDisconnected": {"httpStatusCode": None}}, "no", "other"),
        ("somethingNew", "no", "other"),
    ],
)
def test_failures_are_classified(info, message, kind):
    error = failure_for({"codexErrorInfo": info, "message": message})
    assert (error.kind, error.message) == (kind, message)


@pytest.mark.parametrize(("prose", "hour"), [("5:46 PM", 17), ("12:46 AM", 0), ("12:46 PM", 12)])
def test_the_reset_time_is_read_from_the_message(prose, hour):
    error = failure_for({"codexErrorInfo": "usageLimitExceeded", "message": f"Try again at Mar 2nd, 2030 {prose}."})
    assert error.resets_at == p.timestamp(datetime(2030, 3, 2, hour, 46, 59).timestamp())


def test_a_shell_that_the_model_chose_is_shown():
    (asked,) = request("item/commandExecution/requestApproval", command="/project/bash -lc ls")
    assert asked.ask.command == "/project/bash -lc ls"


def test_an_unknown_kind_of_approval_arrives_as_other_and_can_be_answered():
    (asked,) = request("item/teleport/requestApproval", target="moon", reason="Why not?")
    assert asked.ask.kind == "other"
    assert "moon" in asked.ask.detail
    assert [asked.reply(Answer(decision))["decision"] for decision in ("allow", "deny")] == ["accept", "decline"]


def test_permissions_are_granted_for_the_turn_alone():
    wanted = {"network": {"enabled": True}}
    (asked,) = request("item/permissions/requestApproval", permissions=wanted)
    assert asked.reply(Answer("allow")) == {"permissions": wanted, "scope": "turn"}
    assert asked.reply(Answer("deny"))["permissions"] == {}


@pytest.mark.parametrize(("open_calls", "named"), [(["lookup"], "lookup"), (["lookup", "delete"], None)])
def test_an_mcp_approval_with_no_tool_name_takes_it_from_the_open_call(open_calls, named):
    tools = {
        name: McpToolCall(type="mcpToolCall", id=name, server="docs", tool=name, arguments={"word": "hay"})
        for name in open_calls
    }
    meta = {"codex_approval_kind": "mcp_tool_call", "tool_params": {"word": "hay"}}
    asked = Elicitation.model_validate({"id": 7, "params": {"serverName": "docs", "_meta": meta}})
    ask, _ = question_for("mcpServer/elicitation/request", asked, tools)
    assert (ask.server, ask.tool, ask.item_id) == ("docs", named, named)


def test_an_mcp_form_becomes_questions_with_typed_answers():
    fields = {"coat": {"type": "string", "enum": ["bay"]}, "age": {"type": "integer"}, "shod": {"type": "boolean"}}
    (asked,) = request("mcpServer/elicitation/request", message="Horse?", requestedSchema={"properties": fields})
    assert [[option.label for option in each.options] for each in asked.ask.questions] == [
        ["bay"],
        [],
        ["true", "false"],
    ]
    answer = Answer("allow", answers={"coat": ["bay"], "age": ["7"], "shod": ["false"]})
    assert asked.reply(answer) == {"action": "accept", "content": {"coat": "bay", "age": 7, "shod": False}}


def test_other_unknown_frames_are_passed_on_and_a_request_is_refused():
    assert [type(output) for output in request("attestation/generate")] == [p.ProviderEvent, Unanswerable]
    frame = {"method": "thread/teleported", "params": {"to": "moon"}}
    assert Translator().feed(frame) == [p.ProviderEvent(provider="codex", payload=frame)]


def places(node):
    """Each (container, key) in a JSON value."""
    for key, child in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield node, key
        yield from places(child)


ODD_VALUES = [..., None, True, -1, 10**30, 1.5, "", "x", [], [None], [[]], {}, {"type": {}}, {"x": None}]


@given(st.sampled_from(sorted(RECORDINGS)), st.randoms(use_true_random=True))
def test_odd_frames_never_crash_it_and_never_leave_either_side_waiting(caplog, recording, random):
    frames = copy.deepcopy(RECORDINGS[recording])
    translator = translator_for(frames)
    for frame in random.choices(frames, k=len(frames)):
        container, key = random.choice(list(places(frame)) or [(frame, "method")])
        if (value := random.choice(ODD_VALUES)) is not ...:
            container[key] = copy.deepcopy(value)
        elif container:
            del container[key]

    for frame in frames:
        outputs = translator.feed(frame)
        assert len(of(Asked | Unanswerable, outputs)) == ("id" in frame and "method" in frame)
        for asked in of(Asked, outputs):
            for decision in ("allow", "deny", "cancelled"):
                json.dumps(asked.reply(Answer(decision)))
        params = frame.get("params")
        if frame.get("method") == "turn/completed" and isinstance(params, dict):
            assert of(TurnEnded, outputs) or params["threadId"] != translator.thread_id
    assert "has a bug" not in caplog.text


def test_a_command_with_no_text_does_not_read_stdin(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("/bin/sh -c stolen"))
    item = {"type": "commandExecution", "id": "call", "command": None}
    outputs = Translator().feed({"method": "item/started", "params": {"threadId": "thread", "item": item}})
    assert [type(output) for output in outputs] == [p.ProviderEvent]
