"""Odd and faulty agents, through a real server."""

import json
import sys
from pathlib import Path

import pytest
from hostler.testing import eventually
from hostler.testing.contract.stage import IMAGE

FAKE = [sys.executable, "-I", "-S", str(Path(__file__).with_name("fake_agent.py"))]
ALL_OPTIONS = ["allow_always", "allow_once", "reject_always", "reject_once"]


@pytest.fixture
def fake_config(workspace):
    def fake_config(start="", options=(), **fields):
        options = {"type": "acp", "command": [*FAKE, start], **dict(options)}
        return {"workspace": str(workspace), "provider": "acp", "provider_config": options, "memory": True, **fields}

    return fake_config


def heard(session, prompt):
    return json.loads(session.run(prompt).text)


def error_of(session, prompt="hi"):
    return session.run(prompt, status="failed").end["error"]


def permit(options=ALL_OPTIONS, **call):
    return "permit " + json.dumps({"toolCallId": "T", "title": "Do it", "options": options, **call})


def test_banners_unknown_frames_and_a_flood_of_stderr_cost_no_turn(server, fake_config):
    session = server.spawn(fake_config())
    turn = session.run("noise")
    assert turn.text == "-32601"
    methods = [event["payload"]["method"] for event in turn.of("provider_event")]
    assert methods == ["_vendor/ping", "session/update", "_vendor/question"]
    eventually(lambda: "Welcome to the fake" in server.log and "Checking for updates" in server.log, "the log")
    session.run("flood")
    assert len(session.of("provider_started")) == 1


@pytest.mark.parametrize(
    ("fault", "kind", "exit_code"),
    [("cut", "protocol", None), ("close", "provider_exited", None), ("exit", "provider_exited", 7)],
)
def test_a_broken_agent_fails_its_own_turn_alone(server, fake_config, fault, kind, exit_code):
    session, bystander = server.spawn(fake_config()), server.spawn(fake_config())
    waiting = bystander.start(permit())
    waiting.wait("approval_requested")
    error = error_of(session, fault)
    assert (error["kind"], error.get("exit_code"), error["stderr_tail"]) == (kind, exit_code, "last words")
    assert heard(session, "again")["texts"][-1] == "again"
    waiting.finish("allow")
    assert len(bystander.of("provider_started")) == 1


def test_a_handshake_with_no_answer_fails_at_the_deadline(start_server, fake_config):
    error = error_of(start_server({"HOSTLER_HANDSHAKE_SECONDS": "3"}).spawn(fake_config("silent")))
    assert error["stderr_tail"] == "last words"


def test_an_agent_that_ignores_a_cancel_is_replaced(server, fake_config):
    session = server.spawn(fake_config())
    turn = session.start("deaf")
    turn.wait("message_delta")
    session.call("turn/interrupt")
    turn.finish(status="interrupted")
    assert heard(session, "again")["texts"][-1] == "again"


def test_silence_ends_a_turn_unless_a_tool_or_an_approval_is_open(server, fake_config):
    session, asking = (server.spawn(fake_config(options={"silence_seconds": 2})) for _ in range(2))
    waiting = asking.start(permit())
    waiting.wait("approval_requested")
    session.run("busy 3")
    error = error_of(session, "deaf")
    assert (error["kind"], error["stderr_tail"]) == ("overloaded", "last words")
    assert "silence_seconds" in error["message"]
    assert heard(session, "again")["texts"][-1] == "again"
    waiting.finish("allow")


def test_another_agent_gets_a_handoff_and_not_the_first_ones_conversation(server, fake_config):
    session = server.spawn(fake_config())
    session.run("The word is quince.")
    patch = {"provider_config": fake_config("another")["provider_config"]}
    server.call("config/update", agent_id=session.agent_id, patch=patch)
    briefing = heard(session, "Which word?")["texts"][0]
    assert briefing.startswith("<instructions>")
    assert "quince" in briefing
    assert len(session.of("notice", code="context_lost")) == 1


def test_a_start_that_cannot_work_names_its_cause(server, fake_config):
    for config, kind, words in [
        (fake_config("future"), "protocol", "version 2"),
        (fake_config("logged-out", env={"OPENAI_API_KEY": "dummy"}), "auth", "Run `fake login`"),
        (fake_config(model="huge"), "other", "It offers: big, small."),
        (fake_config("forgetful", {"mode": "plan"}), "other", "no modes"),
    ]:
        error = error_of(server.spawn(config))
        assert (error["kind"], words in error["message"]) == (kind, True), error
    for options in ({}, {"command": ["no-such-agent acp"]}):
        error = server.error("session/spawn", config=fake_config() | {"provider_config": {"type": "acp", **options}})
        assert "provider_config.command" in error["message"]
    agent = server.call("agent/create", config=fake_config(options={"command": ["no-such-agent"]}))["agent"]
    listed = {each["name"]: each for each in server.call("provider/list", agent_id=agent["agent_id"])["providers"]}
    assert "no-such-agent" in listed["acp"]["problem"]


def test_the_mode_model_and_effort_are_selected(server, fake_config):
    session = server.spawn(fake_config(options={"mode": "plan"}, model="small", effort="high"))
    chosen = {"session/set_mode": "plan", "session/set_model": "small", "session/set_config_option": ["think", "high"]}
    assert heard(session, "hi")["chosen"] == chosen
    assert session.of("provider_started")[0]["model"] == "small"


def test_an_agent_that_offers_little_says_so_and_goes_on_by_handoff(server, fake_config):
    web = {"web": {"type": "http", "url": "http://127.0.0.1:1/mcp"}}
    session = server.spawn(fake_config("forgetful", model="small", effort="high", mcp_servers=web))
    session.run("The word is quince.")
    capabilities = session.of("provider_started")[0]["capabilities"]
    assert [capabilities[name] for name in ("resume", "images", "slash_commands")] == [False, False, True]
    assert len(session.of("notice", code="setting_ignored")) == 3
    assert "takes no images" in error_of(session, [IMAGE])["message"]
    session.call("session/stop")
    briefing = heard(session, "Which word?")["texts"][0]
    assert "quince" in briefing.partition("<context>")[2]
    assert briefing.startswith("<instructions>")


def test_instructions_go_once_and_again_when_they_change(server, fake_config):
    session = server.spawn(fake_config())
    attached = {"type": "file", "path": "a.txt", "text": "unsaved words"}
    assert heard(session, [{"type": "text", "text": "/status now"}, attached])["texts"] == ["/status now"]
    session.call("session/stop")
    briefing, _ = heard(session, "first")["texts"]
    assert "# Memory" in briefing
    assert "unsaved words" in briefing
    session.call("session/stop")
    assert heard(session, "second")["texts"] == ["second"]
    session.call("session/stop")
    (server.home / "agents" / session.agent_id / "AGENTS.md").write_text("Be brief.")
    assert "Be brief." in heard(session, "third")["texts"][0]


def test_an_unknown_kind_is_asked_as_other_and_no_answer_is_for_ever(server, fake_config):
    session = server.spawn(fake_config())
    for options, decision, outcome in [
        (ALL_OPTIONS, "deny", "reject_once"),
        (["reject_always"], "deny", None),
        (ALL_OPTIONS, "allow_session", "allow_once"),
    ]:
        turn = session.run(permit(options, kind="teleport"), decision)
        assert turn.one("approval_requested")["kind"] == "other"
        assert json.loads(turn.text).get("optionId") == outcome


def test_a_form_is_asked_as_questions_and_a_url_is_refused(server, fake_config):
    session = server.spawn(fake_config())
    fields = {"size": {"type": "integer", "title": "Size"}, "size_note": {"type": "string"}}
    form = {"mode": "form", "message": "Order a saddle", "requestedSchema": {"properties": fields}}
    turn = session.start(f"form {json.dumps(form)}")
    request = turn.wait("approval_requested", kind="question", title="Order a saddle")
    assert [question["text"] for question in request["questions"]] == ["Size", "size_note"]
    session.respond(request, "allow", answers={"size": ["17"], "size_note": ["wide"]})
    assert json.loads(turn.finish().text) == {"action": "accept", "content": {"size": 17, "size_note": "wide"}}
    assert json.loads(session.run(f"form {json.dumps(form)}", "deny").text) == {"action": "decline"}
    assert heard(session, 'form {"mode": "url", "url": "http://127.0.0.1:1"}') == -32601


def test_only_a_change_inside_the_memory_is_granted_unasked(server, fake_config, workspace):
    session = server.spawn(fake_config())
    session.run("hi")
    memory = server.home / "agents" / session.agent_id / "memory"
    (memory / "link").symlink_to(workspace)

    def is_asked(kind, *paths):
        turn = session.run(permit(kind=kind, locations=[{"path": str(path)} for path in paths]), "deny")
        return bool(turn.of("approval_requested"))

    assert not is_asked("edit", memory / "new/é.md")
    assert is_asked("edit", memory / "../AGENTS.md")
    assert is_asked("edit", memory / "link/a.md")
    assert is_asked("edit", f"{memory}-2/a.md")
    assert is_asked("edit", memory / "a.md", workspace / "a.md")
    assert is_asked("edit")
    assert is_asked("execute", memory)
