"""One JSON-RPC server on stdio that runs any coding agent."""

__version__ = "0.1.0"
