"""What hostler reports when things go wrong, on the real CLI."""

import json
import sys

import pytest
from hostler.testing import Hold, HttpError, Text, ToolCall
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config

from tests.support.rigs.gemini import GeminiRig

ONE_CALL = {"input_tokens": 100, "cached_input_tokens": 40, "output_tokens": 20}


def hook(name, command):
    return [{"hooks": [{"type": "command", "name": name, "command": command}]}]


class TestGemini(ProviderTest):
    rig_class = GeminiRig

    def test_commands_failures_and_unfinished_turns_are_reported_as_they_were(self, rig, spawn):
        session = spawn(provider_config={"yolo": True})
        wide = "x" * 200
        commands = [f"echo {wide}; exit 3", "true", "echo so far; kill -9 $$"]
        rig.script(*([rig.run_command(command)] for command in commands))
        failed, quiet, killed = session.run("Go.").of("tool_completed")
        assert (failed["status"], failed["exit_code"], failed["output"].strip()) == ("failed", 3, wide)
        assert (quiet["status"], quiet["exit_code"], quiet.get("output")) == ("completed", 0, None)
        assert killed["status"] == "failed"

        for error in (HttpError(402), HttpError(400, "Your project has exceeded its spending cap.")):
            rig.script([rig.run_command("true")], [error])
            end = session.run("Go.", status="failed").end
            assert (end["error"]["kind"], end["usage"]) == ("rate_limit", ONE_CALL)

        session.call("session/stop")
        hold = Hold()
        rig.script([rig.run_command("echo resumed; exit 4")], [Text("Thinking ", hold)])
        turn = session.start("Go.")
        hold.wait_until_reached()
        assert turn.wait("tool_completed")["exit_code"] == 4
        session.call("turn/interrupt")
        assert turn.finish(status="interrupted").end["usage"] == ONE_CALL

    def test_a_hook_that_would_be_skipped_stops_the_start_and_one_that_blocks_fails_the_turn(self, rig, spawn):
        hooks = {"BeforeTool": hook("no-rm", "exit 2"), "SessionStart": hook("greet", "true")}
        rig.write_settings(
            hooks=hooks | {"BeforeAgent": hook("gate", "! grep -q forbidden || { echo No >&2; exit 2; }")}
        )
        assert "BeforeTool hook 'no-rm'" in spawn().run("Go.", status="failed").end["error"]["message"]

        session = spawn(provider_config={"skipped_hooks": ["no-rm"]})
        session.run("Go.")
        assert "'greet'" in session.wait("notice", code="setting_ignored")["message"]
        assert "hooks" in session.run("A forbidden word.", status="failed").end["error"]["message"]
        assert len(rig.received()) == 1

    def test_a_signed_out_google_login_fails_before_gemini_starts(self, rig, server, spawn):
        rig.write_settings(security={"auth": {"selectedType": "oauth-personal"}})
        write(rig.folder / "google_accounts.json", json.dumps({"active": None, "old": ["user@example.com"]}))
        session = spawn()
        assert session.run("Go.", status="failed").end["error"]["kind"] == "auth"
        assert not server.provider_processes()
        providers = server.call("provider/list", agent_id=session.agent_id)["providers"]
        assert [each["auth"]["logged_in"] for each in providers if each["name"] == "gemini"] == [False]

    def test_an_mcp_server_that_is_slow_to_answer_is_named_and_waited_for(self, rig, spawn, workspace):
        docs = mcp_server_config("grass")
        gate = 'until [ -e open ]; do sleep 0.2; done; exec "$@"'
        slow = docs | {"command": "sh", "args": ["-c", gate, "sh", sys.executable, *docs["args"]]}
        session = spawn(mcp_servers={"slow": slow | {"timeout_seconds": 900}})
        rig.script([rig.call_mcp_tool("slow", "lookup", {"word": "hay"})])
        turn = session.start("Go.")
        session.server.wait(
            lambda: any(
                "MCP server slow" in each["message"] for each in session.of("notice", code="provider_starting")
            ),
            "a notice that names the server",
        )
        write(workspace / "open", "")
        assert turn.finish("allow").one("tool_completed")["output"] == "hay means grass"
        assert "timeout_seconds" in session.wait("notice", code="setting_ignored")["message"]

    def test_without_memory_nothing_is_saved_in_geminis_own(self, rig, spawn, workspace):
        own = [rig.folder / "GEMINI.md", rig.folder / "tmp/work-space/memory/MEMORY.md"]
        for memory in (False, True):
            rig.script(*([ToolCall("write_file", {"file_path": str(path), "content": "A fact."})] for path in own))
            spawn(memory=memory, provider_config={"yolo": True}).run("Remember it.")
            assert all(str(path) in rig.received()[-1] for path in own)
            assert [path.exists() for path in own] == [memory, memory]

    @pytest.mark.slow
    def test_without_memory_a_windows_path_to_geminis_own_is_refused_too(self, rig, spawn, workspace):
        """Here such a path is the name of a file in the workspace."""
        paths = [r"me\.gemini\GEMINI.md", r"me\.gemini\tmp\work\memory\MEMORY.md", r"me\.gemini\notes.md"]
        rig.script([ToolCall("write_file", {"file_path": path, "content": "A fact."}) for path in paths])
        spawn(memory=False, provider_config={"yolo": True}).run("Remember it.")
        assert [(workspace / path).exists() for path in paths] == [False, False, True]
