"""Switches, fallbacks and the handoffs between them."""

import time

import pytest
from hostler import protocol as p
from hostler import sdk
from hostler.testing.waiting import eventually

from tests.support.puppet import ask_to_run, fail, given, play, say

RIGHT = {"provider": "right"}


def failing(kind, provider="right"):
    script = play(fail, kind, f"{provider} is out.")
    return {"provider": provider, "provider_config": {"type": provider, "script": script}}


async def ask_and_fail(agent, kind):
    await agent.host.ask(sdk.Ask("command", "Run?", command="ls"))
    raise sdk.ProviderError(kind, "Out.")


def test_switching_back_resumes_and_hands_over_only_what_was_missed(session):
    def make(agent):
        (agent.workspace / "made.txt").write_text("x")
        agent.say("I made it.")

    first = given(session.run("apple"))
    session.run(play(make))
    assert session.call("session/switch", override=RIGHT)["session"]["provider"] == "right"
    there = given(session.run("banana"))
    assert there["text"] == "banana"
    for told in ("not a message from the user", "User: apple", "Assistant: I made it.", "Files changed: made.txt"):
        assert told in there["preamble"]
    assert given(session.run("again"))["preamble"] == ""
    assert "override" not in session.call("session/switch")["session"]
    back = given(session.run("cherry"))
    assert back["resume"] == first["id"]
    assert "\nUser: banana" in back["preamble"] and "\nUser: apple" not in back["preamble"]
    assert len(session.of("notice", code="provider_switched")) == 2


def test_without_a_handoff_the_new_provider_is_told_nothing(session):
    session.run("apple")
    session.call("session/switch", override=RIGHT, handoff=False)
    assert given(session.run("banana"))["preamble"] == given(session.run("cherry"))["preamble"] == ""


def test_a_switch_leaves_the_running_turn_alone(session):
    turn = session.start(play(ask_to_run))
    turn.wait("approval_requested")
    session.call("session/switch", override=RIGHT)
    turn.finish("allow")
    assert session.run("next").one("turn_started")["provider"] == "right"


@pytest.mark.parametrize(
    "override", [{"provider": "codex"}, {"provider": "nobody"}, RIGHT | {"provider_config": {"type": "right", "x": 1}}]
)
def test_a_switch_that_is_refused_changes_nothing(session, override):
    before = given(session.run("one"))
    session.error("session/switch", override=override)
    assert given(session.run("two"))["life"] == before["life"]


def test_a_long_history_keeps_the_newest_and_names_the_archive(server, session):
    for number in range(12):
        session.run(play(say, f"answer {number} " + "x" * 15_000))
    session.call("session/switch", override=RIGHT)
    preamble = given(session.run("go"))["preamble"]
    assert "answer 11" in preamble and "answer 0" not in preamble and len(preamble) <= 96 * 1024
    (archive,) = (server.home / "sessions" / session.id / "conversations").glob("*.md")
    assert str(archive) in preamble and "answer 0" in archive.read_text()


def test_a_failed_turn_counts_as_unseen(session):
    def break_off(agent):
        agent.say("half done")
        raise sdk.ProviderError("overloaded", "Busy.")

    session.run(play(break_off), status="failed")
    assert "Assistant: half done" in given(session.run("again"))["preamble"]
    assert given(session.run("and on"))["preamble"] == ""


@pytest.mark.parametrize("kind", ["rate_limit", "overloaded", "auth"])
def test_the_same_turn_goes_on_with_a_fallback(server, left, kind):
    def deploy_and_fail(agent):
        agent.emit(p.ToolStarted(item_id="t", kind="command", title="make deploy"))
        agent.emit(p.ToolCompleted(item_id="t", status="completed", output="deployed"))
        raise sdk.ProviderError(kind, "Out.")

    session = server.spawn(left(script=play(deploy_and_fail)) | {"model": "first", "fallbacks": [RIGHT]})
    turn = session.run("ship it")
    reason = {"rate_limit": "has reached its usage limit", "overloaded": "is overloaded", "auth": "has no valid login"}
    assert (
        turn.one("notice", code="provider_switched")["message"] == f"Left (first) {reason[kind]}. Going on with Right."
    )
    taken_over = given(turn)
    assert (taken_over["text"], taken_over["model"]) == ("ship it", None)
    assert "make deploy [completed]\n  Output: deployed" in taken_over["preamble"]
    server.restart()
    assert given(session.run("next"))["resume"] == taken_over["id"]
    assert session.call("session/switch")["session"]["provider"] == "left"


def test_the_first_choice_returns_after_its_reset(server, left):
    def limited(agent):
        raise sdk.ProviderError("rate_limit", "Out.", resets_at=time.time() + 1)

    session = server.spawn(left(script=play(limited)) | {"fallbacks": [RIGHT]})
    session.run("one")

    def on_the_first_choice():
        turn = session.run(play(lambda agent: agent.say(agent.prompt.preamble or "nothing")))
        return turn.one("turn_started")["provider"] == "left" and turn

    turn = eventually(on_the_first_choice)
    assert turn.one("notice")["code"] == "provider_switched" and "User: one" in turn.text


def test_when_every_fallback_fails_the_turn_names_each_cause(server, workspace):
    fallbacks = [{"provider": "codex"}, failing("auth")]
    session = server.spawn({"workspace": str(workspace), **failing("rate_limit", "left"), "fallbacks": fallbacks})
    error = session.run("hi", status="failed").end["error"]
    assert error["kind"] == "rate_limit"
    for cause in ("left is out.", "Codex is not installed", "right is out."):
        assert error["message"].count(cause) == 1


def test_other_failures_do_not_fall_back(server, workspace):
    session = server.spawn({"workspace": str(workspace), **failing("max_turns", "left"), "fallbacks": [RIGHT]})
    assert not session.run("hi", status="failed").of("notice")


def test_a_fallback_inherits_no_permission(server, left):
    fallback = RIGHT | {"provider_config": {"type": "right", "script": play(ask_to_run, "ls")}}
    session = server.spawn(left(script=play(ask_and_fail, "auth")) | {"fallbacks": [fallback]})
    assert len(session.run("hi", "allow_session").of("approval_requested")) == 2


def test_a_switch_or_a_steer_sent_with_a_prompt_comes_after_it(server, session, mock_config):
    hello = [{"type": "text", "text": "hello"}]
    before = server.send("turn/start", session_id=session.id, input=hello)
    server.send("session/switch", session_id=session.id, override=RIGHT)
    turns = [session.start("after"), session.turn(server.result(before)["turn_id"])]
    assert [turn.finish().one("turn_started")["provider"] for turn in turns] == ["right", "left"]
    steerable = server.spawn(mock_config(scenario="approval"))
    started = server.send("turn/start", session_id=steerable.id, input=hello)
    assert steerable.steer("also").items() >= (server.result(started) | {"steered": True}).items()


def test_a_handoff_that_was_declined_can_be_had_until_the_provider_has_a_turn(session):
    session.run("apple")
    session.call("session/switch", override=RIGHT, handoff=False)
    session.call("session/switch")
    session.call("session/switch", override=RIGHT)
    assert "User: apple" in given(session.run("banana"))["preamble"]


def test_warming_for_one_switch_never_takes_back_the_next(session):
    session.run("apple")
    for _ in range(50):
        session.call("session/switch", override=RIGHT)
        session.call("session/switch")
    assert session.run("banana").one("turn_started")["provider"] == "left"
    assert [notice["code"] for notice in session.of("notice")] == ["provider_switched"] * 100


def test_a_switch_during_a_turn_outlasts_that_turns_fallback(server, left):
    session = server.spawn(left(script=play(ask_and_fail, "rate_limit")) | {"fallbacks": [RIGHT]})
    turn = session.start("one")
    turn.wait("approval_requested")
    session.call("session/switch", override={"provider": "mock"})
    assert given(turn.finish("allow"))["text"] == "one"
    assert session.run("two").text == "echo: two"


def test_a_fallback_that_cannot_help_gives_way(server, mock_config, left, workspace):
    limited = {"provider": "mock", "provider_config": {"type": "mock", "scenario": "rate_limit"}}
    # The first is the choice that has just failed, and the second takes no images.
    session = server.spawn(mock_config(scenario="rate_limit") | {"fallbacks": [limited, RIGHT, {"provider": "mock"}]})
    turn = session.run([{"type": "text", "text": "hi"}, {"type": "image", "media_type": "image/png", "data": "AAAA"}])
    assert turn.text == "echo: hi" and len(turn.of("notice", code="provider_switched")) == 1

    def break_on_resume(agent):
        if agent.launch.resume:
            raise sdk.ProviderError("provider_exited", "Broken.")

    breaking = {"type": "right", "opening": play(break_on_resume)}
    fallbacks = [RIGHT | {"provider_config": breaking}, {"provider": "mock"}]
    session = server.spawn({"workspace": str(workspace), **failing("auth", "left"), "fallbacks": fallbacks})
    session.run("one")
    session.call("session/stop")
    assert session.run("two").text == "echo: two"


def test_a_fallback_goes_on_when_the_attached_file_has_been_moved(server, left, workspace):
    def move_and_fail(agent):
        (agent.workspace / "old.py").unlink()
        raise sdk.ProviderError("rate_limit", "Out.")

    (workspace / "old.py").write_text("x")
    session = server.spawn(left(script=play(move_and_fail)) | {"fallbacks": [RIGHT]})
    turn = session.run([{"type": "text", "text": "Rename it."}, {"type": "file", "path": "old.py"}])
    assert "The user attached old.py, which has changed since." in given(turn)["preamble"]
