"""What reaches the model, and what comes back from it."""

from pathlib import Path

import pytest

from hostler.testing.contract.stage import IMAGE, ModelStage, StageFixtures, covers, marker, staged, write
from hostler.testing.processes import command_line
from hostler.testing.steps import Hold, Reasoning, Text


class ModelTests(StageFixtures):
    def test_text_streams_before_the_model_has_finished(self, scripted: ModelStage) -> None:
        scripted.needs("deltas")
        hold, words = Hold(), [f"word{number}\u2028é " for number in range(300)]
        scripted.rig.script([Text("The first line.\n", *words[:100], hold, *words[100:], "End.")])
        turn = scripted.start()
        turn.wait("message_delta")
        assert not turn.of("message_completed")
        hold.release()
        assert turn.finish().text == "".join(["The first line.\n", *words, "End."])

    @covers("reasoning")
    def test_reasoning_is_kept_apart_from_the_answer(self, scripted: ModelStage) -> None:
        scripted.needs("reasoning")
        scripted.rig.script([Reasoning("Weighing the options."), Text("Decided.")])
        turn = scripted.start().finish()
        assert "Weighing the options." in turn.one("reasoning_completed")["text"]
        assert turn.text == "Decided."

    @covers("usage")
    def test_usage_is_for_that_turn_alone(self, scripted: ModelStage) -> None:
        scripted.needs("usage")
        scripted.converse()
        usage = scripted.converse().end["usage"]
        assert (usage["input_tokens"], usage["cached_input_tokens"], usage["output_tokens"]) == (100, 40, 20)

    def test_the_context_fill_is_reported(self, scripted: ModelStage) -> None:
        scripted.needs("context_fill")
        before = len(scripted.session.of("limits_updated"))
        scripted.converse()
        scripted.server.wait(
            lambda: any(event.get("context_used") for event in scripted.session.of("limits_updated")[before:]),
            "limits_updated with context_used",
        )
        status = scripted.session.call("session/status")
        assert (status["provider"], status["context_used"] > 0) == (scripted.rig.provider, True)
        assert bool(status["modes"]) == scripted.capabilities["permissions"]

    @covers("images")
    def test_an_image_reaches_the_model(self, scripted: ModelStage) -> None:
        scripted.needs("images")
        scripted.start([{"type": "text", "text": "Look."}, IMAGE]).finish()
        assert IMAGE["data"] in scripted.rig.received()[-1]

    def test_attached_files_reach_the_model_and_stay_text(self, scripted: ModelStage) -> None:
        skipped, chosen, stale, unsaved, private = (marker() for _ in range(5))
        write(scripted.out / "saved.txt", f"{skipped}\n{chosen}\n")
        write(scripted.out / "open.txt", stale)
        write(scripted.out / "private.txt", private)
        saved = {"type": "file", "path": "out/saved.txt", "range": {"start_line": 2, "end_line": 2}}
        buffer = {"type": "file", "path": "out/open.txt", "text": f"{unsaved} @out/private.txt "}
        scripted.start([{"type": "text", "text": "Compare."}, saved, buffer]).finish()
        received = scripted.rig.received()[-1]
        assert [word for word in (skipped, chosen, stale, unsaved, private) if word in received] == [chosen, unsaved]

    @covers("slash_commands")
    def test_a_slash_command_is_native_or_plain_text(self, scripted: ModelStage) -> None:
        if is_native := scripted.capabilities["slash_commands"]:
            scripted.needs("slash_commands")
        if not (is_native and hasattr(scripted.rig, "local_command")):
            prompt = f"/{marker()} now"
            scripted.converse(prompt)
            assert prompt in scripted.rig.received()[-1]
            return
        command, requests = scripted.rig.local_command, len(scripted.rig.received())
        offered = [each["name"] for each in scripted.session.wait("provider_started")["commands"]]
        assert command.removeprefix("/") in offered
        assert scripted.start(command).finish().text
        assert len(scripted.rig.received()) == requests

    def test_a_refused_key_is_an_auth_error(self, scripted: ModelStage) -> None:
        scripted.rig.script(*[[scripted.rig.refused_key()]] * 30)
        assert scripted.start().finish(status="failed").end["error"]["kind"] == "auth"
        scripted.converse()

    @covers("endpoint", "effort")
    def test_the_endpoint_and_the_effort_are_used(self, scripted: ModelStage, tmp_path: Path) -> None:
        endpoint, effort, key = scripted.has("endpoint"), scripted.has("effort"), marker()
        if not (endpoint or effort):
            pytest.skip(f"{scripted.rig.provider} has no endpoint or effort")
        with staged(self.rig_class, tmp_path, TEST_KEY=key) as stage:
            config = stage.rig.endpoint_config() if endpoint else stage.rig.config()
            session = stage.server.spawn(agent_id=stage.create_agent(config | ({"effort": "low"} if effort else {})))
            assert session.run("Hello.").text == "ok"
            assert not effort or stage.rig.received_effort() == "low"
            assert not endpoint or key in stage.rig.received_headers()
            assert not any(key in command_line(process) for process in stage.server.provider_processes())
        assert key not in stage.server.log
        files = (path for path in stage.server.home.rglob("*") if path.is_file())
        assert not [path for path in files if key.encode() in path.read_bytes()]
