"""`hostler acp`: hostler as an agent of the Agent Client Protocol, version 1."""

from pathlib import Path

from hostler.protocol import MAX_MESSAGE_BYTES
from hostler.rpc import LineFraming

from ..connection import connect
from ..editor import Editor, Json
from .agent import Agent


async def serve_acp(home: Path, settings: Json, default_provider: str | None) -> None:
    async with connect(home, LineFraming(MAX_MESSAGE_BYTES)) as connection:
        await connection.serve(Agent(Editor(connection, default_provider), settings).handlers())
