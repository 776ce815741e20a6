"""Conversations that were held in a CLI itself."""

import json
import os
import time

import pytest
from hostler.testing import eventually
from hostler.testing.contract.history import prompts_of
from hostler.testing.promises import check_promises

from tests.support.detached import end_workers, worker_of
from tests.support.puppet import given, play, stall, transcripts, write

KEY = "sk-a-key-that-the-server-knows"


def exchange(prompt, answer="Done.", at=None):
    return [{"text": prompt, "time": at or time.time()}, {"type": "message_completed", "item_id": "m", "text": answer}]


@pytest.fixture
def say_in_terminal(server, workspace):
    def say(conversation, *rows):
        path = transcripts(server.env) / f"{conversation}.json"
        path.parent.mkdir(exist_ok=True)
        earlier = json.loads(path.read_text())["rows"] if path.exists() else []
        time.sleep(0.002)  # The journal's times are in milliseconds.
        rows = [row | {"time": time.time()} if row.get("time") == "now" else row for row in rows]
        path.write_text(json.dumps({"title": None, "workspace": str(workspace), "rows": [*earlier, *rows]}))

    return say


def test_adopting_brings_the_past_and_a_handoff_carries_it(server, left, say_in_terminal):
    tool = {"type": "tool_started", "item_id": "t", "kind": "command", "title": "make oats"}
    say_in_terminal("theirs", *exchange("Feed the mare.", f"The key is {KEY}.", 1e9), tool)
    say_in_terminal("theirs", *exchange("Thanks.", at=9e9))  # By a clock that was wrong.
    session = server.spawn(left() | {"env": {"FEED_API_KEY": KEY}}, provider_session_id="theirs")
    check_promises(journal := session.journal())
    assert prompts_of(session) == ["Feed the mare.", "Thanks."]
    assert journal[0]["time"] == "2001-09-09T01:46:40.000Z"
    assert KEY not in json.dumps(journal)
    assert session.info["title"] == "Feed the mare."
    assert session.info["used_at"] >= session.info["created_at"]

    assert given(session.run("Go on.")).items() >= {"resume": "theirs", "preamble": ""}.items()
    session.call("session/switch", override={"provider": "right"})
    handoff = given(session.run("And you?"))["preamble"]
    assert all(words in handoff for words in ("User: Feed the mare.", "make oats [interrupted]", "User: Thanks."))
    assert prompts_of(session) == ["Feed the mare.", "Thanks.", "Go on.", "And you?"]


def test_a_conversation_is_adopted_once(server, left, say_in_terminal, workspace, tmp_path):
    def listed(folder):
        page = server.call("provider/sessions", provider="left", workspace=str(folder))
        return [(each["provider_session_id"], each.get("session_id")) for each in page["sessions"]]

    def refusal(config, conversation, **params):
        return server.error("session/spawn", config=config, provider_session_id=conversation, **params)["data"]["type"]

    say_in_terminal("theirs", *exchange("Hello."))
    (tmp_path / "link").symlink_to(workspace)
    assert (listed(tmp_path / "link"), listed(tmp_path)) == ([("theirs", None)], [])
    assert refusal(left(), "unknown") == "not_found"
    assert server.call("agent/list")["agents"] == []

    session = server.spawn(left(), provider_session_id="theirs")
    assert listed(workspace) == [("theirs", session.id)]
    assert server.spawn(left(), provider_session_id="theirs").id == session.id
    assert prompts_of(session) == ["Hello."]
    assert refusal(left(), "theirs", model="other") == refusal(left() | {"name": "other"}, "theirs") == "conflict"
    assert len(server.call("agent/list")["agents"]) == 1
    assert server.error("provider/sessions", provider="right")["data"]["type"] == "unsupported"


def test_terminal_turns_join_once_whichever_provider_is_next(session, say_in_terminal):
    first = given(session.run("One."))
    say_in_terminal(first["id"], *exchange("One.", at=1e9), *exchange("Two.", at="now"))
    second = given(session.run("Three."))
    assert (second["resume"], second["preamble"]) == (first["id"], "")
    assert second["life"] != first["life"], "the process that ran had not read the new turn"
    assert given(session.run("Four."))["life"] == second["life"]

    session.call("session/launch")
    say_in_terminal(first["id"], *exchange("Five.", at="now"))
    session.call("session/switch", override={"provider": "right"})
    assert given(session.run("Six."))["preamble"].count("User: Five.") == 1
    assert sorted(prompts_of(session)) == ["Five.", "Four.", "One.", "Six.", "Three.", "Two."]
    check_promises(session.journal())


def test_terminal_turns_come_before_the_prompt_that_wakes_a_session(session, say_in_terminal):
    conversation = given(session.run("One."))["id"]
    session.call("session/launch")
    say_in_terminal(conversation, *exchange("Two.", at="now"))
    session.run("Three.")
    assert prompts_of(session) == ["One.", "Two.", "Three."]


def test_a_fork_and_a_read_have_what_was_just_said_in_the_terminal(server, session, say_in_terminal):
    conversation = given(session.run("One."))["id"]
    say_in_terminal(conversation, *exchange("Two.", at="now"))
    fork = session.fork(override={"provider": "right"})
    assert "User: Two." in given(fork.run("Go on."))["preamble"]

    session.call("session/launch")
    say_in_terminal(conversation, *exchange("Three.", at="now"))
    assert prompts_of(session.fork()) == ["One.", "Two.", "Three."]
    say_in_terminal(conversation, *exchange("Quince.", at="now"))
    assert session.call("session/read")["session"]["status"] == "stopped"
    eventually(lambda: server.call("session/search", query="quince")["matches"], "the search to find it")
    assert prompts_of(session) == ["One.", "Two.", "Three.", "Quince."]


def test_a_turn_that_was_still_running_in_the_terminal_gets_its_end_once(server, left, say_in_terminal):
    def tool(title):
        started = {"type": "tool_started", "item_id": title, "kind": "command", "title": title}
        return started, {"type": "tool_completed", "item_id": title, "status": "completed"}

    def answer(text):
        return {"type": "message_completed", "item_id": "m", "text": text}

    say_in_terminal("theirs", *exchange("Hello.", "Hi.", 1e9), *exchange("Feed her.", "Looking.", 1.1e9), *tool("ls"))
    session = server.spawn(left(), provider_session_id="theirs")
    for rows in ([answer(""), *tool("make oats")], [], [answer("She is fed.")], []):
        session.call("session/stop")
        say_in_terminal("theirs", *rows)
        session.resume()
    session.call("session/switch", override={"provider": "right"})
    handoff = given(session.run("And you?"))["preamble"]
    assert handoff.replace("\n\n", "\n").split("\n")[2:-1] == [
        *("User: Hello.", "Assistant: Hi.", "User: Feed her.", "Assistant: Looking."),
        *("Tool (command): ls [completed]", "Tool (command): make oats [completed]", "Assistant: She is fed."),
    ]
    check_promises(session.journal())


def test_what_is_said_in_the_terminal_between_a_crash_and_its_recovery_is_kept(server, session, say_in_terminal):
    conversation = given(session.run("One."))["id"]
    session.start(stalling := play(stall)).wait("message_completed")
    server.kill()
    say_in_terminal(conversation, *exchange(stalling, "stalled", at="now"), *exchange("Two.", at="now"))
    server.start()
    for prompt in ("Three.", "Four."):
        session.run(prompt)
    assert prompts_of(session) == ["One.", stalling, "Two.", "Three.", "Four."]


def test_a_handoff_that_a_cli_has_kept_is_no_part_of_the_prompt(server, session, left, say_in_terminal):
    session.run("A fence:\n```\n\nand more.")
    session.call("turn/revert", turn_id=session.run(play(write, {"hay": ""})).id)
    session.call("session/switch", override={"provider": "right"})
    handoff = given(session.run("Go on."))["preamble"]
    assert "has undone" in handoff
    say_in_terminal("theirs", *exchange(f"{handoff}\n\nGo on.\n\n```\ncode\n```"), *exchange(handoff))
    path = transcripts(server.env) / "theirs.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"title": handoff[:230]}))
    assert "title" not in server.call("provider/sessions", provider="left")["sessions"][0]
    adopted = server.spawn(left(), provider_session_id="theirs")
    assert prompts_of(adopted) == ["Go on.\n\n```\ncode\n```", "[no text]"]
    assert adopted.info["title"].startswith("Go on.")


def test_adopting_again_can_detach(server, left, say_in_terminal):
    say_in_terminal("theirs", *exchange("Hello."))
    session = server.spawn(left(), provider_session_id="theirs")
    try:
        assert server.spawn(left(), provider_session_id="theirs", detached=True).info["detached"]
        assert int(session.run(play(lambda agent: agent.say(str(os.getpid())))).text) == worker_of(session).pid
    finally:
        end_workers(server.home)


def test_a_transcript_that_breaks_off_costs_only_its_rest(server, left, say_in_terminal):
    long_turn = [{"type": "message_completed", "item_id": "m", "text": "neigh " * 200_000}] * 5
    say_in_terminal("theirs", *exchange("Hello."), *long_turn, {"type": "unknown"}, *exchange("Lost."))
    session = server.spawn(left(), provider_session_id="theirs")
    session.wait("notice", code="transcript_skipped")
    assert len(session.of("message_completed")) == 6
    assert [turn["imported"] for turn in session.of("turn_started")] == [True, True]
    assert given(session.run("Go on."))["resume"] == "theirs"
    assert prompts_of(session) == ["Hello.", "Go on."]
    check_promises(session.journal())


def test_a_wardian_import_brings_the_past(server, workspace, say_in_terminal, tmp_path):
    say_in_terminal("theirs", *exchange("Hello."))
    entries = [
        {"session_id": name, "session_name": name, "folder": str(workspace), "provider": "left", "resume_session": name}
        for name in ("theirs", "gone")
    ]
    (state := tmp_path / "state.json").write_text(json.dumps(entries))
    assert len(server.call("config/import", path=str(state))["agents"]) == 2
    sessions = server.call("session/list")["sessions"]
    titles = {each["agent_id"]: each.get("title") for each in sessions}
    assert titles == {"theirs": "Hello.", "gone": "Conversation from Wardian"}
