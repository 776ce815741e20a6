"""A home that the last release wrote opens whole: its snapshots, memory, instructions and archives."""

import hashlib
import json
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing

import pytest
from hostler.testing import Server, Session, eventually

from tests.released.write_home import ARCHIVE, files_in
from tests.store.homes import DATABASE, PACKED_ROOT, relocate
from tests.support.puppet import given, play, plug_in, say


def released_key(config):
    return hashlib.sha256(json.dumps(json.loads(config), sort_keys=True).encode()).hexdigest()


@pytest.fixture
def root(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path / "root", filter="tar")
    relocate(tmp_path / "root", PACKED_ROOT, str(tmp_path / "root"))
    # The release found a spawn's agent by a hash of its config, which has the workspace's path.
    with closing(sqlite3.connect(tmp_path / "root" / DATABASE)) as database, database:
        database.create_function("released_key", 1, released_key)
        database.execute("UPDATE agents SET spawn_key = released_key(config) WHERE spawn_key IS NOT NULL")
    return tmp_path / "root"


@pytest.fixture
def facts(root):
    return json.loads((root / "facts.json").read_text())


@pytest.fixture
def server(root, tmp_path):
    with Server(root / "home", plug_in(tmp_path / "plug-ins")) as server:
        yield server


def test_every_turn_has_its_diff_and_can_be_reverted(server, facts, root):
    session = Session(server, facts["sessions"]["editor"])
    session.run("A new turn on the old snapshots.", "allow")
    for turn in reversed(facts["turns"]):
        changes = session.call("turn/diff", turn_id=turn["id"])["changes"]
        for old, new in zip(turn["diff"]["changes"], changes, strict=True):
            assert old.items() <= new.items()
        session.call("turn/revert", turn_id=turn["id"])
        ignored = {"build.log": "644 b'log\\n'"}
        assert files_in(root / "work") == turn["before"] | ignored


def test_deleting_one_session_leaves_the_snapshots_of_another(server, facts):
    Session(server, facts["sessions"]["named"]).call("session/delete")
    session = Session(server, facts["sessions"]["editor"])
    assert "untracked.txt" in session.call("turn/revert", turn_id=facts["turns"][-1]["id"])["paths"]


@pytest.mark.parametrize("name", ["named", "unnamed"])
def test_an_agent_keeps_its_memory_and_its_archive(server, facts, name):
    session = Session(server, facts["sessions"][name])
    folder = server.home / "agents" / session.agent_id
    archive = folder / "conversations" / f"{session.id}.md"
    memory, archived = files_in(folder / "memory"), archive.read_text()
    assert "An old answer." in archived

    context = session.run(play(lambda agent: agent.say(agent.launch.context.document))).text
    assert f"what {name} learnt" in context and "The common rule." in context
    session.run(play(say, "A new answer."))
    eventually(lambda: "A new answer." in archive.read_text(), "the new turn to be archived")
    assert archive.read_text().startswith(archived) and archive.read_text().count("An old answer.") == 1
    assert files_in(folder / "memory") == memory

    session.call("session/switch", override={"provider": "right"})
    assert "An old answer." in given(session.run("Go on."))["preamble"]


def test_an_agent_keeps_its_persona_class_and_skills(server, facts):
    preview = server.call("context/preview", agent_id=facts["agents"]["named"])
    assert "The persona." in preview["document"] and "The class's rule." in preview["document"]
    assert [skill["name"] for skill in preview["skills"]] == ["tidy"]


def test_a_spawn_with_no_name_finds_the_agent_that_it_made_before(server, facts, root):
    session = server.spawn({"workspace": str(root / "work"), "provider": "left"})
    assert session.agent_id == facts["agents"]["unnamed"]
    assert "what unnamed learnt" in server.call("context/preview", agent_id=session.agent_id)["document"]


def test_hostler_run_finds_the_folders_agent(server, facts, root):
    command = [sys.executable, "-m", "hostler", "run", "hello"]
    output = subprocess.check_output(command, cwd=root / "work", env=server.env, stdin=subprocess.DEVNULL, text=True)
    assert output == "echo: hello\n"
    assert len(server.call("session/list", agent_id=facts["agents"]["work"])["sessions"]) == 2
    assert "what work learnt" in server.call("context/preview", agent_id=facts["agents"]["work"])["document"]
