"""The packaged clients against the real server. The programs are typescript/scenarios.ts and rust/scenarios.rs."""

import json

import psutil
import pytest
from hostler.protocol import APP_SERVER
from hostler.testing import Text

from tests.clients.corpus import PIXEL

pytestmark = pytest.mark.clients

LINE_BREAKS = "a\u2028b\u2029c\x85d\r\ne\x0cf \U0001f40e"
OVER_AN_INBOX = 1100
"""More events than a client keeps in memory for one reader."""


@pytest.fixture
def scenario(run):
    return lambda *arguments: json.loads(run("scenarios", *arguments))


def of(entries, type):
    return [entry["event"] for entry in entries if entry["event"]["type"] == type]


def test_the_example_holds_a_conversation(run):
    assert run("chat") == "allowed\n[completed]\n"


def test_the_example_lends_codex_a_tool_and_gets_a_typed_answer(run, codex):
    codex.script([codex.call_mcp_tool(APP_SERVER, "order_status", {"id": "A1"})], [Text('{"reason": "Customs"}')])
    assert run("order") == "Customs\n"
    assert "Order A1 is held at customs." in codex.received()[-1]


def test_a_session_runs_turns_and_answers_their_approvals(scenario):
    seen = scenario("turns")

    assert seen["answers"] == ["denied", "allowed", "denied"]
    assert seen["streamed"][0] == "user_message" and seen["streamed"][-1] == "turn_completed"
    assert "message_delta" in seen["streamed"]
    assert seen["resumed"] == "allowed"
    assert seen["failed"] == "rate_limit"


def test_each_way_that_a_tool_ends_reaches_the_model_and_tools_outlast_a_server(scenario, start_server):
    seen = scenario("tools", PIXEL)

    before, after_the_kill = seen["replies"]
    assert before == after_the_kill and before.splitlines()[:2] == ['{"n":40}', "Out of stock"]
    picture = of(start_server().journal(seen["session_id"]), "tool_resolved")[2]
    assert picture["output"] == [{"type": "image", "media_type": "image/png", "data": PIXEL}]
    assert seen["endless"] == "interrupted"


def test_a_server_killed_in_a_turn_costs_no_event_and_doubles_none(scenario, start_server):
    seen = scenario("killed", "word " * 5000, LINE_BREAKS)

    assert seen == start_server().journal(seen[0]["session_id"])[: len(seen)]
    assert [end["status"] for end in of(seen, "turn_completed")] == ["interrupted", "completed"]
    assert of(seen, "message_completed")[-1]["text"] == "echo: " + LINE_BREAKS


def test_a_slow_reader_and_a_late_one_get_what_a_fast_one_got(scenario):
    seen = scenario("slow_reader", str(OVER_AN_INBOX))

    assert len(seen["fast"]) >= OVER_AN_INBOX
    assert [entry["seq"] for entry in seen["fast"]] == list(range(1, len(seen["fast"]) + 1))
    assert seen["slow"] == seen["fast"]
    assert seen["late"] == seen["fast"][5:]


def test_refusals_are_typed_and_the_connection_goes_on(scenario):
    seen = scenario("refusals")

    assert (seen["config"]["code"], seen["config"]["type"]) == (-32004, "invalid_config")
    assert [problem["path"].rpartition("/")[2] for problem in seen["config"]["data"]["problems"]] == ["workspace"]
    assert seen["params"]["code"] == -32602
    assert seen["deep"]["type"] == seen["long"]["type"] == "too_large"
    assert seen["deleted"]["type"] == "not_found"
    assert seen["agents"] == 1


def test_any_command_can_be_the_server_and_one_that_fails_says_why(scenario):
    seen = scenario("commands")

    assert seen["greeted"] == "hostler"
    assert "Cannot run no-such-server" in seen["missing"]["connection"]
    assert "Permission denied" in seen["failing"]["connection"]
    assert "ended" in seen["stream_without_restarts"]["connection"]
    assert "ended" in seen["call_without_restarts"]["connection"]


def test_changes_are_announced_before_and_after_a_restart(scenario):
    (created, announced), (created_after, announced_after) = scenario("watching")
    assert created == announced != created_after == announced_after


def test_closing_ends_the_server_the_streams_and_the_wait_for_a_restart(scenario):
    seen = scenario("closing")

    assert not psutil.pid_exists(seen.pop("pid"))
    assert seen == {"stream": "no failure", "call": {"connection": "The client is closed."}}


@pytest.mark.parametrize("language", ["typescript"])
def test_aborting_ends_a_stream_and_cancels_a_call(scenario):
    assert scenario("aborting") == {"stream": "no failure", "call": "AbortError", "agents": 1}
