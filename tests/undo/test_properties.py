"""Random work by an agent and a user in one folder. No revert loses content, or touches what is not the turn's."""

import hashlib
import itertools
import random
import sqlite3
import time
from contextlib import closing

import pytest
from hostler.testing.server import RpcError
from hostler.testing.waiting import eventually

from tests.support.sizes import SEED, sized
from tests.support.worker import approval, command, edit, kill_server_at_rename, pause, work
from tests.undo.user import kill_during

FOLDERS = ["src", "config", "build"]
FILES = ["a", "b", ".env", "large", *(f"{folder}/{name}" for folder in FOLDERS for name in ("c", "local", "large"))]
RULES = [".env", "build/", "local", "large", "config/*", "!c", "config/local"]


class Run:
    def __init__(self, seed, session, user):
        self.random = random.Random(seed)
        self.session, self.server, self.user = session, session.server, user
        self.numbers = itertools.count()
        self.touched = {}
        """By turn id, the paths that changed during the agent's own steps."""
        self.users = {}
        """By turn id, those that the user changed during it."""
        self.reverts = 0

    def state(self):
        return {path: hashlib.sha1(text.encode()).digest() for path, text in self.user.files().items()}

    def script(self):
        """One change to the folder. All content is unique, so a copy of it is never another file's by chance."""
        pick, text = self.random.choice, f"text {next(self.numbers)}"
        file, other = pick(FILES), pick(FILES)
        padding = f"head -c 1100000 /dev/zero >> {file}" if file.endswith("large") else ":"
        rules = "\\n".join(self.random.sample(RULES, self.random.randrange(4)))
        script = pick(
            [f"mkdir -p $(dirname {file}); echo {text} > {file}; {padding}"] * 4
            + [
                f"rm -f {file}",
                f"rm -rf {pick(FOLDERS)}",
                f"mv {file} {other}",
                f"mv -T {pick(FOLDERS)} {pick(FOLDERS)}",
                f"printf '{rules}\\n# {text}\\n' > .gitignore",
                f"git add -A; git add -f {file}; git commit -qm work",
            ]
        )
        return f"({script}) 2>&1 || true"

    def user_works(self):
        """Returns the paths that changed."""
        before = self.state()
        self.user.sh(self.script())
        return changed(before, self.state())

    def turn(self):
        """The agent pauses before each step, and the user works while it thinks, asks, or runs a command."""
        moments = self.random.choices(["thinking", "approval", "command", "none"], k=self.random.randint(1, 3))
        steps, gates = [], []
        for moment in moments:
            gates.append((self.user.gate(), self.user.gate()))
            waits = {"approval": approval, "command": command("true", then=pause(gates[-1][0]))}
            written = edit(self.random.choice(FILES), f"text {next(self.numbers)}")
            steps += [waits.get(moment, pause(gates[-1][0])), self.random.choice([written, command(self.script())])]
            steps.append(pause(gates[-1][1]))
        turn = self.session.start(work(*steps))
        touched, users = self.touched.setdefault(turn.id, set()), self.users.setdefault(turn.id, set())
        for moment, (first, second) in zip(moments, gates, strict=True):
            with self.user.during_approval(turn) if moment == "approval" else self.user.during(turn, first):
                paths = set() if moment == "none" else self.user_works()
                # An editor's report is needed during a command. While the model thinks, a periodic snapshot sees it.
                if moment == "thinking":
                    self.wait_for_a_snapshot()
                if moment == "command":
                    self.server.call("workspace/saved", paths=[str(self.user.workspace / path) for path in paths])
                users |= paths
                before = self.state()
            turn.wait("message_completed", text=second.name)
            touched |= changed(before, self.state())
            if self.random.random() < 0.1:
                kill_during(turn)
                with self.user.in_a_moment():
                    self.user_works()
                self.restart()
                return
            second.touch()
        turn.finish()

    def wait_for_a_snapshot(self):
        (path,), now = self.server.home.glob("snapshots/*/manifest.db"), time.time()
        with closing(sqlite3.connect(path)) as manifest:
            query = "SELECT json_extract(body, '$.scanned_at') FROM state"
            eventually(lambda: manifest.execute(query).fetchall()[0][0] > now)

    def restart(self):
        self.server.restart()
        self.session.resume()

    def revert(self):
        params = {}
        if self.touched and self.random.random() < 0.5:
            params = {"turn_id": self.random.choice(list(self.touched)), "later_turns": self.random.random() < 0.5}
        before = self.state()
        planned = self.attempt("turn/revert", **params, dry_run=True)
        assert self.state() == before
        if planned and len(planned["paths"]) > 1 and self.random.random() < 0.2:
            params, planned = {"turn_id": planned["turn_ids"][-1], "paths": planned["paths"][:1]}, None
        result = self.attempt("turn/revert", **params)
        after = self.state()
        if not (result and result["turn_ids"]):
            assert after == before
            return
        self.reverts += bool(result["paths"])
        assert planned is None or planned["paths"] == result["paths"]
        self.check_ownership(result["turn_ids"], changed(before, after))
        self.session.call("turn/reapply")
        assert self.state() == before
        if self.random.random() < 0.7:
            self.revert_again(params, crash=bool(result["paths"]) and self.random.random() < 0.3)
            assert self.state() == after

    def check_ownership(self, turn_ids, paths):
        for path in paths:
            assert any(path in self.touched[turn_id] - self.users[turn_id] for turn_id in turn_ids), path

    def revert_again(self, params, crash):
        if not crash:
            self.session.call("turn/revert", **params)
            return
        self.session.run(work(kill_server_at_rename(1)))
        self.server.send("turn/revert", session_id=self.session.id, **params)
        self.server.process.wait()
        self.server.kill()
        self.restart()
        self.session.call("turn/reapply", dry_run=True)  # It waits until the revert has been finished.

    def redo(self):
        before = self.state()
        result = self.attempt("turn/reapply")
        self.check_ownership(result["turn_ids"] if result else [], changed(before, self.state()))

    def attempt(self, method, **params):
        try:
            return self.session.call(method, **params)
        except RpcError as refusal:
            assert refusal.error["data"]["type"] in ("conflict", "not_found"), refusal
            return None


def changed(before, after):
    return {path for path in before | after if before.get(path) != after.get(path)}


@pytest.mark.parametrize("seed", range(SEED, SEED + sized(2, 40)))
def test_no_revert_loses_content_or_changes_anothers_file(seed, session, user):
    run = Run(seed, session, user)
    user.commit({name: name for name in FILES})
    for number in range(200):
        if number >= 25 and run.reverts:
            break
        with user.in_a_moment():
            run.random.choices([run.turn, run.user_works, run.revert, run.redo], [4, 1, 4, 1])[0]()
    assert run.reverts
