"""What a worktree of 30,000 files costs."""

import itertools
import os
import shutil
from pathlib import Path

from tests.bench import undo
from tests.bench.drivers import Hostler
from tests.bench.measure import Goal, interleave, row, timed
from tests.undo.user import size_of


def worktree(bench):
    place, numbers = undo.large_repository(bench), itertools.count()
    undo.run(place, "git", "gc", "--quiet")  # As a clone has it, which is git's quickest case.
    server, config = Hostler(place), {"workspace": str(place.workspace), "provider": "mock"}
    borrowed = []

    def spawn():
        server.session_id = server.call("session/spawn", config=config, worktree=True)["session"]["session_id"]

    def spawn_and_run():
        spawn()
        server.turn()

    def ours(action):
        def sample():
            os.sync()
            elapsed = timed(action)()
            checkout = Path(server.call("session/read", session_id=server.session_id)["session"]["worktree"])
            borrowed.append(
                (size_of(checkout / ".git/objects") / 1024, size_of(place.workspace / ".git/objects") / 1024)
            )
            server.call("session/delete", session_id=server.session_id)
            return elapsed

        return sample

    def peer():
        folder = place.user_home / f"linked-{next(numbers)}"
        os.sync()
        elapsed = timed(undo.run, place, "git", "worktree", "add", "--detach", folder)()
        shutil.rmtree(folder)
        return elapsed

    git = "`git worktree add`"
    yield row("A session with a worktree of 30,000 files", git, Goal(1.5), interleave(ours(spawn), peer, 7, warm_up=1))
    yield row("The same, to the end of its first turn", git, None, interleave(ours(spawn_and_run), peer, 5, warm_up=0))
    yield row("The history in that worktree", "the repository's", Goal(0.01), borrowed, "KiB")


BENCHMARKS = [worktree]
