"""The agent's tools, and what they do to the workspace."""

from hostler.protocol import MAX_TOOL_OUTPUT_BYTES
from hostler.testing.contract.stage import (
    MCP_SECRET,
    ModelStage,
    covers,
    marker,
    png,
    start_long_command,
    use_tool,
    write,
)
from hostler.testing.processes import expect_gone


class ToolTests:
    @covers("tools")
    def test_a_command_has_its_output_and_an_undoable_diff(self, scripted: ModelStage) -> None:
        scripted.needs("tools")
        write(scripted.out / "notes é.txt", "one\n")
        script = 'echo two >> "out/notes é.txt"\necho "env $AGENT_VARIABLE/${INHERITED_VARIABLE-unset}"\nexit 3\n'
        write(scripted.out / "job.sh", script)
        turn = use_tool(scripted, scripted.rig.run_command("sh out/job.sh"))

        started = turn.one("tool_started", kind="command")
        completed = turn.one("tool_completed", item_id=started["item_id"])
        assert "sh out/job.sh" in started["title"]
        assert "env set/unset" in completed["output"]
        assert "env set/unset" in scripted.rig.received()[-1]
        if scripted.has("exit_code"):
            assert (completed["status"], completed["exit_code"]) == ("failed", 3)

        (change,) = scripted.session.call("turn/diff", turn_id=turn.id)["changes"]
        assert (change["path"], change["kind"]) == ("out/notes é.txt", "update")
        assert "\n+two\n" in change["diff"]
        scripted.session.call("turn/revert", turn_id=turn.id)
        assert (scripted.out / "notes é.txt").read_text() == "one\n"

    def test_an_edit_asks_first_and_has_its_diff(self, scripted: ModelStage) -> None:
        scripted.needs("tools")
        path = scripted.out / "new file.txt"
        scripted.rig.script([scripted.rig.write_file(path, "fresh line\n")])
        turn = scripted.start()
        if scripted.has("approvals"):
            request = turn.wait("approval_requested")
            assert request["kind"] == "edit"
            assert not scripted.has("changes") or "\n+fresh line" in request["changes"][0]["diff"]
            assert not path.exists()
        started = turn.finish("allow").one("tool_started", kind="edit")
        completed = turn.one("tool_completed", item_id=started["item_id"], status="completed")
        assert path.read_text() == "fresh line\n"
        if scripted.has("changes"):
            (change,) = completed["changes"]
            assert (scripted.workspace / change["path"], change["kind"]) == (path, "add")
            assert "\n+fresh line" in change["diff"]

    @covers("plans")
    def test_a_plan_is_reported(self, scripted: ModelStage) -> None:
        scripted.needs("plans")
        turn = use_tool(scripted, scripted.rig.update_plan(["Saddle up", "Ride"]))
        assert [step["text"] for step in turn.of("plan_updated")[-1]["steps"]] == ["Saddle up", "Ride"]

    @covers("mcp")
    def test_an_mcp_server_is_called_with_its_own_environment(self, scripted: ModelStage) -> None:
        scripted.needs("mcp")
        word = marker()
        turn = use_tool(scripted, scripted.rig.call_mcp_tool("docs", "lookup", {"word": word}))
        assert f"{word} means {MCP_SECRET}" in scripted.rig.received()[-1]
        assert f"{word} means" in turn.one("tool_completed", status="completed")["output"]

    def test_an_interrupt_ends_the_running_command(self, scripted: ModelStage) -> None:
        scripted.needs("tools")
        turn, command = start_long_command(scripted)
        scripted.session.call("turn/interrupt")
        turn.finish(status="interrupted")
        expect_gone(command)
        assert not turn.of("tool_completed", status="completed")
        scripted.converse()

    def test_a_3_mb_image_and_5_mb_of_output_cost_no_turn(self, scripted: ModelStage) -> None:
        scripted.needs("tools")
        (scripted.out / "large.png").write_bytes(png(1000))
        write(scripted.out / "flood.sh", f"yes {'flood ' * 12} | head -c 5000000\n")
        calls = [scripted.rig.read_image(scripted.out / "large.png"), scripted.rig.run_command("sh out/flood.sh")]
        turn = use_tool(scripted, *filter(None, calls))
        assert "flood" in turn.of("tool_completed")[-1]["output"]
        sizes = [len(event.get("output", "").encode()) for event in turn.of("tool_completed")]
        assert max(sizes) <= MAX_TOOL_OUTPUT_BYTES
        scripted.converse()
