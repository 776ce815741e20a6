"""Finding the workers of a test's home, which are nobody's children."""

import psutil
from hostler.testing import eventually
from hostler.testing.processes import command_line, expect_gone, is_alive, kill_all


def workers(home, session_id=""):
    """Those that are starting count too."""
    mark = f"-m hostler.worker {home} {session_id}"
    found = [process for process in psutil.process_iter() if mark in command_line(process)]
    # The go-between has the same words, and so has a worker's child until it executes its program.
    return [one for one in found if "go_between.py" not in command_line(one) and is_alive(one) and _leads(one, found)]


def _leads(process, others):
    try:
        return process.ppid() not in {other.pid for other in others}
    except psutil.NoSuchProcess:
        return False


def worker_of(session):
    (worker,) = eventually(lambda: workers(session.server.home, session.id), "the worker")
    return worker


def end_workers(home):
    """For the end of a test, after its servers have exited."""
    found = workers(home)
    kill_all(found)
    expect_gone(found)
