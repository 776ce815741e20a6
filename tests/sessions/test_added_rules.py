"""`add_rules`: "always allow", for a session or for its agent."""

import trio
from hostler import sdk
from hostler.testing.session import Session

from tests.support.puppet import ask_to_run, play

MAKE = {"type": "command", "prefix": "make test"}
GIT = {"type": "command", "prefix": "git status"}


async def ask_at_once(agent, *commands):
    async with trio.open_nursery() as tasks:
        for command in commands:
            tasks.start_soon(agent.host.ask, sdk.Ask("command", command, command=command))


def asking(session, command):
    turn = session.start(play(ask_to_run, command))
    return turn, turn.wait("approval_requested")


def always_allow(session, command, scope):
    turn, request = asking(session, command)
    session.respond(request, "allow", add_rules=scope)
    assert turn.finish().one("approval_resolved")["add_rules"] == scope


def permissions_of(session):
    return session.call("session/read")["session"].get("permissions")


def agents_permissions(session):
    return session.server.call("config/read", agent_id=session.agent_id)["agent"]["config"].get("permissions")


def test_with_no_permissions_a_rule_answers_and_the_cli_keeps_its_own_settings(session):
    always_allow(session, "make test", "session")
    assert (permissions_of(session), agents_permissions(session)) == ({"allow": [MAKE]}, None)
    assert session.run(play(ask_to_run, "make test -j2")).one("permission_decided")["rule"] == MAKE
    assert session.run(play(ask_to_run, "cat notes.txt"), "deny").text == "deny"  # A mode would let a read run.
    assert len(session.of("provider_started")) == 1

    for mode in ("edit", None):
        session.call("session/update", patch={"permissions": {"mode": mode}})
    assert permissions_of(session) == permissions_of(session.fork()) == {"allow": [MAKE]}
    session.call("session/update", patch={"permissions": {"allow": None}})
    assert permissions_of(session) is None


def test_with_no_mode_a_rule_does_not_cover_a_read_that_is_joined_to_its_command(session, workspace):
    (workspace / "site").mkdir()
    always_allow(session, "make test", "session")
    assert session.run(play(ask_to_run, "cd site && make test | tail -5")).text == "allow"
    turn, request = asking(session, "make test; cat .env")
    assert request["suggested_rules"] == [MAKE, {"type": "read", "path": ".env"}]
    turn.finish("deny")


def test_a_sessions_rule_neither_hides_nor_copies_its_agents(server, left):
    session = server.spawn(left() | {"permissions": {"mode": "ask", "allow": [GIT]}})
    always_allow(session, "make test", "session")
    assert permissions_of(session)["allow"] == [GIT, MAKE]
    server.call("config/update", agent_id=session.agent_id, patch={"permissions": {"allow": None}})
    assert permissions_of(session)["allow"] == [MAKE]

    session.call("session/update", patch={"permissions": {"allow": []}})
    always_allow(session, "git status", "agent")
    assert permissions_of(session)["allow"] == agents_permissions(session)["allow"] == [GIT]


def test_an_agents_rule_answers_what_waits_in_every_window_and_is_added_once(server, start_server, session):
    elsewhere = start_server().spawn(agent_id=session.agent_id)
    others = elsewhere.start(play(ask_at_once, "make test", "make test -k", "make clean"))
    elsewhere.server.wait(lambda: len(others.unanswered) == 3, "three requests")
    turn, request = asking(session, "make test")
    session.respond(request, "allow", add_rules="agent")
    turn.finish()
    elsewhere.server.wait(lambda: len(others.of("approval_resolved", decision="allow")) == 2, "two answers")
    assert [each["command"] for each in others.unanswered] == ["make clean"]
    others.finish("deny")

    late = {"approval_id": request["approval_id"], "decision": "allow", "add_rules": "session"}
    error = Session(elsewhere.server, session.info).error("approval/respond", **late)
    assert error["data"]["type"] == "already_resolved"
    always_allow(session, "make test && git status", "agent")
    assert agents_permissions(session) == {"allow": [MAKE, GIT]}


def test_no_rule_is_offered_or_added_where_it_would_not_hold(server, left):
    session = server.spawn(
        left() | {"permissions": {"mode": "ask", "deny": [{"type": "command", "prefix": "git push"}]}}
    )
    turn, request = asking(session, "git -C site push")
    assert "suggested_rules" not in request
    for decision, type in (("allow", "unsupported"), ("deny", "invalid_config")):
        answer = {"approval_id": request["approval_id"], "decision": decision, "add_rules": "agent"}
        assert session.error("approval/respond", **answer)["data"]["type"] == type
    assert turn.finish("deny").text == "deny"

    always_allow(session, "make test", "session")
    session.call("session/update", patch={"permissions": {"deny": [{"type": "command", "prefix": "make"}]}})
    assert session.run(play(ask_to_run, "make test")).text == "deny"
