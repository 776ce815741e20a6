"""JSON-RPC over byte streams, for hostler's own stdio and for children that speak it."""

from .codec import RawJson, decode, dumps
from .errors import RpcError
from .framing import ContentLengthFraming, FrameError, Framing, LineFraming
from .peer import Peer
from .wire import Wire

__all__ = [
    "ContentLengthFraming",
    "FrameError",
    "Framing",
    "LineFraming",
    "Peer",
    "RawJson",
    "RpcError",
    "Wire",
    "decode",
    "dumps",
]
