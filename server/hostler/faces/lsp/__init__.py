"""`hostler lsp`: hostler as a language server."""

from pathlib import Path

from hostler.protocol import MAX_MESSAGE_BYTES
from hostler.rpc import ContentLengthFraming

from ..connection import connect
from ..editor import Json
from ..native import lane_of
from .server import LanguageServer


async def serve_lsp(home: Path, defaults: Json) -> int:
    """Returns the exit code. `defaults` apply when the editor names neither an agent nor a provider."""
    async with connect(home, ContentLengthFraming(MAX_MESSAGE_BYTES)) as connection:
        server = LanguageServer(connection, defaults)
        await connection.serve(server.handlers(), lane_of)
    return server.exit_code
