"""The default provider, a folder's own agent, and finding an agent by name."""

import json
import sqlite3
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest
from hostler.store.format import MIGRATIONS

from tests.support.puppet import plug_in


@pytest.fixture
def server(start_server, tmp_path):
    return start_server(plug_in(tmp_path / "plug-ins"))


def create(server, workspace, **fields):
    return server.call("agent/create", config={"workspace": str(workspace), **fields})["agent"]


def find(server, **params):
    return server.call("agent/find", **{name: str(value) for name, value in params.items()})["agent"]


def test_the_saved_default_is_the_provider_of_every_config_that_names_none(server, workspace):
    assert server.call("settings/read") == {}
    assert create(server, workspace)["config"]["provider"] == "claude"
    assert server.error("settings/update", default_provider="mokc")["data"]["type"] == "unknown_provider"

    server.call("settings/update", default_provider=" Mock")

    assert server.call("settings/read") == {"default_provider": "mock"}
    assert create(server, workspace)["config"]["provider"] == "mock"
    assert server.spawn({"workspace": str(workspace)}).run("hi").text == "echo: hi"
    config = {"workspace": str(workspace), "provider_config": {"delay_ms": 1}}
    assert server.call("config/validate", config=config)["problems"] == []
    left = create(server, workspace, provider="left")["agent_id"]
    assert (
        server.call("config/update", agent_id=left, patch={"provider": None})["agent"]["config"]["provider"] == "mock"
    )


def test_a_default_that_was_edited_by_hand_is_read_or_named(server, workspace):
    create(server, workspace)
    (server.home / "default-provider").write_bytes("\ufeffMock\r\n".encode())
    assert create(server, workspace)["config"]["provider"] == "mock"
    (server.home / "default-provider").write_bytes(b"\xff")
    assert "default-provider" in server.error("agent/create", config={"workspace": str(workspace)})["message"]
    assert create(server, workspace, provider="left")["config"]["provider"] == "left"
    server.call("settings/update", default_provider="mock")
    assert server.call("settings/read") == {"default_provider": "mock"}


def test_a_folder_keeps_its_agent_through_a_rename_a_symlink_and_a_move(server, workspace, tmp_path):
    (link := tmp_path / "link").symlink_to(workspace)
    assert server.error("agent/find", workspace=str(workspace))["data"]["type"] == "not_found"
    agent_id = server.spawn(workspace=str(link), override={"provider": "mock"}).agent_id
    agent = find(server, workspace=workspace)
    assert (agent["agent_id"], agent["is_folder_agent"]) == (agent_id, True)
    assert (agent["config"]["name"], agent["config"]["workspace"]) == (workspace.name, str(workspace))
    assert "# Memory" in server.call("context/preview", agent_id=agent_id)["document"]

    server.call("config/update", agent_id=agent_id, patch={"name": "Ada", "effort": "low"})
    assert not create(server, workspace, name=workspace.name)["is_folder_agent"]
    assert not server.call("agent/clone", agent_id=agent_id)["agent"]["is_folder_agent"]
    assert {server.spawn(workspace=path).agent_id for path in (f"{workspace}/", str(link))} == {agent_id}

    moved = workspace.rename(tmp_path / "moved")
    server.call("config/update", agent_id=agent_id, patch={"workspace": str(moved)})
    assert server.spawn(workspace=str(moved)).agent_id == agent_id


def test_an_agent_that_is_named_after_its_folder_becomes_its_own(server, workspace, state_file, entry):
    other = create(server, workspace, name="other")["agent_id"]
    twins = [entry(each, session_name=workspace.name) for each in ("first", "second")]
    imported = server.call("config/import", path=str(state_file(*twins)))["agents"]
    assert [agent["is_folder_agent"] for agent in imported] == [True, False]
    server.call("agent/delete", agent_id="first")
    server.call("config/update", agent_id=other, patch={"name": workspace.name})
    assert find(server, workspace=workspace)["agent_id"] == other


def test_a_refused_spawn_makes_no_folder_agent(server, workspace):
    for params in ({"override": {"provider": "claude"}}, {"workspace": "relative"}, {"agent_id": "a"}):
        server.error("session/spawn", **{"workspace": str(workspace)} | params)
    assert server.call("agent/list")["agents"] == []


def test_two_servers_that_make_a_folders_agent_at_once_share_it(server, start_server, tmp_path):
    servers = {"left": server, "right": start_server(server.env)}
    for number in range(5):
        (folder := tmp_path / str(number)).mkdir()
        sent = [
            (each, each.send("session/spawn", workspace=str(folder), override={"provider": provider}))
            for provider, each in servers.items()
        ]
        sessions = [each.result(request)["session"] for each, request in sent]
        assert [session["provider"] for session in sessions] == list(servers)
        assert {session["agent_id"] for session in sessions} == {find(server, workspace=folder)["agent_id"]}
    assert len(server.call("agent/list")["agents"]) == len(list((server.home / "agents").iterdir())) == 5


def test_the_session_that_makes_a_folder_agent_follows_it(server, workspace):
    session = server.spawn(workspace=str(workspace), override={"provider": "left"})
    server.call("config/update", agent_id=session.agent_id, patch={"provider": "mock"})
    assert session.run("hi").text == "echo: hi"


def test_only_untouched_folder_agents_follow_a_new_default(server, tmp_path):
    server.call("settings/update", default_provider="left")
    changes = {"plain": {}, "renamed": {"name": "Ada"}, "model": {"model": "big"}, "other": {"provider": "right"}}
    ids = {}
    for name, patch in changes.items():
        (tmp_path / name).mkdir()
        ids[name] = server.spawn(workspace=str(tmp_path / name)).agent_id
        server.call("config/update", agent_id=ids[name], patch=patch)
    create(server, tmp_path, name="of no folder")

    assert server.call("settings/update", default_provider="mock")["moved_agent_ids"] == [ids["plain"], ids["renamed"]]

    providers = [agent["config"]["provider"] for agent in server.call("agent/list")["agents"]]
    assert providers == ["mock", "mock", "left", "right", "left"]


def test_a_home_of_format_1_keeps_its_folder_agents(start_server, user_home, workspace, tmp_path):
    (folder := tmp_path / "é_%").mkdir()
    (link := tmp_path / "link").symlink_to(folder)
    stored = {
        "suffix": ("space", workspace),
        "own": (workspace.name, workspace),
        "younger": (workspace.name, workspace),
        "linked": ("link", link),
        "top": ("root", "/"),
    }
    (user_home / ".hostler").mkdir()
    with closing(sqlite3.connect(user_home / ".hostler/hostler.db")) as database, database:
        database.executescript(f"{MIGRATIONS[0]}; PRAGMA user_version = 1")
        for agent_id, (name, path) in stored.items():
            config = {"provider": "mock", "provider_config": {"type": "mock"}, "name": name, "workspace": str(path)}
            database.execute("INSERT INTO agents (agent_id, config) VALUES (?, ?)", (agent_id, json.dumps(config)))
    server = start_server()

    agents = server.call("agent/list")["agents"]
    assert [agent["agent_id"] for agent in agents if agent["is_folder_agent"]] == ["own", "linked", "top"]
    server.call("config/update", agent_id="own", patch={"name": "Ada"})
    assert [server.spawn(workspace=str(path)).agent_id for path in (workspace, link, folder)] == [
        "own",
        *["linked"] * 2,
    ]
    assert Path(agents[1]["folder"]).is_dir()


def test_an_agent_is_found_by_what_a_person_types(server, workspace):
    lower, upper, accented = (create(server, workspace, name=name) for name in ("ada", "Ada", "Zoé"))
    assert find(server, name="ada") == lower
    assert find(server, name=upper["agent_id"][:8]) == upper
    assert find(server, name=unicodedata.normalize("NFD", "ZOÉ")) == accented
    assert server.error("agent/find", name=upper["agent_id"][:3] + "…")["data"]["type"] == "not_found"
    ambiguous = server.error("agent/find", name="ADA")
    assert ambiguous["data"]["type"] == "conflict"
    assert lower["agent_id"] in ambiguous["message"]
    assert "either" in server.error("agent/find")["message"]
