"""What waits for what, on one connection."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import fields
from unittest.mock import Mock

import pytest
from hostler.api import Api
from hostler.protocol import METHODS
from hostler.testing import clean_env

from tests.serve.test_wire import HELLO, Pipe, request

PROMPT = [{"type": "text", "text": "hi"}]


@pytest.fixture
def pipe(user_home):
    command = [sys.executable, "-m", "hostler", "serve"]
    with subprocess.Popen(command, env=clean_env(user_home), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        pipe = Pipe(process)
        pipe.ask(HELLO)
        yield pipe
        process.kill()


@pytest.fixture
def session_id(pipe, mock_config):
    session_id = pipe.ask(request("session/spawn", config=mock_config()))["result"]["session"]["session_id"]
    answers(pipe, request("session/stop", session_id=session_id))
    return session_id


@pytest.fixture
def other_writer(user_home, session_id):
    [path] = (user_home / ".hostler").glob("*.db")
    with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield database


def answers(pipe, *requests, count=None):
    """Sends them at once, and returns the replies in the order in which they come."""
    pipe.process.stdin.write(b"".join(requests))
    pipe.process.stdin.flush()
    replies = []
    while len(replies) < (count or len(requests)):
        if "id" in (message := pipe.read()):
            replies.append(message)
    return replies


def test_every_method_has_a_handler():
    api = Api(**{field.name: Mock() for field in fields(Api)})
    assert api.handlers().keys() | {"initialize", "shutdown"} == METHODS.keys()


def test_commands_to_one_session_take_effect_in_order(pipe, session_id):
    renames = [request("session/rename", n, session_id=session_id, title=str(n)) for n in range(200)]
    replies = answers(pipe, *renames)
    assert [reply["result"]["session"]["title"] for reply in replies] == [str(n) for n in range(200)]


def test_a_read_does_not_wait_behind_a_blocked_write(pipe, session_id, other_writer):
    start = request("turn/start", "start", session_id=session_id, input=PROMPT)
    names = ["session/read", "events/read", "events/subscribe"]
    replies = answers(pipe, start, *(request(name, name, session_id=session_id) for name in names), count=3)
    assert {reply["id"] for reply in replies if "result" in reply} == set(names)
    other_writer.execute("ROLLBACK")
    assert answers(pipe, count=1)[0]["result"]["turn_id"]


def test_a_blocked_write_is_refused_at_the_exit(pipe, session_id, other_writer):
    output, _ = pipe.process.communicate(request("turn/start", "start", session_id=session_id, input=PROMPT))
    [reply] = [message for message in map(json.loads, output.splitlines()) if "id" in message]
    assert "Another program has it locked" in reply["error"]["message"]
    assert pipe.process.returncode == 0


def test_a_cancelled_prompt_never_runs(pipe, session_id, other_writer):
    start = request("turn/start", "start", session_id=session_id, input=PROMPT)
    [reply] = answers(pipe, start, b'{"method":"$/cancelRequest","params":{"id":"start"}}\n', count=1)
    assert reply["error"]["code"] == -32800
    other_writer.execute("ROLLBACK")
    [reply] = answers(pipe, request("events/read", session_id=session_id))
    assert "user_message" not in [entry["event"]["type"] for entry in reply["result"]["events"]]
