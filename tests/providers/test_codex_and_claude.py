"""What Codex and Claude Code must both do, beyond the contract, on the real CLIs."""

import socket
import sys
from pathlib import Path

from hostler.testing import HttpError
from hostler.testing.fixtures import ProviderTest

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


class TestCodex(Both):
    rig_class = CodexRig
    other_model = "gpt-oss:20b"
    no_retries = "-c model_providers.scripted.stream_max_retries=0"


class TestClaude(Both):
    rig_class = ClaudeRig
    other_model = "claude-haiku-4-5"
    no_retries = None
