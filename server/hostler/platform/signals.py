"""The signals that ask a server to exit."""

import signal
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager

import trio


def exit_signals() -> AbstractContextManager[AsyncIterator[int]]:
    """SIGINT and SIGHUP stay ignored if the parent ignored them, as nohup does and a client that handles Ctrl-C."""
    heeded = [number for number in (signal.SIGINT, signal.SIGHUP) if signal.getsignal(number) != signal.SIG_IGN]
    return trio.open_signal_receiver(signal.SIGTERM, *heeded)
