"""How time grows with what is stored."""

import itertools
import json
import sqlite3
from contextlib import closing

from hostler import protocol as p
from hostler import sdk
from hostler.context import compose
from hostler_providers.codex import Codex

from tests.bench.drivers import Hostler
from tests.bench.measure import Goal, interleave, row, timed
from tests.support.puppet import play, plug_in, say
from tests.support.rigs.codex import CodexRig


def copy_rows(database, table, where, **changed):
    """Copies rows once for each number `n` in the table `numbers`. `changed` has SQL for the columns that differ."""
    columns = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]
    values = ", ".join(changed.get(name, name) for name in columns)
    database.execute(f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} FROM numbers, {table} WHERE {where}")


def fill(place, sessions):
    """Runs one session of about 100 events, and copies it in the store. Returns the ids."""
    server = Hostler(place).spawn(provider_config={"type": "mock", "delay_ms": 20})
    for _ in range(5):
        server.turn("word " * 13)
    server.call("session/stop", session_id=server.session_id)
    server.close()
    with closing(sqlite3.connect(place.user_home / ".hostler/hostler.db")) as database, database:
        database.execute("CREATE TEMP TABLE numbers (n INTEGER PRIMARY KEY)")
        database.executemany("INSERT INTO numbers VALUES (?)", ([n] for n in range(2, sessions + 1)))
        copy_rows(database, "sessions", "key = 1", key="n", session_id="printf('%08d', n) || substr(session_id, 9)")
        copy_rows(database, "turns", "session = 1", session="n")
        copy_rows(database, "events", "position >> 32 = 1", position="position + ((n - 1) << 32)")
        return [session_id for (session_id,) in database.execute("SELECT session_id FROM sessions")]


def large_store(bench):
    def operations(sessions):
        ids = fill(place := bench.place(), sessions)
        server, picks = Hostler(place), itertools.cycle(ids[:: sessions // 200])

        def resume():
            elapsed = timed(server.call, "session/resume", session_id=(session_id := next(picks)))()
            server.call("session/stop", session_id=session_id)
            return elapsed

        return {
            "session/list": timed(server.call, "session/list"),
            "session/resume": resume,
            "events/read": timed(lambda: server.call("events/read", session_id=next(picks))),
        }

    large, small = operations(10_000), operations(1000)
    for name in large:
        pairs = interleave(large[name], small[name], 60)
        yield row(f"`{name}` at 10,000 sessions of about 100 events", "at a tenth of that", Goal(1.5), pairs)


def lose_the_conversation(agent):
    if agent.launch.resume:
        raise sdk.ContinuationLost("Gone.")


def handoffs(bench):
    def handing_over(turns):
        place = bench.place()
        place.env |= plug_in(place.user_home / "plug-ins")
        options = {"type": "left", "opening": play(lose_the_conversation)}
        server = Hostler(place).spawn(provider="left", provider_config=options)
        answer = play(say, "word " * 16)
        for _ in range(turns):
            server.turn(answer)

        def sample():
            server.call("session/stop", session_id=server.session_id)
            return timed(server.turn, answer)()

        return sample

    pairs = interleave(handing_over(1000), handing_over(100), 15)
    yield row("A turn with a handoff from 1,000 turns", "from 100", Goal(12), pairs)


def agents(bench):
    def round_trip(count):
        server = Hostler(place := bench.place())
        entries = [{"session_id": f"a{n}", "session_name": f"A{n}", "provider": "codex"} for n in range(count)]
        state = place.user_home / "state.json"
        state.write_text(json.dumps([entry | {"folder": str(place.workspace)} for entry in entries]))
        server.call("config/validate", config=place.config | {"provider": "codex"})

        def work():
            assert len(server.call("config/import", path=str(state))["agents"]) == count
            server.call("agent/list")
            server.call("config/export")

        return timed(work)()

    pairs = interleave(lambda: round_trip(1000), lambda: round_trip(100), 5, warm_up=0)
    yield row("Import, list and export of 1,000 agents", "of 100", Goal(12), pairs)


def skills(bench):
    plain, skilled = (bench.place().rigged(CodexRig) for _ in range(2))
    home = skilled.user_home / ".hostler"
    for number in range(200):
        (folder := home / f"common/.agents/skills/skill-{number}").mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\nname: skill-{number}\ndescription: Does job {number}.\n---\nDo it.\n")
    agent = p.Agent(**Hostler(skilled).call("agent/create", config=skilled.config)["agent"])
    server = Hostler(plain)

    def start():
        elapsed = timed(lambda: server.spawn().until_event("provider_started"))()
        server.call("session/delete", session_id=server.session_id)
        return elapsed

    pairs = interleave(timed(compose, home, agent, Codex(), home / "agents" / agent.agent_id), start, 21)
    yield row("Composing with 200 skills", "Codex's start with none", Goal(0.1), pairs)


BENCHMARKS = [large_store, handoffs, agents, skills]
