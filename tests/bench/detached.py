"""What a worker costs."""

import time

import psutil

from tests.bench.drivers import Hostler
from tests.bench.measure import Goal, interleave, row, timed
from tests.support.detached import end_workers, workers


def _spawned(place, detached):
    server = Hostler(place)
    place.stack.callback(end_workers, place.user_home / ".hostler")
    server.session_id = server.call("session/spawn", config=place.config, detached=detached)["session"]["session_id"]
    return server


def detached(bench, rounds=100):
    ours, peer = _spawned(bench.place(), True), _spawned(bench.place(), False)
    pairs = interleave(timed(ours.turn), timed(peer.turn), rounds, warm_up=5, pause=0.03)
    yield row("A warm mock turn, detached", "attached", Goal(or_more=10), pairs)

    (worker,) = workers(ours.place.user_home / ".hostler")
    server = psutil.Process(peer.process.pid)
    pairs = interleave(lambda: worker.memory_info().rss / 2**20, lambda: server.memory_info().rss / 2**20, 2, 0)
    yield row("A worker's memory (resident)", "a server that runs the session itself", None, pairs, "MiB")

    def first_turn(server):
        server.call("session/stop", session_id=server.session_id)
        time.sleep(0.1)
        return timed(server.turn)()

    pairs = interleave(lambda: first_turn(ours), lambda: first_turn(peer), max(2, rounds // 10), warm_up=0)
    yield row("A mock turn in a stopped session, detached", "attached", None, pairs)


BENCHMARKS = [detached]
