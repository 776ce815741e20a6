"""How time grows with what is stored."""

import itertools
import json
import subprocess
import time
from pathlib import Path

import trio
from hostler import protocol as p
from hostler.context import compose
from hostler.sessions.handoff import handoff
from hostler.store import Slot, Store
from hostler.workspace import Snapshots
from hostler_providers.codex import Codex

from tests.bench.drivers import Hostler
from tests.bench.measure import Goal, interleave, row, timed
from tests.support.rigs.codex import CodexRig


def history(place, sessions, turns):
    """Fills a store with sessions whose turns have 20 events each."""
    server = Hostler(place)
    agent_id = server.call("agent/create", config=place.config)["agent"]["agent_id"]
    server.close()
    store = Store(place.user_home / ".hostler")
    place.stack.callback(store.database.close)
    events = [
        p.UserMessage(input=[p.TextInput(text="What does this function do?")]),
        p.TurnStarted(provider="mock"),
        *[p.MessageDelta(item_id="item", text="word ")] * 16,
        p.MessageCompleted(item_id="item", text="word " * 16),
        p.TurnCompleted(status="completed"),
    ]
    with store.atomic():
        for _ in range(sessions):
            session = store.sessions.create(agent_id=agent_id, workspace=str(place.workspace), provider="mock")
            for turn in range(turns):
                first_seq = turn * len(events) + 1
                store.turns.add(session=session.key, turn_id=f"turn_{turn}", state="queued", first_seq=first_seq)
                store.record(session, f"turn_{turn}", *events)
    return store


def large_store(bench):
    def operations(sessions):
        store = history(place := bench.place(), sessions, turns=5)
        ids = [each.session_id for each in store.sessions.newest()]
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
        yield row(f"`{name}` at 10,000 sessions and 1,000,000 events", "at a tenth of that", Goal(1.5), pairs)


def handoffs(bench):
    def building(turns):
        store = history(bench.place(), 1, turns)
        return timed(handoff, store, store.sessions.newest()[0], Slot(), Path("archive.md"))

    yield row("A handoff from 1,000 turns", "from 100", Goal(12), interleave(building(1000), building(100), 15))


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

    pairs = interleave(timed(compose, home, agent, Codex()), start, 21)
    yield row("Composing with 200 skills", "Codex's start with none", Goal(0.1), pairs)


def snapshots(bench):
    place = bench.place()
    for number in range(30_000):
        (folder := place.workspace / f"folder{number // 100}").mkdir(exist_ok=True)
        (folder / f"{number}.txt").write_text(f"{number}\n")

    def git(*arguments):
        identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        subprocess.run(
            ["git", *identity, *arguments], cwd=place.workspace, env=place.env, check=True, capture_output=True
        )

    time.sleep(1)  # git reads a file again for as long as its time stamp is as new as the index's.
    git("init")
    git("add", ".")
    git("commit", "-m", "Add the files")
    store = Snapshots(place.user_home / "snapshots", place.workspace)
    trio.run(store.take)

    def after_an_edit(sample):
        (place.workspace / "file0.txt").write_text(str(time.time()))
        return sample()

    async def take():
        """Timed inside the event loop, which a server does not start for each."""
        started = time.perf_counter()
        await store.take()
        return (time.perf_counter() - started) * 1000

    ours, peer = lambda: trio.run(take), timed(git, "status")
    pairs = interleave(lambda: after_an_edit(ours), lambda: after_an_edit(peer), 101)
    yield row("A snapshot of 30,000 files, after one edit", "`git status`", Goal(1.5), pairs)


BENCHMARKS = [large_store, handoffs, agents, skills, snapshots]
