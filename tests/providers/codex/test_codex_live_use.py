"""The real Codex against a model that stumbles, and with settings as people have them."""

import json

import pytest
from hostler.testing import Hold, Text, TokenLimit, ToolCall
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest

from tests.support.rigs.codex import CodexRig, patch

SET_GOAL = ToolCall("create_goal", {"objective": "Groom."}, "goals")


def failure_of(session):
    return session.run("Go.", status="failed").end["error"]


class CodexTest(ProviderTest):
    rig_class = CodexRig


class TestLogins(CodexTest):
    def test_a_new_login_is_used_by_the_prompt_after_a_refusal(self, rig, spawn):
        def log_in(key):
            write(rig.codex_home / "auth.json", json.dumps({"OPENAI_API_KEY": key}))

        log_in("revoked")
        rig.model.expired_keys.add("revoked")
        provider = "-c model_providers.scripted"
        session = spawn(custom_args=f"{provider}.requires_openai_auth=true {provider}.stream_max_retries=1")
        assert failure_of(session)["kind"] == "auth"
        log_in("new")
        assert session.run("Again.").text == "ok"


class TestEndings(CodexTest):
    def test_an_empty_answer_gets_a_notice_and_a_cut_one_fails(self, rig, spawn):
        session = spawn()
        rig.script([])
        session.run("Go.").one("notice", code="answer_empty")
        rig.script(*[[Text("Cut"), TokenLimit()]] * 9)
        assert "max_output_tokens" in failure_of(session)["message"]

    def test_a_prompt_that_a_hook_blocks_gets_a_notice_and_never_reaches_the_model(self, rig, spawn):
        rig.add_hook("UserPromptSubmit", "if grep -q FORBIDDEN; then echo Not that. >&2; exit 2; fi")
        session = spawn()
        turn = session.run("FORBIDDEN-WORD")
        assert "Not that." in turn.one("notice")["message"]
        assert turn.of("notice", code="prompt_blocked")
        assert session.run("Go on.").text == "ok"
        assert "FORBIDDEN-WORD" not in rig.received()[-1]


class TestApprovals(CodexTest):
    def test_an_edit_shows_the_files_that_it_overwrites(self, rig, spawn, workspace):
        for name, data in {"a": b"old a\n", "b": b"\xff\xfe", "c": b"moved\n", "d": b"old d\n"}.items():
            (workspace / name).write_bytes(data)
        adds = [line for name in "abe" for line in (f"*** Add File: {name}", "+new")]
        rig.script([patch(*adds, "*** Update File: c", "*** Move to: d", "@@", "-moved", "+here")])
        turn = spawn().run("Edit.", "allow")
        changes = turn.one("approval_requested")["changes"]
        kinds = [f"{change['kind']} {change['path'][-1]}" for change in changes]
        assert kinds == ["update a", "update b", "delete c", "delete d", "add d", "add e"]
        assert changes[0]["diff"].endswith("-old a\n+new\n")
        assert changes[3]["diff"].endswith("-old d\n")
        assert turn.one("tool_completed")["changes"] == changes

    def test_a_model_approves_only_where_the_user_chose_that(self, rig, spawn):
        rig.configure('approvals_reviewer = "auto_review"')
        assert "A model answers" in spawn().wait("notice", code="provider_warning")["message"]
        rig.script([rig.run_command("true")])
        session = spawn(provider_config={"approval_policy": "on-request"})
        session.run("Go.", "deny").one("approval_requested")
        assert not session.of("notice")

    def test_a_hook_that_codex_skips_as_untrusted_is_named(self, rig, spawn):
        rig.add_hook("PreToolUse", "exit 2")
        rig.configure()
        assert "preToolUse in" in spawn().wait("notice", code="setting_ignored")["message"]

    def test_rules_that_cannot_be_read_stop_the_start(self, rig, spawn):
        write(rig.codex_home / "rules/own.rules", 'prefix_rule(pattern=["rm"], decision="forbidden")\noops(')
        assert "own.rules" in failure_of(spawn())["message"]
        assert not rig.model.requests


class TestGoals(CodexTest):
    @pytest.mark.parametrize("ending", ["interrupt", "crash"])
    def test_a_goal_whose_turn_was_cut_short_starts_no_more_turns(self, rig, server, spawn, ending):
        session, hold = spawn(), Hold()
        rig.script([SET_GOAL], [hold])
        turn = session.start("Set a goal.")
        hold.wait_until_reached()
        if ending == "interrupt":
            session.call("turn/interrupt")
            turn.finish(status="interrupted")
        else:
            server.kill()
            server.start()
            session.resume()
        session.wait("notice", code="goal_paused")
        # An active goal would take the second of these replies for a turn of its own.
        rig.script([Text("One.")], [Text("Two.")])
        assert [session.run(prompt).text for prompt in ("First.", "Second.")] == ["One.", "Two."]
        assert len(session.of("turn_started")) == 3

    def test_a_fork_does_not_pursue_the_goal(self, rig, spawn):
        session, hold = spawn(), Hold()
        rig.script([SET_GOAL], [Text("Begun.")], [hold])
        session.run("Set a goal.")
        hold.wait_until_reached()
        fork = session.fork()
        assert fork.run("Something else.").text == "ok"
        assert fork.of("notice", code="goal_paused")
        assert not session.of("notice")
