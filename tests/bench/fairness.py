"""What one piece of work costs the rest: idle windows, and requests that arrive meanwhile."""

import base64
import os
import sqlite3
import sys
import threading
import time
from pathlib import Path

from tests.bench.drivers import Hostler, Pipe
from tests.bench.measure import Goal, interleave, row, timed

LONGEST_WAIT = Goal(or_more=300)


def scheduled(pid):
    """The milliseconds that a process's threads have run, and how many times they were given a processor."""
    threads = [path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(each[0]) for each in threads) / 1e6, sum(int(each[2]) for each in threads)


def idle_sessions(bench):
    def beside_a_stream(count):
        streaming = Hostler(place := bench.place()).spawn(provider_config={"type": "mock", "delay_ms": 10})
        idle = Hostler(place)
        for _ in range(count):
            idle.spawn().turn()
        time.sleep(12)  # Until trio's spare threads have ended, and taken their figures with them.

        def cpu():
            before = scheduled(idle.process.pid)[0]
            streaming.turn("word " * 300)
            return scheduled(idle.process.pid)[0] - before

        return cpu

    pairs = interleave(beside_a_stream(100), beside_a_stream(10), 5, warm_up=1)
    yield row("CPU of a window with 100 idle sessions, while another streams for 3 s", "with 10", Goal(2), pairs)


def wake_ups(bench):
    ours = Hostler(bench.place()).spawn()
    peer = Pipe(bench.place(), sys.executable, "-c", "import trio; trio.run(trio.sleep_forever)")
    ours.turn()
    time.sleep(12)

    def each_second(pid):
        before = scheduled(pid)[1]
        time.sleep(5)
        return max(0, scheduled(pid)[1] - before) / 5

    pairs = interleave(lambda: each_second(ours.process.pid), lambda: each_second(peer.process.pid), 3, warm_up=0)
    yield row("Wake-ups with one idle session", "an empty trio loop", Goal(or_more=1), pairs, "a second")


def longest_wait(server, session_id, is_over):
    """Reads a session over and over until `is_over(messages)`, and gives the slowest answer."""
    waits, messages = [], []
    while not (waits and is_over(messages)):
        started = time.perf_counter()
        request_id = server.send("session/read", session_id=session_id)
        while (message := server.read()).get("id") != request_id:
            messages.append(message.get("id"))
        assert "result" in message, message
        waits.append((time.perf_counter() - started) * 1000)
        time.sleep(0.005)
    return max(waits)


def for_seconds(seconds):
    deadline = time.monotonic() + seconds
    return lambda _: time.monotonic() > deadline


def behind_a_fork(bench):
    server = Hostler(place := bench.place())
    other, pictures = server.spawn().session_id, server.spawn().session_id
    for _ in range(50):
        image = {"type": "image", "media_type": "image/png", "data": base64.b64encode(os.urandom(3_000_000)).decode()}
        server.send("turn/start", session_id=pictures, input=[image])
        assert server.until_event("turn_completed")["status"] == "completed"
    window = Hostler(place).spawn()

    def fork():
        return server.send("session/fork", session_id=pictures)

    def finish():
        """Deleting the fork leaves the store as it was, and ends the replay of its events."""
        (newest, *_) = server.call("session/list")["sessions"]
        assert newest["session_id"] not in (other, pictures, window.session_id), "the fork failed"
        server.call("session/delete", session_id=newest["session_id"])

    def in_the_same_window():
        request_id = fork()
        wait = longest_wait(server, other, lambda ids: request_id in ids)
        finish()
        return wait

    def in_another_window():
        request_id = fork()
        forking = threading.Thread(target=server.until, args=[lambda message: message.get("id") == request_id])
        forking.start()
        waits = [timed(window.turn)()]
        while forking.is_alive():
            waits.append(timed(window.turn)())
        finish()
        return max(waits)

    behind = "behind a fork of 50 images of 3 MB"
    pairs = interleave(in_the_same_window, lambda: longest_wait(server, other, for_seconds(1)), 3, warm_up=0, pause=1)
    yield row(f"The longest wait of a read, {behind}", "with no fork", LONGEST_WAIT, pairs)
    pairs = interleave(in_another_window, lambda: max(timed(window.turn)() for _ in range(50)), 3, warm_up=0, pause=1)
    yield row(f"The longest mock turn in another window, {behind}", "with no fork", LONGEST_WAIT, pairs)


def behind_a_lock(bench):
    server = Hostler(place := bench.place())
    other = server.spawn().session_id
    server.spawn().turn()

    def while_locked():
        database = sqlite3.connect(place.user_home / ".hostler/hostler.db", check_same_thread=False)
        database.execute("BEGIN IMMEDIATE")
        threading.Timer(2.5, database.close).start()
        server.prompt()
        wait = longest_wait(server, other, for_seconds(2))
        assert server.until_event("turn_completed")["status"] == "completed"
        return wait

    pairs = interleave(while_locked, lambda: longest_wait(server, other, for_seconds(2)), 3, warm_up=0)
    work = "The longest wait of a read, while a prompt waits for another process's write lock"
    yield row(work, "with no lock", LONGEST_WAIT, pairs)


BENCHMARKS = [idle_sessions, wake_ups, behind_a_fork, behind_a_lock]
