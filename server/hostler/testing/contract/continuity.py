"""One conversation across stops, crashes, forks and a provider that forgets."""

from pathlib import Path

from hostler.testing.contract.stage import (
    ModelStage,
    Stage,
    StageFixtures,
    covers,
    marker,
    staged,
    start_long_command,
    write,
)
from hostler.testing.rig import ModelRig, Rig
from hostler.testing.steps import HttpError
from hostler.testing.waiting import eventually


def expect_recall(stage: Stage[Rig], word: str, notices: list[str]) -> None:
    """The next turn knows the word, and the only notices about its context are these."""
    before = len(stage.session.of("notice"))
    stage.converse("What was the code word?")
    if isinstance(stage.rig, ModelRig):
        assert word in stage.rig.received()[-1]
    if stage.has("resume"):
        codes = [notice["code"] for notice in stage.session.of("notice")[before:]]
        assert [code for code in codes if code in ("context_lost", "context_rotated")] == notices
        assert notices or stage.session.of("provider_started")[-1]["resumed"]


def tell_code_word(stage: Stage[Rig]) -> str:
    word = marker()
    stage.converse(f"The code word is {word}.")
    return word


class ContinuityTests(StageFixtures):
    @covers("resume")
    def test_it_resumes_after_an_idle_stop_and_after_sigkill(self, tmp_path: Path) -> None:
        with staged(self.rig_class, tmp_path, HOSTLER_IDLE_SECONDS="2") as stage:
            word = tell_code_word(stage)
            if stage.server.provider_processes():
                eventually(lambda: not stage.server.provider_processes(), "the idle stop")
                expect_recall(stage, word, [])

            if isinstance(stage.rig, ModelRig) and stage.has("tools"):
                turn, _ = start_long_command(stage, also="nohup sleep 614 >/dev/null 2>&1 &")
            else:
                turn = stage.stall()
            stage.server.kill()  # It fails if any process is left.

            edit = marker()
            write(stage.agent_folder / "AGENTS.md", f"Follow {edit}.")
            del stage.server.env["HOSTLER_IDLE_SECONDS"]
            stage.server.start()
            stage.session.resume()
            turn.finish(status="interrupted")
            expect_recall(stage, word, [])
            assert not stage.session.of("notice", code="context_lost") or not stage.has("resume")
            if isinstance(stage.rig, ModelRig) and stage.has("instructions") and stage.capabilities["memory"] != "none":
                assert edit in stage.rig.received()[-1]

    @covers("native_fork")
    def test_a_fork_keeps_what_came_before_and_leaves_its_parent_alone(self, stage: Stage[Rig]) -> None:
        kept, dropped, forked = tell_code_word(stage), marker(), marker()
        fork = stage.session.fork(before_turn_id=stage.converse(dropped).id)
        try:
            answer = stage.rig.will_answer(forked)
            assert fork.run(forked).text == answer
            assert not stage.has("native_fork") or not fork.of("notice", code="context_lost")
        finally:
            fork.call("session/stop")
        stage.converse()
        if isinstance(stage.rig, ModelRig):
            in_fork, in_parent = stage.rig.received()[-2:]
            assert [word for word in (kept, dropped, forked) if word in in_fork] == [kept, forked]
            assert [word for word in (kept, dropped, forked) if word in in_parent] == [kept, dropped]

    @covers("terminal")
    def test_it_goes_on_after_a_launch_in_its_terminal(self, stage: Stage[Rig]) -> None:
        if not stage.capabilities["terminal"]:
            assert stage.session.error("session/launch")["data"]["type"] == "unsupported"
            return
        word = tell_code_word(stage)
        launch = stage.session.call("session/launch")
        assert not stage.server.provider_processes()
        assert Path(launch["argv"][0]).is_file()
        assert launch["cwd"] == str(stage.workspace)
        expect_recall(stage, word, [])

    def test_a_lost_conversation_is_replaced_once_with_a_handoff(self, scripted: ModelStage) -> None:
        scripted.needs("resume")
        word = tell_code_word(scripted)
        scripted.stop()
        scripted.rig.forget_conversations()
        expect_recall(scripted, word, ["context_lost"])
        assert not scripted.converse().of("notice", code="context_lost")
        assert word in scripted.rig.received()[-1]

    @covers("rotation")
    def test_an_oversized_transcript_is_rotated(self, scripted: ModelStage) -> None:
        scripted.needs("rotation")
        word = tell_code_word(scripted)
        scripted.stop()
        scripted.rig.outgrow_transcript()
        expect_recall(scripted, word, ["context_rotated"])

    def test_clear_cures_a_history_that_the_model_refuses(self, scripted: ModelStage) -> None:
        scripted.needs("resume")
        word = tell_code_word(scripted)
        scripted.stop()
        scripted.rig.script(*[[HttpError(400, "The history is malformed.")]] * 30)
        assert "/clear" in scripted.start().finish(status="failed").end["error"]["message"]
        scripted.start("/clear").finish().one("notice", code="context_cleared")
        scripted.converse()
        assert word not in scripted.rig.received()[-1]
