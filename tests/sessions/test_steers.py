"""What the receipts of steers say. That each steer has one is a promise, which every test's server checks."""

import trio
from hostler import protocol as p
from hostler import sdk

from tests.support.puppet import fail, given, play, stall


def take_steers(agent, reports_delivery=False):
    """Without `reports_delivery` this is a plug-in that knows only `Conversation.steer`."""

    async def steer(prompt):
        if reports_delivery and prompt.text.startswith("heard"):
            agent.emit(sdk.Delivered(prompt))
        agent.say(f"took {prompt.text.upper()}")
        return True

    agent.capabilities = p.Capabilities(resume=True, steering=True)
    agent.reports_delivery, agent.steer = reports_delivery, steer


async def wait_then(agent, failure=None):
    agent.say("waiting")
    while not (agent.workspace / "go").exists():
        await trio.sleep(0.01)
    (agent.workspace / "go").unlink()
    if failure:
        fail(agent, failure)


def steered(session, scenario, *texts):
    """A running turn whose provider has taken these steers."""
    turn = session.start(scenario)
    turn.wait("message_completed")
    seqs = [session.steer(text)["seq"] for text in texts]
    turn.wait("message_completed", text=f"took {texts[-1].upper()}")
    return turn, seqs


def receipts(turn):
    return {event["seq"]: event["delivered"] for event in turn.of("steer_resolved")}


def test_a_steer_that_was_not_delivered_is_in_no_handoff_archive_or_fork(server, left):
    session = server.spawn(left(opening=play(take_steers, True)))
    turn, (heard, lost) = steered(session, play(stall), "heard-one", "lost-one")
    assert receipts(turn) == {heard: True}
    session.call("turn/interrupt")
    assert receipts(turn.finish(status="interrupted")) == {heard: True, lost: False}

    fork = session.fork(override={"provider": "right"})
    for each in (session, fork):
        told = given(each.run("next"))["preamble"]
        assert ("User: heard-one" in told, "User: lost-one" in told) == (True, False)
    copied = {entry["seq"]: entry["event"] for entry in fork.journal()}
    assert copied[fork.of("steer_resolved", delivered=False)[0]["seq"]]["input"][0]["text"] == "lost-one"
    archived = "".join(path.read_text() for path in server.home.rglob("conversations/*.md"))
    assert ("heard-one" in archived, "lost-one" in archived) == (True, False)


def test_a_plug_in_that_reports_nothing_has_delivered_when_its_run_returns(server, left, workspace):
    session = server.spawn(left(opening=play(take_steers)))
    turn, (seq,) = steered(session, play(wait_then), "one")
    assert not receipts(turn)
    (workspace / "go").touch()
    assert receipts(turn.finish()) == {seq: True}

    turn, (seq,) = steered(session, play(wait_then, "other"), "two")
    (workspace / "go").touch()
    assert receipts(turn.finish(status="failed")) == {seq: False}


def test_a_steer_that_the_cli_drops_is_not_delivered_though_the_turn_completes(server, left, workspace):
    turn, (seq,) = steered(server.spawn(left(opening=play(take_steers, True))), play(wait_then), "dropped")
    (workspace / "go").touch()
    assert receipts(turn.finish()) == {seq: False}


def test_a_fallback_is_given_each_steer_once(server, left, workspace):
    config = left(opening=play(take_steers, True), script=play(wait_then, "rate_limit"))
    session = server.spawn(config | {"fallbacks": [{"provider": "right"}]})
    turn, (heard, late) = steered(session, "begin", "heard-one", "late-one")
    (workspace / "go").touch()
    assert receipts(turn.finish()) == {heard: True, late: True}
    first, second = (event["text"] for event in turn.of("message_completed")[-2:])
    assert '"text": "begin\\nheard-one"' in first
    assert '"text": "late-one"' in second


def test_a_crash_resolves_the_steers_that_wait(server, left):
    session = server.spawn(left(opening=play(take_steers, True)))
    turn, (heard, lost) = steered(session, play(stall), "heard-one", "lost-one")
    server.kill()
    server.start()
    session.resume()
    assert receipts(turn.finish(status="interrupted")) == {heard: True, lost: False}


async def begin_in_silence(agent):
    if agent.prompt.text == "silent":
        agent.emit(p.Notice(code="waiting", message=""))
        await agent.wait_for_file("go")
    elif agent.prompt.text == "blocked":
        agent.emit(p.Notice(code="prompt_blocked", message="No."))
    elif agent.prompt.text == "refused":
        fail(agent, "auth")


def test_a_steer_that_is_a_prompt_waits_for_a_sign_of_the_model(server, left, workspace):
    session = server.spawn(left(script=play(begin_in_silence)))
    steer = session.steer("silent")
    turn = session.turn(steer["turn_id"])
    turn.wait("notice", code="waiting")
    assert not receipts(turn)
    (workspace / "go").touch()
    assert receipts(turn.finish()) == {steer["seq"]: True}

    for text, status in (("blocked", "completed"), ("refused", "failed")):
        steer = session.steer(text)
        assert receipts(session.turn(steer["turn_id"]).finish(status=status)) == {steer["seq"]: False}
    assert "refused" not in given(session.run("next"))["preamble"]


def refuse_late_steers(agent):
    agent.capabilities = p.Capabilities(resume=True, steering=True)


def test_a_late_steer_whose_provider_fails_goes_to_the_fallback_once(server, left, workspace):
    config = left(opening=play(refuse_late_steers), script=play(begin_in_silence))
    session = server.spawn(config | {"fallbacks": [{"provider": "right"}]})
    turn = session.start("silent")
    turn.wait("notice", code="waiting")
    seq = session.steer("refused")["seq"]
    (workspace / "go").touch()
    assert receipts(turn.finish()) == {seq: True}
    assert [event["text"].count("refused") for event in turn.of("message_completed")] == [0, 0, 1]


def test_a_steer_that_is_queued_gets_its_receipt_too(session):
    session.start(play(stall)).wait("message_completed")
    cancelled = session.steer("never")
    session.call("turn/interrupt")
    assert receipts(session.turn(cancelled["turn_id"]).finish(status="interrupted")) == {cancelled["seq"]: False}

    queued = session.steer("now")
    turn = session.turn(queued["turn_id"]).finish()
    assert (queued["steered"], receipts(turn)) == (False, {queued["seq"]: True})
    assert "never" not in given(turn)["preamble"]

    cleared = session.turn(session.steer("/clear")["turn_id"]).finish()
    assert "steer" not in cleared.one("user_message")
