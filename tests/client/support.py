import inspect
from functools import partial

import anyio
import psutil


def on_both_loops(test):
    """Runs an async test on asyncio and on trio."""

    def run(backend, **fixtures):
        anyio.run(partial(test, **fixtures), backend=backend)

    names = ["backend", *inspect.signature(test).parameters]
    run.__signature__ = inspect.Signature([inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names])
    return run


def kill_server():
    """The one that this test has started last."""
    living = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    servers = [child for child in living if child.cmdline()[-2:] == ["hostler", "serve"]]
    max(servers, key=psutil.Process.create_time).kill()
