"""The typed Python client, for asyncio and trio, and `run` for plain code."""

from hostler.rpc import RpcError

from .blocking import run
from .callbacks import Answer
from .client import Client, connect
from .connection import Disconnected, Notification
from .session import Result, Session, TurnFailed

__all__ = [
    "Answer",
    "Client",
    "Disconnected",
    "Notification",
    "Result",
    "RpcError",
    "Session",
    "TurnFailed",
    "connect",
    "run",
]
