"""What is particular to Gemini, on the real CLI."""

import json
import socket
from contextlib import closing

import pytest
from hostler.sdk import PastPrompt
from hostler.testing import HttpError, Session, Text, ToolCall, eventually
from hostler.testing.contract.stage import write
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config
from hostler_providers.gemini import Gemini

from tests.providers.gemini.record import tool_calls
from tests.providers.terminal import AgentUi
from tests.providers.transcripts import Reader
from tests.support.docs import examples
from tests.support.rigs.gemini import GeminiRig


def denial(tool, prefix):
    return f'[[rule]]\ntoolName = "{tool}"\ncommandPrefix = "{prefix}"\ndecision = "deny"\npriority = 100\n'


def asks(rig, session, call):
    """Whether the call is asked about. If so it is denied."""
    rig.script([call])
    return bool(session.run("Go.", "deny").of("approval_requested"))


class TestGemini(ProviderTest):
    rig_class = GeminiRig

    def test_instructions_are_inert_skills_readable_and_auto_edit_stays_in_the_workspace(
        self, rig, server, spawn, workspace
    ):
        write(server.home / "common/AGENTS.md", "Ask @team, not @./secret.md `\n" + "Be kind. " * 25_000 + "The end.")
        write(server.home / "classes/Coder/AGENTS.md", "Use `@cache` and ` @./secret.md `.")
        skill = write(server.home / "common/.agents/skills/s/SKILL.md", "---\nname: s\ndescription: d\n---\nSteps.")
        rule = '[[rule]]\ntoolName = "write_file"\nargsPattern = "locked"\ndecision = "deny"\npriority = 0\n'
        write(rig.folder / "policies/mine.toml", rule)
        settings = (rig.folder / "settings.json").read_text()
        session = spawn(**examples("providers/gemini.md")[0] | {"workspace": str(workspace), "agent_class": "Coder"})

        assert not asks(rig, session, ToolCall("read_file", {"file_path": str(skill)}))
        received = rig.received()[-1]
        assert all(words in received for words in ("Ask \\@team", "The end.", "` @./secret.md `", "Steps."))
        assert "Import failed" not in received

        memory = server.home / "agents" / session.agent_id / "memory"
        for path in (workspace / "a.txt", "b.txt", memory / "c é.md"):
            assert not asks(rig, session, rig.write_file(path, "new"))
            assert (workspace / path).read_text() == "new"
        assert not asks(rig, session, rig.write_file("locked.txt", "new"))
        assert not (workspace / "locked.txt").exists()
        assert asks(rig, session, rig.write_file("Makefile", "new"))
        assert asks(rig, session, rig.write_file(skill, "new"))
        assert asks(rig, session, rig.write_file(workspace / ".." / skill.relative_to(workspace.parent), "new"))
        edit = {"file_path": "SKILL.md", "instruction": "Edit.", "old_string": "Steps.", "new_string": "new"}
        assert asks(rig, session, ToolCall("replace", edit))
        assert skill.read_text().endswith("Steps.")
        assert (rig.folder / "settings.json").read_text() == settings

    def test_a_plan_mode_that_the_settings_turn_off_is_an_error(self, rig, spawn):
        rig.write_settings(general={"plan": {"enabled": False}})
        turn = spawn(provider_config={"approval_mode": "plan"}).run("Go.", status="failed")
        assert "no mode 'plan'" in turn.end["error"]["message"]

    def test_every_policy_holds_under_yolo(self, rig, spawn, workspace):
        write(rig.folder / "policies/mine.toml", denial("run_shell_command", "touch user"))
        write(workspace / "own.toml", denial("run_shell_command", "touch own"))
        admin = write(rig.user_home / "admin/a.toml", denial("run_shell_command", "touch admin"))
        options = {"yolo": True, "policy": ["own.toml"], "admin_policy": [str(admin.parent)], "extensions": ["none"]}
        session = spawn(provider_config=options | {"screen_reader": True, "allowed_mcp_server_names": ["docs"]})
        names = ["user", "own", "admin", "free"]
        rig.script(*([rig.run_command(f"touch {name}")] for name in names))
        session.run("Go.")
        assert [name for name in names if (workspace / name).exists()] == ["free"]

    def test_mcp_servers_join_the_users_own_and_what_they_lose_is_said(self, rig, spawn, mcp_url):
        secret = r"pa$word ${HOME} \$x"
        escaped = secret.replace("${", "$${")
        local = mcp_server_config(escaped)
        rig.write_settings(mcpServers={"mine": mcp_server_config("own")})
        servers = {
            "local": local | {"env": local["env"] | {"PYTHONPATH": "lib"}},
            "web": {"type": "http", "url": mcp_url, "headers": {"x-secret": escaped}},
            "broken": {"type": "stdio", "command": "no-such-server"},
        }
        session = spawn(mcp_servers=servers)
        rig.script(*([rig.call_mcp_tool(name, "lookup", {"word": name})] for name in ("local", "mine", "web")))
        session.run("Go.", "allow")
        for words in (f"local means {secret}", f"web means {secret}", "mine means own"):
            assert words in rig.received()[-1]
        withheld, failed = session.of("notice")
        assert "PYTHONPATH to the MCP server local" in withheld["message"]
        assert (failed["code"], "no-such-server" in failed["message"]) == ("mcp_failed", True)

        rig.script([HttpError(404, "models/nope is not found")])
        assert "models/nope is not found" in session.run("Go.", status="failed").end["error"]["message"]

    @pytest.mark.slow
    def test_what_is_said_in_its_terminal_is_known_afterwards_also_to_an_import(self, rig, server, spawn, workspace):
        server.env["TEST_KEY"] = "endpoint-key"
        server.restart()
        session = server.spawn({"workspace": str(workspace), **rig.endpoint_config()})
        session.run("The first word is quince.")
        write(server.home / "common/AGENTS.md", "Speak softly.")
        launch = session.call("session/launch")
        rig.script([Text("Noted in the terminal.")])
        with closing(AgentUi(launch, server.env)) as ui:
            ui.sees("quince")  # A prompt that is sent before the history shows goes without it.
            ui.sees("Do you trust")
            ui.press_until("\r", lambda: "Type your message" in ui.text.rpartition("Do you trust")[2])
            ui.exchange_and_quit("The second word is medlar.", "Noted in the terminal.", saved_in=rig.folder / "tmp")
        assert all(words in rig.received()[-1] for words in ("quince", "Speak softly."))
        assert "endpoint-key" in rig.received_headers()

        session.run("Which words?")
        assert all(words in rig.received()[-1] for words in ("quince", "medlar", "Noted in the terminal."))
        assert not session.of("notice", code="context_lost")
        session.call("session/stop")

        # With no model Gemini picks one itself, by a routing call.
        agent = {
            "session_id": "old",
            "provider": "Gemini",
            "folder": str(workspace),
            "resume_session": launch["argv"][-1],
        }
        server.call("config/import", path=str(write(rig.user_home / "state.json", json.dumps([agent]))))
        (imported,) = server.call("session/list", agent_id="old")["sessions"]
        imported = Session(server, imported)
        imported.resume()
        imported.run("And now?")
        assert "medlar" in rig.received()[-1]

    @pytest.mark.slow
    def test_a_background_command_outlasts_the_idle_limit(self, rig, server, spawn, workspace):
        server.env["HOSTLER_IDLE_SECONDS"] = "1"
        server.restart()
        rig.script([ToolCall("run_shell_command", {"command": "sleep 4; touch done", "is_background": True})])
        spawn().run("Go.", "allow")
        eventually((workspace / "done").exists, "the command to finish")
        eventually(lambda: not server.provider_processes(), "the idle stop")

    def test_an_endpoint_that_refuses_connections_is_named(self, spawn):
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
            unset = spawn(endpoint={"base_url": url, "api_key_env": "NO_SUCH_KEY"}).run("Go.", status="failed")
            assert "NO_SUCH_KEY" in unset.end["error"]["message"]
            assert url in spawn(endpoint={"base_url": url}).start("Go.").wait("notice", code="retrying")["message"]

    def test_with_no_login_it_says_how_to_get_one_and_still_lists_models(self, server, spawn):
        session = spawn(unset_env=["GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"])
        error = session.run("Go.", status="failed").end["error"]
        assert (error["kind"], "Run `gemini`" in error["message"]) == ("auth", True)
        models = server.call("provider/models", provider="gemini", agent_id=session.agent_id)["models"]
        assert {"auto", "gemini-2.5-pro"} <= {model["id"] for model in models}

    def test_its_chat_file_gives_the_tools_as_they_were_live(self, rig, server, spawn, workspace):
        session = spawn(mcp_servers={"my_docs": mcp_server_config("grass")})
        calls = [*tool_calls(rig, workspace), rig.call_mcp_tool("my_docs", "lookup", {"word": "hay"})]
        rig.script(*([call] for call in [*calls, ToolCall("list_directory", {"dir_path": "."})]))
        live = session.run("Go.", "allow").events
        rig.script([rig.run_command("touch no")])
        live += session.run("Again.", "deny").events

        reader = Reader(Gemini(), server.env, workspace)
        (chat,) = reader.page().transcripts
        past = [json.loads(each.to_json()) for each in reader.events(chat.id) if not isinstance(each, PastPrompt)]

        def tools(events):
            fields = ("kind", "title", "input", "server", "tool", "status", "exit_code", "changes")
            return [[each.get(name) for name in fields] for each in events if each["type"].startswith("tool_")]

        assert tools(past) == tools(live)
