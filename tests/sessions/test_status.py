"""The status line, and the commands that complete after a slash."""

import time

from hostler import protocol as p

from tests.support.puppet import emit, fail, given, play, stall

MODES = ["read_only", "ask", "edit", "full"]


def status(session, *names):
    now = session.call("session/status")
    return tuple(now.get(name) for name in names)


def introduce(agent):
    agent.model = agent.launch.model or "its-default"
    agent.models = ["its-default", "small"]
    agent.efforts = [] if agent.model == "small" else ["minimal", "high", "low"]
    agent.commands = [p.SlashCommand(name="review", description="Review it"), p.SlashCommand(name="compact")]
    agent.capabilities = p.Capabilities(resume=True, effort=True, permissions=True, slash_commands=True)


def test_the_meters_outlast_a_restart_and_belong_to_their_provider(server, left):
    session = server.spawn(left())
    quota = p.Quota(name="five_hour", used_percent=40, resets_at=p.timestamp(time.time() + 3600))
    expired = p.Quota(name="old", used_percent=100, resets_at=p.timestamp(1))
    fill = p.LimitsUpdated(context_used=500, context_window=1000)
    session.run(play(emit, fill, p.LimitsUpdated(quotas=[quota, expired]), p.Usage(input_tokens=5, cost_usd=0.5)))
    server.restart()
    meters = ("provider_title", "context_used", "context_window", "quotas")
    assert status(session, *meters) == ("Left", 500, 1000, [quota.to_wire()])
    assert status(session, "usage")[0]["cost_usd"] == 0.5

    server.call("config/update", agent_id=session.agent_id, patch={"provider": "right"})
    assert status(session, *meters, "modes", "efforts") == ("Right", None, None, [], [], [])
    server.call("config/update", agent_id=session.agent_id, patch={"provider": "left"})
    session.run("/clear")
    assert status(session, *meters) == ("Left", None, 1000, [quota.to_wire()])


def test_it_names_the_fallback_that_will_answer(server, left):
    session = server.spawn(left(script=play(fail, "rate_limit")) | {"fallbacks": [{"provider": "right", "model": "m"}]})
    notice = session.run("go").one("notice", code="provider_switched")
    assert (notice["message"], notice["detail"]) == (
        "Left has reached its usage limit. Going on with Right (m).",
        "Out.",
    )
    assert status(session, "provider", "model", "is_fallback") == ("right", "m", True)


def test_mode_model_and_effort_change_and_go_back(server, left):
    session = server.spawn(left(opening=play(introduce)))
    session.wait("provider_started")
    chosen = ("mode", "model", "effort", "efforts")
    assert status(session, *chosen, "modes") == (None, "its-default", None, ["low", "high"], MODES)
    models = server.call("provider/models", provider="left", agent_id=session.agent_id)["models"]
    assert models == [{"id": "its-default"}, {"id": "small"}]

    session.call("session/update", patch={"permissions": {"mode": "edit"}, "model": "small", "effort": "low"})
    session.run("go")
    assert status(session, *chosen) == ("edit", "small", "low", [])
    session.call("session/update", patch={"permissions": {"mode": None}, "model": None, "effort": None})
    session.run("go")
    assert status(session, *chosen) == (None, "its-default", None, ["low", "high"])

    turn = session.start(play(stall))
    turn.wait("message_completed")
    session.call("session/update", patch={"permissions": {"mode": "read_only"}})
    assert "Until this turn ends, Left may" in turn.wait("notice", code="mode_delayed")["message"]
    session.call("turn/interrupt")
    turn.finish(status="interrupted")


def test_commands_are_listed_checked_and_run(server, left):
    skill = server.home / "common/.agents/skills/tidy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: tidy\ndescription: Tidy up\n---\nSort the imports.\n")
    session = server.spawn(left(opening=play(introduce)))
    session.wait("provider_started")
    listed = [(each["name"], each["source"]) for each in session.call("session/commands")["commands"]]
    assert listed == [("clear", "hostler"), ("compact", "hostler"), ("review", "provider"), ("tidy", "skill")]

    for method in ("turn/start", "turn/steer"):
        error = session.error(method, input=[{"type": "text", "text": "/Reveiw this"}], check_command=True)
        assert error["message"] == "There is no command /Reveiw. Did you mean /review?"
        assert error["data"] == {"type": "unknown_command", "name": "Reveiw", "suggestions": ["review"]}
    error = session.error("turn/start", input=[{"type": "text", "text": "/stauts"}], check_command=True)
    assert error["data"]["suggestions"] == ["status"]
    assert not session.of("user_message")
    assert given(session.run("/Reveiw this"))["text"] == "/Reveiw this"
    for text in ("/review it", "/usr/bin/x is broken", "/notes.txt is gone", "/tmp is full", "/ 2", "// why", "a /b"):
        assert given(session.start(text, check_command=True).finish())["text"] == text

    told = given(session.start("/tidy src/a.py", check_command=True).finish())
    assert told["text"] == "Use the skill tidy. src/a.py"
    assert "Sort the imports." in told["preamble"]


def test_the_prompt_history_is_newest_first_without_repeats_or_keys(server, left, workspace):
    key = "sk-" + "a1B2" * 8
    older, newer = server.spawn(left()), server.spawn(left() | {"env": {"MY_API_KEY": key}})
    for session, texts in ((older, ["one", "two"]), (newer, ["three", f"use {key}", "one", "x" * 20_001])):
        for text in texts:
            session.run(text)
    assert server.call("session/prompts", workspace=str(workspace))["prompts"] == ["one", "three", "two"]
    assert server.call("session/prompts", workspace=str(workspace.parent))["prompts"] == []


def test_errors_name_a_session_by_its_title_and_keep_ids_in_their_data(server, session):
    session.call("session/rename", title="Fix the parser")
    turn = session.start(play(stall))
    error = server.error("agent/delete", agent_id=session.agent_id)
    assert error["message"] == "The session “Fix the parser” is in a turn. Wait for it to end, or interrupt it."
    assert error["data"]["session_id"] == session.id
    session.call("turn/interrupt")
    turn.finish(status="interrupted")
    server.call("agent/delete", agent_id=session.agent_id)
    for method, name in (("config/read", "agent_id"), ("session/status", "session_id")):
        error = server.error(method, **{name: session.info[name]})
        assert error["data"][name] == session.info[name] not in error["message"]
        assert "may have been deleted" in error["message"]
