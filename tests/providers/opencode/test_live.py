"""The real CLI under real conditions: a model that stumbles, a registry that is silent, a login that changes."""

import json
import re
import shutil
import socket
import sys

import pytest
from hostler.testing import Drop, HttpError, Reset, Text, TokenLimit
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config

from tests.providers.opencode.stage import SharedStage, failure, statuses
from tests.support.rigs.opencode import OpenCodeRig, OpenCodeRunRig

PER_MINUTE = "You exceeded your current quota, please check your plan. Please retry in 2.1s."


def notices(turn):
    return [notice["code"] for notice in turn.of("notice") if notice["code"] != "provider_starting"]


def slow_mcp_server(seconds):
    """The test server, with each call held back by `seconds`."""
    hold = f"import sys, time\nfor x in sys.stdin: time.sleep({seconds} * ('tools/call' in x)); print(x, end='')"
    server = mcp_server_config("late")
    script = 'hold=$1; shift; "$1" -u -S -c "$hold" | "$@"'
    return server | {"command": "/bin/sh", "args": ["-c", script, "sh", hold, sys.executable, *server["args"]]}


class Conditions(SharedStage):
    def test_an_endpoint_outlasts_passing_errors_beside_enabled_providers(self, rig, spawn):
        rig.configure(enabled_providers=["scripted"])
        quota = HttpError(429, PER_MINUTE, headers={"retry-after-ms": "1"})
        rig.script([Reset()], [quota], [Text("Let me"), Drop()], [Text("Whole.")])
        turn = spawn(model="big", endpoint={"base_url": rig.model.url}).run("Go.")
        assert turn.text.endswith("Whole.")
        reset, limited = turn.of("notice", code="retrying")[:2]
        assert rig.model.url in reset["message"]
        assert "2.1s" in limited["message"]
        assert turn.one("notice", code="answer_cut")

    def test_a_cut_or_empty_answer_has_a_notice_and_no_money_is_a_rate_limit(self, rig, spawn):
        session = spawn()
        rig.script([Text("Let me"), TokenLimit()], [], [HttpError(400, "Your credit balance is too low.")])
        assert notices(session.run("Go.")) == ["answer_cut"]
        assert notices(session.run("Go on.")) == ["answer_empty"]
        assert failure(session)["kind"] == "rate_limit"

    def test_a_redirection_with_no_program_does_not_run_unasked(self, rig, spawn, workspace):
        commands = ["> .env", "git status; >.env", "for f in .env; do > $f; done", "x='a[$(rm .env)]'; ((x))"]
        allowed = ["git log --format='> %s' 2>/dev/null", "cat > notes <<'END'\n> quoted\nEND"]
        rig.configure(permission={"bash": {"git *": "allow", "cat *": "allow"}})
        write(workspace / ".env", "precious")
        rig.script(*([rig.run_command(command)] for command in commands + allowed))
        turn = spawn().run("Go.", decision="deny")
        assert (workspace / ".env").read_text() == "precious"
        assert (workspace / "notes").read_text() == "> quoted\n"
        assert statuses(turn)[: len(commands)] == ["denied"] * len(commands)
        assert [tool["title"] for tool in turn.of("tool_started")] == commands + allowed
        asked = [request["command"] for request in turn.of("approval_requested")]
        assert asked == ([] if "approvals" in rig.lacks else commands)

    def test_commands_get_the_users_environment_and_none_of_hostlers(self, rig, spawn, workspace):
        theirs = '{"permission": {"bash": "allow"}}'
        rig.script([rig.run_command("env > seen")], [rig.run_command("> made")])
        spawn(mcp_servers={"docs": mcp_server_config("mcp-token")}, env={"OPENCODE_CONFIG_CONTENT": theirs}).run("Go.")
        # That variable has only the names and digests of what hostler added.
        seen = re.sub("HOSTLER_ADDED_ENV=.*", "", (workspace / "seen").read_text())
        assert f"OPENCODE_CONFIG_CONTENT={theirs}\n" in seen
        assert [word for word in ("mcp-token", "AGENTS.md", "PASSWORD", "npm_config") if word in seen] == []
        assert (workspace / "made").exists()

    @pytest.mark.slow
    def test_timeout_seconds_lets_an_mcp_call_take_over_a_minute(self, rig, spawn):
        rig.script([rig.call_mcp_tool("docs", "lookup", {"word": "it"})])
        servers = {"docs": slow_mcp_server(62) | {"timeout_seconds": 600}}
        turn = spawn(mcp_servers=servers, provider_config={"auto": True}).run("Go.")
        assert turn.one("tool_completed")["output"] == "it means late"


class TestServe(Conditions):
    rig_class = OpenCodeRig

    def test_a_plug_in_that_fails_to_load_is_named(self, rig, spawn, tmp_path):
        write(tmp_path / "broken.js", "not JavaScript {")
        rig.configure(plugin=[(tmp_path / "broken.js").as_uri()])
        session = spawn()
        session.run("Go.")
        assert "broken.js" in session.wait("notice", code="provider_warning")["message"]

    def test_a_new_login_is_used_while_another_session_holds_the_runtime(self, rig, spawn):
        settings = json.loads(rig.config_file.read_text())
        del settings["provider"]["scripted"]["options"]["apiKey"]
        rig.configure(provider=settings["provider"])
        logins = rig.user_home / ".local/share/opencode/auth.json"
        write(logins, json.dumps({"scripted": {"type": "api", "key": "old-key"}}))
        session, other = spawn(), spawn()
        other.run("Hello.")
        rig.model.expired_keys.add("old-key")
        assert failure(session)["kind"] == "auth"
        write(logins, json.dumps({"scripted": {"type": "api", "key": "new-key"}}))
        session.run("Again.")
        assert "new-key" in rig.received_headers()
        logins.unlink()


@pytest.mark.slow
class TestRun(Conditions):
    rig_class = OpenCodeRunRig

    def test_a_tool_is_reported_when_it_starts(self, rig, spawn):
        rig.script([Text("First."), rig.run_command("sleep 615")])
        turn = spawn(provider_config={"auto": True}).start("Go.")
        assert turn.wait("tool_started")["started_at"]
        assert turn.wait("message_completed")["text"] == "First."


class SilentRegistry(ProviderTest):
    @pytest.fixture
    def env(self, rig):
        """A HOME in which OpenCode has installed nothing yet, and a registry that never answers."""
        shutil.rmtree(rig.config_file.with_name("node_modules"))
        rig.config_file.with_name("package-lock.json").unlink()
        with socket.create_server(("127.0.0.1", 0)) as silent:
            yield {"npm_config_registry": f"http://127.0.0.1:{silent.getsockname()[1]}"}

    def test_hostlers_own_plug_in_waits_neither_for_it_nor_for_an_opencode_that_does(self, rig, spawn, env):
        rig.script([rig.run_command("> file")])
        assert statuses(spawn(env=env).run("Go.", decision="deny")) == ["denied"]

        spawn(env=env, custom_args="--pure", provider_config={"transport": "serve"}).run("Hold the install's lock.")
        assert list(rig.user_home.glob(".local/state/opencode/locks/*.lock"))
        rig.script([rig.run_command("> file")], [rig.run_command("echo ${XDG_STATE_HOME-unset}")])
        rig.configure(permission={"bash": {"echo *": "allow"}})
        turn = spawn(env=env).run("Go.", decision="deny")
        assert statuses(turn) == ["denied", "completed"]
        assert turn.of("tool_completed")[1]["output"] == "unset\n"

    def test_the_users_plug_in_waits_for_it_and_is_named(self, rig, spawn, env):
        write(rig.config_file.parent / "plugins/mine.js", "export default async () => ({})\n")
        session = spawn(env=env)
        session.start("Go.")
        session.server.wait(
            lambda: [each for each in session.of("notice", code="provider_starting") if "mine.js" in each["message"]]
        )


class TestServeWithASilentRegistry(SilentRegistry):
    rig_class = OpenCodeRig


@pytest.mark.slow
class TestRunWithASilentRegistry(SilentRegistry):
    rig_class = OpenCodeRunRig
