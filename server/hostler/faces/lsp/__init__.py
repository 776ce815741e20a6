"""`hostler lsp`: hostler as a language server."""

from pathlib import Path

from hostler.protocol import MAX_MESSAGE_BYTES
from hostler.rpc import ContentLengthFraming

from ..connection import connect
from ..editor import Editor
from ..methods import lane_of
from .server import LanguageServer


async def serve_lsp(home: Path, default_provider: str | None) -> int:
    """Returns the exit code."""
    async with connect(home, ContentLengthFraming(MAX_MESSAGE_BYTES)) as connection:
        server = LanguageServer(Editor(connection, default_provider))
        await connection.serve(server.handlers(), lane_of)
    return server.exit_code
