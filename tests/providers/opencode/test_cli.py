"""What is particular to OpenCode, on the real CLI through `hostler serve`."""

import json
import socket
import urllib.error
import urllib.request

import pytest
from hostler.testing.contract.stage import IMAGE
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config
from hostler.testing.processes import command_line

from tests.support.model import Hold, HttpError, Text
from tests.support.rigs.opencode import OpenCodeRig, OpenCodeRunRig


def runtimes(server):
    return [process for process in server.descendants() if process.name().startswith("opencode")]


def statuses(turn):
    return [tool["status"] for tool in turn.of("tool_completed")]


def failure(session):
    return session.run("Hello.", status="failed").end["error"]


class BothTransports(ProviderTest):
    def test_the_users_rules_stay_in_force(self, rig, spawn, workspace):
        rig.configure(permission={"*": "allow", "edit": "deny", "bash": {"touch no*": "deny"}})
        session = spawn()
        memory = session.server.home / "agents" / session.agent_id / "memory/note.md"
        calls = [rig.run_command("touch no"), rig.run_command("touch yes")]
        calls += [rig.write_file(workspace / "file", "x"), rig.write_file(memory, "x")]
        rig.script(*([call] for call in calls))
        assert statuses(session.run("Go.")) == ["denied", "completed", "denied", "completed"]
        assert [path.name for path in workspace.iterdir()] == ["yes"]

    def test_the_models_settings_reach_it(self, rig, spawn):
        options = {"context_limit": 90000, "output_limit": 777, "input_modalities": ["image"]}
        options["small_model"] = "scripted/main"
        inline = json.dumps({"agent": {"build": {"prompt": "inline-marker"}}})
        session = spawn(
            model="scripted/plain", effort="high", provider_config=options, env={"OPENCODE_CONFIG_CONTENT": inline}
        )
        session.run([{"type": "text", "text": "Look."}, IMAGE])
        request = rig.model.requests[-1]
        assert [request.body[key] for key in ("model", "reasoning_effort", "max_tokens")] == ["plain", "high", 777]
        assert IMAGE["data"] in request.text
        assert "inline-marker" in request.text
        assert session.of("limits_updated")[-1]["context_window"] == 90000
        assert [request.body["model"] for request in rig.model.other_requests] == ["main"]

    @pytest.mark.parametrize(
        ("fields", "named"),
        [({"model": "scripted/nope"}, "scripted/nope"), ({"provider_config": {"agent": "plann"}}, "plann")],
    )
    def test_an_unknown_model_or_agent_is_named(self, rig, spawn, fields, named):
        assert named in failure(spawn(**fields))["message"]
        assert not rig.received()

    def test_an_endpoint_that_refuses_connections_is_named(self, spawn):
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
            assert url in failure(spawn(model="m", endpoint={"base_url": url}))["message"]

    def test_a_bad_value_in_the_users_config_is_named(self, rig, spawn):
        rig.configure(snapshot="often")
        assert "snapshot" in str(failure(spawn()))

    def test_a_resumed_turn_with_no_work_is_asked_again_afresh(self, rig, spawn):
        session = spawn()
        session.run("The word is fetlock.")
        session.call("session/stop")
        rig.script([], [Text("Here.")])
        turn = session.run("Are you there?")
        turn.one("notice", code="context_lost")
        assert turn.text == "Here."
        assert "fetlock" in rig.received()[-1]


class TestServe(BothTransports):
    rig_class = OpenCodeRig

    def test_an_agents_sessions_share_a_runtime_and_nothing_else(self, rig, server, spawn):
        first, second = spawn(), spawn()
        rig.script([rig.delegate("Look.")], [rig.run_command("touch inner")])
        turn = first.start("Delegate.")
        request = turn.wait("approval_requested", command="touch inner")
        assert turn.one("tool_started", item_id=request["item_id"])["parent_item_id"]
        second.run("Meanwhile.")
        assert not second.of("approval_requested")
        assert len(runtimes(server)) == 1
        turn.finish("allow_session")
        rig.script([rig.run_command("touch inner")])
        assert statuses(second.run("The same.", decision="deny")) == ["denied"]

        holds = [Hold(), Hold()]
        rig.script(*([hold] for hold in holds))
        turns = [first.start("Wait."), second.start("Wait.")]
        for hold in holds:
            hold.wait_until_reached()
        runtimes(server)[0].kill()
        assert [turn.finish(status="failed").end["error"]["kind"] for turn in turns] == ["provider_exited"] * 2
        for session, said in ((first, "Delegate."), (second, "Meanwhile.")):
            assert not session.run("Again.").of("notice", code="context_lost")
            assert said in rig.received()[-1]

        # A session that stops takes its command with it, and leaves the runtime to the other.
        rig.script([rig.run_command("echo begun; sleep 615")])
        turn = first.start("Sleep.")
        first.respond(turn.wait("approval_requested"), "allow")
        turn.wait("tool_output")
        first.call("session/stop")
        second.run("Still here.")
        assert not [process for process in server.descendants() if "sleep 615" in command_line(process)]
        assert len(second.of("provider_started")) == 2

    def test_a_built_in_ban_on_edits_never_becomes_a_question(self, rig, spawn, workspace):
        write = [rig.write_file(workspace / "file", "x")]
        rig.script(write, [rig.delegate("Look.", agent="explore")], write)
        turn = spawn(provider_config={"agent": "plan"}).run("Plan.")
        assert statuses(turn) == ["denied", "denied", "completed"]
        assert not (workspace / "file").exists()

    def test_auto_approves_all_that_is_not_denied(self, rig, spawn, workspace):
        rig.configure(permission={"bash": {"*": "ask", "touch no": "deny"}})
        rig.script([rig.run_command("touch yes")], [rig.run_command("touch no")])
        assert statuses(spawn(provider_config={"auto": True}).run("Go.")) == ["completed", "denied"]

    def test_the_users_commented_config_is_kept_and_both_sets_of_mcp_servers_load(self, rig, spawn):
        theirs = mcp_server_config("theirs")
        theirs = {"type": "local", "command": [theirs["command"], *theirs["args"]], "environment": theirs["env"]}
        text = f'{{\n"$schema": "https://opencode.ai/config.json",\n// Mine.\n"mcp": {{"own": {json.dumps(theirs)}}},}}'
        file = rig.config_file.with_suffix(".jsonc")
        file.write_text(text)
        session = spawn(mcp_servers={"docs": mcp_server_config("ours"), "gone": {"type": "stdio", "command": "/gone"}})
        rig.script(*([rig.call_mcp_tool(server, "lookup", {"word": "it"})] for server in ("own", "docs")))
        turn = session.run("Look it up.", decision="allow")
        assert [request["kind"] for request in turn.of("approval_requested")] == ["mcp", "mcp"]
        assert [tool["output"] for tool in turn.of("tool_completed")] == ["it means theirs", "it means ours"]
        assert "gone" in session.wait("notice", code="mcp_failed")["message"]
        assert file.read_text() == text

    def test_a_busy_port_gives_a_free_one_that_needs_the_password(self, server, spawn):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            session = spawn(provider_config={"port": taken.getsockname()[1]})
            session.run("Hello.")
        port = session.wait("notice", code="setting_ignored")["message"].split()[-1].rstrip(".")
        with pytest.raises(urllib.error.HTTPError, match="401") as refusal:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/session")
        refusal.value.close()

    def test_a_fork_of_a_fork_rewinds_and_odd_moments_cost_no_turn(self, rig, spawn):
        session = spawn()
        turns = [session.run(word) for word in ("first-word", "second-word", "third-word")]
        fork = session.fork(before_turn_id=turns[2].id)
        fork.run("fourth-word")
        second = [entry["turn_id"] for entry in fork.journal() if entry["event"]["type"] == "user_message"][1]
        fork.fork(before_turn_id=second).run("fifth-word")
        words = [word for word in ("first", "second", "third", "fourth") if f"{word}-word" in rig.received()[-1]]
        assert words == ["first"]

        rig.script([Hold()])
        turn = session.start("Stopped at once.")
        turn.wait("turn_started")
        session.call("turn/interrupt")
        turn.finish(status="interrupted")
        rig.script([rig.ask_question("Which?", ["A"])], [Text("Went on.")])
        assert session.run("Ask.", decision="deny").text == "Went on."

    def test_it_is_listed_with_its_version_login_and_models(self, server):
        (info,) = [each for each in server.call("provider/list")["providers"] if each["name"] == "opencode"]
        assert info["version"][0].isdigit()
        assert info["auth"] == {"logged_in": True, "source": "scripted in OpenCode's config"}
        models = server.call("provider/models", provider="opencode")["models"]
        assert models == [{"id": "scripted/main", "is_default": True}, {"id": "scripted/plain"}]


class TestRun(BothTransports):
    rig_class = OpenCodeRunRig

    def test_it_says_which_calls_it_refused_and_that_it_retries(self, rig, spawn, workspace):
        session = spawn()
        busy = HttpError(429, "Rate limit", headers={"retry-after": "4"})
        rig.script([rig.run_command("touch outer")], [rig.delegate("Look.")], [rig.run_command("touch inner")], [busy])
        turn = session.run("Go.")
        assert "bash (touch outer); bash (touch inner)" in turn.one("notice", code="calls_refused")["message"]
        assert "Rate limit" in turn.one("notice", code="retrying")["message"]
        assert not list(workspace.iterdir())
        assert not session.wait("provider_started")["capabilities"]["approvals"]
