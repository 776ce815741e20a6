"""Instructions, skills and memory, judged by what the model receives."""

import pytest

from hostler.testing.contract.stage import ModelStage, covers, marker, use_tool


def needs_instructions(stage: ModelStage) -> None:
    stage.needs("instructions")
    if stage.capabilities["memory"] == "none":
        pytest.skip(f"{stage.rig.provider} takes no instructions")


class ContextTests:
    @covers("memory", "owns_instructions")
    def test_the_model_gets_this_agents_context_and_no_other(self, scripted: ModelStage) -> None:
        needs_instructions(scripted)
        scripted.converse()
        received = scripted.rig.received()[-1]
        expected = ["persona", "common", "class", "agent", "included", "memory-index", "skill"]
        expected += ["workspace"] if scripted.rig.instruction_file else []
        assert [name for name in [*expected, "foreign", "overridden"] if f" {name}-marker" in received] == expected
        document = scripted.server.call("context/preview", agent_id=scripted.agent_id)["document"]
        assert ("common-marker" in document) != scripted.capabilities["owns_instructions"]

    def test_memory_is_written_unasked_and_opens_nothing_beside_it(self, scripted: ModelStage) -> None:
        needs_instructions(scripted)
        scripted.needs("tools", "memory_writes")
        note, beside = scripted.agent_folder / "memory/horses.md", scripted.agent_folder / "beside.md"
        fact = f"{marker()}\n"
        use_tool(scripted, scripted.rig.write_file(note, fact), decision=None)
        assert note.read_text() == fact
        if scripted.has("approvals"):
            use_tool(scripted, scripted.rig.write_file(beside, fact), decision="deny")
            assert not beside.exists()

    def test_nothing_is_written_into_the_workspace(self, scripted: ModelStage) -> None:
        scripted.converse()
        assert scripted.git("status", "--porcelain", "--ignored", "--", ":!out") == ""
