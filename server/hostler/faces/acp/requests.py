"""The parts of ACP's requests that hostler reads, and their native forms."""

import re
from base64 import b64encode
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Base64Bytes, ConfigDict, Field
from pydantic.alias_generators import to_camel

from hostler import protocol as p

from ..editor import Json


class Params(p.Model):
    model_config = ConfigDict(alias_generator=to_camel)


def _absolute(path: str) -> str:
    if not Path(path).is_absolute() or "\0" in path:
        raise ValueError("Must be an absolute path")
    return path


Folder = Annotated[str, AfterValidator(_absolute)]


class Initialize(Params):
    protocol_version: int
    client_capabilities: Json | None = None

    @property
    def shows_notices(self) -> bool:
        return self._offers("session", "notices")

    @property
    def shows_forms(self) -> bool:
        return self._offers("elicitation", "form")

    def _offers(self, group: str, name: str) -> bool:
        offered = (self.client_capabilities or {}).get(group)
        return isinstance(offered, dict) and isinstance(offered.get(name), dict)


class Pair(Params):
    name: str
    value: str


class McpServer(Params):
    type: Literal["stdio", "http"] = "stdio"
    name: str
    command: str = ""
    args: list[str] = Field(default_factory=list)
    env: list[Pair] = Field(default_factory=list)
    url: str = ""
    headers: list[Pair] = Field(default_factory=list)

    def native(self) -> p.McpServer:
        if self.type == "http":
            return p.HttpMcpServer(url=self.url, headers={pair.name: pair.value for pair in self.headers})
        return p.StdioMcpServer(command=self.command, args=self.args, env={pair.name: pair.value for pair in self.env})


class NewSession(Params):
    cwd: Folder
    mcp_servers: list[McpServer] | None = None

    def native_mcp_servers(self) -> dict[str, p.McpServer]:
        """ACP allows any name, but the CLIs build tool names from it, so other characters are replaced."""
        servers: dict[str, p.McpServer] = {}
        for server in self.mcp_servers or ():
            name = re.sub(r"[^A-Za-z0-9_-]", "_", server.name) or "mcp"
            servers[f"{name}_{len(servers)}" if name in servers else name] = server.native()
        return servers


class OneSession(Params):
    session_id: str


class LoadSession(NewSession, OneSession):
    pass


class ListSessions(Params):
    cwd: Folder | None = None
    cursor: str | None = None


class SetConfigOption(OneSession):
    config_id: Literal["model", "mode"]
    value: Annotated[str, Field(min_length=1)]


class SetMode(OneSession):
    mode_id: str


class Text(Params):
    type: Literal["text"]
    text: str

    def native(self) -> p.Input:
        return p.TextInput(text=self.text)


class Image(Params):
    type: Literal["image"]
    mime_type: str
    data: str

    def native(self) -> p.Input:
        return p.ImageInput(media_type=self.mime_type, data=self.data)


class Link(Params):
    type: Literal["resource_link"]
    uri: str

    def native(self) -> p.Input:
        """It may be a folder, a web page or a huge file, so the agent decides what to read."""
        return p.TextInput(text=_path_of(self.uri))


class Contents(Params):
    uri: str
    mime_type: str | None = None
    text: str | None = None
    blob: Base64Bytes = b""


class Resource(Params):
    type: Literal["resource"]
    resource: Contents

    def native(self) -> p.Input:
        contents = self.resource
        if contents.text is None and (contents.mime_type or "").startswith("image/"):
            return p.ImageInput(media_type=contents.mime_type or "", data=b64encode(contents.blob).decode())
        text = contents.blob.decode("utf-8-sig", "replace") if contents.text is None else contents.text
        return p.FileInput(path=_path_of(contents.uri), text=text)


class Prompt(OneSession):
    prompt: Annotated[list[Annotated[Text | Image | Link | Resource, Field(discriminator="type")]], Field(min_length=1)]


def _path_of(uri: str) -> str:
    """A fragment stays, because editors name a selection's lines there."""
    if not uri.startswith("file:///"):
        return uri
    from urllib.request import url2pathname  # It brings in an HTTP client, which most starts do not need.

    parts = urlsplit(uri)
    return url2pathname(parts.path) + (f"#{parts.fragment}" if parts.fragment else "")
