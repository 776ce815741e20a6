"""One server for many turns, with sessions and agents coming and going."""

import os
import random
from contextlib import suppress
from itertools import count
from pathlib import Path

from hostler import sdk
from hostler.testing import eventually

from tests.stress.probes import MIB, check_integrity, piped, sql, text
from tests.support.puppet import fail, play
from tests.support.sizes import SEED, sized

TURNS = sized(150, 10_000)
# Two SQLite page caches and pydantic's string cache take this long to reach their fixed sizes.
WARM_UP_TURNS = sized(0, 10_000)
OPEN_SESSIONS = 4


async def run_a_child(agent):
    async with agent.spawn("echo", "up") as child:
        await child.receive_line()


EDIT = play(lambda agent: (agent.workspace / "file").write_text(os.urandom(4).hex()))
CHILD = play(run_a_child)
FAIL = play(fail, "other")
ASK = play(lambda agent: agent.host.ask(sdk.Ask("command", os.urandom(4).hex())))


def descriptors_at_rest(pid):
    """None during a sync, which opens SQLite's log a second time."""
    with suppress(FileNotFoundError):
        names = [path.readlink().name for path in Path(f"/proc/{pid}/fd").iterdir()]
        if names.count("hostler.db-wal") == 1:
            return len(names)
    return None


class Life:
    def __init__(self, pipe, config):
        self.pipe, self.config, self.rng = pipe, config, random.Random(SEED)
        self.sessions, self.names = [], count()

    def turn(self, session_id):
        prompt = self.rng.choices(["hello " * 50, EDIT, CHILD, FAIL, ASK, "/clear"], [70, 6, 3, 5, 12, 4])[0]
        self.pipe.call("turn/start", session_id=session_id, input=text(prompt))
        expected = "failed" if prompt == FAIL else "completed"
        if prompt == ASK:
            approval_id = self.pipe.until("approval_requested")["event"]["approval_id"]
            if self.rng.random() < 0.5:
                self.pipe.send("approval/respond", session_id=session_id, approval_id=approval_id, decision="allow")
            else:
                self.pipe.send("turn/interrupt", session_id=session_id)
                expected = "interrupted"
        assert self.pipe.until("turn_completed")["event"]["status"] == expected

    def replace_a_session(self):
        if len(self.sessions) == OPEN_SESSIONS:
            self.end(self.sessions.pop(self.rng.randrange(OPEN_SESSIONS)))
        config = self.config | {"name": f"agent {next(self.names)}"}
        self.sessions.append(self.pipe.call("session/spawn", config=config)["session"])

    def end(self, session):
        if self.rng.random() < 0.5:
            self.pipe.call("agent/delete", agent_id=session["agent_id"])
        else:
            self.pipe.call("session/stop", session_id=session["session_id"])
            self.pipe.call("events/unsubscribe", session_id=session["session_id"])

    def live(self, turns):
        """Returns what the server holds once every session has ended."""
        for number in range(turns):
            if number % 10 == 0:
                self.replace_a_session()
            session_id = self.rng.choice(self.sessions)["session_id"]
            if number % 25 == 24:
                override = {"provider": self.rng.choice(["left", "right"])}
                self.pipe.call("session/switch", session_id=session_id, override=override)
            self.turn(session_id)
        while self.sessions:
            self.end(self.sessions.pop())
        stats = self.pipe.stats
        eventually(lambda: not stats.children(), "the server to have no children")
        descriptors = eventually(lambda: descriptors_at_rest(stats.pid), "the store's sync to end")
        return {"MiB": round(self.pipe.memory / MIB, 1), "descriptors": descriptors, "threads": stats.num_threads()}


def test_memory_descriptors_threads_and_children_stay_flat(user_home, puppets, left, record_property):
    with piped(user_home, puppets, watch=True) as pipe:
        life = Life(pipe, left)
        life.live(WARM_UP_TURNS)
        warm, *later = [life.live(TURNS // 5) for _ in range(5)]
    record_property("turns", TURNS)
    record_property("sessions", next(life.names))
    for name in warm:
        record_property(f"{name}_after_each_fifth", [sample[name] for sample in (warm, *later)])
    for sample in later:
        assert sample["descriptors"] == warm["descriptors"]
        assert sample["threads"] <= warm["threads"] + OPEN_SESSIONS  # trio keeps a worker for ten seconds.
        assert sample["MiB"] < warm["MiB"] + 4
    check_integrity(user_home / ".hostler")
    assert (
        sql(user_home / ".hostler", "SELECT * FROM events WHERE position >> 32 NOT IN (SELECT key FROM sessions)") == []
    )
