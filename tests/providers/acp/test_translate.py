import copy
from unittest import mock

import pytest
from hostler import protocol as p
from hostler.rpc import RpcError
from hostler.sdk import Progress
from hostler_providers.acp.dialects import DIALECTS
from hostler_providers.acp.failures import failure, says_lost
from hostler_providers.acp.translate import Translator
from hostler_providers.gemini.translate import GeminiTranslator
from hypothesis import given
from hypothesis import strategies as st

from tests.providers.acp.replay import recorded, replay, update


def scene(name):
    return replay(Translator("acp"), recorded("opencode", name))


def test_text_and_reasoning_are_separate_items():
    seen = scene("text")
    assert [delta.text for delta in seen.of(p.MessageDelta)] == ["Hel", "lo"]
    assert seen.one(p.MessageCompleted).text == "Hello"
    assert seen.one(p.ReasoningCompleted).text == "**Hm** think"
    assert seen.one(p.LimitsUpdated) == p.LimitsUpdated(context_used=100, context_window=99000)
    assert seen.failed is None


def test_a_command_starts_once_its_arguments_are_known_and_streams():
    seen = scene("command")
    assert seen.one(p.ToolStarted).title == seen.asks[0].command == "touch x; echo one; sleep 0.5; echo two"
    assert [output.text for output in seen.of(p.ToolOutput)] == ["one\n", "two\n"]
    assert seen.one(p.ToolCompleted).output == "one\ntwo\n"
    assert [message.text for message in seen.of(p.MessageCompleted)] == ["First.", "Done."]


def test_an_exit_code_fails_the_command():
    completed = scene("failure").one(p.ToolCompleted)
    assert (completed.status, completed.exit_code) == ("failed", 3)


def test_an_edit_keeps_the_diff_of_its_approval():
    seen = scene("edit")
    (change,) = seen.one(p.ToolCompleted).changes
    assert seen.asks[0].changes == [change]
    assert (change.path, change.kind, change.diff.endswith("\n+hi\n")) == ("/work/new.txt", "add", True)


@pytest.mark.parametrize(
    ("input_tokens", "output_tokens", "total"), [(60, 15, 120), (100, 20, 120), (100, 15, 120), (60, 20, 120)]
)
def test_usage_counts_the_cache_and_thoughts_once(input_tokens, output_tokens, total):
    usage = {"inputTokens": input_tokens, "outputTokens": output_tokens, "totalTokens": total}
    seen = replay(Translator("acp"), [{"result": {"usage": usage | {"cachedReadTokens": 40, "thoughtTokens": 5}}}])
    assert seen.one(p.Usage) == p.Usage(input_tokens=100, cached_input_tokens=40, output_tokens=20)


@pytest.mark.parametrize(("resumed", "costs"), [(False, [2, 0.5]), (True, [0.5])])
def test_cost_is_what_the_sessions_total_grew_by(resumed, costs):
    frames = [update("usage_update", cost={"amount": amount, "currency": "USD"}) for amount in (2, 2.5)]
    assert [usage.cost_usd for usage in replay(Translator("acp", resumed=resumed), frames).reports] == costs


def test_a_frame_that_is_unknown_or_misshapen_passes_on():
    frames = [update("novel"), update("tool_call", toolCallId=7), {"method": "_vendor/ping"}]
    assert [event.payload for event in replay(Translator("acp"), frames).of(p.ProviderEvent)] == frames


def test_a_bug_in_the_translator_is_logged_and_its_frame_passes_on(monkeypatch, caplog):
    monkeypatch.setattr(Translator, "_chunk", lambda self, chunk: chunk.no_such_field)
    frame = update("agent_message_chunk", content={"type": "text", "text": "Hello"})
    assert replay(Translator("acp"), [frame]).one(p.ProviderEvent).payload == frame
    assert "no_such_field" in caplog.text


def test_a_call_whose_arguments_are_still_coming_is_progress():
    assert replay(Translator("acp"), [update("tool_call", toolCallId="T", status="pending", rawInput={})]).one(Progress)


def test_an_answer_that_ends_at_the_token_limit_is_kept_with_a_notice():
    text = update("agent_message_chunk", content={"type": "text", "text": "Hal"})
    seen = replay(Translator("acp"), [text, {"result": {"stopReason": "max_tokens"}}])
    assert (seen.one(p.MessageCompleted).text, seen.one(p.Notice).code, seen.failed) == ("Hal", "answer_cut", None)


def test_a_plan():
    entries = [{"content": "Read", "status": "completed"}, {"content": "Write", "status": "novel"}]
    steps = replay(Translator("acp"), [update("plan", entries=entries)]).one(p.PlanUpdated).steps
    assert [(step.text, step.status) for step in steps] == [("Read", "completed"), ("Write", "pending")]


def test_the_replay_of_a_load_is_dropped_and_its_commands_kept():
    translator, frames = Translator("acp"), recorded("opencode", "text")[:-1]
    reports = [report for frame in frames for report in translator.feed(frame["method"], frame)]
    assert [report.type for report in reports] == ["limits_updated"]
    assert "review" in [command.name for command in translator.commands]


def test_another_sessions_text_is_not_the_answer():
    translator = Translator("acp")
    translator.session_id = "other"
    assert not replay(translator, recorded("opencode", "text")).of(p.MessageDelta)


def test_allow_session_tells_calls_of_one_title_apart():
    def request(word):
        call = {"toolCallId": word, "title": "lookup", "rawInput": {"word": word}}
        return {"method": "session/request_permission", "params": {"toolCall": call}}

    first, second, again = replay(Translator("acp"), [request("a"), request("b"), request("a")]).asks
    assert first.key == again.key != second.key


@pytest.mark.parametrize(
    ("reason", "kind"), [("max_tokens", "context_window"), ("max_turn_requests", "max_turns"), ("refusal", "other")]
)
def test_a_turn_that_stops_short_fails(reason, kind):
    assert replay(Translator("acp"), [{"result": {"stopReason": reason}}]).failed.error.kind == kind


@pytest.mark.parametrize(
    ("code", "message", "kind"),
    [
        (-32000, "Please sign in", "auth"),
        (400, "API key not valid. Please pass a valid API key.", "auth"),
        (403, "No", "auth"),
        (-32603, "Internal error: invalid x-api-key", "auth"),
        (-32603, "Internal error: OAuth token has expired.", "auth"),
        (-32603, "Internal error: Your credit balance is too low", "rate_limit"),
        (-32603, "Internal error: Rate limit reached", "rate_limit"),
        (-32603, "Overloaded", "overloaded"),
        (-32603, "Internal error: 402 Pay up", "rate_limit"),
        (-32000, "Your credit balance is too low", "rate_limit"),
        (500, '{"error": {"code": 500, "message": "Oops"}}', "overloaded"),
        (500, "fetch failed", "overloaded"),
        (500, "No such model", "other"),
        (400, "The input token count (9) exceeds the maximum", "context_window"),
        (-32603, "Internal error", "other"),
    ],
)
def test_errors_are_classified(code, message, kind):
    assert failure(RpcError(code, message)).error.kind == kind


def test_only_an_error_that_says_so_is_a_lost_session():
    lost = [says_lost(RpcError(**recorded(agent, "lost")[-1]["error"])) for agent in ("gemini", "opencode")]
    assert lost == [True, False]


FRAMES = [frame for agent in ("gemini", "opencode") for frame in recorded(agent) if "method" in frame]
TRANSLATORS = [GeminiTranslator, *(dialect.translator for dialect in DIALECTS.values())]
JUNK = st.sampled_from([None, True, -1, 10**400, 1.5, "", "completed", "tool_call", [], [None], [{}], {}, {"text": 1}])


@st.composite
def damaged(draw):
    """A real frame, in which one value may have been replaced."""
    frame = node = copy.deepcopy(FRAMES[draw(st.integers(0, len(FRAMES) - 1))])
    while node and isinstance(node, dict | list):
        key = draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if draw(st.integers(0, 4)) == 0:
            node[key] = draw(JUNK)
            break
        node = node[key] if key in ("params", "update") or "params" not in node else node["params"]
    return frame


@given(st.lists(damaged(), min_size=5, max_size=25), JUNK, st.sampled_from(TRANSLATORS))
def test_damaged_frames_in_any_order_give_a_sound_stream(frames, junk, translator):
    end = {"result": {"stopReason": junk, "usage": {"inputTokens": junk, "cachedReadTokens": 3}}}
    with mock.patch("hostler.sdk.frames.log.exception") as logged_bug:
        seen = replay(translator("acp"), [*frames, end])
    logged_bug.assert_not_called()
    running, texts = set(), {}
    for report in seen.reports:
        match report:
            case p.ToolStarted():
                assert report.item_id not in running
                running.add(report.item_id)
            case p.ToolOutput():
                assert report.item_id in running
            case p.ToolCompleted():
                running.remove(report.item_id)
            case p.MessageDelta() | p.ReasoningDelta():
                texts[report.item_id] = texts.get(report.item_id, "") + report.text
            case p.MessageCompleted() | p.ReasoningCompleted():
                assert texts.pop(report.item_id) == report.text
    assert not texts
