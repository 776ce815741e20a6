"""The owner's side of `reaper.py`: a Job Object, whose processes end when its last handle is closed."""

import secrets
import sys
from pathlib import Path
from typing import Any

import trio

if sys.platform != "win32":
    raise ImportError("Only for Windows")

import win32job

from .errors import os_errors
from .security import private_attributes

_GRACE_SECONDS = 2


class Tree:
    def __init__(self) -> None:
        name = f"hostler-{secrets.token_hex(16)}"
        with os_errors():
            create: Any = win32job.CreateJobObject  # Its stub says that it returns nothing.
            self._job = create(private_attributes(), name)
            limits = win32job.QueryInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation)
            limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation, limits)
        self.descriptors: list[int] = []
        self.reaper = [str(Path(__file__).with_name("reaper.py")), name]

    async def end(self, reaper: trio.Process) -> None:
        """Windows has no SIGTERM, so the end of stdin is what lets a CLI save its state."""
        assert reaper.stdin
        await reaper.stdin.aclose()
        with trio.move_on_after(_GRACE_SECONDS):
            await reaper.wait()
        # Until a process has gone, its files and its folder cannot be deleted. The reaper may also join the job late.
        while reaper.poll() is None or self._count():
            win32job.TerminateJobObject(self._job, 1)
            await trio.sleep(0.01)

    def close(self) -> None:
        self._job.Close()

    def _count(self) -> int:
        accounts = win32job.QueryInformationJobObject(self._job, win32job.JobObjectBasicAccountingInformation)
        return int(accounts["ActiveProcesses"])
