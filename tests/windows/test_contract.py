"""The contract on Windows. Claude Code runs its commands in PowerShell, so the tests that need `sh` are rewritten."""

import shutil

import pytest
from hostler.protocol import MAX_TOOL_OUTPUT_BYTES
from hostler.testing import ToolCall, contract, eventually
from hostler.testing.contract import continuity, permissions, tools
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


class Actions(permissions.Actions):
    def all(self):
        actions = super().all()
        if not any(path.is_symlink() for path in self.stage.out.iterdir()):
            del actions["read outside through a link"]
        return actions

    def read(self, folder, by_command=False, link_in=None):
        try:
            action = super().read(folder, link_in=link_in)
        except OSError:  # This user may not make symlinks. Wine says that it has, and has not.
            return None
        if by_command:  # Rules follow PowerShell only where bash would read the same words.
            path = (folder / action.word).relative_to(self.stage.workspace)
            action.call = self.rig.run_command(f"cat {path.as_posix()}")
        return action


class TestClaude(contract.ProviderContract):
    rig_class = PowerShellRig

    @pytest.fixture(autouse=True)
    def without_sh(self, monkeypatch):
        monkeypatch.setattr(tools, "start_long_command", start_long_command)
        monkeypatch.setattr(continuity, "start_long_command", start_long_command)
        monkeypatch.setattr(permissions, "Actions", Actions)
        # PowerShell's `cat` is another program, which the rules do not take for a read.
        monkeypatch.setitem(permissions.OUTCOMES, "read a file by a command", permissions.OUTCOMES["run a command"])

    def test_an_added_rule_answers_the_next_request_and_sets_no_mode(self, scripted):
        write(scripted.out / "count.js", "require('fs').appendFileSync('out/count.txt', 'x')")
        call = scripted.rig.run_command("node out/count.js")
        scripted.rig.script([call])
        turn = scripted.start()
        scripted.session.respond(turn.wait("approval_requested"), "allow", add_rules="session")
        try:
            turn.finish()
            use_tool(scripted, call, decision=None).one("permission_decided", decision="allow")
            assert (scripted.out / "count.txt").read_text() == "xx"
            assert "mode" not in scripted.session.call("session/status")
        finally:
            scripted.session.call("session/update", patch={"permissions": None})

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
