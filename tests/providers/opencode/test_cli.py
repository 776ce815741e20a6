"""What is particular to OpenCode, on the real CLI through `hostler serve`. Checks share its slow starts."""

import json
import re
import socket
import urllib.error
import urllib.request

import pytest
from hostler.testing import Hold, HttpError, Text, ToolCall
from hostler.testing.contract.stage import IMAGE, write
from hostler.testing.mcp_server import mcp_server_config
from hostler.testing.processes import command_line

from tests.providers.opencode.stage import SharedStage, failure, statuses
from tests.support.docs import examples
from tests.support.rigs.opencode import OpenCodeRig, OpenCodeRunRig


def runtimes(server):
    return [process for process in server.descendants() if process.name().startswith("opencode")]


def update(session, **patch):
    session.server.call("config/update", agent_id=session.agent_id, patch=patch)


def write_skill(folder, body):
    write(folder / ".agents/skills/tidy/SKILL.md", f"---\nname: tidy\ndescription: Tidies.\n---\n{body}\n")


class BothTransports(SharedStage):
    def test_the_users_config_stays_in_force_beside_the_agents(self, rig, spawn, workspace):
        theirs = mcp_server_config("theirs")
        theirs = {"type": "local", "command": [theirs["command"], *theirs["args"]], "environment": theirs["env"]}
        file = workspace / "opencode.jsonc"
        text = f'{{\n"$schema": "https://opencode.ai/config.json",\n// Mine.\n"mcp": {{"own": {json.dumps(theirs)}}},}}'
        file.write_text(text)
        rig.configure(permission={"*": "allow", "edit": "deny", "bash": {"touch no*": "deny"}})
        inline = json.dumps({"agent": {"build": {"prompt": "inline-marker"}}})
        options = {"context_limit": 90000, "output_limit": 777, "input_modalities": ["image"]}
        session = spawn(
            model="scripted/plain",
            effort="high",
            provider_config=options | {"small_model": "scripted/main"},
            mcp_servers={"docs": mcp_server_config("ours")},
            env={"OPENCODE_CONFIG_CONTENT": inline},
        )
        memory = session.server.home / "agents" / session.agent_id / "memory/note.md"
        rig.script(
            [rig.run_command("touch no")],
            [rig.run_command("touch yes")],
            [rig.write_file(workspace / "file", "x")],
            [rig.write_file(memory, "x")],
            *([rig.call_mcp_tool(server, "lookup", {"word": "it"})] for server in ("own", "docs")),
        )
        turn = session.run([{"type": "text", "text": "Look."}, IMAGE])

        assert statuses(turn)[:4] == ["denied", "completed", "denied", "completed"]
        assert [tool["output"] for tool in turn.of("tool_completed")[4:]] == ["it means theirs", "it means ours"]
        assert sorted(path.name for path in workspace.iterdir()) == ["opencode.jsonc", "yes"]
        assert file.read_text() == text

        request = rig.model.requests[-1]
        assert [request.body[key] for key in ("model", "reasoning_effort", "max_tokens")] == ["plain", "high", 777]
        assert IMAGE["data"] in request.text
        assert "inline-marker" in request.text
        assert session.of("limits_updated", context_used=120, context_window=90000)
        assert [request.body["model"] for request in rig.model.other_requests] == ["main"]

    def test_skills_memory_and_long_instructions_are_at_hand_unasked(self, rig, server, stage, workspace, tmp_path):
        shared = tmp_path / "sharéd [1]"
        agent_id = stage.create_agent(rig.config(), workspace=str(workspace), include_directories=[str(shared)])
        folder = server.home / "agents" / agent_id
        instructions = "".join(
            f"Rule {number}: leave {{env:HOME}} and @AGENTS.md as they are.\n" for number in range(4000)
        )
        assert len(instructions) > 200_000
        write(shared / "AGENTS.md", instructions)
        write_skill(folder, "skill-body")
        files = [shared / "notes.md", folder / "memory/horses.md"]
        linked = server.home / "run" / agent_id / "opencode/skills/tidy/more.md"
        for file in (*files, folder / ".agents/skills/tidy/more.md"):
            write(file, file.name)
        reads = [ToolCall("read", {"filePath": str(file)}) for file in (*files, linked)]
        rig.script(
            [ToolCall("skill", {"name": "tidy"})], reads, [rig.delegate("Look.")], [hold := Hold(), Text("Seen.")]
        )
        turn = server.spawn(agent_id=agent_id).start("Go.")

        server.wait(lambda: turn.of("approval_requested") or len(statuses(turn)) >= 4 or turn.of("turn_completed"))
        assert statuses(turn) == ["completed"] * 4, turn
        hold.wait_until_reached()
        assert not [process for process in server.descendants() if "Rule 1" in command_line(process)]
        hold.release()
        skill = turn.finish().of("tool_completed")[0]["output"]
        assert "skill-body" in skill
        assert str(linked.parent) in skill
        # The subagent's request is among them.
        assert [text.count(instructions.strip()) for text in rig.received()] == [1] * 5

    @pytest.mark.parametrize(
        ("fields", "named"),
        [
            ({"model": "scripted/nope"}, "scripted/nope"),
            ({"provider_config": {"agent": "plann"}}, "plann"),
        ],
    )
    def test_an_unknown_model_or_agent_is_named(self, rig, spawn, fields, named):
        assert named in failure(spawn(**fields))["message"]
        assert not rig.received()

    def test_an_unset_key_variable_is_named(self, rig, spawn):
        assert "TEST_KEY" in failure(spawn(**rig.endpoint_config()))["message"]
        assert not rig.received()

    def test_an_endpoint_that_refuses_connections_is_named(self, spawn):
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
            turn = spawn(model="m", endpoint={"base_url": url}).start("Hello.")
            assert url in turn.wait("notice", code="retrying")["message"]

    def test_a_window_that_no_summary_makes_room_in_ends_the_turn(self, spawn):
        turn = spawn(provider_config={"context_limit": 100}).run("Hello.", status="failed")
        assert turn.end["error"]["kind"] == "context_window"
        assert "context_limit" in turn.end["error"]["message"]
        assert turn.of("notice", code="context_compacted")
        assert set(turn.text.split("\n")) == {"ok"}

    def test_a_bad_value_in_the_users_config_is_named(self, rig, spawn):
        rig.configure(snapshot="often")
        assert "snapshot" in str(failure(spawn()))


class TestServe(BothTransports):
    rig_class = OpenCodeRig

    def test_memory_is_writable_below_an_empty_git_folder(self, rig, spawn, workspace):
        (workspace.parent / ".git").mkdir()
        session = spawn()
        rig.script([rig.write_file(session.server.home / "agents" / session.agent_id / "memory/note.md", "x")])
        turn = session.run("Remember.", "deny")
        assert (statuses(turn), turn.of("approval_requested")) == (["completed"], [])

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

    def test_two_agents_in_one_workspace_keep_their_own_context_and_see_each_edit(self, rig, server, stage):
        agents = {name: stage.create_agent(rig.config()) for name in ("bay", "grey")}
        for name, agent_id in agents.items():
            write(server.home / "agents" / agent_id / "AGENTS.md", f"Follow {name}-rule.")
            write_skill(server.home / "agents" / agent_id, f"{name}-skill")

        def context_of(session):
            rig.script([ToolCall("skill", {"name": "tidy"})])
            session.run("Go.")
            return set(re.findall(r"\b(?:bay|grey|roan)-\w+", rig.received()[-1]))

        bay, grey = (server.spawn(agent_id=agent_id) for agent_id in agents.values())
        assert context_of(bay) == {"bay-rule", "bay-skill"}
        assert context_of(grey) == {"grey-rule", "grey-skill"}
        # The first session keeps the runtime that read the skill before the edit.
        write_skill(server.home / "agents" / bay.agent_id, "roan-skill")
        assert context_of(server.spawn(agent_id=bay.agent_id)) == {"bay-rule", "roan-skill"}

    def test_a_built_in_ban_on_edits_never_becomes_a_question(self, rig, spawn, workspace):
        write = [rig.write_file(workspace / "file", "x")]
        rig.script(write, [rig.delegate("Look.", agent="explore")], write)
        turn = spawn(provider_config={"agent": "plan"}).run("Plan.")
        assert statuses(turn) == ["denied", "denied", "completed"]
        assert not (workspace / "file").exists()

    def test_auto_approves_all_that_is_not_denied_on_the_documented_endpoint(self, rig, spawn):
        (example,) = examples("providers/opencode.md")
        del example["workspace"]
        example["endpoint"]["base_url"] = rig.model.url
        example["provider_config"]["auto"] = True
        rig.configure(permission={"bash": {"*": "ask", "touch no": "deny"}})
        rig.script([rig.run_command("touch yes")], [rig.run_command("touch no")])
        assert statuses(spawn(**example).run("Go.")) == ["completed", "denied"]
        request = rig.model.requests[-1]
        assert (request.path, request.body["model"]) == ("/v1/chat/completions", example["model"])
        assert "authorization" not in request.headers

    def test_a_busy_port_and_a_broken_mcp_server_cost_no_turn(self, rig, spawn):
        servers = {"docs": mcp_server_config("ours"), "gone": {"type": "stdio", "command": "/gone"}}
        rig.script([rig.call_mcp_tool("docs", "lookup", {"word": "it"})])
        with socket.create_server(("127.0.0.1", 0)) as taken:
            session = spawn(provider_config={"port": taken.getsockname()[1]}, mcp_servers=servers)
            session.run("Look it up.", decision="allow").one("approval_requested", kind="mcp")
        assert "gone" in session.wait("notice", code="mcp_failed")["message"]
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

    def test_after_a_usage_limit_it_comes_back_and_is_told_what_it_missed(self, rig, spawn):
        session = spawn(fallbacks=[{"provider": "mock"}])
        session.run("The word is fetlock.")
        rig.script([rig.run_command("echo once")], [rig.rate_limit()])
        turn = session.run("Run it.", decision="allow")
        assert "usage limit" in turn.one("notice", code="provider_switched")["message"]
        assert turn.text == "echo: Run it."
        session.run("The other word is withers.")

        session.call("session/switch")
        session.run("What were the words?")
        assert session.of("provider_started")[-1]["resumed"]
        handoff = json.dumps(rig.model.requests[-1].body["messages"][-1])
        assert [word for word in ("fetlock", "echo once", "withers") if word in handoff] == ["echo once", "withers"]
        assert "fetlock" in rig.received()[-1]

    @pytest.mark.slow
    def test_a_session_moves_between_transports_and_each_asks_afresh_after_no_work(self, rig, server, spawn):
        session = spawn(provider_config={"transport": "run"})
        session.run("The word is fetlock.")
        update(session, provider_config={"type": "opencode", "transport": "serve"})
        session.run("Still there?")
        assert [message["role"] for message in rig.model.requests[-1].body["messages"][-3:]] == [
            "user",
            "assistant",
            "user",
        ]
        assert not session.of("notice", code="context_lost")

        for transport in ("serve", "run"):
            session.call("session/stop")
            update(session, provider_config={"type": "opencode", "transport": transport})
            rig.script([], [Text("Here.")])
            turn = session.run("Are you there?")
            turn.one("notice", code="context_lost")
            assert turn.text == "Here."
            assert "fetlock" in rig.received()[-1]

    def test_it_is_listed_with_its_version_login_and_models(self, rig, server):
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
