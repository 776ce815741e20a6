"""`permissions` against what Gemini's own settings grant and forbid, on the real CLI."""

from hostler.protocol import APP_SERVER
from hostler.testing import ToolCall
from hostler.testing.contract.app import ORDER_STATUS, next_call
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config

from tests.support.rigs.gemini import GeminiRig

ASK = {"mode": "ask"}


def rule(decision, priority, prefix=None):
    pattern = f'commandPrefix = "{prefix}"\n' if prefix else ""
    return f'[[rule]]\ntoolName = "run_shell_command"\n{pattern}decision = "{decision}"\npriority = {priority}\n'


def asked(turn):
    return [request["title"] for request in turn.of("approval_requested")]


class TestGemini(ProviderTest):
    rig_class = GeminiRig

    def test_every_grant_is_overridden_and_every_ban_holds(self, rig, spawn, workspace):
        write(rig.folder / "policies/mine.toml", rule("allow", 900, "touch user") + rule("deny", 5, "touch banned"))
        write(rig.folder / "policies/broken.toml", "[[rule]]\npriority = 'high'\n")
        write(rig.folder / "extensions/guard/policies/p.toml", rule("deny", 1, "touch guarded"))
        write(rig.folder / "extensions/guard/gemini-extension.json", '{"name": "guard", "version": "1.0.0"}')
        admin = write(rig.user_home / "admin.toml", rule("allow", 1, "touch admin"))
        flagged = write(rig.user_home / "flag.toml", rule("allow", 999, "touch flag") + rule("allow", 2, "uname"))
        rig.write_settings(adminPolicyPaths=[str(admin)], tools={"allowed": ["write_file"], "exclude": ["glob"]})
        session = spawn(permissions=ASK, provider_config={"yolo": True}, custom_args=f"--policy {flagged}")

        commands = ["touch user", "touch admin", "touch flag", "uname", "touch banned", "touch guarded"]
        others = [
            rig.write_file("note.txt", "text"),
            ToolCall("glob", {"pattern": "*"}),
            ToolCall("write_todos", {"todos": []}),
            ToolCall("invoke_agent", {"agent_name": "codebase_investigator", "prompt": "Look."}),
            rig.run_command("gemini; touch nested"),  # Gemini does not ask about this, because it refuses it.
        ]
        rig.script(*([call] for call in [*map(rig.run_command, commands), *others]))
        turn = session.run("Go.", "deny")
        assert asked(turn) == [*commands[:4], "Writing to note.txt"]
        assert list(workspace.iterdir()) == []
        assert not turn.of("tool_started", kind="subagent")
        assert len(rig.received()) == len(commands) + len(others) + 1

    def test_a_list_of_tools_forbids_all_others_and_a_list_of_servers_spares_the_apps(self, rig, server, workspace):
        config = {"workspace": str(workspace), **rig.config(), "permissions": ASK}
        app_call = rig.call_mcp_tool(APP_SERVER, "order_status", {"order": "A1"})
        rig.write_settings(mcp={"allowed": ["other"]})
        session = server.spawn(config, tools=[ORDER_STATUS])
        rig.script([app_call])
        turn = session.start("Go.")
        session.call("tool/respond", call_id=next_call(turn, "A1")["call_id"], output="Shipped.")
        turn.finish()

        session.call("session/stop")
        rig.write_settings(tools={"core": ["run_shell_command(touch)"]})
        rig.script([app_call], [rig.run_command("touch a")], [rig.run_command("mkdir b")])
        turn = session.run("Go.", "allow")
        assert (asked(turn), turn.of("tool_requested")) == (["touch a"], [])
        assert [path.name for path in workspace.iterdir()] == ["a"]

    def test_rules_see_the_folder_of_a_command_or_a_search_and_the_plan_mode_stays(self, rig, spawn, workspace):
        write(workspace / "secret/key", "private words")
        rules = {"mode": "full", "deny": [{"type": "read", "path": "secret/**"}, {"type": "web"}]}
        calls = [
            ToolCall("run_shell_command", {"command": "cat key", "dir_path": "secret"}),
            ToolCall("grep_search", {"pattern": "private", "dir_path": "secret"}),
            ToolCall("grep_search", {"pattern": "private"}),
            ToolCall("google_web_search", {"query": "horses"}),
        ]
        rig.script(*([call] for call in calls))
        turn = spawn(permissions=rules).run("Go.", "deny")
        assert [call["status"] for call in turn.of("tool_completed")] == ["denied"] * 4
        assert "private words" not in rig.received()[-1]

        rig.script([rig.run_command("touch planned")], [rig.read_file(workspace / "secret/key")])
        turn = spawn(permissions=rules, provider_config={"approval_mode": "plan"}).run("Go.")
        assert not (workspace / "planned").exists()
        assert turn.one("permission_decided")["decision"] == "deny"

    def test_a_ban_on_some_mcp_calls_holds_or_stops_the_start(self, rig, spawn):
        ban = 'toolName = "lookup"\nmcpName = "docs"\nargsPattern = "secret"\ndecision = "deny"\npriority = 1\n'
        write(rig.folder / "policies/mine.toml", f"[[rule]]\n{ban}")
        servers = {"docs": mcp_server_config("grass")}
        assert "some calls to docs" in spawn(mcp_servers=servers).run("Go.", status="failed").end["error"]["message"]
        rig.script(*([rig.call_mcp_tool("docs", "lookup", {"word": word})] for word in ("secret", "hay")))
        turn = spawn(mcp_servers=servers, permissions={"mode": "full"}).run("Go.")
        assert [call["status"] for call in turn.of("tool_completed")] == ["failed", "completed"]

    def test_a_trusted_mcp_server_stops_the_start(self, rig, spawn):
        rig.write_settings(mcpServers={"mine": mcp_server_config("own") | {"trust": True}})
        assert "mine has `trust`" in spawn(permissions=ASK).run("Go.", status="failed").end["error"]["message"]
