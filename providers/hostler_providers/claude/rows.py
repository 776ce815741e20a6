"""The rows of a Claude Code transcript, as far as hostler reads them."""

from typing import Annotated, Any

from hostler.sdk import CamelFrame, Frame, Lenient
from pydantic import BeforeValidator, Field

from .frames import Block, Flag, PermissionDecision, Text, ToolDetails

# These hold nothing that the user or the model said.
BOOKKEEPING = frozenset(
    {
        *("agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob"),
        *("api-request-route", "api-request-shape", "atis-latch", "attribution-snapshot", "bridge-session"),
        *("call-started", "content-replacement", "cost-state", "custom-title", "file-history-delta"),
        *("file-history-snapshot", "last-prompt", "mode", "permission-mode", "pr-link", "progress"),
        *("queue-operation", "relocated", "summary", "tag", "tools-used", "worktree-state"),
    }
)


def _as_blocks(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


Blocks = Annotated[list[Block], BeforeValidator(_as_blocks)]


class Message(Frame):
    content: Blocks
    model: Text = ""


class Origin(Frame):
    kind: Text = "human"


class Assistant(Frame):
    message: Message


class User(CamelFrame):
    """A prompt, the results of tools, or something that Claude Code tells the model."""

    message: Message
    is_meta: Flag = False
    is_compact_summary: Flag = False
    origin: Lenient[Origin] = Field(default_factory=Origin)
    prompt_source: Text = ""
    row_source: Text = ""
    tool_use_result: Lenient[ToolDetails] = Field(default_factory=ToolDetails)
    tool_call_ended: Text = ""
    tool_denial_kind: Text = ""
    permission_decision: Lenient[PermissionDecision] = Field(default_factory=PermissionDecision)


class QueuedCommand(CamelFrame):
    """The attachment for a message that joined a running turn."""

    prompt: Blocks
    command_mode: Text = "prompt"
    is_meta: Flag = False
    origin: Lenient[Origin] = Field(default_factory=Origin)
