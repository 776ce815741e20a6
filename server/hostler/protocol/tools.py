"""The app's own tools, which it lends to an agent."""

from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypeAliasType

from .base import OPEN, TAGGED, Model
from .turns import ImageInput, TextInput

APP_SERVER = "app"
"""The name of the MCP server on which a provider finds them."""

ToolContent = TypeAliasType("ToolContent", Annotated[TextInput | ImageInput, TAGGED, OPEN])


class ClientTool(Model):
    name: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,47}$")]
    description: str
    input_schema: dict[str, Any]
    """A JSON Schema for an object."""
    optional: bool | None = None
    """The session can do without it. It is left out where the provider cannot take it, and a list of only such tools
    does not replace one that has others."""


class ToolRequested(Model):
    """The model calls one of the app's tools, and waits for `tool/respond`."""

    type: Literal["tool_requested"] = "tool_requested"
    call_id: str
    name: str
    input: dict[str, Any]
    client_id: str
    """Only the client that got this id from `initialize` runs the call."""


class ToolResolved(Model):
    """Exactly one follows each `tool_requested`."""

    type: Literal["tool_resolved"] = "tool_resolved"
    call_id: str
    output: list[ToolContent] | None = None
    error: str | None = None


class ToolRespondParams(Model):
    session_id: str
    call_id: str
    output: str | list[ToolContent] | None = None
    error: str | None = None
    """In place of `output`: what went wrong. The model is told."""
