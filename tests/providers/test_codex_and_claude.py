"""What Codex and Claude Code must both do, beyond the contract, on the real CLIs."""

import json
import socket
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from hostler.testing import HttpError, Server, Text
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config

from tests.providers.terminal import AgentUi
from tests.support.docs import examples
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig


def slow_server(method, until):
    """An MCP server that answers `method` only once the file `until` exists."""
    script = Path(__file__).with_name("slow_mcp_server.py")
    return {"type": "stdio", "command": sys.executable, "args": [str(script), method, str(until)]}


class Both(ProviderTest):
    def test_an_http_mcp_server_gets_its_headers_and_allow_session_is_not_saved(self, rig, spawn, workspace, mcp_url):
        def users_files():
            patterns = (".codex/config.toml", ".codex/rules/*", ".claude/settings*")
            return {path: path.read_bytes() for pattern in patterns for path in rig.user_home.glob(pattern)}

        before, web = users_files(), {"web": {"type": "http", "url": mcp_url, "headers": {"x-secret": "hoof"}}}
        calls = [rig.call_mcp_tool("web", "lookup", {"word": "bay"})], [rig.run_command("touch made")]
        session = spawn(mcp_servers=web)
        rig.script(*calls)
        turn = session.run("Go.", "allow_session")
        assert [each["kind"] for each in turn.of("approval_requested")] == ["mcp", "command"]
        assert "bay means hoof" in rig.received()[-1]

        session.call("session/stop")
        rig.script(*calls)
        assert len(session.run("Again, in a new process.").of("tool_completed", status="completed")) == 2
        assert (users_files(), list(workspace.iterdir())) == (before, [workspace / "made"])

    def test_a_model_that_is_unset_gives_way_to_the_default(self, rig, server, spawn):
        def model_after(**patch):
            server.call("config/update", agent_id=session.agent_id, patch=patch)
            session.run("Go.")
            return rig.model.requests[-1].body["model"]

        session = spawn()
        default = model_after()
        assert model_after(model=self.other_model) == self.other_model != default
        assert model_after(model=None) == default == session.of("provider_started")[-1]["model"]

    def test_the_examples_in_the_docs_run(self, rig, server, workspace):
        configs = examples(f"providers/{rig.provider}.md")
        assert any("endpoint" in config for config in configs)
        for config in configs:
            local = {"endpoint": {"base_url": rig.model.url}} if "endpoint" in config else {}
            assert server.spawn(config | local | {"workspace": str(workspace)}).run("Hello.").text == "ok"
            assert not local or rig.model.requests[-1].body["model"] == config["model"]

    def test_a_terminal_that_would_lack_the_key_is_refused(self, rig, server, spawn):
        server.env["TEST_KEY"] = "endpoint-key"
        server.restart()
        session = spawn(endpoint={"base_url": rig.model.url, "api_key_env": "TEST_KEY"}, unset_env=["TEST_KEY"])
        session.run("Go.")
        assert "unset_env" in session.error("session/launch")["message"]

    def test_an_unknown_model_is_named(self, rig, spawn):
        rig.script(*[[HttpError(404, "model 'no-such-horse' not found")]] * 30)
        error = spawn(model="no-such-horse", custom_args=self.no_retries).run("Go.", status="failed").end["error"]
        assert "no-such-horse" in error["message"]

    def test_an_endpoint_that_refuses_connections_is_named(self, spawn):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{closed.getsockname()[1]}"
            session = spawn(endpoint={"base_url": url})
            turn = session.start("Go.")
            assert url in turn.wait("notice", code="retrying")["message"]
            session.call("turn/interrupt")
            turn.finish(status="interrupted")

    def test_running_out_of_money_is_a_rate_limit(self, rig, spawn):
        session = spawn(custom_args=self.no_retries)
        for error in (
            HttpError(402, "Pay first."),
            HttpError(400, "Your credit balance is too low."),
            HttpError(400, "You have reached your specified API usage limits."),
            HttpError(403, "This key has hit its spending cap."),
        ):
            rig.script(*[[error]] * 30)
            assert session.run("Go.", status="failed").end["error"]["kind"] == "rate_limit", error

    def test_an_mcp_call_ends_at_its_servers_timeout(self, rig, spawn, tmp_path):
        slow = slow_server("tools/call", tmp_path / "never") | {"timeout_seconds": 1}
        rig.script([rig.call_mcp_tool("slow", "lookup", {"word": "bay"})])
        call = spawn(mcp_servers={"slow": slow}).run("Go.", "allow").one("tool_completed")
        assert call["status"] == "failed"
        assert "timed out" in call["output"]

    def test_the_first_turn_has_the_tools_of_a_slow_mcp_server(self, rig, spawn):
        docs = mcp_server_config("a colour")
        docs |= {"command": "sh", "args": ["-c", 'sleep 3; exec "$@"', "sh", docs["command"], *docs["args"]]}
        rig.script([rig.call_mcp_tool("docs", "lookup", {"word": "bay"})])
        call = spawn(mcp_servers={"docs": docs}).run("Go.", "allow").one("tool_completed")
        assert (call["status"], call["output"]) == ("completed", "bay means a colour")

    def test_a_compaction_can_be_interrupted_can_fail_and_then_works(self, rig, spawn):
        session = spawn()
        session.run("One.")
        session.run("Two.")
        hold, turn = rig.will_stall(), session.start("/compact")
        hold.wait_until_reached()
        session.call("turn/interrupt")
        assert not turn.finish(status="interrupted").of("notice", code="context_compacted")
        rig.script(*[[HttpError(400, "No summary today.")]] * 9)
        assert "No summary today." in session.run("/compact", status="failed").end["error"]["message"]

        rig.script([Text("We counted.")])
        turn = session.run("/compact Keep the numbers.")
        codes = [each["code"] for each in turn.of("notice") if each["code"] != "provider_warning"]
        assert (turn.text, codes) == (
            "",
            [*([] if self.takes_instructions else ["setting_ignored"]), "context_compacted"],
        )
        assert ("Keep the numbers." in rig.received()[-1]) == self.takes_instructions
        assert session.run("Three.").text == "ok"
        assert "We counted." in rig.received()[-1]
        assert (len(session.of("provider_started")), session.of("turn_started", imported=True)) == (1, [])

    def test_the_cli_does_not_expand_an_mcp_value_again(self, rig, spawn):
        rig.script([rig.call_mcp_tool("docs", "lookup", {"word": "bay"})])
        spawn(mcp_servers={"docs": mcp_server_config("${OUTER}")}, env={"OUTER": "a${HOME}b"}).run("Go.", "allow")
        assert "bay means a${HOME}b" in rig.received()[-1]

    def test_a_hostler_in_an_agents_shell_does_not_inherit_its_endpoint(self, rig, spawn, model, workspace, tmp_path):
        self.save_login(rig)
        model.script([rig.run_command("env -0 > outer-env")])
        spawn(endpoint={"base_url": model.url}).run("Go.", "allow")
        env = dict(entry.split("=", 1) for entry in (workspace / "outer-env").read_text().split("\0") if entry)
        (inner_home := tmp_path / "inner").mkdir()
        with Server(inner_home, env) as inner:
            session = inner.spawn({"workspace": str(workspace), **rig.config()})
            session.run("The word is fetlock.")
            assert model.url not in inner.provider_processes()[0].environ().values()
            session.call("session/stop")
            assert not session.run("Go on.").of("notice", code="context_lost")
        assert len(model.requests) == 2
        assert "fetlock" in rig.received()[-1]

    def test_an_agent_without_memory_does_not_get_the_clis_own(self, rig, spawn):
        fields = self.remember(rig, "REMEMBERED-WORD")
        spawn(memory=True, **fields).run("Go.")
        spawn(memory=False, **fields).run("Go.")
        assert ["REMEMBERED-WORD" in text for text in rig.received() if "Go." in text] == [True, False]

    @pytest.mark.slow
    def test_a_turn_in_the_terminal_ui_joins_the_journal_once(self, rig, server, spawn, workspace):
        def prompts(session):
            """In the order of their turns. A prompt is journalled earlier, when it is queued."""
            entries = [(entry.get("turn_id"), entry["event"]) for entry in session.journal()]
            texts = {turn: event["input"][0]["text"] for turn, event in entries if event["type"] == "user_message"}
            return [texts[turn] for turn, event in entries if event["type"] == "turn_started"]

        conversations = self.prepare_terminal(rig, workspace)
        session = spawn(model=self.other_model)
        session.run("The first word is quince.")
        rig.model.default = [Text("Noted in the terminal.")]
        with closing(AgentUi(session.call("session/launch"), server.env)) as ui:
            ui.sees("quince")
            ui.exchange_and_quit("Then medlar.", "Noted in the terminal.", saved_in=conversations)
        session.run("Which?")
        fork = session.fork()
        for each in (session, fork):
            each.run("Again.")
            each.run("Last.")
            assert prompts(each) == ["The first word is quince.", "Then medlar.", "Which?", "Again.", "Last."]

    @pytest.mark.slow
    def test_a_slow_start_is_waited_for_and_named(self, rig, spawn, tmp_path):
        cause = self.delay_start(rig, until=tmp_path / "go")
        session = spawn()
        turn = session.start("Go.")
        assert cause in session.wait("notice", code="provider_starting")["message"]
        time.sleep(25)
        (tmp_path / "go").touch()
        assert turn.finish().text == "ok"


class TestCodex(Both):
    rig_class = CodexRig
    other_model = "gpt-oss:20b"
    no_retries = "-c model_providers.scripted.stream_max_retries=0"
    takes_instructions = False

    @pytest.mark.slow
    def test_the_wait_for_an_mcp_server_is_named_can_be_interrupted_and_ends(self, rig, spawn, tmp_path):
        rig.configure('mcp_servers.off = {command = "unused", enabled = false}')
        never = slow_server("initialize", tmp_path / "never")
        session = spawn(mcp_servers={"never": never, "off": never})
        turn = session.start("Go.")
        assert turn.wait("notice", code="provider_starting")["message"].endswith("the MCP server never.")
        session.call("turn/interrupt")
        turn.finish(status="interrupted")
        turn = session.run("Go on.")
        assert (turn.text, len(session.of("provider_started"))) == ("ok", 1)
        assert "never" in turn.of("notice", code="mcp_failed")[0]["message"]

    def prepare_terminal(self, rig, workspace):
        rig.configure(f'check_for_update_on_startup = false\nprojects."{workspace}".trust_level = "trusted"')
        return rig.codex_home / "sessions"

    def save_login(self, rig):
        """The rig's config.toml has all that Codex needs."""

    def remember(self, rig, text):
        rig.configure("features.memories = true")
        write(rig.codex_home / "memories/memory_summary.md", f"v1\n{text}")
        return {}

    def delay_start(self, rig, until):
        server = slow_server("initialize", until)
        command = f"command = {json.dumps(server['command'])}, args = {json.dumps(server['args'])}"
        rig.configure(f"mcp_servers.docs = {{{command}, required = true, startup_timeout_sec = 120}}")
        return "the MCP server docs"


class TestClaude(Both):
    rig_class = ClaudeRig
    other_model = "claude-haiku-4-5"
    no_retries = None
    takes_instructions = True

    @pytest.mark.slow
    def test_without_its_own_command_a_compaction_is_a_summary(self, rig, spawn):
        session = spawn(env={"DISABLE_COMPACT": "1"})
        session.run("The word is fetlock.")
        rig.script([Text("We spoke of horses.")])
        session.run("/compact").one("notice", code="context_compacted")
        session.run("Go on.")
        assert ["horses" in rig.received()[-1], "fetlock" in rig.received()[-1]] == [True, False]

    def prepare_terminal(self, rig, workspace):
        state = {"hasCompletedOnboarding": True, "projects": {str(workspace): {"hasTrustDialogAccepted": True}}}
        write(rig.user_home / ".claude.json", json.dumps(state))
        return rig.user_home / ".claude/projects"

    def save_login(self, rig):
        rig.log_in("own")
        rig.configure({"env": {"ANTHROPIC_BASE_URL": rig.model.url}})

    def remember(self, rig, text):
        write(rig.user_home / "notes/MEMORY.md", text)
        own = {"autoMemoryDirectory": str(rig.user_home / "notes"), "env": {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "0"}}
        rig.configure(own)
        return {"custom_args": """--settings '{"autoMemoryEnabled": true}'"""}

    def delay_start(self, rig, until):
        hook = {"type": "command", "command": f"until [ -e {until} ]; do sleep 0.1; done"}
        rig.configure({"hooks": {"SessionStart": [{"hooks": [hook]}]}})
        return "a SessionStart hook"
