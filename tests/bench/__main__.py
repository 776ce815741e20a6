"""Prints each figure beside its peer, as a Markdown table. Usage: make bench [ARGS="NAME..."]"""

import multiprocessing
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.bench import (
    chats,
    control,
    detached,
    fairness,
    providers,
    sandbox,
    scale,
    search,
    server,
    transcripts,
    undo,
    worktrees,
)
from tests.bench.drivers import Bench
from tests.bench.measure import HEADER

BENCHMARKS = {
    each.__name__: each
    for module in (
        providers,
        control,
        server,
        fairness,
        scale,
        undo,
        sandbox,
        detached,
        search,
        chats,
        transcripts,
        worktrees,
    )
    for each in module.BENCHMARKS
}


def run(name):
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        for row in BENCHMARKS[name](Bench(Path(folder), stack)):
            print(row, flush=True)


if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"There is no benchmark {unknown.pop()}. There are: {', '.join(BENCHMARKS)}.")
print(HEADER, flush=True)
for name in sys.argv[1:] or BENCHMARKS:
    # In a process of its own, so that none inherits another's memory.
    (process := multiprocessing.get_context("fork").Process(target=run, args=[name])).start()
    process.join()
    if process.exitcode:
        sys.exit(process.exitcode)
