"""SIGKILL of servers and workers at random moments, under a client that repeats each prompt until it is answered."""

import random
import threading
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest
import trio
from hostler import protocol as p
from hostler import sdk
from hostler.testing import RpcError, Session, eventually
from hostler.testing.processes import command_line, kill_all
from hostler.testing.promises import open_turns

from tests.stress.probes import check_integrity, text
from tests.support.detached import end_workers, workers
from tests.support.puppet import play
from tests.support.sizes import SEED, sized

KILLS = sized(8, 200)
KILLS_PER_ROUND = 20


@pytest.fixture
def user_home(user_home):
    yield user_home
    end_workers(user_home / ".hostler")


async def scenario(agent, kind, ledger, number):
    # The number goes into a file first, so a second run shows even if the journal knew nothing of it.
    with ledger.open("a") as file:
        print(number, file=file)
    match kind:
        case "say":
            agent.say("done")
        case "stream":
            for word in range(60):
                agent.emit(p.MessageDelta(item_id="m", text=f"{word} "))
                await trio.sleep(0.001)
        case "ask":
            agent.emit(p.ToolStarted(item_id="t", kind="command", title="ls"))
            await agent.host.ask(sdk.Ask("command", "Run?"))
        case "edit":
            (agent.workspace / "file").write_text(str(number))
        case "daemon":
            async with agent.spawn("sh", "-c", "(setsid sleep 300 &); echo up; sleep 300") as child:
                await child.receive_line()
                await trio.sleep(0.03)


class Client:
    def __init__(self, servers, config, ledger, rng):
        self.servers, self.ledger, self.rng = servers, ledger, rng
        self.sessions = [servers[0].spawn(config, detached=detached).info for detached in (False, False, False, True)]
        self.prompts = []
        self.turn_ids = {}
        self.killed_workers = 0

    def windows(self, server):
        return [Session(server, info) for info in self.sessions]

    def send_unanswered(self, server):
        for number, (session_id, prompt) in enumerate(self.prompts):
            if number not in self.turn_ids:
                params = {"session_id": session_id, "input": text(prompt), "idempotency_key": str(number)}
                self.turn_ids[number] = server.call("turn/start", **params)["turn_id"]

    def approve(self, window):
        for request in window.call("session/read")["pending_approvals"]:
            try:
                window.respond(request, "allow")
            except RpcError as refusal:
                assert refusal.error["data"]["type"] == "already_resolved"

    def work(self, server):
        self.send_unanswered(server)
        window = self.rng.choice(self.windows(server))
        self.approve(window)
        if len(open_turns(window.entries)) < 3:
            kind = self.rng.choice(["say", "stream", "ask", "edit", "daemon"])
            prompt = play(scenario, kind, self.ledger, len(self.prompts))
            self.prompts.append((window.id, prompt))
            self.send_unanswered(server)
        time.sleep(self.rng.uniform(0, 0.01))

    def at_a_random_moment(self, kill):
        """The kill comes from another thread, so it also lands inside requests, resumes and recoveries."""
        killer = threading.Timer(self.rng.uniform(0, 0.6) * self.rng.choice([0.1, 1, 1]), kill)
        killer.start()
        return killer

    def kill_worker(self):
        kill_all(found := workers(self.servers[0].home))
        self.killed_workers += len(found)

    def work_until_killed(self, victim, servers, *, worker_too):
        killer = self.at_a_random_moment(victim.process.kill)
        killers = [killer, self.at_a_random_moment(self.kill_worker)] if worker_too else [killer]
        try:
            for server in servers:
                for window in self.windows(server):
                    window.resume()
            while killer.is_alive():
                self.work(self.rng.choice(servers))
        except (AssertionError, BrokenPipeError) as error:
            if isinstance(error, AssertionError) and "the server exited" not in str(error):
                raise
        finally:
            for each in killers:
                each.join()
        assert victim.process.wait() == -9, victim.log

    def finish(self, server):
        self.send_unanswered(server)
        for window in self.windows(server):
            window.resume()
            eventually(lambda window=window: self.approve(window) or not open_turns(window.journal()), "turns to end")
        self.windows(server)[-1].call("session/stop")
        return [entry for window in self.windows(server) for entry in window.journal()]


def strays(user_home):
    """What this test's servers started, whoever its parent is by now. A live worker and its family are not."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("HOME") == str(user_home) and "hostler serve" not in command_line(process):
                found.append(process)
    living = set(workers(user_home / ".hostler"))
    with suppress(psutil.NoSuchProcess):
        found = [process for process in found if not living & {process, *process.parents()}]
    return found


def test_no_kill_loses_or_repeats_anything(start_server, left, user_home, tmp_path, record_property):
    rng, totals = random.Random(SEED), Counter()
    servers = [start_server(), start_server()]
    servers[1].stop()
    # New sessions now and then keep this test's own bookkeeping short.
    for first in range(0, KILLS, KILLS_PER_ROUND):
        client = Client(servers, left, tmp_path / f"ledger-{first}", rng)
        for kill in range(first, min(KILLS, first + KILLS_PER_ROUND)):
            running = servers if kill % 4 >= 2 else servers[:1]
            for server in running:
                if server.process.poll() is not None:
                    server.start()
            if len(running) == 1 and servers[1].process.poll() is None:
                servers[1].stop()
            client.work_until_killed(victim := rng.choice(running), running, worker_too=kill % 2 == 1)
            victim.kill()
            if len(running) == 1:
                eventually(lambda: not strays(user_home), "what the server started to end")
            check_integrity(victim.home)
            totals.update(kills=1, with_two_servers=len(running) - 1)
        if servers[0].process.poll() is not None:
            servers[0].start()
        totals += check(client, client.finish(servers[0]))
    assert totals["interrupted"] and totals["completed"], totals
    worker_logs = [file.read_text() for file in servers[0].home.glob("sessions/*/worker.log")]
    assert totals["killed_workers"] and "Traceback" not in "".join([servers[0].log, servers[1].log, *worker_logs])
    for name, value in totals.items():
        record_property(name, value)


def check(client, journal):
    """Closing a server checks the rest: each event that it sent is in the journal, and each turn is whole."""

    def of(type):
        return [(entry["turn_id"], entry["event"]) for entry in journal if entry["event"]["type"] == type]

    accepted = {turn_id: text(client.prompts[number][1]) for number, turn_id in client.turn_ids.items()}
    assert sorted((id, event["input"]) for id, event in of("user_message")) == sorted(accepted.items())
    assert set(Counter(id for id, _ in of("turn_started")).values()) == {1}
    runs = Counter(client.turn_ids[int(number)] for number in client.ledger.read_text().split())
    assert set(runs.values()) == {1}
    ends = {id: event["status"] for id, event in of("turn_completed")}
    assert "failed" not in ends.values() and all(id in runs for id, status in ends.items() if status == "completed")
    counts = Counter(prompts=len(accepted), events=len(journal), killed_workers=client.killed_workers)
    return Counter(ends.values()) + counts
