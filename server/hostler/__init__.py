"""One JSON-RPC server on stdio that runs any coding agent."""

from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from hostler.client import run as run
else:

    def __getattr__(name):
        # Every module of hostler imports this one, and only a program that calls `run` needs the client.
        if name == "run":
            from hostler.client import run

            return run
        raise AttributeError(f"module 'hostler' has no attribute {name!r}")
