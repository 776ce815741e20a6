import time
from datetime import datetime

from hostler import protocol as p
from hostler.sdk import Retry
from hostler_providers.gemini.translate import GeminiTranslator

from tests.providers.acp.replay import recorded, replay, update


def scene(name):
    return replay(GeminiTranslator(), recorded("gemini", name))


def test_usage_sums_the_turns_calls_with_thoughts():
    assert scene("command").one(p.Usage) == p.Usage(input_tokens=200, cached_input_tokens=80, output_tokens=40)


def test_a_command_is_its_title_and_loses_its_padding():
    seen = scene("command")
    assert seen.asks[0].command == "touch x; echo one; sleep 0.5; echo two"
    assert seen.one(p.ToolCompleted).output == "one\ntwo"
    assert not seen.of(p.ToolOutput)


def test_a_refused_call_gets_a_start():
    seen = scene("outside")
    assert (seen.one(p.ToolStarted).title, seen.one(p.ToolCompleted).status) == ("write_file", "failed")


def test_an_mcp_tool_is_known_by_its_id():
    seen = scene("mcp")
    assert seen.one(p.ToolStarted).kind == seen.asks[0].kind == "mcp"


def test_a_change_of_mode_is_a_notice_and_no_message():
    seen = scene("plan mode")
    assert seen.one(p.Notice).code == "mode_changed"
    assert seen.one(p.MessageCompleted).text == "ok"


def test_a_retry_is_no_thought():
    seen = scene("retry")
    assert (seen.one(Retry).kind, seen.one(Retry).message) == ("overloaded", "Busy")
    assert seen.one(Retry).delay > 0
    assert not seen.of(p.ReasoningDelta)
    assert seen.failed is None


def test_a_subagents_retry_is_only_a_notice_because_its_recovery_is_never_told():
    subagent = update("tool_call", toolCallId="invoke_agent__1", kind="think", status="in_progress")
    seen = replay(GeminiTranslator(), [subagent, recorded("gemini", "retry")[0]])
    assert (seen.one(p.Notice).code, seen.of(Retry)) == ("retrying", [])


def test_a_model_that_stays_empty_fails_the_turn():
    seen = scene("empty")
    assert "no usable answer" in seen.failed.error.message
    assert not seen.of(p.ReasoningDelta)


def test_a_restarted_stream_is_a_new_message():
    def said(kind, text):
        return update(kind, content={"type": "text", "text": text})

    restart = recorded("gemini", "empty")[:2]
    frames = [said("agent_message_chunk", "Hal"), *restart, said("agent_message_chunk", "Hello"), {"result": {}}]
    seen = replay(GeminiTranslator(), frames)
    assert [message.text for message in seen.of(p.MessageCompleted)] == ["Hal", "Hello"]
    assert seen.failed is None


def test_errors():
    assert scene("unauthorized").failed.error == p.TurnError(kind="auth", message="Bad key")
    assert scene("unknown model").failed.error == p.TurnError(kind="other", message="models/x is not found")
    before, quota = time.time(), scene("quota").failed.error
    assert quota.kind == "rate_limit"
    assert before - 1 <= datetime.fromisoformat(quota.resets_at).timestamp() - 18000 <= time.time()
