"""The typed Python client."""

from hostler.rpc import RpcError

from .client import Client, Disconnected, Notification
from .process import connect

__all__ = ["Client", "Disconnected", "Notification", "RpcError", "connect"]
