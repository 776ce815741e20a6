"""Spawning, listing, renaming, deleting and watching sessions."""

import stat

import pytest

from tests.support.puppet import given, play, stall, write


@pytest.mark.parametrize(
    ("change", "refusal", "says"),
    [
        ({"workspace": "/no/such/folder"}, "invalid_config", "/no/such/folder"),
        ({"provider": "codexx", "provider_config": None}, "unknown_provider", "Unknown provider: codexx. Registered: "),
        ({"modle": "x"}, "invalid_config", "modle"),
        ({"provider_config": {"type": "codex"}}, "invalid_config", "/provider_config/type"),
        ({"provider": "codex", "provider_config": None}, "provider_not_installed", "npm install"),
    ],
)
def test_a_spawn_that_is_refused_stores_nothing(server, mock_config, change, refusal, says):
    error = server.error("session/spawn", config=mock_config() | change)
    assert error["data"]["type"] == refusal and says in error["message"]
    assert server.call("agent/list") == {"agents": []} and server.call("session/list") == {"sessions": []}


def test_a_spawn_warms_the_provider_in_a_private_home(server, session):
    assert session.wait("provider_started")["resumed"] is False
    session.wait("status_changed", status="idle")
    assert stat.S_IMODE(server.home.stat().st_mode) == 0o700


def test_equal_configs_share_an_agent(server, mock_config):
    first, again, other = (server.spawn(mock_config(delay_ms=delay)) for delay in (1, 1, 2))
    assert first.agent_id == again.agent_id != other.agent_id


def test_a_provider_that_cannot_read_its_conversations_adopts_any_id(server, left):
    session = server.spawn(left() | {"provider": "right", "provider_config": None}, provider_session_id="theirs")
    assert given(session.run("hi"))["resume"] == "theirs"


def test_the_list_is_newest_first_in_pages(server, mock_config, tmp_path):
    ids = [server.spawn(mock_config()).id for _ in range(3)]
    elsewhere = server.spawn(mock_config() | {"workspace": str(tmp_path)})

    def listed(**params):
        page = server.call("session/list", **params)
        return [session["session_id"] for session in page["sessions"]], page.get("next_cursor")

    first, cursor = listed(limit=3)
    assert (first, listed(cursor=cursor)) == ([elsewhere.id, ids[2], ids[1]], ([ids[0]], None))
    assert listed(workspace=f"{tmp_path}/") == listed(agent_id=elsewhere.agent_id) == ([elsewhere.id], None)
    assert server.error("session/list", cursor="nonsense")["data"]["type"] == "not_found"


def test_the_title_is_the_first_prompt_until_it_is_renamed(session):
    session.run("Fix   the\nbug")
    session.run("And more")
    assert session.call("session/read")["session"]["title"] == "Fix the bug"
    assert session.call("session/rename", title="Mine")["session"]["title"] == "Mine"
    assert session.call("session/rename")["session"]["title"] == "Fix the bug"


def test_reading_starts_nothing(server, session):
    session.run("hi")
    server.restart()
    journal = session.journal()
    session.call("events/subscribe")
    assert session.call("session/read")["session"]["status"] == "stopped"
    assert session.journal() == journal


def test_delete_ends_a_turn_and_takes_the_snapshots(server, session):
    session.run(play(write, {"a": "a"}))
    session.start(play(stall)).wait("message_completed")
    session.call("session/delete")
    assert session.error("session/read")["data"]["type"] == "not_found"
    assert list((server.home / "sessions").iterdir()) == list((server.home / "snapshots").iterdir()) == []


def test_an_agent_is_deleted_with_its_sessions_but_not_in_a_turn(server, session):
    turn = session.start(play(stall))
    turn.wait("message_completed")
    assert server.error("agent/delete", agent_id=session.agent_id)["data"]["type"] == "conflict"
    session.call("turn/interrupt")
    turn.finish(status="interrupted")
    server.call("agent/delete", agent_id=session.agent_id)
    assert server.call("session/list")["sessions"] == []
    assert not (server.home / "agents" / session.agent_id).exists()


def test_watch_tells_of_another_servers_changes(start_server, server, mock_config):
    watcher = start_server(watch=True)

    def latest(noun):
        return next((n["params"] for n in watcher.notifications[::-1] if n["method"] == f"{noun}/changed"), {})

    session = server.spawn(mock_config(scenario="approval"))
    turn = session.start("hi")
    watcher.wait(lambda: latest("session").get("session", {}).get("status") == "waiting")
    assert latest("agent")["agent"]["agent_id"] == session.agent_id
    turn.finish("allow")
    server.call("agent/delete", agent_id=session.agent_id)
    watcher.wait(lambda: latest("agent") == {"agent_id": session.agent_id})
    assert latest("session") == {"session_id": session.id}
    assert not [each for each in server.notifications if each["method"] != "session/event"]


def test_a_child_inherits_its_parents_choice_unless_it_names_its_own(server, session, workspace):
    session.call("session/switch", override={"provider": "right", "model": "big"})
    child = server.spawn({"workspace": str(workspace), "name": "helper"}, parent_session_id=session.id)
    assert (child.info["provider"], given(child.run("hi"))["model"]) == ("right", "big")
    own = server.spawn({"workspace": str(workspace), "provider": "mock"}, parent_session_id=session.id)
    assert (own.info["provider"], own.info.get("model")) == ("mock", None)


def test_an_empty_id_is_not_taken_for_none(server, session):
    orphan = server.error("session/spawn", agent_id=session.agent_id, parent_session_id="")
    assert orphan["data"]["type"] == session.error("session/fork", before_turn_id="")["data"]["type"] == "not_found"


def test_a_null_in_a_childs_override_is_as_if_absent(server, left):
    parent = server.spawn(left(), override={"provider": "right"})
    child = server.spawn(parent_session_id=parent.id, override={"provider": None, "model": "small"})
    assert (child.info["provider"], child.info["model"]) == ("right", "small")


def test_a_home_that_begins_with_an_agent_is_private_too(server, mock_config):
    server.call("agent/create", config=mock_config())
    assert stat.S_IMODE(server.home.stat().st_mode) == 0o700


def test_a_session_is_listed_under_every_path_of_its_folder(server, left, workspace, tmp_path):
    (link := tmp_path / "link").symlink_to(workspace)
    sessions = {server.spawn(left() | {"workspace": str(path)}).id for path in (link, workspace)}
    for path, expected in [(link, sessions), (f"{workspace}/", sessions), (tmp_path, set())]:
        listed = server.call("session/list", workspace=str(path))["sessions"]
        assert {session["session_id"] for session in listed} == expected


def test_two_first_spawns_at_once_share_the_folders_agent(server, workspace):
    names = ["left", "right"]
    sent = [server.send("session/spawn", workspace=str(workspace), override={"provider": name}) for name in names]
    assert [server.result(request)["session"]["provider"] for request in sent] == names
    assert len(server.call("agent/list")["agents"]) == 1
