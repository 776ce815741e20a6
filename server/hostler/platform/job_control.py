"""Ctrl-Z, for a program that reads it as a key."""

import os
import signal
import sys


def suspend() -> None:
    """Returns when the shell resumes this job. Call it in the main thread: another one runs on for a moment."""
    if sys.platform != "win32":
        os.kill(0, signal.SIGTSTP)
