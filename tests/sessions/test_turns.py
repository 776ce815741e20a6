"""The queue, steers, interrupts and approvals."""

import pytest
from hostler import protocol as p
from hostler import sdk

from tests.support.puppet import ask_to_run, fail, given, play, stall


def stalled(session):
    turn = session.start(play(stall))
    turn.wait("message_completed")
    return turn


def test_prompts_sent_together_run_in_order(server, session):
    texts = [str(number) for number in range(20)]
    sent = [server.send("turn/start", session_id=session.id, input=[{"type": "text", "text": t}]) for t in texts]
    turns = [session.turn(server.result(request)["turn_id"]).finish() for request in sent]
    assert [given(turn)["text"] for turn in turns] == texts
    assert [e["turn_id"] for e in session.entries if e["event"]["type"] == "turn_started"] == [t.id for t in turns]


def test_the_queue_has_a_limit(session):
    stalled(session)
    queued = [session.start("more") for _ in range(100)]
    error = session.error("turn/start", input=[{"type": "text", "text": "one too many"}])
    assert (error["code"], error["data"]["type"]) == (-32001, "overloaded")
    session.call("turn/interrupt", turn_id=queued[0].id)
    session.start("now there is room")


def test_an_interrupt_can_name_one_turn(session):
    running = stalled(session)
    dropped, kept = session.start("dropped"), session.start("kept")
    session.call("turn/interrupt", turn_id=dropped.id)
    assert not dropped.finish(status="interrupted").of("turn_started")
    session.call("turn/interrupt", turn_id=running.id)
    assert given(kept.finish())["text"] == "kept"
    session.call("turn/interrupt", turn_id=kept.id)
    assert session.error("turn/interrupt", turn_id="turn_none")["data"]["type"] == "not_found"


def test_an_idempotency_key_outlasts_the_server(server, session):
    turn = session.start("once", idempotency_key="k").finish()
    server.restart()
    assert session.start("once", idempotency_key="k").id == turn.id
    error = session.error("turn/start", input=[{"type": "text", "text": "other"}], idempotency_key="k")
    assert error["data"]["type"] == "conflict"
    assert sum(entry["event"]["type"] == "user_message" for entry in session.journal()) == 1


def test_a_steer_is_queued_where_the_provider_cannot_steer(session):
    running = stalled(session)
    result = session.steer("also")
    assert not result["steered"]
    session.call("turn/interrupt", turn_id=running.id)
    assert given(session.turn(result["turn_id"]).finish())["text"] == "also"


def test_a_steered_turn_answers_both(server, mock_config):
    session = server.spawn(mock_config(scenario="approval"))
    turn = session.start("first")
    turn.wait("approval_requested")
    assert session.steer("second").items() >= {"turn_id": turn.id, "steered": True}.items()
    assert turn.finish("allow").text == "allowed\necho: second"


def test_stop_ends_every_turn_and_a_prompt_resumes(session):
    before = given(session.run("one"))
    turns = [stalled(session), session.start("queued")]
    session.call("session/stop")
    assert session.call("session/read")["session"]["status"] == "stopped"
    for turn in turns:
        turn.finish(status="interrupted")
    assert given(session.run("two"))["resume"] == before["id"]


def test_allow_session_outlasts_the_server_and_stays_in_its_session(server, session):
    session.run(play(ask_to_run, "ls"), "allow_session")
    server.restart()
    assert session.run(play(ask_to_run, "ls")).text == "allow"
    assert session.run(play(ask_to_run, "rm"), "deny").text == "deny"
    assert server.spawn(agent_id=session.agent_id).run(play(ask_to_run, "ls"), "deny").text == "deny"


def test_an_approval_shows_in_the_sessions_status(session):
    turn = session.start(play(ask_to_run, "ls"))
    request = turn.wait("approval_requested")
    session.wait("status_changed", status="waiting")
    read = session.call("session/read")
    assert (read["session"]["status"], read["pending_approvals"]) == ("waiting", [request])
    answer = {"approval_id": request["approval_id"], "decision": "allow"}
    assert session.error("approval/respond", **answer | {"approval_id": "x"})["data"]["type"] == "not_found"
    assert session.error("approval/respond", **answer, answers={"x": ["y"]})["data"]["type"] == "not_found"
    session.respond(request, "allow")
    assert session.error("approval/respond", **answer)["data"]["type"] == "already_resolved"
    turn.finish()


def test_a_config_change_leaves_the_running_turn_and_applies_to_the_next(server, session):
    turn = session.start(play(ask_to_run, "ls"))
    turn.wait("approval_requested")
    server.call("config/update", agent_id=session.agent_id, patch={"model": "newer"})
    turn.finish("allow")
    assert given(session.run("next"))["model"] == "newer"
    assert session.call("session/read")["session"]["model"] == "newer"


@pytest.mark.parametrize(
    ("part", "refusal"),
    [
        ({"type": "text", "text": "x" * 200_001}, "too_large"),
        ({"type": "image", "media_type": "image/png", "data": "AAAA"}, "unsupported"),
        ({"type": "file", "path": "missing.txt"}, "not_found"),
        ({"type": "file", "path": "a.txt", "text": "one\n", "range": {"start_line": 9, "end_line": 9}}, "not_found"),
    ],
)
def test_input_that_cannot_be_given_is_refused_and_not_stored(session, part, refusal):
    assert session.error("turn/start", input=[part])["data"]["type"] == refusal
    assert not [entry for entry in session.journal() if "turn_id" in entry]


@pytest.mark.parametrize("saved", [b"one\ntwo\nthree\n", b"\xef\xbb\xbfone\r\ntwo\r\nthree"])
def test_a_range_of_a_file_is_attached_however_it_was_saved(session, workspace, saved):
    (workspace / "a é.txt").write_bytes(saved)
    part = {"type": "file", "path": "a é.txt", "range": {"start_line": 1, "end_line": 2}}
    preamble = given(session.run([{"type": "text", "text": "look"}, part]))["preamble"]
    assert preamble == "The user attached lines 1-2 of a é.txt:\n```\none\ntwo\n```"


def test_a_workspace_that_has_gone_fails_the_turn_and_says_so(session, workspace):
    session.run("one")
    session.call("session/stop")
    workspace.rmdir()
    assert str(workspace) in session.run("two", status="failed").end["error"]["message"]
    workspace.mkdir()
    session.run("three")


def test_an_idempotency_key_outlasts_the_attached_file(session, workspace):
    (workspace / "a.txt").touch()
    attached = [{"type": "file", "path": "a.txt"}]
    turn = session.start(attached, idempotency_key="k").finish()
    (workspace / "a.txt").unlink()
    assert session.start(attached, idempotency_key="k").id == turn.id


def test_a_steer_that_the_running_provider_cannot_take_does_not_cut_its_work_short(server, left):
    def offer_steering(agent):
        agent.capabilities = p.Capabilities(resume=True, steering=True)

    session = server.spawn(left(opening=play(offer_steering)))
    turn = session.start(play(ask_to_run, "ls"))
    turn.wait("approval_requested")
    session.call("session/switch", override={"provider": "mock"})
    assert session.steer([{"type": "image", "media_type": "image/png", "data": "AAAA"}])["steered"]
    assert turn.finish("allow", "failed").text == "allow"
    assert "does not take images" in turn.end["error"]["message"]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_an_attachment_that_is_not_utf_8_is_refused_unless_its_text_is_sent(session, workspace, encoding):
    (workspace / "notes.txt").write_text("你好 world", encoding=encoding)
    file = {"type": "file", "path": "notes.txt"}
    assert "not UTF-8" in session.error("turn/start", input=[file])["message"]
    assert "你好 world" in given(session.run([file | {"text": "你好 world"}]))["preamble"]


@pytest.mark.parametrize(("kind", "is_fresh"), [("auth", True), ("rate_limit", True), ("overloaded", False)])
def test_a_provider_that_failed_on_a_login_or_a_quota_is_started_afresh(session, kind, is_fresh):
    before = given(session.run("one"))
    session.run(play(fail, kind), status="failed")
    after = given(session.run("two"))
    assert (after["life"] != before["life"], after["id"]) == (is_fresh, before["id"])


@pytest.mark.parametrize(
    ("kind", "decisions"), [("command", ["allow", "allow_session", "deny"]), ("plan", ["allow", "deny"])]
)
def test_an_approval_names_the_decisions_to_offer(session, kind, decisions):
    turn = session.run(play(lambda agent: agent.host.ask(sdk.Ask(kind, "May I?"))), "allow")
    assert turn.one("approval_requested")["decisions"] == decisions
