"""`hostler serve`: the native protocol."""

from pathlib import Path

from hostler.rpc import Framing

from .connection import connect
from .methods import Methods, lane_of


async def serve(home: Path, framing: Framing) -> None:
    async with connect(home, framing) as connection:
        await connection.serve(Methods(connection, connection.notify).handlers(), lane_of)
