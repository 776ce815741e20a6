"""Keeps each running sandbox's baseline on disk, so that its workspace is disarmed however the server ends."""

import json
import math
import os
import secrets
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO

import trio

from .baseline import Baseline
from .disarm import Disarming
from .search import Search

_FOLDER = "sandboxes"
# A record is touched at each look. If the machine went down, the agent may have run for this long after the last.
_UNRECORDED_SECONDS = 120


class Record:
    """Its lock is held by the server and by the sandbox's reaper, so it is free only when the agent has gone."""

    def __init__(self, path: Path, file: IO[str]) -> None:
        self.path = path
        self.lock = file.fileno()

    def touch(self) -> None:
        os.utime(self.lock)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


@asynccontextmanager
async def recorded(baseline: Baseline) -> AsyncIterator[Record]:
    """During the block a shell waits for this server's death. The record stays unless it is removed."""
    if sys.platform != "linux":
        raise NotImplementedError
    path = Path(baseline.home, _FOLDER, secrets.token_hex(16))
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with path.open("x") as file:
        _lock(file, wait=True)
        json.dump(asdict(baseline), file)
        file.flush()
        argv = ["/bin/sh", "-c", 'read _; exec "$@"', "sh", sys.executable, "-P", "-m", __package__, str(path)]
        quiet = subprocess.DEVNULL
        with trio.CancelScope(shield=True):
            witness = await trio.lowlevel.open_process(
                argv, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True
            )
        try:
            yield Record(path, file)
        finally:
            assert witness.stdin
            witness.kill()
            with trio.CancelScope(shield=True):
                await witness.stdin.aclose()
                await witness.wait()


def finish_after_kill(path: Path) -> None:
    with suppress(FileNotFoundError), path.open() as file:
        _lock(file, wait=True)
        _finish(path, Baseline(**json.load(file)), math.inf)


def finish_abandoned(home: Path, workspace: Path) -> list[Disarming]:
    """For sandboxes that died with their witness, as in a power cut. What they left must not pass for the user's."""
    done = []
    for path in (home / _FOLDER).glob("*"):
        with suppress(FileNotFoundError, BlockingIOError, ValueError), path.open() as file:
            baseline = Baseline(**json.load(file))
            if workspace.is_relative_to(baseline.workspace) or Path(baseline.workspace).is_relative_to(workspace):
                _lock(file, wait=False)
                done.append(_finish(path, baseline, os.fstat(file.fileno()).st_mtime + _UNRECORDED_SECONDS))
    return done


def _lock(file: IO[str], *, wait: bool) -> None:
    if sys.platform != "linux":
        raise NotImplementedError
    import fcntl

    fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def _finish(path: Path, baseline: Baseline, until: float) -> Disarming:
    disarming = Disarming(baseline, set(), until)
    disarming.run(Search(Path(baseline.workspace)))
    if not disarming.failures:
        path.unlink(missing_ok=True)
    return disarming
