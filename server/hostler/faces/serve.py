"""`hostler serve`: the native protocol."""

from pathlib import Path

from hostler.rpc import Framing

from .connection import connect
from .native import Native, lane_of


async def serve(home: Path, framing: Framing) -> None:
    async with connect(home, framing) as connection:
        native = Native(connection.sessions, connection.feeds(connection.notify), connection.dispatcher.stop_reading)
        await connection.serve(native.handlers(), lane_of)
