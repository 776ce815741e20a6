"""Tools for testing a provider through a real `hostler serve` process. Needs the `testing` extra."""

import pytest

# Before the imports below, so that a failing assertion in this package shows its values.
pytest.register_assert_rewrite("hostler.testing.contract", "hostler.testing.promises", "hostler.testing.server")

from hostler.testing.rig import ModelRig, Rig  # noqa: E402
from hostler.testing.server import RpcError, Server, clean_env  # noqa: E402
from hostler.testing.session import Session, Turn  # noqa: E402
from hostler.testing.waiting import eventually  # noqa: E402

__all__ = ["ModelRig", "Rig", "RpcError", "Server", "Session", "Turn", "clean_env", "eventually"]
