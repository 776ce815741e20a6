"""What an editor needs in order to lend its tools: optional tools, and the files that it may show."""

import json
import subprocess

from hostler import sdk
from hostler.testing.contract.stage import write

from tests.sessions.test_app_tools import TOOLS
from tests.support import worker
from tests.support.puppet import play

OPTIONAL = [{"name": "look", "description": "Look.", "input_schema": {"type": "object"}, "optional": True}]


def name_servers(agent):
    agent.say(json.dumps({name: server.command == "own" for name, server in agent.launch.mcp_servers.items()}))


def test_optional_tools_give_way_to_an_agents_server_and_to_another_apps_tools(server, left):
    session = server.spawn(left(), tools=OPTIONAL)
    assert json.loads(session.run(play(name_servers)).text) == {"app": False}
    before = session.call("session/update", patch={"tools": TOOLS})["session"]
    after = session.call("session/update", patch={"tools": OPTIONAL})["session"]
    assert after["tools"] == TOOLS and after["tools_client_id"] == before["tools_client_id"]

    own = server.spawn(left() | {"mcp_servers": {"app": {"type": "stdio", "command": "own"}}}, tools=OPTIONAL)
    assert json.loads(own.run(play(name_servers)).text) == {"app": True}


def test_optional_tools_come_and_go_with_no_restart(server, left):
    session = server.spawn(left(), tools=OPTIONAL)
    for tools in OPTIONAL, None, OPTIONAL:
        session.call("session/update", patch={"tools": tools})
        session.run(play(name_servers))
    assert len(session.of("provider_started")) == 1


async def ask_about_app(agent):
    agent.say((await agent.host.ask(sdk.Ask("mcp", "Call?", server="app", tool="look"))).decision)


def test_only_the_apps_own_server_needs_no_approval(server, left):
    assert server.spawn(left(), tools=OPTIONAL).run(play(ask_about_app)).text == "allow"
    own = left() | {"mcp_servers": {"app": {"type": "stdio", "command": "own"}}}
    session = server.spawn(own, tools=OPTIONAL, permissions={"mode": "ask"})
    assert session.run(play(ask_about_app), "deny").text == "deny"


def test_a_provider_that_does_not_know_its_cli_goes_by_the_settings_of_the_others(server, left, workspace):
    write(workspace / ".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(./a.py)"]}}))
    write(workspace / ".geminiignore", "b.py")
    (workspace / "alias.py").symlink_to("a.py")
    files = server.spawn(left()).call("session/readable", paths=["a.py", "alias.py", "b.py", "c.py"])["files"]
    assert [file["name"] for file in files] == ["c.py"]


def test_a_provider_that_takes_no_tools_goes_without_optional_ones(start_server, left, tmp_path):
    server, override = start_server(worker.plug_in(tmp_path / "worker")), {"provider": "worker"}
    assert server.spawn(left(), tools=TOOLS).error("session/switch", override=override)["data"]["type"] == "unsupported"
    session = server.spawn(left(), tools=OPTIONAL)
    session.call("session/switch", override=override)
    assert json.loads(session.run(play(name_servers)).text) == {}


def test_only_files_of_the_workspace_that_no_rule_denies_are_readable(server, left, workspace, tmp_path):
    for name in "a.py", "secret.py", "key.pem":
        (workspace / name).write_text("x\n")
    (workspace / ".gitignore").write_text("key.pem\n")
    (outside := tmp_path / "outside.py").write_text("x\n")
    (workspace / "out.py").symlink_to(outside)
    (workspace / "alias.py").symlink_to("secret.py")
    (link := tmp_path / "link").symlink_to(workspace)
    paths = [str(link / name) for name in ("a.py", "secret.py", "alias.py", "out.py", "../outside.py", "key.pem", "\0")]
    permissions = {"mode": "full", "deny": [{"type": "read", "path": "secret.py"}]}

    def readable(session, paths=paths):
        return session.call("session/readable", paths=paths)["files"]

    assert readable(server.spawn(left(), permissions=permissions)) == [
        {"path": str(link / "a.py"), "name": "a.py"},
        {"path": str(link / "key.pem"), "name": "key.pem", "withheld": True},
    ]
    assert [file["name"] for file in readable(server.spawn(left()))] == ["a.py", "secret.py", "secret.py", "key.pem"]
    assert readable(server.spawn(left()), ["a/.env.local"])[0]["withheld"]

    subprocess.run(["git", "init", "-q", workspace], check=True)
    in_worktree = server.spawn(left(), worktree=True)
    assert readable(in_worktree, [*paths, "a.py"]) == [{"path": "a.py", "name": "a.py"}]
