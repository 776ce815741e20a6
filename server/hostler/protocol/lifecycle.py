"""The start of a connection."""

from .base import Model


class ClientInfo(Model):
    name: str
    version: str | None = None


class ServerInfo(Model):
    name: str
    version: str


class Limits(Model):
    max_message_bytes: int
    max_nesting: int
    max_queued_turns: int
    max_tool_output_bytes: int


class InitializeParams(Model):
    client_info: ClientInfo | None = None
    watch: bool | None = None
    """Also send `agent/changed` and `session/changed`, for changes by any server on this home."""


class InitializeResult(Model):
    server_info: ServerInfo
    protocol_version: int
    home: str
    client_id: str | None = None
    """Names this connection in `tool_requested`."""
    limits: Limits
    methods: list[str]
