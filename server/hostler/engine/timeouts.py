"""The waits that a server's environment can change."""

import os


class Timeouts:
    def __init__(self) -> None:
        self.idle = _seconds("HOSTLER_IDLE_SECONDS", 600)
        self.handshake = _seconds("HOSTLER_HANDSHAKE_SECONDS", 300)


def _seconds(variable: str, default: float) -> float:
    try:
        if (seconds := float(os.environ.get(variable) or default)) > 0:
            return seconds
    except ValueError:
        pass
    raise SystemExit(f"{variable} must be a number of seconds above 0.")
