"""Checking that processes have ended."""

import contextlib
from collections.abc import Iterable

import psutil

from hostler.testing.waiting import eventually


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def command_line(process: psutil.Process) -> str:
    try:
        return " ".join(process.cmdline())
    except (psutil.Error, OSError):  # Under Wine, of a process that is starting or ending.
        return ""


def kill_all(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def expect_gone(processes: list[psutil.Process]) -> None:
    """Wait for these to end by themselves. Survivors are killed, and fail the test."""
    try:
        eventually(lambda: not any(map(is_alive, processes)), seconds=30)
    except AssertionError:
        survivors = [command_line(process) for process in processes if is_alive(process)]
        kill_all(processes)
        raise AssertionError(f"still running: {survivors}") from None
