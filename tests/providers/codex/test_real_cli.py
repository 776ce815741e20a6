"""What is particular to Codex, on the real CLI. tests/contract has the rest."""

import base64
import json
import os
from contextlib import closing

from hostler.testing import Hold, HttpError, Server, Text, ToolCall, clean_env, eventually
from hostler.testing.contract.stage import png, write
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config
from hostler.testing.processes import command_line
from hostler_providers.codex import Codex, CodexConfig

from tests.support.rigs.codex import CodexRig, sandboxed


def memory_of(session):
    return session.server.home / "agents" / session.agent_id / "memory"


def update(session, **patch):
    session.server.call("config/update", agent_id=session.agent_id, patch=patch)


def stop(session):
    session.call("session/stop")
    eventually(lambda: not session.server.provider_processes(), "Codex to stop")


def thread_of(rig):
    return rig.model.requests[-1].body["prompt_cache_key"]


def is_running(server, command):
    return any(command_line(process) == command for process in server.descendants())


def log_in_to_chatgpt(rig):
    claims = {"email": "rider@example.com", "exp": 4e9, "https://api.openai.com/auth": {"chatgpt_account_id": "a"}}
    token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.dummy"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "a"}
    write(rig.codex_home / "auth.json", json.dumps({"tokens": tokens, "last_refresh": "2099-01-01T00:00:00Z"}))
    rig.user_config.write_text(
        f'model = "gpt-5.5"\nopenai_base_url = "{rig.model.url}/v1"\nchatgpt_base_url = "{rig.model.url}/"\n'
        "features = {plugins = false, apps = false, enable_request_compression = false}\n"
    )


class TestCodex(ProviderTest):
    rig_class = CodexRig

    def test_each_sandbox_holds_across_resumes_and_no_project_is_trusted(self, rig, spawn, workspace, tmp_path):
        rig.configure("sandbox_workspace_write = {exclude_slash_tmp = true, exclude_tmpdir_env_var = true}")
        write(workspace / ".codex/config.toml", f'mcp_servers.x = {{command = "touch", args = ["{tmp_path}/ran"]}}')
        before = rig.user_config.read_text()
        session = spawn(provider_config={"full_auto": True})
        folders = [memory_of(session), workspace, memory_of(session).parent]

        def writable(name):
            rig.script([sandboxed("".join(f"touch '{folder / name}'; " for folder in folders) + "true")])
            session.run("Write.")
            return [(folder / name).exists() for folder in folders]

        assert writable("first") == [True, True, False]
        update(session, provider_config={"sandbox_mode": "danger-full-access"})
        assert writable("second") == [True, True, True]
        update(session, provider_config={"sandbox_mode": None, "full_auto": None})
        assert writable("third") == [True, False, False]
        rig.script([rig.run_command("true")])
        session.run("Ask.", "deny").one("approval_requested")

        assert rig.user_config.read_text() == before
        assert not (tmp_path / "ran").exists()
        assert ".codex" in session.of("notice", code="setting_ignored")[0]["message"]

    def test_under_untrusted_only_memory_is_edited_unasked(self, rig, spawn, workspace):
        session = spawn(custom_args="-c approval_policy=untrusted")
        session.wait("provider_started")
        memory = memory_of(session)
        (memory / "link").symlink_to(workspace)
        rig.script([rig.write_file(memory / "note.md", "x")], [rig.write_file(memory / "link/out.md", "x")])
        assert "out.md" in session.run("Write.", "deny").one("approval_requested")["title"]
        assert (memory / "note.md").exists()
        assert not (workspace / "out.md").exists()

    def test_settings_reach_the_model_and_go_when_they_are_removed(self, rig, spawn):
        rig.configure('developer_instructions = "From the user."')
        write(rig.codex_home / "terse.config.toml", '\ufeffmodel_verbosity = "high"\r\nmodel = "gpt-6-sol"\r\n')
        session = spawn(
            model="gpt-5.5",
            effort="high",
            custom_args="-c model_reasoning_summary=detailed",
            endpoint={"base_url": f"{rig.model.url}/other"},
            provider_config={"profile": "terse", "search": True},
        )
        session.run("Hello.")
        request = rig.model.requests[-1]
        assert (request.path, request.body["model"]) == ("/other/responses", "gpt-5.5")
        assert request.body["reasoning"] == {"effort": "high", "summary": "detailed"}
        assert request.body["text"]["verbosity"] == "high"
        assert "From the user." in request.text
        assert [tool["external_web_access"] for tool in request.body["tools"] if tool["type"] == "web_search"] == [True]

        update(session, model=None, effort=None, custom_args=None, endpoint=None, provider_config={"profile": None})
        session.run("Again.")
        request = rig.model.requests[-1]
        assert (request.path, request.body["reasoning"]) == ("/v1/responses", {"effort": "medium", "summary": "auto"})
        assert "Hello." in request.text
        assert request.text.count("From the user.") == 1

        # The thread that takes the history to the endpoint must last even if it has had no turn.
        stop(session)
        update(session, endpoint={"base_url": f"{rig.model.url}/other"})
        started = session.last_seq
        session.resume()
        session.wait("provider_started", after_seq=started)
        stop(session)
        session.run("Once more.")
        assert (rig.model.requests[-1].path, rig.received()[-1].count("Again.")) == ("/other/responses", 1)
        assert not session.of("notice", code="context_lost")

    def test_a_start_that_cannot_work_says_why(self, rig, spawn):
        def failure(**fields):
            return spawn(**fields).run("Hello.", status="failed").end["error"]

        assert "absent.config.toml" in failure(provider_config={"profile": "absent"})["message"]
        assert "git init" in failure(provider_config={"skip_git_repo_check": False})["message"]
        assert "--no-such-flag" in failure(custom_args="--no-such-flag")["stderr_tail"]
        rig.user_config.write_text("features.plugins = false")
        error = failure()
        assert error["kind"] == "auth"
        assert "codex login" in error["message"]

    def test_the_key_is_kept_from_commands_and_from_disk(self, rig, server, spawn):
        server.stop()
        server.env["TEST_KEY"] = "sk-dummy-key"
        server.start()
        rig.script([sandboxed("env")])
        spawn(**rig.endpoint_config(), unset_env=["TEST_KEY"]).run("Hello.")
        assert "sk-dummy-key" in rig.received_headers()
        server.stop()
        files = (path for path in rig.user_home.rglob("*") if path.is_file() and not path.is_symlink())
        assert [path for path in files if b"sk-dummy-key" in path.read_bytes()] == []

    def test_a_held_thread_is_not_lost(self, rig, spawn, workspace, tmp_path):
        holder = spawn()
        holder.run("The word is fetlock.")
        with Server(rig.user_home, rig.env(), home=tmp_path / "other home") as other:
            second = other.spawn({"workspace": str(workspace), **rig.config()}, provider_session_id=thread_of(rig))
            assert "fetlock" in json.dumps(second.journal())
            assert "Close it" in second.run("Hello.", status="failed").end["error"]["message"]
            stop(holder)
            assert second.run("Again.").end["usage"]["input_tokens"] == 100
            assert "fetlock" in rig.received()[-1]
            assert not second.of("notice", code="context_lost")

    def test_a_cleared_thread_is_never_resumed(self, rig, server, spawn):
        session = spawn()
        session.run("The word is fetlock.")
        thread = thread_of(rig)
        session.run("/clear")
        config = server.call("config/read", agent_id=session.agent_id)["agent"]["config"]
        assert config["provider_config"]["cleared_provider_sessions"] == [thread]
        server.spawn(agent_id=session.agent_id, provider_session_id=thread).run("Hello.")
        assert "fetlock" not in rig.received()[-1]

    def test_an_ephemeral_thread_is_not_saved_and_goes_on_by_handoff(self, rig, spawn):
        session = spawn()
        session.run("The word is fetlock.")
        update(session, provider_config={"ephemeral": True})
        session.run("The other is withers.")
        assert "fetlock" in rig.received()[-1]
        stop(session)
        session.run("Both?")
        assert all(word in rig.received()[-1] for word in ("fetlock", "withers"))
        assert len(session.of("notice", code="context_lost")) == 1
        assert not any("withers" in path.read_text() for path in rig.codex_home.rglob("*.jsonl"))

    def test_a_thread_that_never_had_a_turn_is_replaced_with_no_notice(self, spawn):
        session = spawn()
        session.wait("provider_started")
        stop(session)
        assert session.run("Hello.").text == "ok"
        assert not session.of("notice")

    def test_a_background_command_and_an_ephemeral_thread_outlive_the_idle_limit(self, rig, server, spawn, workspace):
        server.env["HOSTLER_IDLE_SECONDS"] = "0.5"
        server.restart()
        unsaved = spawn(provider_config={"ephemeral": True})
        unsaved.run("The word is fetlock.")
        its_own = set(server.provider_processes())
        rig.script([sandboxed("until [ -e go ]; do sleep 0.1; done; sleep 2; touch done", yield_time_ms=250)])
        spawn(provider_config={"full_auto": True}).run("Start it.")
        (workspace / "go").touch()
        eventually(lambda: set(server.provider_processes()) <= its_own, "the other's idle stop")
        assert (workspace / "done").exists()
        unsaved.run("Which word?")
        assert (len(unsaved.of("provider_started")), unsaved.of("notice")) == (1, [])

    def test_the_default_model_works_from_javascript_and_asks_without_waiting(self, rig, spawn, workspace):
        rig.user_config.write_text(rig.user_config.read_text().replace('model = "gpt-5.5"', ""))
        questions = {"questions": [{"title": "Which horse?", "options": ["Bay", "Grey"]}, {"title": "Why?"}]}
        ask, hold = ToolCall("request_user_input_async", questions, "functions"), Hold()
        script = 'await tools.update_plan({plan: [{step: "Go", status: "pending"}]});'
        script += f"await tools.apply_patch({json.dumps(rig.write_file('a.txt', 'x').arguments)})"
        rig.script([ask], [ToolCall("exec", script, "functions")], [hold])
        session = spawn()
        turn = session.start("Go.")
        edit, asked = turn.wait("approval_requested", kind="edit"), turn.wait("approval_requested", kind="question")
        assert [[each["label"] for each in one["options"]] for one in asked["questions"]] == [["Bay", "Grey"], []]
        session.respond(asked, "allow", answers={"1": ["Grey"], "2": ["It is calm."]})
        session.respond(edit, "allow")
        hold.release()
        assert turn.finish().one("plan_updated")["steps"] == [{"text": "Go", "status": "pending"}]
        assert "> Which horse?\nGrey\n\n> Why?\nIt is calm." in rig.received()[-1]
        assert (workspace / "a.txt").exists()

        rig.script([ask])
        turn = session.start("Ask, and do not wait.")
        assert (turn.end["status"], turn.text) == ("completed", "Which horse?\n- Bay\n- Grey\n\nWhy?\nok")
        assert session.call("session/read")["pending_approvals"] == []

    def test_quotas_and_the_apis_failures_are_reported(self, rig, spawn):
        def failure(error):
            rig.script(*[[error]] * 30)
            return session.run("Go.", status="failed").end["error"]

        session = spawn(custom_args="-c model_providers.scripted.request_max_retries=0")
        quota = {"window-minutes": 300, "reset-at": 1900000000, "used-percent": 100}
        quota = {f"x-codex-primary-{name}": value for name, value in quota.items()}
        error = failure(HttpError(429, fields={"type": "usage_limit_reached"}, headers=quota))
        assert (error["kind"], error["resets_at"][:19]) == ("rate_limit", "2030-03-17T17:46:40")
        quotas = [{"name": "five_hour", "used_percent": 100, "resets_at": error["resets_at"]}]
        assert session.of("limits_updated", quotas=quotas)
        assert failure(HttpError(503, fields={"code": "server_is_overloaded"}))["kind"] == "overloaded"
        assert failure(HttpError(400, fields={"code": "context_length_exceeded"}))["kind"] == "context_window"
        error = session.error("turn/start", input=[{"type": "text", "text": "x" * (1024 * 1024 + 1)}])
        assert error["data"]["type"] == "too_large"
        rig.script()
        assert session.run("x" * 1024 * 1024).text == "ok"

    def test_an_interrupt_spares_an_earlier_turns_background_command(self, rig, server, spawn):
        session = spawn()
        rig.script([sandboxed("sleep 701", yield_time_ms=250)])
        session.run("Serve.")
        rig.script([sandboxed("sleep 702")])
        turn = session.start("Work.")
        eventually(lambda: is_running(server, "sleep 702"), "the command")
        session.call("turn/interrupt")
        turn.finish(status="interrupted")
        eventually(lambda: not is_running(server, "sleep 702"), "the command to end")
        assert not session.run("Again.").of("tool_completed")
        assert is_running(server, "sleep 701")

    def test_a_subagents_approval_is_shown_and_an_interrupt_ends_its_command(self, rig, server, spawn):
        escalated = '{cmd: "sleep 703", sandbox_permissions: "require_escalated", justification: "Why not?"}'
        calls = [[ToolCall("exec", f"await tools.exec_command({escalated})", "functions")]]
        rig.model.route = lambda request: (
            (calls or [[Hold()]]).pop() if "x-openai-subagent" in request.headers else None
        )
        rig.script([ToolCall("spawn_agent", {"task_name": "scout", "message": "Look."}, "collaboration")], [Hold()])
        session = spawn(model="gpt-6.3-astra")
        turn = session.start("Delegate.")
        session.respond(turn.wait("approval_requested", command="sleep 703"), "allow")
        eventually(lambda: is_running(server, "sleep 703"), "the command")
        assert (
            turn.one("tool_started", kind="command")["parent_item_id"]
            == turn.one("tool_started", kind="subagent")["item_id"]
        )
        session.call("turn/interrupt")
        turn.finish(status="interrupted")
        eventually(lambda: not is_running(server, "sleep 703"), "the command to end")

    def test_a_turn_that_codex_begins_for_a_goal_is_a_turn_of_its_own(self, rig, spawn):
        rig.script(
            [ToolCall("create_goal", {"objective": "Groom."}, "goals")],
            [Text("Begun.")],
            [ToolCall("update_goal", {"status": "complete"}, "goals")],
            [Text("Groomed.")],
        )
        session = spawn()
        assert session.run("Set a goal.").text == "Begun."
        session.wait("message_completed", text="Groomed.")
        assert session.run("Next.").text == "ok"
        assert (len(session.of("turn_completed", status="completed")), len(session.of("user_message"))) == (3, 2)

    def test_a_refused_mcp_call_is_denied_and_a_broken_server_is_named(self, rig, spawn):
        session = spawn(mcp_servers={"docs": mcp_server_config("x"), "broken": {"type": "stdio", "command": "false"}})
        rig.script([rig.call_mcp_tool("docs", "lookup", {"word": "bay"})])
        assert session.run("Look it up.", "deny").one("tool_completed")["status"] == "denied"
        assert "broken" in session.wait("notice", code="mcp_failed")["message"]

    def test_each_new_generated_image_is_a_file(self, rig, spawn):
        log_in_to_chatgpt(rig)
        image = base64.b64encode(png(4)).decode()
        rig.model.canned["/v1/images/generations"] = {"created": 1, "data": [{"b64_json": image}]}
        rig.script([ToolCall("imagegen", {"prompt": "A horse."}, "image_gen")])
        session = spawn()
        made = session.run("Draw.").one("file")
        assert session.call("file/read", path=made["path"]) == {"media_type": "image/png", "data": image}
        assert not session.run("Thanks.").of("file")


async def test_the_login_and_the_models_are_read_from_the_cli(user_home):
    with closing(CodexRig(user_home)) as rig:
        given = CodexConfig(), clean_env(user_home) | rig.env() | {"OPENAI_API_KEY": "dummy"}
        assert await Codex().version(*given) == Codex.cli.tested_version or "HOSTLER_TEST_CLIS" in os.environ
        models = await Codex().models(*given)
        assert [model.is_default for model in models].count(True) == 1
        assert "high" in models[0].efforts
        assert "scripted" in (await Codex().auth(*given)).source

        rig.user_config.write_text("features.plugins = false")
        auth = await Codex().auth(*given)
        assert not auth.logged_in
        assert "--with-api-key" in auth.source
        log_in_to_chatgpt(rig)
        assert (await Codex().auth(*given)).logged_in
