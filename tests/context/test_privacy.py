"""What one session can learn of another, and other users of the machine of either."""

import stat
from pathlib import Path

import pytest

from tests.support.puppet import play, plug_in


@pytest.fixture
def server(start_server, tmp_path):
    return start_server(plug_in(tmp_path / "plug-ins"))


def remember(agent):
    (agent.launch.context.memory_dir / "index.md").write_text("private-marker")
    agent.say("private-marker")


def recall(agent):
    context = agent.launch.context
    agent.say(f"{context.memory} {context.document} {[file.read_text() for file in context.memory_dir.glob('*.md')]}")


@pytest.mark.parametrize(
    ("fields", "remembers"),
    [({}, False), ({"name": "a"}, True), ({"memory": True}, True), ({"name": "a", "memory": False}, False)],
)
def test_a_spawned_config_has_memory_if_it_has_a_name_or_says_so(server, workspace, fields, remembers):
    config = {"workspace": str(workspace), "provider": "left", **fields}
    first = server.spawn(config)
    first.run(play(remember))
    second = server.spawn(config)
    recalled = second.run(play(recall)).text
    server.stop()

    assert second.agent_id == first.agent_id
    assert recalled.startswith(str(remembers))
    assert ("private-marker" in recalled) == ("# Memory" in recalled) == remembers
    holders = [path for path in server.home.rglob("*.md") if "private-marker" in path.read_text()]
    own_folder = server.home / "sessions" / first.id
    assert any(path.parent.name == "conversations" for path in holders)
    assert all(path.is_relative_to(own_folder) for path in holders) != remembers


def test_a_created_agent_has_memory_until_it_is_turned_off_and_then_keeps_the_files(server, workspace):
    agent = server.call("agent/create", config={"workspace": str(workspace), "provider": "left"})["agent"]
    server.spawn(agent_id=agent["agent_id"]).run(play(remember))
    session = server.spawn(agent_id=agent["agent_id"])
    for memory in (False, True):
        server.call("config/update", agent_id=agent["agent_id"], patch={"memory": memory})
        assert ("private-marker" in session.run(play(recall)).text) == memory
        assert ("private-marker" in server.call("context/preview", agent_id=agent["agent_id"])["document"]) == memory
    session.call("session/delete")
    assert not list(server.home.rglob(f"*{session.id}*"))


@pytest.mark.parametrize("mode", [0o755, 0o1777], ids=["own", "shared"])
def test_a_home_that_the_user_made_first_is_private(start_server, user_home, mock_config, mode):
    home = user_home / ".hostler"
    (home / "common").mkdir(parents=True)
    home.chmod(mode)
    server = start_server()
    for name in (None, "named"):
        server.spawn(mock_config() | {"name": name}).run("private-marker")
    server.stop()

    def others_can_read(file: Path):
        folders = [folder for folder in file.parents if folder.is_relative_to(home)]
        return file.stat().st_mode & 0o044 and all(folder.stat().st_mode & 0o011 for folder in folders)

    holders = [path for path in home.rglob("*") if path.is_file() and b"private-marker" in path.read_bytes()]
    assert len(holders) >= 3
    assert not list(filter(others_can_read, holders))
    assert stat.S_IMODE(home.stat().st_mode) == (0o700 if mode == 0o755 else mode)
