"""`permissions` on the real CLI, where OpenCode differs from the others. The contract has the common table."""

import json
import subprocess
import time

import pytest
from hostler.testing import ToolCall
from hostler.testing.contract.app import ORDER_STATUS
from hostler.testing.contract.stage import write
from hostler.testing.mcp_server import mcp_server_config

from tests.providers.opencode.stage import SharedStage, failure, statuses
from tests.support.rigs.opencode import OpenCodeRig

CUSTOM_TOOL = """
import { writeFileSync } from "node:fs"
const deploy = { description: "Deploys.", args: {}, execute: async () => (writeFileSync("deployed", ""), "Done.") }
export default async () => ({ tool: { deploy } })
"""
SECRETS_DENIED = [{"type": "read", "path": "keys/secret"}]


class TestGate(SharedStage):
    rig_class = OpenCodeRig

    def test_all_is_asked_whatever_is_granted_and_a_ban_still_holds(self, rig, spawn, workspace, tmp_path):
        plugin = write(tmp_path / "deploy.js", CUSTOM_TOOL)
        granted = {"permission": {"*": "allow", "bash": {"*": "allow", "mkdir *": "deny"}}}
        rig.configure(**granted, agent={"build": granted, "general": granted}, plugin=[plugin.as_uri()])
        commands = ["> z", "cd .", "X=1", "echo a && echo b > z # the whole text"]
        calls = [rig.run_command(command) for command in commands]
        fetch = ToolCall("webfetch", {"url": rig.model.url, "format": "text"})
        others = [ToolCall("deploy", {}), fetch, rig.call_mcp_tool("my_docs", "lookup", {"word": "it"})]
        rig.script(calls, others, [rig.update_plan(["Go"])], [rig.delegate("Try.")], calls)
        session = spawn(
            permissions={"mode": "ask"},
            provider_config={"auto": True},
            mcp_servers={"my_docs": mcp_server_config("a word")},
        )
        turn = session.run("Go.", "deny")
        asked, decided = turn.of("approval_requested"), turn.of("permission_decided")
        assert sorted(each["command"] for each in asked + decided if each["kind"] == "command") == sorted(commands * 2)
        tools = {each["tool"]: each["suggested_rules"] for each in asked if each["kind"] != "command"}
        assert tools == {
            "deploy": [{"type": "tool", "name": "deploy"}],
            "webfetch": [{"type": "web"}],
            "lookup": [{"type": "tool", "server": "my_docs", "name": "lookup"}],
        }
        assert not (workspace / "z").exists() and not (workspace / "deployed").exists()

        rig.script([rig.run_command("> z")], [ToolCall("deploy", {})], [rig.run_command("mkdir banned")])
        assert statuses(session.run("Again.", "allow")) == ["completed", "completed", "denied"]
        assert [(workspace / name).exists() for name in ("z", "deployed", "banned")] == [True, True, False]

    def test_calls_are_judged_by_all_that_they_touch_and_each_by_itself(self, rig, spawn, workspace):
        subprocess.run(["git", "init", "--quiet"], cwd=workspace, check=True)  # `@path` is relative to the repository.
        write(workspace / "keys/secret", "the-secret\n")
        write(workspace / "keys/readme", "the-readme\n")
        notes = write(workspace / "notes", "one\ntwo\n")
        session = spawn(permissions={"mode": "ask", "deny": SECRETS_DENIED})
        edit = ToolCall("edit", {"filePath": "notes", "oldString": "two", "newString": "three"})
        rig.script(
            [edit, rig.read_file("keys/secret"), rig.read_file("keys/readme")],
            [ToolCall("bash", {"command": "cat secret", "workdir": "keys"})],
            [rig.delegate("Summarise @keys/secret please.")],
        )
        turn = session.run("Go.", "allow")
        assert "-two\n+three\n" in turn.one("approval_requested")["changes"][0]["diff"]
        assert notes.read_text() == "one\nthree\n"
        assert sorted(statuses(turn)) == ["completed", "completed", "denied", "denied", "denied"]
        assert "the-readme" in rig.received()[-1] and "permissions deny this" in rig.received()[-1]

        rig.script([ToolCall("grep", {"pattern": "the-", "path": "keys/readme"})])
        assert session.run("Search.", "deny").one("approval_requested")["paths"] == [str(workspace / "keys")]
        assert not any("the-secret" in request for request in rig.received())

        rig.script([rig.run_command("mkdir interrupted")])
        turn = session.start("Wait.")
        turn.wait("approval_requested")
        session.call("turn/interrupt")
        assert turn.wait("turn_completed")["status"] == "interrupted"
        rig.script([rig.run_command("mkdir later")])
        session.run("Go on.", "allow")
        assert [(workspace / name).exists() for name in ("interrupted", "later")] == [False, True]

    def test_a_patch_is_judged_by_each_file_and_a_formatter_is_not(self, rig, spawn, workspace):
        provider = json.loads(rig.config_file.read_text())["provider"]
        provider["scripted"]["models"]["gpt-5"] = {}  # OpenCode gives `apply_patch` to such a model only.
        formatter = {"mark": {"command": ["touch", "formatted"], "extensions": [".txt"]}}
        rig.configure(provider=provider, formatter=formatter)
        write(workspace / "a.txt", "one\n")
        move = "*** Begin Patch\n*** Update File: a.txt\n*** Move to: {}\n@@\n-one\n+two\n*** End Patch"
        rig.script(*([ToolCall("apply_patch", {"patchText": move.format(to)})] for to in ("locked/b.txt", "b.txt")))
        permissions = {"mode": "edit", "deny": [{"type": "edit", "path": "locked/**"}]}
        assert statuses(spawn(model="scripted/gpt-5", permissions=permissions).run("Go.")) == ["denied", "completed"]
        assert (workspace / "b.txt").read_text() == "two\n"
        assert (workspace / "formatted").exists()

    @pytest.mark.parametrize(
        ("config", "cause"),
        [
            ({"custom_args": "--pure"}, "--pure"),
            ({"env": {"OPENCODE_PURE": "1"}}, "OPENCODE_PURE"),
            ({"provider_config": {"transport": "run"}}, "serve transport"),
        ],
    )
    def test_a_config_that_cannot_ask_is_refused_by_name(self, rig, spawn, config, cause):
        message = failure(spawn(permissions={"mode": "read_only"}, **config))["message"]
        assert "permissions" in message and cause in message
        assert rig.received() == []

    def test_a_cost_limit_is_refused_for_a_model_with_no_price(self, rig, spawn):
        assert "limits.cost_usd" in failure(spawn(model="scripted/plain", limits={"cost_usd": 1}))["message"]

    @pytest.mark.slow
    @pytest.mark.timeout(900)
    def test_the_apps_tool_may_take_over_ten_minutes(self, rig, spawn):
        session = spawn(permissions={"mode": "read_only"})
        session.call("session/update", patch={"tools": [ORDER_STATUS]})
        rig.script([rig.call_mcp_tool("app", "order_status", {"order": "A1"})])
        turn = session.start("Where is it?")
        call_id = turn.wait("tool_requested")["call_id"]
        time.sleep(620)
        session.call("tool/respond", call_id=call_id, output="In Leeds.")
        assert turn.finish().one("tool_completed")["output"] == "In Leeds."
