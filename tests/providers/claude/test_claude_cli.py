"""What is particular to Claude Code, on the real CLI. tests/contract/test_claude.py has the rest."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from hostler.testing import Hold, HttpError, Text, ToolCall, eventually
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config
from hostler.testing.processes import command_line, expect_gone

from tests.support.rigs.claude import ClaudeRig


def in_background(command):
    return ToolCall("Bash", {"command": command, "run_in_background": True})


def own_turns(session):
    """The finished turns that no prompt began."""
    turn_ids = {
        kind: [entry["turn_id"] for entry in session.entries if entry["event"]["type"] == kind]
        for kind in ("turn_completed", "user_message")
    }
    return [session.turn(each) for each in turn_ids["turn_completed"] if each not in turn_ids["user_message"]]


def statuses(turn):
    return [event["status"] for event in turn.of("tool_completed")]


class ClaudeTest(ProviderTest):
    rig_class = ClaudeRig


class TestBackgroundWork(ClaudeTest):
    def test_it_outlives_the_idle_limit_and_each_prompt_gets_its_own_answer(self, rig, server, spawn, workspace):
        server.env["HOSTLER_IDLE_SECONDS"] = "1"
        server.restart()
        session, hold = spawn(), Hold()
        rig.script(
            [in_background("until [ -e go ]; do sleep 0.1; done; sleep 2; touch done")],
            [Text("Started.")],
            [hold, rig.run_command("ls")],
            [Text("It ended.")],
            [Text("Second answer.")],
        )
        assert session.run("Start it.", "allow").text == "Started."
        (workspace / "go").touch()
        hold.wait_until_reached()
        assert (workspace / "done").exists()
        second = session.start("Second prompt.")
        hold.release()
        assert second.finish().text == "Second answer."
        assert [turn.text for turn in own_turns(session)] == ["It ended."]
        eventually(lambda: not server.provider_processes(), "the idle stop")

    def test_an_interrupt_ends_what_its_own_turn_put_in_the_background(self, rig, server, spawn):
        def sleeping(seconds):
            return [each for each in server.descendants() if command_line(each) == f"sleep {seconds}"]

        session, hold = spawn(provider_config={"allowed_tools": ["Bash"]}), Hold()
        rig.script([in_background("sleep 615")], [Text("Started.")], [in_background("sleep 616")], [hold])
        session.run("Start a server.")
        turn = session.start("And another.")
        hold.wait_until_reached()
        latest = eventually(lambda: sleeping(616))
        session.call("turn/interrupt")
        turn.finish(status="interrupted")
        expect_gone(latest)
        assert session.run("Still there?").text == "ok"
        assert sleeping(615)

    def test_a_subagent_asks_and_reports_after_its_turn_has_ended(self, rig, server, spawn, workspace):
        session, hold = spawn(), Hold()
        subagent = iter([[rig.run_command("touch made")], [Text("Subagent done.")]])
        rig.model.route = lambda request: next(subagent) if "SUBTASK" in str(request.body["messages"][0]) else None
        task = {"description": "Make it", "prompt": "SUBTASK", "subagent_type": "general-purpose"}
        rig.script([ToolCall("Agent", task)], [hold, Text("Delegated.")], [Text("All done.")])
        turn = session.start("Delegate.")
        turn.wait("approval_requested", kind="command")
        hold.release()
        assert (turn.end["status"], turn.one("approval_resolved")["decision"]) == ("completed", "cancelled")
        request = session.wait("approval_requested", after_seq=turn.entries[-1]["seq"], command="touch made")
        agent = turn.one("tool_started", kind="subagent")["item_id"]
        assert turn.one("tool_started", kind="command")["parent_item_id"] == agent
        session.respond(request, "allow")
        assert [each.text for each in (turn, *server.wait(lambda: own_turns(session)))] == ["Delegated.", "All done."]
        assert session.of("tool_output", item_id=agent, text="Subagent done.\n")
        assert (workspace / "made").exists()

    def test_an_interrupt_ends_a_subagent_and_its_approval(self, rig, spawn, workspace):
        ask = [rig.run_command("touch made")]
        rig.model.route = lambda request: ask if "SUBTASK" in str(request.body["messages"][0]) else None
        rig.script([ToolCall("Agent", {"description": "Make it", "prompt": "SUBTASK"})], [Hold()])
        session = spawn()
        turn = session.start("Delegate.")
        turn.wait("approval_requested")
        session.call("turn/interrupt")
        assert turn.end["status"] == "interrupted"
        rig.script()
        assert session.run("Still there?").text == "ok"
        assert session.call("session/read")["pending_approvals"] == []
        assert not (workspace / "made").exists()


class TestPermissions(ClaudeTest):
    def test_plan_mode_refuses_edits_until_its_plan_is_approved(self, rig, server, spawn, workspace):
        session = spawn(provider_config={"permission_mode": "plan"})
        note, edit = server.home / "agents" / session.agent_id / "memory/a.md", rig.write_file(workspace / "a", "a\n")
        rig.script([edit], [rig.write_file(note, "kept")])
        assert statuses(session.run("Plan.")) == ["denied", "completed"]
        assert (note.read_text(), list(workspace.iterdir())) == ("kept", [])

        leave, plan_file = ToolCall("ExitPlanMode", {}), re.search(r"/\S+/plans/\S+\.md", rig.received()[-1])[0]
        rig.script([rig.run_command("touch b")], [rig.write_file(plan_file, "1. Write a.")], [leave], [edit])
        assert [each["kind"] for each in session.run("Plan.", "deny").of("approval_requested")] == ["command", "plan"]
        rig.script([leave], [edit])
        plan, asked = session.run("Plan.", "allow").of("approval_requested")
        assert (plan["kind"], plan["detail"], asked["kind"]) == ("plan", "1. Write a.", "edit")
        assert (workspace / "a").exists()

    def test_an_edit_to_approve_has_the_diff_that_it_makes(self, rig, spawn, workspace):
        (path := workspace / "a.txt").write_bytes(b"\tone\r\ntwo\r\nthree\r\n")
        edit = {"file_path": str(path), "old_string": "two", "new_string": ""}
        rig.script([ToolCall("Read", {"file_path": str(path)})], [ToolCall("Edit", edit)])
        turn = spawn().run("Edit.", "allow")
        (change,) = turn.one("approval_requested")["changes"]
        assert change["diff"].endswith("@@ -1,3 +1,2 @@\n \tone\n-two\n three\n")
        assert turn.of("tool_completed")[-1]["changes"] == [change]
        assert path.read_bytes() == b"\tone\r\nthree\r\n"

    def test_the_users_own_mode_and_rules_hold(self, rig, spawn, workspace):
        permissions = {"defaultMode": "acceptEdits", "deny": ["Bash(touch *)"]}
        rig.configure({"permissions": permissions})
        rig.script([rig.write_file(workspace / "a", "a")], [rig.run_command("touch b")])
        assert statuses(spawn().run("Go.")) == ["completed", "denied"]

    def test_a_tool_that_hostler_does_not_know_asks_as_other(self, rig, spawn):
        rig.configure({"permissions": {"ask": ["CronList"]}})
        rig.script([ToolCall("CronList", {})])
        turn = spawn().run("Go.", "allow")
        assert (turn.one("approval_requested")["kind"], statuses(turn)) == ("other", ["completed"])

    def test_bypassing_works_or_says_why_not(self, rig, spawn, workspace):
        rig.script([rig.run_command("touch a")])
        turn = spawn(provider_config={"permission_mode": "bypassPermissions"}).run("Go.", status=None)
        if os.geteuid() == 0:
            assert "root" in turn.end["error"]["message"]
        else:
            assert (workspace / "a").exists()


class TestOddHome(ClaudeTest):
    @pytest.fixture
    def user_home(self, tmp_path):
        (home := tmp_path / "é [a] (b) *").mkdir()
        return home

    def test_skills_and_included_folders_are_read_and_memory_is_written_unasked(self, rig, server, spawn, tmp_path):
        skill = server.home / "common/.agents/skills/tidy"
        write(skill / "SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nSKILL-BODY\n")
        write(skill / "more.md", "SKILL-FILE")
        write(tmp_path / "shared/notes.md", "SHARED-FILE")
        write(tmp_path / "private.md", "PRIVATE-FILE")
        write(server.home / "common/AGENTS.md", f"See @{tmp_path}/private.md for more.")
        session = spawn(include_directories=[str(tmp_path / "shared")])
        session.run("/tidy")
        linked = Path(re.search("Base directory for this skill: (.*)", rig.received()[-1])[1])
        files = (linked / "more.md", tmp_path / "shared/notes.md")
        rig.script(
            [ToolCall("Skill", {"skill": "hostler:tidy"})],
            [ToolCall("Read", {"file_path": str(path)}) for path in files],
            [rig.write_file(server.home / "agents" / session.agent_id / "memory/a.md", "kept")],
        )
        assert statuses(session.run("Tidy.")) == ["completed"] * 4
        words = ["SKILL-BODY", "SKILL-FILE", "SHARED-FILE", "PRIVATE-FILE"]
        assert [word for word in words if word in rig.received()[-1]] == words[:3]


class TestOptions(ClaudeTest):
    def test_each_option_reaches_the_cli(self, rig, spawn, workspace):
        write(workspace / ".mcp.json", json.dumps({"mcpServers": {"project": mcp_server_config("a")}}))
        write(workspace / "listed.json", json.dumps({"mcpServers": {"listed": mcp_server_config("b")}}))
        write(workspace / "more.json", "\ufeff" + json.dumps({"permissions": {"allow": ["Bash(touch custom)"]}}))
        options = {
            "max_turns": 3,
            "tools": ["Bash", "Read"],
            "allowed_tools": ["Bash(touch allowed *)"],
            "disallowed_tools": ["Bash(rm *)"],
            "append_system_prompt": "APPENDED",
            "mcp_config": "listed.json",
            "strict_mcp_config": True,
            "fast_mode": True,
        }
        session = spawn(
            model="sonnet",
            custom_args="--settings more.json --append-system-prompt '- CUSTOM'",
            mcp_servers={"own": mcp_server_config("c"), "broken": {"type": "stdio", "command": "/bin/false"}},
            provider_config=options,
        )
        rig.script(*([rig.run_command(line)] for line in ("touch allowed", "touch custom", "rm allowed", "ls")))
        turn = session.run("Go.", status="failed")
        assert (turn.end["error"]["kind"], statuses(turn)) == ("max_turns", ["completed", "completed", "denied"])
        request = rig.model.requests[-1]
        tools = {tool["name"] for tool in request.body["tools"]} - {"DeferredToolPlaceholder"}
        assert tools == {"Bash", "Read", "mcp__listed__lookup", "mcp__own__lookup"}
        assert "APPENDED\n\n- CUSTOM" in request.text
        assert session.wait("provider_started")["model"] == request.body["model"]
        assert "sonnet" in request.body["model"]
        assert "fast_mode" in turn.one("notice", code="setting_ignored")["message"]
        assert "broken" in turn.one("notice", code="mcp_failed")["message"]

    def test_fast_mode_and_an_empty_tool_list(self, rig, spawn):
        env = {"CLAUDE_CODE_SKIP_FAST_MODE_ORG_CHECK": "1", "ANTHROPIC_API_KEY": "dummy"}
        options = {"fast_mode": True, "tools": []}
        session = spawn(model="fable", env=env, unset_env=["CLAUDE_CODE_OAUTH_TOKEN"], provider_config=options)
        session.run("Go.")
        request = rig.model.other_requests[-1]  # With no tools, the scripted model takes it for a side request.
        assert (request.body.get("speed"), request.body.get("tools") or []) == ("fast", [])
        assert not session.of("notice")

    def test_an_effort_that_the_model_lacks_is_reported(self, spawn):
        assert (
            "effort max"
            in spawn(model="claude-haiku-4-5", effort="max").wait("notice", code="setting_ignored")["message"]
        )

    @pytest.mark.parametrize("key", [{"api_key_env": "TEST_KEY"}, {}], ids=["with a key", "with none"])
    def test_an_endpoint_beats_the_users_settings_and_never_gets_their_login(self, rig, spawn, model, key):
        own = {"ANTHROPIC_BASE_URL": rig.model.url, "ANTHROPIC_API_KEY": "own-1", "ANTHROPIC_AUTH_TOKEN": "own-2"}
        rig.configure({"env": own, "apiKeyHelper": "echo own-3"})
        rig.log_in("own-4")
        spawn(endpoint={"base_url": f"{model.url}/v1/", **key}, env={"TEST_KEY": "endpoint-key"}).run("Go.")
        expected = "endpoint-key" if key else "no-key"
        headers = model.requests[-1].headers
        assert (model.requests[-1].path, rig.model.requests) == ("/v1/messages", [])
        assert (headers["x-api-key"], headers["authorization"]) == (expected, f"Bearer {expected}")
        assert not any("own-" in str(request.headers) for request in model.requests + model.other_requests)

    def test_a_flag_that_breaks_the_protocol_is_a_problem(self, rig, server, workspace):
        config = {"workspace": str(workspace), **rig.config(), "custom_args": "--output-format text"}
        assert [each["path"] for each in server.call("config/validate", config=config)["problems"]] == ["/custom_args"]

    def test_a_clone_loses_the_resume_flags_alone(self, rig, server, workspace):
        config = {"workspace": str(workspace), **rig.config(), "custom_args": "-c --brief -r abc --session-id=d -n e"}
        agent_id = server.call("agent/create", config=config)["agent"]["agent_id"]
        assert server.call("agent/clone", agent_id=agent_id)["agent"]["config"]["custom_args"] == "--brief -n e"


class TestFailures(ClaudeTest):
    def test_quotas_and_the_apis_failures_are_reported(self, rig, spawn):
        def failure(error):
            rig.script(*[[error]] * 30)
            return session.run("Go.", status="failed").end["error"]

        session = spawn(env={"CLAUDE_CODE_MAX_RETRIES": "1"})
        error = failure(rig.rate_limit())
        quotas = [{"name": "five_hour", "used_percent": 100, "resets_at": error["resets_at"]}]
        assert session.of("limits_updated", quotas=quotas)
        assert failure(HttpError(529))["kind"] == "overloaded"
        assert failure(HttpError(400, "prompt is too long: 9 tokens > 8 maximum"))["kind"] == "context_window"

    def test_with_a_key_a_short_retry_after_is_waited_out_and_a_long_one_is_not(self, rig, spawn):
        session = spawn(env={"ANTHROPIC_API_KEY": "dummy"}, unset_env=["CLAUDE_CODE_OAUTH_TOKEN"])
        rig.script([HttpError(429, headers={"retry-after": "0"})], [Text("Through.")])
        assert session.run("Hello.").one("notice", code="retrying")
        rig.script([HttpError(429, headers={"retry-after": "18000"})])
        assert session.run("Again.", status="failed").end["error"]["kind"] == "rate_limit"
        assert session.run("And again.").text == "ok"

    def test_unset_env_removes_a_login_and_the_error_says_what_to_do(self, rig, server, spawn):
        session = spawn(unset_env=["CLAUDE_CODE_OAUTH_TOKEN"])
        error = session.run("Go.", status="failed").end["error"]
        assert error["kind"] == "auth"
        assert "claude auth login" in error["message"]

        def listed():
            providers = server.call("provider/list", agent_id=session.agent_id)["providers"]
            return next(each for each in providers if each["name"] == "claude")

        assert "claude auth login" in listed()["problem"]
        server.call("config/update", agent_id=session.agent_id, patch={"endpoint": {"base_url": rig.model.url}})
        assert "problem" not in listed()

    def test_a_start_that_cannot_work_says_why(self, spawn):
        def failure(**fields):
            error = spawn(**fields).run("Hello.", status="failed").end["error"]
            return error["message"] + error.get("stderr_tail", "")

        assert "absent.json" in failure(provider_config={"mcp_config": "absent.json"})
        assert "absent.json" in failure(custom_args="--settings absent.json")
        assert "--no-such-flag" in failure(custom_args="--no-such-flag")


class TestConversation(ClaudeTest):
    def test_only_the_users_own_words_are_expanded(self, rig, spawn, workspace):
        write(workspace / "named.txt", "NAMED-FILE")
        write(workspace / "quoted.txt", "QUOTED-FILE")
        write(workspace / ".claude/commands/greet.md", "GREETING for $ARGUMENTS")
        buffer = {"type": "file", "path": "open.txt", "text": "/greet nobody @quoted.txt "}
        session = spawn()
        session.run([buffer])
        session.run([buffer, {"type": "text", "text": "See @named.txt"}])
        session.run([buffer, {"type": "text", "text": "/greet Ada"}])
        words = ["NAMED-FILE", "GREETING for Ada", "QUOTED-FILE", "GREETING for nobody"]
        assert [word for word in words if word in rig.received()[-1]] == words[:2]

    def test_it_rewinds_to_before_a_compaction_and_follows_a_reset(self, rig, spawn):
        session = spawn()
        session.run("FIRST-WORD")
        session.run("/usage")
        second = session.run("SECOND-WORD")
        session.run("/compact").one("notice", code="context_compacted")
        fork = session.fork(before_turn_id=second.id)
        assert fork.run("Again.").end["usage"]["input_tokens"] == 100
        assert ("FIRST-WORD" in rig.received()[-1], "SECOND-WORD" in rig.received()[-1]) == (True, False)
        assert not fork.of("notice")
        session.run("/reset").one("notice", code="context_cleared")
        session.run("THIRD-WORD")
        session.call("session/stop")
        assert not session.run("Go on.").of("notice")
        assert "THIRD-WORD" in rig.received()[-1]

    def test_the_rotation_limit_can_be_lowered(self, rig, spawn):
        session = spawn(env={"HOSTLER_CLAUDE_ROTATE_BYTES": "100"})
        session.run("CODE-WORD")
        session.call("session/stop")
        session.run("Go on.")
        assert len(session.of("notice", code="context_rotated")) == 1
        assert "CODE-WORD" in rig.received()[-1]

    def test_an_mcp_servers_form_is_a_question(self, rig, spawn):
        form = {"type": "stdio", "command": sys.executable, "args": [str(Path(__file__).with_name("elicit_server.py"))]}
        session = spawn(mcp_servers={"form": form}, provider_config={"allowed_tools": ["mcp__form"]})
        rig.script([rig.call_mcp_tool("form", "fill", {})])
        turn = session.start("Go.")
        request = turn.wait("approval_requested", kind="question")
        assert [option["label"] for option in request["questions"][0]["options"]] == ["bay", "grey"]
        session.respond(request, "allow", answers={"colour": ["bay"], "age": ["7"]})
        filled = json.loads(turn.finish().one("tool_completed")["output"])
        assert filled == {"action": "accept", "content": {"colour": "bay", "age": 7}}
