"""What a chat relies on: receipts for steers, the status line, added rules and skills as commands."""

from hostler.testing.contract.stage import ModelStage, StageFixtures, marker, use_tool, write
from hostler.testing.promises import Json
from hostler.testing.steps import Hold, Text


def receipt_of(stage: ModelStage, steer: Json) -> bool:
    stage.session.turn(steer["turn_id"]).finish(status=None)
    return bool(stage.session.wait("steer_resolved", seq=steer["seq"])["delivered"])


class ChatTests(StageFixtures):
    def test_a_steer_that_is_interrupted_has_reached_the_model_or_never_does(self, scripted: ModelStage) -> None:
        word, holds = marker(), [Hold(), Hold()]
        scripted.rig.script(*([Text("Thinking ", hold, "at length.")] for hold in holds))
        turn = scripted.start()
        holds[0].wait_until_reached()
        steer = scripted.session.steer(f"Do not touch {word}.")
        scripted.session.call("turn/interrupt")
        turn.finish(status="interrupted")
        delivered = receipt_of(scripted, steer)
        scripted.converse()
        assert any(word in request for request in scripted.rig.received()) == delivered

    def test_a_steer_in_a_turn_that_fails_has_reached_the_model_or_never_does(self, scripted: ModelStage) -> None:
        scripted.needs("steering")
        word, hold, limit = marker(), Hold(), scripted.rig.rate_limit()
        scripted.rig.script([hold, limit], *[[limit]] * 30)
        turn = scripted.start()
        hold.wait_until_reached()
        steer = scripted.session.steer(f"Do not touch {word}.")
        hold.release()
        turn.finish(status="failed")
        delivered = receipt_of(scripted, steer)
        scripted.converse()
        assert any(word in request for request in scripted.rig.received()) == delivered

    def test_a_skill_is_a_command(self, scripted: ModelStage) -> None:
        listed = scripted.session.call("session/commands")["commands"]
        assert [each["source"] for each in listed if each["name"] == "tidy-imports"] == ["skill"]
        argument, attached = marker(), marker()
        command = {"type": "text", "text": f"/tidy-imports {argument}"}
        input = [command, {"type": "file", "path": "out/a.txt", "text": attached}]
        assert scripted.session.start(input, check_command=True).finish().text == "ok"
        received = scripted.rig.received()[-1]
        assert [word for word in ("skill-body-marker", argument, attached) if word not in received] == []

    def test_an_added_rule_answers_the_next_request_and_sets_no_mode(self, scripted: ModelStage) -> None:
        scripted.needs("approvals", "tools")
        script = write(scripted.out / "count.sh", "echo x >> out/count.txt\n")
        call = scripted.rig.run_command("sh out/count.sh")
        scripted.rig.script([call])
        turn = scripted.start()
        request = turn.wait("approval_requested")
        assert request["suggested_rules"] == [{"type": "command", "prefix": "sh out/count.sh"}]
        scripted.session.respond(request, "allow", add_rules="session")
        try:
            turn.finish()
            use_tool(scripted, call, decision=None).one("permission_decided", decision="allow")
            assert script.with_suffix(".txt").read_text() == "x\nx\n"
            assert "mode" not in scripted.session.call("session/status")
        finally:
            scripted.session.call("session/update", patch={"permissions": None})
