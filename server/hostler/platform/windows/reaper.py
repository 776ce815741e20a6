"""Runs a command inside hostler's Job Object, so that nothing it starts outlives hostler.

Usage: python -I -S reaper.py JOB_NAME COMMAND...
This process joins the job before it starts the command, so the command is never outside it, whenever hostler dies.
It uses ctypes, because pywin32 needs the `site` module.
"""

import ctypes
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes.wintypes import HANDLE, UINT

assert sys.platform == "win32"

_ASSIGN_AND_TERMINATE = 0x1 | 0x8
_THIS_PROCESS = HANDLE(-1)
_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.OpenJobObjectW.restype = HANDLE


@contextmanager
def _open_job(name: str) -> Iterator[HANDLE]:
    """A handle that stayed open here would keep the job alive without hostler."""
    job = HANDLE(_kernel32.OpenJobObjectW(_ASSIGN_AND_TERMINATE, False, name))
    if not job:
        raise ctypes.WinError(ctypes.get_last_error())
    try:
        yield job
    finally:
        _kernel32.CloseHandle(job)


def main(job_name: str, argv: list[str]) -> int:
    try:
        with _open_job(job_name) as job:
            if not _kernel32.AssignProcessToJobObject(job, _THIS_PROCESS):
                raise ctypes.WinError(ctypes.get_last_error())
        command = subprocess.Popen(argv, stdin=0, stdout=1, stderr=2)
    except OSError as error:
        print(f"Cannot run {argv[0]}: {error.strerror}", file=sys.stderr)
        return 127
    # With these closed, hostler sees the end of the command's output when the command closes it.
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    code = command.wait()
    with _open_job(job_name) as job:
        _kernel32.TerminateJobObject(job, UINT(code))  # This process ends too, with that code.
    return code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
