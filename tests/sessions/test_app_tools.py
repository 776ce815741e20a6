"""The app's own tools, called over MCP as a CLI would."""

import json

import pytest
from hostler.testing import Session

from tests.support.puppet import fail, play

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
TOOLS = [{"name": "order_status", "description": "Look up an order.", "input_schema": SCHEMA}]
IMAGE = {"type": "image", "media_type": "image/png", "data": "AAAA"}


async def call_tool(agent, arguments):
    server = agent.launch.mcp_servers["app"]
    async with agent.spawn(server.command, *server.args) as relay:
        params = {"name": "order_status", "arguments": arguments}
        relay.send({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        agent.say(json.dumps((await relay.receive())["result"]))


CALL = play(call_tool, {"id": "A1"})


@pytest.fixture
def session(server, left):
    return server.spawn(left(), tools=TOOLS)


def result_of(turn):
    return json.loads(turn.finish().text)


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ({"output": "late"}, {"content": [{"type": "text", "text": "late"}]}),
        ({"output": [IMAGE]}, {"content": [{"type": "image", "data": "AAAA", "mimeType": "image/png"}]}),
        ({"error": "No such order."}, {"content": [{"type": "text", "text": "No such order."}], "isError": True}),
    ],
)
def test_a_call_is_listed_answered_once_and_passed_to_the_model(session, answer, result):
    turn = session.start(CALL)
    call = turn.wait("tool_requested", name="order_status", input={"id": "A1"})
    assert session.call("session/read")["pending_tool_calls"] == [call]
    assert session.error("tool/respond", call_id=call["call_id"])["data"]["type"] == "invalid_config"
    session.call("tool/respond", call_id=call["call_id"], **answer)
    assert session.error("tool/respond", call_id=call["call_id"], **answer)["data"]["type"] == "already_resolved"
    assert result_of(turn) == result and turn.one("tool_resolved")["call_id"] == call["call_id"]


def test_input_that_does_not_fit_goes_back_to_the_model(session):
    turn = session.start(play(call_tool, {"id": 7}))
    assert "/id: 7 is not of type 'string'" in result_of(turn)["content"][0]["text"]
    assert not turn.of("tool_requested")


def test_a_deny_rule_refuses_a_call_that_no_mode_does(session):
    session.call("session/update", patch={"permissions": {"mode": "read_only"}})
    turn = session.start(CALL)
    session.call("tool/respond", call_id=turn.wait("tool_requested")["call_id"], output="fine")
    turn.finish()
    session.call("session/update", patch={"permissions": {"deny": [{"type": "tool", "server": "app"}]}})
    turn = session.start(CALL)
    assert result_of(turn)["isError"] and turn.one("permission_decided")["rule"]["server"] == "app"


def test_only_the_client_that_gave_the_tools_last_answers_and_its_end_fails_the_call(session, start_server):
    other = Session(start_server(), session.info)
    other.call("session/update", patch={"tools": TOOLS})
    turn = session.start(CALL)
    call = turn.wait("tool_requested")
    assert session.error("tool/respond", call_id=call["call_id"], output="x")["data"]["type"] == "conflict"
    other.call("tool/respond", call_id=call["call_id"], output="from the other")
    assert result_of(turn)["content"][0]["text"] == "from the other"
    turn = session.start(CALL)
    turn.wait("tool_requested")
    other.server.kill()
    for each in (turn, session.start(CALL)):
        assert "no longer connected" in result_of(each)["content"][0]["text"] and each.one("tool_resolved")["error"]


@pytest.mark.parametrize("how", ["interrupt", "crash"])
def test_a_turn_that_is_cut_short_ends_its_call_once(session, how):
    turn = session.start(CALL)
    turn.wait("tool_requested")
    if how == "crash":
        session.server.kill()
        session.server.start()
        session.resume()
    else:
        session.call("turn/interrupt")
    assert turn.finish(status="interrupted").one("tool_resolved")["error"]
    assert "pending_tool_calls" not in session.call("session/read")


def test_a_fallback_and_a_fork_have_the_tools(server, left):
    fallback = {"provider": "right", "provider_config": {"type": "right", "script": CALL}}
    session = server.spawn(left(script=play(fail, "overloaded")) | {"fallbacks": [fallback]}, tools=TOOLS)
    for each in (session, session.fork()):
        turn = each.start("go")
        each.call("tool/respond", call_id=turn.wait("tool_requested")["call_id"], output="late")
        assert '"late"' in turn.finish().text


@pytest.mark.parametrize(
    ("tools", "path"),
    [
        ([TOOLS[0] | {"name": "no spaces"}], "/tools/0/name"),
        (TOOLS * 2, "/tools/1/name"),
        ([TOOLS[0] | {"input_schema": {"type": "string"}}], "/tools/0/input_schema/type"),
        ([TOOLS[0] | {"input_schema": SCHEMA | {"required": "id"}}], "/tools/0/input_schema/required"),
    ],
)
def test_a_bad_tool_is_refused_with_its_path(server, left, tools, path):
    error = server.error("session/spawn", config=left(), tools=tools)
    assert [problem["path"] for problem in error["data"]["problems"]] == [path]
    assert server.call("agent/list")["agents"] == []
