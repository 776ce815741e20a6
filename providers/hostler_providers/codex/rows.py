"""The rows of a rollout, which is Codex's transcript. Its tools are brought into the form that they have live."""

import shlex
from pathlib import PurePath
from typing import Any, Literal
from urllib.parse import unquote

from hostler.sdk import Frame, Lenient
from pydantic import Field
from pydantic.alias_generators import to_camel

from . import items
from .frames import Json

KINDS = frozenset(
    {
        *("compacted", "dynamic_tools_updated", "event_msg", "inter_agent_communication"),
        *("inter_agent_communication_metadata", "realtime_item", "response_item", "security_risk_score"),
        *("session_meta", "token_usage_record", "turn_context", "world_state"),
    }
)

_EXTENSIONS = {"web.search": "webSearch", "image_gen.generation": "imageGeneration", "clock.sleep": "sleep"}


class Base(Frame):
    """The rollout that holds the turns before a fork or a rewind."""

    rollout_id: str = Field(alias="thread_id")
    end_byte_offset: int


class Meta(Frame):
    """The first row."""

    cwd: str
    timestamp: Lenient[str] = ""
    source: Any = None
    history_mode: Lenient[str] = "legacy"
    history_base: Base | None = None
    forked_from_id: Lenient[str] = ""

    @property
    def is_legacy(self) -> bool:
        return self.history_mode == "legacy"

    @property
    def is_users(self) -> bool:
        return not (isinstance(self.source, dict) and self.source.keys() & {"subagent", "internal"})


class Part(Frame):
    type: Lenient[str] = ""
    text: Lenient[str] = ""


class Message(Frame):
    content: list[Part]


class _Command(Frame):
    command: list[str]
    cwd: str = ""


class _Change(Frame):
    type: Literal["add", "delete", "update"]
    content: str = ""
    unified_diff: str = ""
    move_path: str | None = None


class _Changes(Frame):
    changes: dict[str, _Change]


class _Live(Frame):
    item: items.Tool = Field(discriminator="type")


def saved_tool(item: Json) -> items.Tool:
    """Raises ValidationError for one that hostler does not know."""
    kind = str(item.get("type"))
    live: Json = {"type": kind[:1].lower() + kind[1:]}
    match kind:
        case "CommandExecution":
            command = _Command.model_validate(item)
            live |= {"command": shlex.join(command.command), "cwd": _path_of(command.cwd)}
        case "FileChange":
            live["changes"] = [
                {"path": path, "kind": change.model_dump(), "diff": change.content or change.unified_diff}
                for path, change in sorted(_Changes.model_validate(item).changes.items())
            ]
        case "ImageView":
            live["path"] = _path_of(str(item.get("path")))
        case "CollabAgentToolCall":
            live["tool"] = to_camel(str(item.get("tool")))
        case "Extension":
            live["type"] = _EXTENSIONS.get(str(item.get("kind")))
    return _Live.model_validate({"item": item | live}).item


def _path_of(uri: str) -> str:
    if not uri.startswith("file://"):
        return uri
    path = unquote(uri.removeprefix("file://"))
    return str(PurePath(path[1:])) if PurePath(path[1:]).drive.endswith(":") else path  # As in file:///C:/x.
