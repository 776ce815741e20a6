"""A session's permissions, limits and usage, as the engine keeps them."""

import pytest
import trio
from hostler import protocol as p
from hostler import sdk

from tests.support.puppet import ask_to_run, fail, given, play

NO_RM = {"type": "command", "prefix": "rm"}
MAKE = {"type": "command", "prefix": "make"}


def update(session, **patch):
    return session.call("session/update", patch=patch)["session"]


def decision_on(session, command):
    turn = session.run(play(ask_to_run, command), "deny")
    return "ask" if turn.of("approval_requested") else turn.one("permission_decided")["decision"]


def test_a_sessions_permissions_lie_over_its_agents_whose_deny_rules_hold(server, left):
    session = server.spawn(left() | {"permissions": {"mode": "ask", "allow": [MAKE], "deny": [NO_RM]}})
    assert [decision_on(session, command) for command in ("make", "rm x", "touch x")] == ["allow", "deny", "ask"]
    assert session.of("approval_requested")[0]["suggested_rules"]
    assert update(session, permissions={"mode": "full", "deny": []})["permissions"]["deny"] == [NO_RM]
    for each in (session, session.fork(), server.spawn(parent_session_id=session.id)):
        assert [decision_on(each, command) for command in ("rm x", "touch x")] == ["deny", "allow"]
    assert update(session, permissions=None)["permissions"]["mode"] == "ask"


def test_a_child_on_another_agent_gets_what_both_grant(server, left):
    parent = server.spawn(left(), permissions={"mode": "read_only", "deny": [NO_RM]})
    config = left() | {"name": "other", "permissions": {"mode": "full", "allow": [MAKE]}}
    child = server.spawn(config, parent_session_id=parent.id)
    assert child.info["permissions"] == {"mode": "read_only", "allow": [], "deny": [NO_RM]}


def test_a_child_in_another_workspace_is_denied_what_its_parent_is(server, left, workspace, tmp_path):
    (first := tmp_path / "app [1]").mkdir()
    permissions = {"mode": "full", "deny": [{"type": "read", "path": ".env"}]}
    parent = server.spawn(left() | {"workspace": str(first)}, permissions=permissions)
    child = server.spawn(left(), parent_session_id=parent.id)
    paths = [first / ".env", workspace / ".env", first / "notes"]
    assert [decision_on(child, f"cat '{path}'") for path in paths] == ["deny", "deny", "allow"]


@pytest.mark.parametrize("own", [None, {"deny": [NO_RM]}])
def test_a_child_follows_its_agents_permissions_as_its_parent_does(server, left, own):
    parent = server.spawn(left() | {"permissions": {"mode": "full", "allow": [MAKE]}}, permissions=own)
    child = server.spawn(parent_session_id=parent.id)
    assert child.info["permissions"] == parent.info["permissions"]
    server.call("config/update", agent_id=parent.agent_id, patch={"permissions": {"mode": "read_only", "allow": None}})
    assert [decision_on(child, command) for command in ("make", "touch x")] == ["deny", "deny"]


def test_first_permissions_are_not_put_off_by_work_that_the_provider_began(session, workspace):
    async def begin_more_on_cue(agent):
        agent.say("waiting")
        await agent.wait_for_file("go")
        agent.host.begin_turn(trio.lowlevel.checkpoint)

    turn = session.start(play(begin_more_on_cue))
    turn.wait("message_completed")
    update(session, permissions={"mode": "read_only"})
    (workspace / "go").touch()
    session.wait("provider_started", resumed=True)
    assert len(session.of("turn_completed")) == 2


def test_a_new_mode_holds_in_the_running_turn_but_the_cli_is_made_to_ask_from_the_next(session, workspace):
    async def ask_on_cue(agent, cue):
        agent.say(f"must ask: {agent.launch.must_ask}")
        await agent.wait_for_file(cue)
        await ask_to_run(agent, "touch x")

    def run(cue, mode):
        turn = session.start(play(ask_on_cue, cue))
        said = turn.wait("message_completed")["text"]
        update(session, permissions={"mode": mode})
        (workspace / cue).touch()
        return said, [event["decision"] for event in turn.finish("deny").of("permission_decided")]

    assert run("first", "read_only") == ("must ask: False", ["deny"])
    assert run("second", "full") == ("must ask: True", ["allow"])


def test_a_deny_rule_wins_over_an_earlier_allow_session(server, left):
    session = server.spawn(left(), permissions={"mode": "ask"})
    session.run(play(ask_to_run, "rm x"), "allow_session")
    update(session, permissions={"deny": [NO_RM]})
    assert decision_on(session, "rm x") == "deny"


@pytest.mark.parametrize("setting", [{"permissions": {"mode": "edit"}}, {"limits": {"cost_usd": 1}}])
def test_a_provider_that_cannot_keep_a_setting_is_refused_and_skipped_as_a_fallback(server, left, setting):
    config = left(script=play(fail, "overloaded")) | {"fallbacks": [{"provider": "right"}]}
    session = server.spawn(config, **setting)
    assert session.error("session/switch", override={"provider": "right"})["data"]["type"] == "unsupported"
    assert "Fallback 1: Right" in session.run("go", status="failed").end["error"]["message"]
    unrestricted = server.spawn(config, override={"provider": "right"}, permissions={"mode": "full"})
    assert unrestricted.error("session/update", patch=setting)["data"]["type"] == "unsupported"


@pytest.mark.parametrize(
    ("patch", "path"),
    [
        ({"permissions": {"deny": [MAKE]}}, "/permissions/mode"),
        ({"permissions": {"mode": "ask", "deny": [{"type": "command"}]}}, "/permissions/deny/0/prefix"),
        ({"limits": {"seconds": -1}}, "/limits/seconds"),
        ({"effort": "huge"}, "/effort"),
        ({"provider": "right"}, "/provider"),
    ],
)
def test_a_bad_patch_is_refused_with_its_path_and_changes_nothing(session, patch, path):
    error = session.error("session/update", patch={"model": "big"} | patch)
    assert [problem["path"] for problem in error["data"]["problems"]] == [path]
    assert "model" not in session.call("session/read")["session"]


def test_a_model_is_set_at_the_spawn_and_reset_by_null(server, left):
    session = server.spawn(left() | {"model": "small"}, model="big")
    assert given(session.run("one"))["model"] == "big"
    assert "override" not in update(session, model=None)
    assert given(session.run("two"))["model"] == "small"


async def work_forever(agent):
    for number in range(1000):
        agent.emit(p.ToolStarted(item_id="t", kind="command", title=str(number)))
        agent.emit(p.ToolCompleted(item_id="t", status="completed"), p.Usage(output_tokens=10, cost_usd=0.25))
        await agent.host.ask(sdk.Ask("command", "Run?", command="make"))
    await trio.sleep_forever()


@pytest.mark.parametrize("limits", [{"tool_calls": 2}, {"tokens": 25}, {"cost_usd": 0.5}])
def test_past_a_limit_the_turn_fails_and_no_fallback_runs(server, left, limits):
    config = left() | {"limits": limits | {"seconds": 600}, "fallbacks": [{"provider": "left", "model": "other"}]}
    session = server.spawn(config, permissions={"mode": "full"}, limits={"seconds": 900})
    assert session.info["limits"] == limits | {"seconds": 900}
    for turns in (1, 2):
        turn = session.run(play(work_forever), status="failed")
        assert (turn.end["error"]["kind"], len(turn.of("tool_started")), turn.of("notice")) == ("limit", 3, [])
        usage = session.call("session/read")["session"]["usage"]
        assert (usage["output_tokens"], usage["cost_usd"]) == (30 * turns, 0.75 * turns)
