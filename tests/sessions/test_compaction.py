from tests.support.puppet import given, play


def summarise(agent, summary):
    if "summary" in agent.prompt.text:
        agent.say(summary.format(agent.prompt.text))
        agent.say = lambda _: None


def test_a_provider_that_can_compacts_by_itself(session):
    assert "nothing to compact" in session.run("/compact", status="failed").end["error"]["message"]
    before = given(session.run("Hello."))
    turn = session.turn(session.call("session/compact", instructions="Keep the oats.")["turn_id"]).finish()
    assert turn.one("notice", code="context_compacted")["message"] == "Keep the oats."
    after = given(session.run("/compaction is only a word."))
    assert (after["life"], after["preamble"]) == (before["life"], "")


def test_any_other_goes_on_from_its_summary(server, workspace):
    options = {"type": "right", "script": play(summarise, "We spoke of hay. {}")}
    session = server.spawn({"workspace": str(workspace), "provider": "right", "provider_config": options})
    before = given(session.run("The word is fetlock."))
    (turn := session.run("/compact Keep the oats.")).one("notice", code="context_compacted")
    assert "Keep the oats." in turn.text

    after = given(session.run("Go on."))
    assert after["id"] != before["id"]
    assert "We spoke of hay." in after["preamble"]
    assert "fetlock" not in after["preamble"]
    assert "fetlock" in given(session.fork(before_turn_id=turn.id).run("And before?"))["preamble"]


def test_an_empty_summary_keeps_the_conversation(server, workspace):
    options = {"type": "right", "script": play(summarise, "")}
    session = server.spawn({"workspace": str(workspace), "provider": "right", "provider_config": options})
    before = given(session.run("Hello."))
    assert "no summary" in session.run("/compact", status="failed").end["error"]["message"]
    session.call("session/stop")
    assert given(session.run("Go on."))["resume"] == before["id"]
