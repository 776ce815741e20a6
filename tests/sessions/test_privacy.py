"""What a deleted session leaves in the home, and where a typed key may go."""

import base64
import random
import sqlite3
from contextlib import closing

import pytest
from hostler.testing import eventually
from hostler.testing.session import as_input

from tests.stress.probes import sql
from tests.support.puppet import given, play, write

WORD = "pomegranate-4711"


def holding(home, text):
    return [path for path in home.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def size_of(home):
    return sum(path.stat().st_size for path in home.glob("hostler.db*"))


def image(seed):
    data = base64.b64encode(random.Random(seed).randbytes(1_500_000)).decode()
    return {"type": "image", "media_type": "image/png", "data": data}


@pytest.mark.parametrize("began_in_format_1", [False, True])
def test_a_deleted_session_leaves_no_text_and_gives_its_space_back(server, mock_config, began_in_format_1):
    kept = server.spawn(mock_config() | {"name": "named"})
    kept.run("kept")
    if began_in_format_1:
        server.stop()
        with closing(sqlite3.connect(server.home / "hostler.db")) as database:
            database.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
        server.start()
    session = server.spawn(agent_id=kept.agent_id)
    for seed in range(4):
        session.run([*as_input(f"Remember {WORD}"), image(seed)])
    assert holding(server.home, WORD) and size_of(server.home) > 8_000_000
    session.call("session/delete")
    assert not holding(server.home, WORD) and size_of(server.home) < 1_000_000
    assert not [path for path in server.home.rglob("*") if session.id in path.name]
    kept.run("still here")


def test_a_deletion_that_a_crash_cut_short_is_finished_at_the_next_start(server, session):
    session.run(WORD)
    session.run(play(write, {"file.txt": "text"}))
    server.stop()
    sql(server.home, "INSERT INTO orphans SELECT key, session_id, agent_id, state_id FROM sessions")
    with closing(sqlite3.connect(server.home / "hostler.db")) as database:
        database.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; DELETE FROM sessions")
    server.start()
    assert server.call("session/list")["sessions"] == []
    eventually(lambda: not sql(server.home, "SELECT * FROM orphans"))
    assert not holding(server.home, WORD)


def test_a_key_that_is_typed_in_a_prompt_reaches_no_title_handoff_or_archive(start_server, left):
    key = "sk-test-4f9a8b7c6d5e4f3a2b1c0d9e"
    server = start_server({"SOME_API_KEY": key})
    session = server.spawn(left() | {"name": "named"})
    session.run(f"{'Is this key right? ' * 3}{key}")
    session.call("session/switch", override={"provider": "right"})
    told = [session.call("session/read")["session"]["title"], given(session.run("next"))["preamble"]]
    told += [file.read_text() for file in server.home.rglob(f"{session.id}.md")]
    assert len(told) == 3 and all("right? [redacted]" in text and "sk-test" not in text for text in told)
