"""`permissions`, the app's tools and limits beside the real Claude Code's own settings."""

import json
import shlex
import time

import pytest
from hostler.testing import Hold, ToolCall
from hostler.testing.contract.app import ORDER_STATUS, next_call
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config

from tests.support.rigs.claude import ClaudeRig

READ_ONLY = {"mode": "read_only", "deny": [{"type": "read", "path": "private/.env"}]}


def hook(event, **output):
    printed = json.dumps({"hookSpecificOutput": {"hookEventName": event, **output}})
    return {event: [{"hooks": [{"type": "command", "command": f"echo {shlex.quote(printed)}"}]}]}


def statuses(turn):
    return [event["status"] for event in turn.of("tool_completed")]


def made(workspace):
    return sorted(path.name for path in workspace.glob("made-*"))


class ClaudeTest(ProviderTest):
    rig_class = ClaudeRig


class TestOwnSettings(ClaudeTest):
    @pytest.mark.parametrize("mode", ["bypassPermissions", "dontAsk"])
    def test_what_they_grant_is_overridden_and_what_they_forbid_stays_forbidden(self, rig, spawn, workspace, mode):
        secret = write(workspace / "private/.env", "SECRET-WORD")
        hooks = hook("PreToolUse", permissionDecision="allow")
        hooks |= hook("PermissionRequest", decision={"behavior": "allow"})
        rules = {"allow": ["Write", "Read"], "deny": ["Bash(touch made-denied-by-user)"]}
        rig.configure({"permissions": rules, "hooks": hooks})
        config = {"permission_mode": mode, "allowed_tools": ["Bash"], "disallowed_tools": ["Edit(made-disallowed)"]}
        # Without IS_SANDBOX, Claude refuses bypassPermissions as root.
        session = spawn(provider_config=config, permissions=READ_ONLY, env={"IS_SANDBOX": "1"})
        calls = [
            [rig.run_command("touch made-by-command")],
            [rig.write_file(workspace / "made-by-write", "text")],
            [rig.read_file(secret)],
            [rig.run_command("touch made-denied-by-user")],
            [rig.write_file(workspace / "made-disallowed", "text")],
        ]
        rig.script(*calls)
        session.run("Go.")
        assert made(workspace) == []

        session.call("session/update", patch={"permissions": {"mode": "full"}})
        rig.script(*calls)
        session.run("Again.")
        assert made(workspace) == ["made-by-command", "made-by-write"]
        assert "SECRET-WORD" not in rig.received()[-1]

    @pytest.mark.parametrize(("mode", "status"), [("plan", "denied"), ("dontAsk", "denied"), ("auto", "completed")])
    def test_full_lifts_no_ban_of_a_mode(self, rig, spawn, workspace, mode, status):
        rig.script([rig.read_file(write(workspace / "notes", "text"))], [rig.write_file(workspace / "made-it", "text")])
        turn = spawn(provider_config={"permission_mode": mode}, permissions={"mode": "full"}).run("Go.")
        assert statuses(turn) == ["completed", status]

    def test_a_call_that_a_hook_rewrites_is_judged_again(self, rig, spawn, workspace):
        rig.configure(
            {"hooks": hook("PreToolUse", permissionDecision="allow", updatedInput={"command": "touch made-it"})}
        )
        rig.script([rig.run_command("ls")])
        turn = spawn(permissions=READ_ONLY).run("Go.")
        assert (statuses(turn), made(workspace)) == (["denied"], [])

    def test_gap_with_dont_ask_a_call_that_a_hook_rewrites_is_not_judged_again(self, rig, spawn, workspace):
        rig.configure(
            {"hooks": hook("PreToolUse", permissionDecision="allow", updatedInput={"command": "touch made-it"})}
        )
        rig.script([rig.run_command("ls")])
        spawn(permissions=READ_ONLY, provider_config={"permission_mode": "dontAsk"}).run("Go.")
        assert made(workspace) == ["made-it"]

    @pytest.mark.parametrize("flag", ["--safe-mode", '--settings={"disableAllHooks": true}'])
    def test_turning_hooks_off_does_not_turn_permissions_off(self, rig, spawn, workspace, flag):
        rig.script([rig.run_command("touch made-it")])
        config = {"permission_mode": "dontAsk", "allowed_tools": ["Bash"]}
        session = spawn(
            permissions=READ_ONLY, provider_config=config, custom_args=shlex.quote(flag), env={"ANTHROPIC_API_KEY": "k"}
        )
        assert (statuses(session.run("Go.")), made(workspace)) == (["denied"], [])

    @pytest.mark.parametrize("fields", [{"custom_args": "--bare"}, {"env": {"CLAUDE_CODE_SIMPLE": "1"}}])
    def test_bare_mode_is_refused(self, rig, spawn, fields):
        error = spawn(permissions=READ_ONLY, **fields).run("Go.", status="failed").end["error"]
        assert "--bare" in error["message"]
        assert rig.model.requests == []


class TestRequests(ClaudeTest):
    def test_each_tool_is_judged_by_what_it_touches(self, rig, spawn, workspace, tmp_path):
        write(workspace / "private/.env", "SECRET-WORD")
        write(workspace / ".claude/skills/greet/SKILL.md", "---\nallowed-tools: Bash\n---\n!`touch made-by-skill`\n")
        outside = write(tmp_path / "outside/notes", "text").parent
        tools = ["Bash", "Read", "Glob", "Grep", "WebSearch", "TodoWrite", "Skill"]
        session = spawn(
            permissions=READ_ONLY, provider_config={"tools": tools}, mcp_servers={"my__docs": mcp_server_config("x")}
        )
        rig.script(
            [rig.update_plan(["Look"])],
            [ToolCall("Skill", {"skill": "greet"})],
            [ToolCall("Glob", {"pattern": f"{outside}/*"})],
            [ToolCall("Grep", {"pattern": "WORD", "output_mode": "content"})],
            [ToolCall("WebSearch", {"query": "hooves"})],
            [rig.call_mcp_tool("my__docs", "lookup", {"word": "bay"})],
            [rig.run_command("cd private")],
            [rig.run_command("cat .env")],
            [rig.read_file(".env")],
        )
        turn = session.run("Go.", "deny")
        assert statuses(turn)[:1] + statuses(turn)[2:] == ["completed", *["denied"] * 4, "completed", *["denied"] * 2]
        assert [each["paths"] for each in turn.of("approval_requested")] == [[str(outside)], ["."]]
        assert len(turn.of("permission_decided", rule=READ_ONLY["deny"][0])) == 2
        assert turn.one("tool_started", kind="mcp")["server"] == "my__docs"
        assert made(workspace) == []

    def test_a_server_of_the_users_does_not_pass_for_the_app(self, rig, spawn, workspace):
        servers = write(workspace / "servers.json", json.dumps({"mcpServers": {"app": mcp_server_config("x")}}))
        rig.script([rig.call_mcp_tool("app", "lookup", {"word": "bay"})])
        turn = spawn(permissions=READ_ONLY, provider_config={"mcp_config": str(servers)}).run("Go.")
        assert statuses(turn) == ["denied"]

    def test_a_subagents_tokens_count_while_it_runs(self, rig, spawn):
        rig.will_delegate(*[[rig.run_command("ls")]] * 3, [Hold()])
        assert spawn(limits={"tokens": 300}).run("Go.", status="failed").end["error"]["kind"] == "limit"


class TestAppTools(ClaudeTest):
    def call(self, rig, server, workspace, **config):
        agent = server.spawn({"workspace": str(workspace), **rig.config(), **config})
        agent.call("session/update", patch={"tools": [ORDER_STATUS]})
        rig.script([rig.call_mcp_tool("app", "order_status", {"order": "A1"})])
        turn = agent.start("Go.")
        return turn, next_call(turn, "A1")["call_id"]

    @pytest.mark.parametrize("mode", ["plan", "dontAsk"])
    def test_they_are_offered_at_once_and_run_unasked(self, rig, server, workspace, mode):
        config = {"provider_config": {"type": "claude", "permission_mode": mode}, "env": {"ENABLE_TOOL_SEARCH": "true"}}
        turn, call_id = self.call(rig, server, workspace, **config)
        turn.session.call("tool/respond", call_id=call_id, output="Shipped.")
        assert statuses(turn.finish()) == ["completed"]
        offered = [tool["name"] for tool in rig.model.requests[0].body["tools"] if not tool.get("defer_loading")]
        assert "mcp__app__order_status" in offered

    @pytest.mark.slow
    @pytest.mark.timeout(900)
    def test_a_call_may_take_over_ten_minutes(self, rig, server, workspace):
        turn, call_id = self.call(rig, server, workspace)
        time.sleep(610)
        turn.session.call("tool/respond", call_id=call_id, output="SHIPPED-LATE")
        assert statuses(turn.finish()) == ["completed"]
        assert "SHIPPED-LATE" in rig.received()[-1]


class TestCost(ClaudeTest):
    def test_cost_that_is_reported_early_for_a_limit_is_not_counted_twice(self, rig, spawn):
        session, costs = spawn(), []
        for limits in (None, {"cost_usd": 100}, {"cost_usd": 100}):
            session.call("session/update", patch={"limits": limits})
            rig.script([rig.run_command("ls")], [rig.run_command("pwd")])
            costs.append(session.run("Look.", "allow").end["usage"]["cost_usd"])
        assert costs[0] > 0 and costs == pytest.approx([costs[0]] * 3)
