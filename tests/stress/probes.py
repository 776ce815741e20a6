"""Looks at a server and its store from outside."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil
from hostler.testing import clean_env

MIB = 2**20


def sql(home, statement):
    with closing(sqlite3.connect(home / "hostler.db", timeout=60, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def check_integrity(home):
    assert sql(home, "PRAGMA integrity_check") == [("ok",)]
    assert sql(home, "PRAGMA foreign_key_check") == []


def text(prompt):
    return [{"type": "text", "text": prompt}]


class Pipe:
    """A client that reads only when it is told to and keeps nothing, where `Server` reads and keeps everything."""

    def __init__(self, process):
        self.process = process
        self.stats = psutil.Process(process.pid)
        self.on_event = lambda entry: None
        self._ids = count(1)

    def write(self, data):
        self.process.stdin.write(data + b"\n")
        self.process.stdin.flush()

    def send(self, method, /, **params):
        self.write(json.dumps({"id": (id := next(self._ids)), "method": method, "params": params}).encode())
        return id

    def read(self):
        line = self.process.stdout.readline()
        assert line, "the server exited"
        assert len(line) <= 64 * MIB + 1, "a message is over the limit"
        message = json.loads(line)
        if isinstance(message, dict) and message.get("method") == "session/event":
            self.on_event(message["params"])
        return message

    def reply(self):
        while isinstance(message := self.read(), dict) and "id" not in message:
            pass
        return message

    def ask(self, method, /, **params):
        id, reply = self.send(method, **params), self.reply()
        assert reply["id"] == id
        return reply

    def call(self, method, /, **params):
        reply = self.ask(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    def spawn(self, config):
        return self.call("session/spawn", config=config)["session"]["session_id"]

    def until(self, type):
        """The next entry with an event of this type."""
        while (entry := self.read().get("params", {})).get("event", {}).get("type") != type:
            pass
        return entry

    def run(self, session_id, prompt):
        turn_id = self.call("turn/start", session_id=session_id, input=text(prompt))["turn_id"]
        end = self.until("turn_completed")
        assert (end["turn_id"], end["event"]["status"]) == (turn_id, "completed"), end
        return end

    @property
    def memory(self):
        return self.stats.memory_info().rss

    @property
    def peak_memory(self):
        with suppress(FileNotFoundError):
            return int(Path(f"/proc/{self.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
        return self.memory

    def reset_peak_memory(self):
        with suppress(FileNotFoundError):
            Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")

    @property
    def cpu_seconds(self):
        return sum(self.stats.cpu_times()[:2])


@contextmanager
def piped(user_home, env=None, **initialize):
    """A server on the same home as `Server(user_home)`. It must exit 0 and log no traceback."""
    command, pipe = [sys.executable, "-m", "hostler", "serve"], subprocess.PIPE
    env = clean_env(user_home) | (env or {})
    with (
        (user_home / "log").open("ab") as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, env=env, cwd=user_home) as process,
    ):
        try:
            client = Pipe(process)
            client.call("initialize", **initialize)
            yield client
            process.communicate()
        finally:
            process.kill()
            print(logged := (user_home / "log").read_text(), end="", file=sys.stderr)
    assert process.returncode == 0 and "Traceback" not in logged
