"""What the server itself costs."""

import sys
import time

import psutil

from tests.bench.drivers import HOSTLER, AcpAgent, CodexServer, Hostler, LspFace, Pipe
from tests.bench.measure import Goal, interleave, row, timed
from tests.support.rigs.codex import CodexRig


def round_trip(bench):
    ours, peer = Hostler(bench.place()), CodexServer(bench.place().rigged(CodexRig))
    time.sleep(1)
    pairs = interleave(timed(ours.call, "agent/list"), timed(peer.call, "thread/loaded/list"), 2000, warm_up=200)
    yield row("A round trip: `agent/list`, empty", "`thread/loaded/list` of `codex app-server`", Goal(2), pairs)


def memory(bench):
    def idle(start, method):
        server = start(bench.place().rigged(CodexRig))
        server.call(method)
        time.sleep(1)
        # npm's launcher for Codex, a Node process, is not counted.
        resident = server.family()[-1].memory_info().rss / 2**20
        server.close()
        return resident

    pairs = interleave(lambda: idle(Hostler, "session/list"), lambda: idle(CodexServer, "thread/loaded/list"), 3, 0)
    yield row("Idle memory (resident)", "`codex app-server`", Goal(0.7), pairs, "MiB")


def start(bench):
    place = bench.place()
    imports = "import trio, pydantic, jsonrpcserver; print(0, flush=True)"

    def until_ready(begin):
        started = time.perf_counter()
        process = begin()
        elapsed = time.perf_counter() - started
        process.close()
        return elapsed * 1000

    def python():
        (process := Pipe(place, sys.executable, "-c", imports)).read()
        return process

    def listing():
        (server := Hostler(place)).call("session/list")
        return server

    pairs = interleave(lambda: until_ready(listing), lambda: until_ready(python), 21)
    yield row("Start, to a `session/list` reply", "Python importing trio, pydantic and jsonrpcserver", Goal(1.5), pairs)


def windows(bench):
    first = Hostler(place := bench.place()).spawn()
    second = Hostler(place)
    second.call("events/subscribe", session_id=first.session_id)
    pairs = []
    for index in range(60):
        time.sleep(0.03 + index % 7 / 200)
        in_first = timed(first.turn)()
        pairs.append((in_first + timed(second.until_event, "turn_completed")(), in_first))
    yield row("A mock turn, seen in a second window", "in the first", Goal(or_more=50), pairs)


def faces(bench):
    native = Hostler(bench.place()).spawn()
    acp = AcpAgent(bench.place(), *HOSTLER, "acp", "--provider", "mock")
    for name, face in ("lsp", LspFace(bench.place())), ("acp", acp):
        pairs = interleave(timed(face.turn), timed(native.turn), 100, warm_up=5, pause=0.03)
        yield row(f"A warm mock turn in `hostler {name}`", "in `hostler serve`", Goal(1.2, or_more=5), pairs)


def streams(bench):
    def streaming(count):
        server = Hostler(bench.place())
        sessions = [server.spawn(provider_config={"type": "mock", "delay_ms": 50}).session_id for _ in range(count)]
        process = psutil.Process(server.process.pid)

        def cpu():
            before = sum(process.cpu_times()[:4])
            for session_id in sessions:
                server.prompt("word " * 100, session_id)
            for _ in sessions:
                assert server.until_event("turn_completed")["status"] == "completed"
            return (sum(process.cpu_times()[:4]) - before) * 1000

        return cpu

    pairs = interleave(streaming(100), streaming(10), 3, warm_up=1)
    yield row("CPU for 100 mock sessions streaming at once", "10 sessions", Goal(12), pairs)


BENCHMARKS = [round_trip, memory, start, windows, faces, streams]
