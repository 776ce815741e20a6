"""Approvals and questions."""

import pytest

from hostler.testing.contract.stage import ModelStage, Stage, covers, marker, use_tool
from hostler.testing.processes import kill_all
from hostler.testing.rig import Rig


class ApprovalTests:
    @covers("approvals")
    def test_an_approval_waits_for_its_one_answer(self, stage: Stage[Rig]) -> None:
        stage.needs("approvals")
        stage.rig.will_ask()
        turn = stage.start()
        request = turn.wait("approval_requested")
        stage.session.wait("status_changed", after_seq=turn.entries[0]["seq"], status="waiting")
        assert stage.session.call("session/read")["pending_approvals"] == [request]
        stage.session.respond(request, "allow")
        late = stage.session.error("approval/respond", approval_id=request["approval_id"], decision="deny")
        assert late["data"]["type"] == "already_resolved"
        assert turn.finish().one("approval_resolved")["decision"] == "allow"

    def test_a_denied_command_does_not_run(self, scripted: ModelStage) -> None:
        scripted.needs("approvals", "tools")
        reason = marker()
        scripted.rig.script([scripted.rig.run_command("touch out/denied")])
        turn = scripted.start()
        request = turn.wait("approval_requested")
        assert request["kind"] == "command"
        assert "touch out/denied" in request["command"]
        scripted.session.respond(request, "deny", message=reason)
        assert turn.finish().one("tool_completed", item_id=request["item_id"])["status"] == "denied"
        assert not (scripted.out / "denied").exists()
        assert not scripted.has("denial_message") or reason in scripted.rig.received()[-1]

    def test_allow_session_covers_the_same_command_alone(self, scripted: ModelStage) -> None:
        scripted.needs("approvals", "tools")
        again, other = (scripted.rig.run_command(f"touch out/{name}") for name in ("again", "other"))
        use_tool(scripted, again, decision="allow_session").one("approval_requested")
        (scripted.out / "again").unlink()
        turn = use_tool(scripted, again, other, decision="deny")
        assert "touch out/other" in turn.one("approval_requested")["command"]
        assert (scripted.out / "again").exists()
        assert not (scripted.out / "other").exists()

    @covers("questions")
    def test_the_answer_to_a_question_reaches_the_model(self, scripted: ModelStage) -> None:
        scripted.needs("questions")
        answer = marker()
        scripted.rig.script([scripted.rig.ask_question("Which horse?", ["Bay", "Grey"])])
        turn = scripted.start()
        request = turn.wait("approval_requested", kind="question")
        (question,) = request["questions"]
        assert question["text"] == "Which horse?"
        assert [option["label"] for option in question["options"]] == ["Bay", "Grey"]
        scripted.session.respond(request, "allow", answers={question["id"]: [answer]})
        turn.finish()
        assert answer in scripted.rig.received()[-1]

    @pytest.mark.parametrize("ending", ["turn/interrupt", "session/stop", "provider dies"])
    def test_an_approval_is_cancelled_once_when_its_turn_ends(self, stage: Stage[Rig], ending: str) -> None:
        stage.needs("approvals")
        stage.rig.will_ask()
        turn = stage.start()
        turn.wait("approval_requested")
        if ending != "provider dies":
            stage.session.call(ending)
            turn.wait("turn_completed", status="interrupted")
        elif processes := stage.server.provider_processes():
            kill_all(processes)
            assert turn.wait("turn_completed", status="failed")["error"]["kind"] == "provider_exited"
        else:
            pytest.skip(f"{stage.rig.provider} has no process")
        assert turn.one("approval_resolved")["decision"] == "cancelled"
        assert stage.session.resume()["pending_approvals"] == []
        stage.converse()
