"""Claude Code, over stream-json and its control protocol."""

from .provider import Claude

__all__ = ["Claude"]
