"""Ends this process if a block takes too long, even inside a regular expression."""

import faulthandler
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def exit_after(cpu_seconds: float) -> Iterator[None]:
    if sys.platform == "win32":
        # This timer counts the clock's time, of which a busy machine needs more.
        with open(os.devnull, "w", encoding="utf-8") as nowhere:  # noqa: PTH123
            faulthandler.dump_traceback_later(3 * cpu_seconds, exit=True, file=nowhere)
            try:
                yield
            finally:
                faulthandler.cancel_dump_traceback_later()
    else:
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)  # The signal's default action ends the process.
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
