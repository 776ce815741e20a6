"""`hostler lsp`: hostler as a language server."""

from .server import LspFace

__all__ = ["LspFace"]
