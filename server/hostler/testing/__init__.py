"""Tools for testing a provider through a real `hostler serve` process. Needs the `testing` extra."""

import pytest

# Before the imports below, so that a failing assertion in this package shows its values.
pytest.register_assert_rewrite("hostler.testing.contract", "hostler.testing.promises", "hostler.testing.server")

from hostler.testing.model import Proxy, Request, ScriptedModel  # noqa: E402
from hostler.testing.rig import ModelRig, Rig, ScriptedRig  # noqa: E402
from hostler.testing.server import RpcError, Server, clean_env  # noqa: E402
from hostler.testing.session import Session, Turn  # noqa: E402
from hostler.testing.steps import (  # noqa: E402
    Drop,
    Headers,
    Hold,
    HttpError,
    Pause,
    RawItem,
    Reasoning,
    Reset,
    Text,
    TokenLimit,
    ToolCall,
)
from hostler.testing.waiting import eventually  # noqa: E402

__all__ = [
    "Drop",
    "Headers",
    "Hold",
    "HttpError",
    "ModelRig",
    "Pause",
    "Proxy",
    "RawItem",
    "Reasoning",
    "Request",
    "Reset",
    "Rig",
    "RpcError",
    "ScriptedModel",
    "ScriptedRig",
    "Server",
    "Session",
    "Text",
    "TokenLimit",
    "ToolCall",
    "Turn",
    "clean_env",
    "eventually",
]
