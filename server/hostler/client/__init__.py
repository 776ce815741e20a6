"""The typed Python client."""

from .client import Client, Disconnected, Notification
from .process import connect

__all__ = ["Client", "Disconnected", "Notification", "connect"]
