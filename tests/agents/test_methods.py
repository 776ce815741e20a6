"""The methods for agents, through a real `hostler serve`."""

from pathlib import Path

import pytest


def test_an_agent_is_created_changed_cloned_and_deleted(server, mock_config):
    config = mock_config(delay_ms=0) | {"name": "first"}
    [problem] = server.call("config/validate", config=config | {"nmae": "x"})["problems"]
    assert problem == {"path": "/nmae", "message": "Unknown field: nmae. Did you mean name?"}
    assert server.error("agent/create", config=config | {"nmae": "x"})["data"]["problems"] == [problem]
    assert server.error("agent/create", config=config | {"provider": "mokc"})["data"]["type"] == "unknown_provider"

    agent_id = server.call("agent/create", config=config)["agent"]["agent_id"]
    updated = server.call("config/update", agent_id=agent_id, patch={"provider_config": {"delay_ms": None}})["agent"]
    assert updated["config"] == config | {"provider_config": {"type": "mock"}}
    Path(updated["folder"], "instructions.prepend.md").write_text("Be terse.")
    clone = server.call("agent/clone", agent_id=agent_id)["agent"]
    assert server.call("context/preview", agent_id=clone["agent_id"])["document"].startswith("# Persona\n\nBe terse.")

    session = server.spawn(agent_id=agent_id)
    session.run("a question")
    server.restart()
    assert "echo: a question" in Path(updated["folder"], f"conversations/{session.id}.md").read_text()
    assert server.call("agent/list")["agents"] == [updated, clone]
    server.call("agent/delete", agent_id=agent_id)
    assert server.error("config/read", agent_id=agent_id)["data"]["type"] == "not_found"
    assert not list(server.home.glob(f"*/{agent_id}"))


def test_imported_agents_run_and_export_as_they_came(server, state_file, entry):
    state = [
        entry("mock", provider="Mock", provider_config={"type": "mock", "scenario": "basic", "delay_ms": 0}),
        entry("stranger", provider="antigravity", resume_session="id", description=None),
        entry("moved", provider="mock", folder="/no/such/folder"),
    ]
    result = server.call("config/import", path=str(state_file(*state, "damaged")))
    assert [problem["path"] for problem in result["problems"]] == ["/1/provider", "/2/folder", "/3"]
    assert server.spawn(agent_id="mock").run("hi").text == "echo: hi"
    assert server.error("session/spawn", agent_id="stranger")["data"]["type"] == "unknown_provider"
    assert "/no/such/folder" in server.error("session/spawn", agent_id="moved")["message"]
    assert server.call("config/export")["state"] == state
    assert server.error("config/export", agent_ids=["absent"])["data"]["type"] == "not_found"


@pytest.mark.parametrize("moved_first", [False, True])
def test_deleting_an_imported_agent_with_no_folder_leaves_its_workspace(server, state_file, workspace, moved_first):
    [agent] = server.call("config/import", path=str(state_file({"session_id": "a", "provider": "mock"})))["agents"]
    work = Path(agent["config"]["workspace"], "thesis.tex")
    work.write_text("a year of work")
    clone = server.call("agent/clone", agent_id="a")["agent"]["agent_id"]
    server.spawn(agent_id="a").run("hi")
    if moved_first:
        for each in ("a", clone):
            server.call("config/update", agent_id=each, patch={"workspace": str(workspace)})

    server.call("agent/delete", agent_id="a")
    assert server.spawn(agent_id=clone).run("hi").text == "echo: hi"
    server.call("agent/delete", agent_id=clone)
    assert work.read_text() == "a year of work"
    assert [path for path in (server.home / "agents").rglob("*") if path.is_file()] == [work]


@pytest.mark.parametrize("inside", [".", "projects/site"])
def test_deleting_an_agent_leaves_a_workspace_that_another_has_in_its_folder(server, mock_config, inside):
    agent = server.call("agent/create", config=mock_config())["agent"]
    Path(agent["folder"], "AGENTS.md").write_text("Be terse.")
    work = Path(agent["folder"], inside, "index.html")
    work.parent.mkdir(parents=True, exist_ok=True)
    work.touch()
    server.call("agent/create", config=mock_config() | {"workspace": str(work.parent)})
    server.call("agent/delete", agent_id=agent["agent_id"])
    assert [path for path in Path(agent["folder"]).rglob("*") if path.is_file()] == [work]


def test_mcp_servers_with_no_type_are_stored_with_one(server, mock_config):
    local, remote = {"command": "npx", "args": ["docs"]}, {"url": "${BASE}/mcp", "headers": {"A": "b"}}
    agent = server.call("agent/create", config=mock_config() | {"mcp_servers": {"local": local}})["agent"]
    agent = server.call("config/update", agent_id=agent["agent_id"], patch={"mcp_servers": {"remote": remote}})["agent"]
    assert agent["config"]["mcp_servers"] == {"local": local | {"type": "stdio"}, "remote": remote | {"type": "http"}}


def test_a_clone_and_an_export_keep_the_restrictions(server, mock_config, state_file):
    permissions = {"mode": "edit", "deny": [{"type": "read", "path": ".env"}]}
    config = mock_config() | {"memory": False, "permissions": permissions, "limits": {"tool_calls": 5}}
    agent_id = server.call("agent/create", config=config)["agent"]["agent_id"]
    assert server.call("agent/clone", agent_id=agent_id)["agent"]["config"] == config
    [entry] = server.call("config/export", agent_ids=[agent_id])["state"]
    [imported] = server.call("config/import", path=str(state_file(entry | {"session_id": "b"})))["agents"]
    assert imported["config"] == config


def test_a_change_leaves_the_running_turn_alone_and_applies_from_the_next(server, mock_config):
    session = server.spawn(mock_config(scenario="approval"))
    running = session.start("first")
    running.wait("approval_requested")
    server.call("config/update", agent_id=session.agent_id, patch={"provider_config": {"scenario": "echo"}})
    assert server.error("agent/delete", agent_id=session.agent_id)["data"]["type"] == "conflict"
    assert running.finish("allow").text == "allowed"
    assert session.run("second").text == "echo: second"


def test_a_clone_starts_with_no_conversation_of_its_source(server, state_file, entry):
    server.call("config/import", path=str(state_file(entry(provider="mock", resume_session="old"))))
    clone = server.call("agent/clone", agent_id="a")["agent"]["agent_id"]
    assert server.call("session/list", agent_id=clone)["sessions"] == []
    assert [each["resume_session"] for each in server.call("config/export")["state"]] == ["old", None]


def test_a_refused_spawn_leaves_no_agent_and_no_folder(server, config, mock_config):
    missing = server.error("session/spawn", config=config("codex", {"executable": "/no/such/codex"}))
    assert missing["data"]["type"] == "provider_not_installed"
    assert server.error("session/spawn", config=mock_config(), override={"modle": "m"})["data"]["problems"]
    assert (server.call("agent/list")["agents"], list(server.home.glob("agents/*"))) == ([], [])
