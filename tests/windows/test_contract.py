"""The contract on Windows. Claude Code runs its commands in PowerShell, so the tests that need `sh` are rewritten."""

import shutil

import pytest
from hostler.protocol import MAX_TOOL_OUTPUT_BYTES
from hostler.testing import ToolCall, contract, eventually
from hostler.testing.contract import continuity, tools
from hostler.testing.contract.stage import png, use_tool, write
from hostler.testing.processes import command_line

from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.mock import MockRig

SLEEP = "setTimeout(() => {}, 613000)"


class TestMock(contract.ProviderContract):
    rig_class = MockRig


class PowerShellRig(ClaudeRig):
    def env(self):
        touch = write(self.user_home / "bin/touch.cmd", "@type nul > %1\n")
        env = super().env()
        return env | {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1", "PATH": f"{touch.parent};{env['PATH']}"}

    def run_command(self, command):
        return ToolCall("PowerShell", {"command": command})


def start_long_command(stage, also=""):
    """With `also`, a second process detaches itself first."""
    detach = f"require('child_process').spawn(process.execPath, ['-e', '{SLEEP}'], {{detached: true}}).unref();"
    write(stage.out / "long.js", f"{detach if also else ''}\nrequire('fs').writeFileSync('out/long.ran', '');{SLEEP}")
    (stage.out / "long.ran").unlink(missing_ok=True)
    stage.rig.script([stage.rig.run_command("node out/long.js")])
    turn = stage.start()

    def sleeping():
        assert not turn.of("turn_completed"), turn
        for request in turn.unanswered:
            stage.session.respond(request, "allow")
        running = [each for each in stage.server.descendants() if command_line(each).endswith("node.exe out/long.js")]
        return (stage.out / "long.ran").exists() and running

    return turn, eventually(sleeping, "the command to run")


class TestClaude(contract.ProviderContract):
    rig_class = PowerShellRig

    @pytest.fixture(autouse=True)
    def without_sh(self, monkeypatch):
        monkeypatch.setattr(tools, "start_long_command", start_long_command)
        monkeypatch.setattr(continuity, "start_long_command", start_long_command)

    def test_a_command_has_its_output_and_an_undoable_diff(self, scripted):
        notes = write(scripted.out / "notes é.txt", "one\n")
        script = 'Add-Content "out/notes é.txt" two; echo "env $env:agent_variable/$env:INHERITED_VARIABLE."; exit 3'
        turn = use_tool(scripted, scripted.rig.run_command(script))
        completed = turn.one("tool_completed", item_id=turn.one("tool_started", kind="command")["item_id"])
        assert "env set/." in completed["output"]
        assert (completed["status"], completed["exit_code"]) == ("failed", 3)
        assert notes.read_text() == "one\ntwo\n"
        if shutil.which("git"):
            assert scripted.session.call("turn/revert", turn_id=turn.id)["paths"] == ["out/notes é.txt"]
            assert notes.read_text() == "one\n"

    def test_a_3_mb_image_and_5_mb_of_output_cost_no_turn(self, scripted):
        (scripted.out / "large.png").write_bytes(png(1000))
        write(scripted.out / "flood.js", "console.log(('flood '.repeat(12) + '\\n').repeat(70000))")
        flood = scripted.rig.run_command("node out/flood.js")
        turn = use_tool(scripted, scripted.rig.read_image(scripted.out / "large.png"), flood)
        assert "flood" in turn.of("tool_completed")[-1]["output"]
        assert max(len(each.get("output", "").encode()) for each in turn.of("tool_completed")) <= MAX_TOOL_OUTPUT_BYTES
        scripted.converse()

    @pytest.mark.skipif(not shutil.which("git"), reason="needs git")
    def test_nothing_is_written_into_the_workspace(self, scripted):
        super().test_nothing_is_written_into_the_workspace(scripted)
