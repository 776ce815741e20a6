"""`hostler acp`: hostler as an agent of the Agent Client Protocol, version 1."""

from .agent import AcpFace

__all__ = ["AcpFace"]
