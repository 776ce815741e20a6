"""The extension's tool definitions on each real CLI, with no editor: they work, and make no session worse."""

import json
import subprocess

import pytest
from hostler.testing import Session, Text
from hostler.testing.contract.stage import marker, write
from hostler.testing.fixtures import ProviderTest
from hostler.testing.mcp_server import mcp_server_config

from tests.isolation import rigs as isolated
from tests.support.clis import REPOSITORY
from tests.support.rigs.acp import AcpRig
from tests.support.rigs.claude import ClaudeRig
from tests.support.rigs.codex import CodexRig, sandboxed
from tests.support.rigs.gemini import GeminiRig
from tests.support.rigs.opencode import OpenCodeRig

pytestmark = [pytest.mark.vscode, pytest.mark.slow]

EXTENSION = REPOSITORY / "clients/vscode"
OWN_SERVER = {name: mcp_server_config("x")[name] for name in ("command", "args", "env")}
SYMBOL = {"path": "a.py", "line": 1, "symbol": "a"}
CALLS = {"editor_diagnostics": {}, "editor_open_files": {}, "editor_definitions": SYMBOL, "editor_references": SYMBOL}


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    options = ["--bundle", "--platform=node", f"--outfile={folder}/tools.js", "--log-level=error"]
    options.append(f"--alias:vscode={write(folder / 'vscode.js', '')}")
    subprocess.run([EXTENSION / "node_modules/.bin/esbuild", EXTENSION / "src/editor/tools.ts", *options], check=True)
    script = "console.log(JSON.stringify(require('./tools.js').TOOL_SPECS))"
    return json.loads(subprocess.check_output(["node", "-e", script], cwd=folder))


def call_each(rig, session, calls):
    rig.script(*([rig.call_mcp_tool("app", name, input)] for name, input in calls.items()), [Text("Seen.")])
    turn = session.start("Look.")
    outputs = {name: marker() for name in calls}
    for name, input in calls.items():
        request = turn.wait("tool_requested", name=name, input=input)
        session.call("tool/respond", call_id=request["call_id"], output=outputs[name])
    turn.finish()
    assert all(output in rig.received()[-1] for output in outputs.values())


def offered(rig):
    """The words in the definitions of the tools that the model was last offered."""
    return set(json.dumps(rig.model.requests[-1].body["tools"]).split('"'))


def notices(session):
    """Without the one that any start gives on a busy machine."""
    return [each["code"] for each in session.of("notice") if each["code"] != "provider_starting"]


class Lending(ProviderTest):
    def test_they_work_unasked_and_cost_nothing_else(self, rig, server, spawn, start_server, tools):
        bare = spawn()
        bare.run("Hello.")
        own_tools = offered(rig)
        bare.call("session/stop")

        session = server.spawn(agent_id=bare.agent_id, tools=tools)
        call_each(rig, session, CALLS)
        assert {word for word in own_tools - offered(rig) if word.isidentifier()} == set()
        assert notices(session) == notices(bare)

        session.call("session/update", patch={"tools": None})
        rig.script([Text("Without.")])
        session.run("Go on.")
        other_window = Session(start_server(rig.env()), session.info)
        other_window.resume()
        other_window.call("session/update", patch={"tools": tools})
        call_each(rig, other_window, {"editor_open_files": {}})
        assert [entry["event"]["type"] for entry in session.journal()].count("provider_started") == 1


class Denying(Lending):
    def test_a_file_that_the_cli_refuses_is_not_readable(self, rig, spawn, workspace):
        subprocess.run(["git", "init", "-q", workspace], check=True)
        names = {name: marker() for name in ("open.txt", "keys/id.txt")}
        reads = [[self.read(rig, write(workspace / name, text))] for name, text in names.items()]
        self.deny_keys(rig, workspace)
        session = spawn()
        rig.script(*reads)
        session.run("Read.", "allow")
        assert [name for name, text in names.items() if text in rig.received()[-1]] == ["open.txt"]
        assert [file["name"] for file in session.call("session/readable", paths=[*names])["files"]] == ["open.txt"]

    def read(self, rig, path):
        return rig.read_file(path)


class Yielding(Denying):
    def test_they_give_way_to_a_server_named_app_in_the_clis_settings(self, rig, server, workspace, tools):
        self.add_own_server(rig)
        session = server.spawn(rig.config() | {"workspace": str(workspace)}, tools=tools)
        session.run("Hello.")
        rig.script([rig.call_mcp_tool("app", "lookup", {"word": "bay"})])
        turn = session.run("Look.", "allow")
        assert turn.of("tool_completed")[-1]["status"] == "completed", turn
        assert not notices(session) and "editor_open_files" not in rig.received()[-1]


class TestClaude(Yielding):
    rig_class = ClaudeRig

    def deny_keys(self, rig, workspace):
        rig.configure({"permissions": {"deny": ["Read(./keys/**)"]}})

    def add_own_server(self, rig):
        write(rig.user_home / ".claude.json", json.dumps({"mcpServers": {"app": OWN_SERVER}}))


class TestCodex(Yielding):
    rig_class = CodexRig

    def deny_keys(self, rig, workspace):
        entries = '{":root" = "read", ":workspace_roots" = {"keys" = "deny"}}'
        rig.configure(f'default_permissions = "mine"\npermissions.mine.filesystem = {entries}')

    def read(self, rig, path):
        return sandboxed(f"cat '{path}'")

    def add_own_server(self, rig):
        rig.configure(
            "\n".join(f"mcp_servers.app.{key} = {json.dumps(OWN_SERVER[key])}" for key in ("command", "args"))
        )


class TestGemini(Yielding):
    rig_class = GeminiRig

    def deny_keys(self, rig, workspace):
        write(workspace / ".geminiignore", "keys/\n")

    def add_own_server(self, rig):
        rig.write_settings(mcpServers={"app": OWN_SERVER})


class TestOpenCode(Yielding):
    rig_class = OpenCodeRig

    def deny_keys(self, rig, workspace):
        rig.configure(permission={"read": {"*keys/*": "deny"}})

    def add_own_server(self, rig):
        rig.configure(mcp={"app": {"type": "local", "command": [OWN_SERVER["command"], *OWN_SERVER["args"]]}})


class TestAcp(Denying):
    rig_class = AcpRig
    deny_keys = TestOpenCode.deny_keys


class TestIsolatedClaude(Lending):
    rig_class = isolated.Claude


class TestIsolatedCodex(Lending):
    rig_class = isolated.Codex


class TestIsolatedGemini(Lending):
    rig_class = isolated.Gemini


class TestIsolatedOpenCode(Lending):
    rig_class = isolated.OpenCode


class TestIsolatedAcp(Lending):
    rig_class = isolated.Acp
