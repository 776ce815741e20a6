"""What each agent does in its own way, beyond the contract."""

import re

import pytest
from hostler.testing import Drop, Hold, HttpError, Text, TokenLimit
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config

from tests.sessions.test_editor_tools import OPTIONAL
from tests.support.rigs.peers import ClaudeAcpRig, CodexAcpRig, CopilotRig, QwenRig

pytestmark = pytest.mark.peers

ONE_CALL = {"input_tokens": 100, "cached_input_tokens": 40, "output_tokens": 20}


def error_after(rig, session, error):
    rig.script(*[[error]] * 30)
    return session.run("Go.", status="failed").end["error"]


class AgentTests(ProviderTest):
    def test_optional_tools_bring_no_notice(self, rig, server, workspace):
        session = server.spawn(rig.config() | {"workspace": str(workspace)}, tools=OPTIONAL)
        session.run("Hello.")
        assert not session.of("notice", code="setting_ignored") + session.of("notice", code="mcp_failed")

    def test_by_default_the_user_approves_and_failures_are_true(self, rig, spawn, workspace):
        session = spawn(provider_config={"mode": None})
        rig.script([rig.run_command("touch denied")])
        session.run("Go.", "deny").one("approval_requested")
        assert not (workspace / "denied").exists()

        refused = error_after(rig, session, HttpError(400, "The history is malformed."))
        assert (refused["kind"], "The history is malformed." in refused["message"]) == ("other", True)
        assert error_after(rig, session, HttpError(400, "Your credit balance is too low."))["kind"] == "rate_limit"

        hold = Hold()
        rig.script([rig.run_command("touch allowed")], [Text("Thinking ", hold)])
        turn = session.start("Go.")
        session.respond(turn.wait("approval_requested"), "allow")
        hold.wait_until_reached()
        session.call("turn/interrupt")
        assert ONE_CALL.items() <= turn.finish(status="interrupted").end["usage"].items()


class EditAndQuestionTests(ProviderTest):
    def test_a_request_shows_what_is_overwritten_and_what_each_option_means(self, rig, spawn, workspace):
        session = spawn()
        notes = write(workspace / "notes.txt", "old line\n")
        rig.script([rig.write_file(notes, "new line\n")])
        (change,) = session.run("Go.", "deny").one("approval_requested")["changes"]
        assert (change["kind"], "\n-old line\n+new line" in change["diff"]) == ("update", True)

        rig.script([rig.ask_question("Which horse?", ["Bay", "Grey"])])
        (question,) = session.run("Go.", "deny").one("approval_requested")["questions"]
        assert question["header"] == "Choice"
        assert all(option["label"] in option["description"] for option in question["options"])


class OwnMemoryTests(ProviderTest):
    own_folder: str

    @pytest.mark.parametrize("memory", [True, False])
    def test_its_own_memory_is_shared_only_if_the_agent_has_memory(self, rig, spawn, workspace, memory):
        project = re.sub("[^A-Za-z0-9]", "-", str(workspace))
        write(rig.user_home / self.own_folder / "projects" / project / "memory/MEMORY.md", "- Another user's horse\n")
        spawn(memory=memory).run("Go.")
        assert ("Another user's horse" in "".join(rig.received())) == memory


class TestClaudeAgentAcp(AgentTests, EditAndQuestionTests, OwnMemoryTests):
    rig_class = ClaudeAcpRig
    own_folder = ".claude"

    def test_retries_and_empty_or_cut_answers_are_notices(self, rig, spawn):
        session = spawn()
        rig.script([HttpError(503)])
        assert "503" in session.run("Go.").one("notice", code="retrying")["message"]
        rig.script([], [])
        session.run("Go.").one("notice", code="answer_empty")
        rig.script(*[[Text("Hal"), TokenLimit()]] * 9)
        turn = session.run("Go.", status=None)
        assert turn.of("notice", code="answer_cut") or "token" in turn.end["error"]["message"]

    def test_a_mode_in_which_a_model_approves_can_be_chosen(self, spawn):
        chosen, default = spawn(provider_config={"mode": "auto"}), spawn()
        chosen.run("Go.")
        assert not chosen.of("notice", code="mode_changed")
        assert "provider_config.mode" in default.wait("notice", code="mode_changed")["message"]

    def test_a_dollar_sign_reaches_an_mcp_server_as_it_is(self, rig, spawn):
        rig.script([rig.call_mcp_tool("docs", "lookup", {"word": "hay"})])
        started = (
            spawn(mcp_servers={"docs": mcp_server_config("pa$word $${HOME}")}).run("Go.", "allow").one("tool_started")
        )
        assert "hay means pa$word ${HOME}" in rig.received()[-1]
        assert (started["server"], started["tool"], started["input"]) == ("docs", "lookup", {"word": "hay"})


class TestCodexAcp(AgentTests, EditAndQuestionTests):
    rig_class = CodexAcpRig

    def test_a_retry_is_a_notice_and_an_error_is_no_message(self, rig, spawn):
        session = spawn()
        rig.script([Text("Hal"), Drop()])
        assert "stream" in session.run("Go.").one("notice", code="retrying")["message"]
        rig.script([HttpError(400, "The history is malformed.")])
        assert not session.run("Go.", status="failed").of("message_delta")
        assert session.run("Go.").text == "ok"

    def test_a_key_in_the_environment_is_used_only_when_there_is_no_login(self, rig, spawn):
        saved_login = rig.codex_home / "auth.json"
        spawn(env={"OPENAI_API_KEY": "sk-unneeded"}).run("Go.")
        assert not saved_login.exists()

        rig.user_config.write_text(
            f'model = "gpt-5.5"\nfeatures.plugins = false\nopenai_base_url = "{rig.model.url}/v1"\n'
        )
        assert spawn().run("Go.", status="failed").end["error"]["kind"] == "auth"
        session = spawn(env={"OPENAI_API_KEY": "sk-from-the-environment"})
        assert session.run("Go.").text == "ok"
        assert "sk-from-the-environment" in rig.received_headers()
        assert "OPENAI_API_KEY" in session.wait("notice", code="logged_in")["message"]

        assert not saved_login.exists()
        assert spawn().run("Go.", status="failed").end["error"]["kind"] == "auth"
        spawn(env={"OPENAI_API_KEY": "sk-of-another-user"}).run("Go.")
        assert rig.model.requests[-1].headers["authorization"] == "Bearer sk-of-another-user"
        session.run("Go.")
        assert rig.model.requests[-1].headers["authorization"] == "Bearer sk-from-the-environment"
        session.call("session/stop")
        assert session.run("Go.").text == "ok"


class TestQwenCode(AgentTests, OwnMemoryTests):
    rig_class = QwenRig
    own_folder = ".qwen"

    def test_its_late_commands_are_listed_and_the_mode_is_not_saved(self, rig, spawn):
        commands = spawn().wait("provider_started")["commands"]
        assert "status" in [command["name"] for command in commands]
        assert "approvalMode" not in (rig.folder / "settings.json").read_text()


class TestCopilot(AgentTests):
    rig_class = CopilotRig

    def test_usage_is_for_one_turn_and_what_it_says_in_words_is_understood(self, rig, spawn):
        session = spawn(mcp_servers={"docs": mcp_server_config("grass")})
        assert [session.run("Go.").end["usage"] for _ in range(2)] == [ONE_CALL, ONE_CALL]
        assert "docs is left out" in session.wait("notice", code="setting_ignored")["message"]

        rig.script([rig.run_command("touch x; exit 3")], [HttpError(503)])
        turn = session.run("Go.", "allow")
        assert turn.one("tool_completed", status="failed")["exit_code"] == 3
        assert (turn.text, len(turn.of("notice", code="retrying"))) == ("ok", 1)

        rig.script([Text("Error: 404 means that a page is missing.")])
        session.run("Go.")
        session.call("session/stop")
        assert session.run("Go.").end["usage"] == ONE_CALL
