"""The conversations that a CLI keeps, and making one shorter."""

from pathlib import Path

from hostler.testing.contract.stage import ModelStage, StageFixtures, covers, marker
from hostler.testing.promises import Json, check_promises
from hostler.testing.server import Server
from hostler.testing.session import Session
from hostler.testing.steps import Text


def prompts_of(session: Session) -> list[str]:
    messages = (entry["event"] for entry in session.journal() if entry["event"]["type"] == "user_message")
    return [message["input"][0].get("text", "") for message in messages]


def long_text() -> str:
    """A CLI may take a text that repeats itself for a model that is stuck."""
    return " ".join(f"Point {number} is {marker()}." for number in range(1000))


def own_conversation(stage: ModelStage) -> Json:
    asked = len(stage.rig.received())
    page = stage.server.call(
        "provider/sessions", provider=stage.rig.provider, workspace=str(stage.workspace), agent_id=stage.agent_id
    )
    assert len(stage.rig.received()) == asked
    times = [each["updated_at"] for each in page["sessions"]]
    assert times == sorted(times, reverse=True)
    (own,) = [each for each in page["sessions"] if each.get("session_id") == stage.session.id]
    assert own["workspace"] == str(stage.workspace)
    return dict(own)


class HistoryTests(StageFixtures):
    @covers("transcripts")
    def test_another_home_adopts_it_with_its_past_and_what_is_said_there_comes_back(
        self, scripted: ModelStage, tmp_path: Path
    ) -> None:
        scripted.needs("transcripts")
        rig, prompt, later = scripted.rig, f"Look at {marker()}.", f"Remember {marker()}."
        scripted.converse()  # A handoff that was due would be a part of the next prompt.
        command = f"echo {marker()}"
        rig.script(*([[rig.run_command(command)]] if scripted.has("tools") else []), [Text("I have looked.")])
        scripted.start(prompt).finish("allow")
        scripted.stop()
        adoption = {"provider_session_id": own_conversation(scripted)["provider_session_id"]}
        assert scripted.server.spawn(agent_id=scripted.agent_id, **adoption).id == scripted.session.id
        scripted.stop()

        config = {"workspace": str(scripted.workspace), **rig.config()}
        with Server(rig.user_home, rig.env(), home=tmp_path / "other home") as other:
            unknown = other.error("session/spawn", config=config, provider_session_id="../*")
            assert unknown["data"]["type"] == "not_found"
            adopted = other.spawn(config, **adoption)
            check_promises(journal := adopted.journal())
            last = [entry for entry in journal if entry["event"]["type"] == "turn_completed"][-1]["turn_id"]
            adopted.server.wait(lambda: adopted.turn(last).of("turn_completed"), "the imported turns")
            assert (prompts_of(adopted)[-1], adopted.turn(last).text) == (prompt, "I have looked.")
            if scripted.has("tools"):
                assert command in adopted.turn(last).one("tool_started", kind="command")["title"]
                adopted.turn(last).one("tool_completed", status="completed")
            if not scripted.has("terminal"):
                return
            adopted.run(later)
            assert prompt in rig.received()[-1]

        scripted.converse("Go on here.")
        assert later in rig.received()[-1]
        scripted.converse("And again.")
        assert sorted(prompts_of(scripted.session)[-4:]) == sorted([prompt, later, "Go on here.", "And again."])

    @covers("native_compact")
    def test_a_compaction_leaves_the_model_a_summary_and_the_journal_everything(self, scripted: ModelStage) -> None:
        rig, old, summary = scripted.rig, marker(), marker()
        rig.script([Text(f"The answer is {old}. {long_text()}")])
        scripted.start("Explain it.").finish()
        # Some CLIs keep the last turns whole.
        for _ in range(3):
            rig.script([Text(long_text())])
            scripted.start("Say more.").finish()
        rig.will_summarise(f"We spoke of {summary}.")
        compaction = scripted.session.turn(scripted.session.call("session/compact")["turn_id"])
        compaction.finish().one("notice", code="context_compacted")
        scripted.converse()
        assert summary in rig.received()[-1]
        assert old not in rig.received()[-1]
        assert any(old in entry["event"].get("text", "") for entry in scripted.session.journal())
