"""The real Claude Code against a model that stumbles, and with settings as people have them."""

import shlex

import pytest
from hostler.testing import HttpError, Text, TokenLimit, ToolCall
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest

from tests.support.clis import CLI_BIN
from tests.support.rigs.claude import ClaudeRig


def hook(event, command):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


def failure_of(session, prompt="Go."):
    return session.run(prompt, status="failed").end["error"]


class ClaudeTest(ProviderTest):
    rig_class = ClaudeRig


class TestLogins(ClaudeTest):
    def test_a_login_that_another_claude_has_just_renewed_is_picked_up(self, rig, spawn):
        def renew_elsewhere(request):
            if request.headers["authorization"] == "Bearer old":
                rig.log_in("renewed")
                return [HttpError(401)]
            return None

        rig.log_in("old")
        rig.model.route = renew_elsewhere
        turn = spawn(unset_env=["CLAUDE_CODE_OAUTH_TOKEN"]).run("Go.")
        assert (turn.text, len(rig.model.requests)) == ("ok", 2)

    def test_a_key_that_stays_refused_fails_before_claudes_ten_retries(self, rig, spawn):
        rig.model.expired_keys.add("wrong")
        error = failure_of(spawn(env={"ANTHROPIC_API_KEY": "wrong"}, unset_env=["CLAUDE_CODE_OAUTH_TOKEN"]))
        assert error["kind"] == "auth"
        assert "check the API key" in error["message"]

    def test_a_new_login_is_used_by_the_prompt_after_a_refusal(self, rig, spawn):
        rig.log_in("revoked")
        rig.model.expired_keys.add("revoked")
        session = spawn(unset_env=["CLAUDE_CODE_OAUTH_TOKEN"])
        assert failure_of(session)["kind"] == "auth"
        rig.log_in("new")
        assert session.run("Again.").text == "ok"


class TestEndings(ClaudeTest):
    def test_an_empty_answer_gets_a_notice_and_one_that_stays_cut_fails(self, rig, spawn):
        session = spawn()
        rig.script([], [])
        session.run("Go.").one("notice", code="answer_empty")
        rig.script([Text("One"), TokenLimit()], [Text("and two.")])
        turn = session.run("Go.")
        assert (turn.text, turn.of("notice")) == ("One\nand two.", [])
        rig.script(*[[Text("Cut"), TokenLimit()]] * 9)
        assert "output token maximum" in failure_of(session)["message"]

    def test_a_prompt_that_a_hook_blocks_gets_a_notice_and_never_reaches_the_model(self, rig, spawn):
        rig.configure(hook("UserPromptSubmit", "if grep -q FORBIDDEN; then echo Not that. >&2; exit 2; fi"))
        session = spawn()
        session.run("Hello.")
        assert "Not that." in session.run("FORBIDDEN-WORD").one("notice", code="prompt_blocked")["message"]
        assert session.run("Go on.").text == "ok"
        assert "FORBIDDEN-WORD" not in rig.received()[-1]

    def test_a_hook_that_ends_the_turn_gets_a_notice(self, rig, spawn):
        rig.configure(hook("PostToolUse", "echo " + shlex.quote('{"continue": false, "stopReason": "Enough."}')))
        rig.script([rig.run_command("ls")])
        assert [each["code"] for each in spawn().run("Go.").of("notice")] == ["provider_message"]
        assert len(rig.model.requests) == 1

    def test_what_a_subagent_says_is_output_of_its_item(self, rig, spawn):
        subagent = iter([[Text("Looking."), rig.run_command("ls")], [Text("Found.")]])
        rig.model.route = lambda request: next(subagent) if "SUBTASK" in str(request.body["messages"][0]) else None
        rig.script([ToolCall("Agent", {"description": "Look", "prompt": "SUBTASK", "run_in_background": False})])
        turn = spawn().run("Delegate.")
        outputs = turn.of("tool_output", item_id=turn.one("tool_started", kind="subagent")["item_id"])
        assert ("".join(each["text"] for each in outputs), turn.text) == ("Looking.\nFound.\n", "ok")


class TestState(ClaudeTest):
    def test_a_model_chosen_just_before_a_restart_stays_until_the_config_names_one(self, rig, server, spawn):
        def model_after_restart():
            session.call("session/stop")
            session.run("Go on.")
            return rig.model.requests[-1].body["model"]

        session = spawn()
        session.run("Hello.")
        session.run("/model haiku")
        assert "haiku" in model_after_restart()
        assert "--model=haiku" in session.call("session/launch")["argv"]
        server.call("config/update", agent_id=session.agent_id, patch={"model": "opus"})
        assert "opus" in model_after_restart()
        server.call("config/update", agent_id=session.agent_id, patch={"model": None})
        assert model_after_restart() == rig.model.requests[0].body["model"]

    def test_usage_after_a_resume_is_the_turns_own(self, spawn):
        session = spawn()
        first = session.run("One.").end["usage"]
        session.call("session/stop")
        assert session.run("Two.").end["usage"] == pytest.approx(first)


class TestRestrictions(ClaudeTest):
    def test_a_broken_settings_file_stops_the_start_only_if_it_restricts(self, rig, spawn, workspace):
        rig.configure({"cleanupPeriodDays": "many"})
        session = spawn()
        session.run("Go.")
        assert "cleanupPeriodDays" in session.wait("notice", code="setting_ignored")["message"]

        rig.configure({"cleanupPeriodDays": "many", "permissions": {"deny": ["Bash"]}})
        assert "settings.json, which is invalid (cleanupPeriodDays" in failure_of(spawn())["message"]
        rig.configure({})
        assert "--settings" in failure_of(spawn(custom_args="""--settings '{"model": 5}'"""))["message"]
        write(workspace / ".claude/settings.local.json", '{"permissions": {"deny": ["Bash"],}')
        assert "settings.local.json" in failure_of(spawn())["message"]
        assert len(rig.model.requests) == 1

    def test_a_sandbox_that_cannot_start_stops_the_start_unless_the_user_allows_that(self, rig, spawn):
        without_bubblewrap = {"PATH": str(CLI_BIN)}
        rig.configure({"sandbox": {"enabled": True}})
        assert "Sandbox required but unavailable" in failure_of(spawn(env=without_bubblewrap))["message"]
        rig.configure({"sandbox": {"enabled": True, "failIfUnavailable": False}})
        assert spawn(env=without_bubblewrap).run("Go.").text == "ok"

    @pytest.mark.parametrize(
        ("options", "args", "path"),
        [
            ({"disallowed_tools": ["Edit", "Bash(rm *"]}, "", "/provider_config/disallowed_tools/1"),
            ({"tools": ["Read"]}, "--tools Bash", "/custom_args"),
        ],
    )
    def test_an_option_that_claude_would_not_enforce_is_a_problem(self, rig, server, workspace, options, args, path):
        config = {"workspace": str(workspace), **rig.config(), "custom_args": args}
        config["provider_config"] = {"type": "claude", **options}
        assert [each["path"] for each in server.call("config/validate", config=config)["problems"]] == [path]
