"""The items of a Codex thread, as far as hostler reads them."""

from typing import Annotated, Any, Literal, TypeAlias

from hostler.sdk import CamelFrame, Frame, Lenient
from pydantic import Field


class BaseItem(CamelFrame):
    id: str


class UserInput(Frame):
    text: Lenient[str] = ""


class UserMessage(BaseItem):
    type: Literal["userMessage"]
    content: Lenient[list[UserInput]] = Field(default_factory=list)


class PassingQuestion(Frame):
    title: str
    options: list[str] | None = None


class AgentMessage(BaseItem):
    type: Literal["agentMessage", "plan"]
    text: str
    questions: Lenient[list[PassingQuestion] | None] = None


class Reasoning(BaseItem):
    type: Literal["reasoning"]
    summary: list[str] | None = None
    content: list[str] | None = None


class ContextCompaction(BaseItem):
    type: Literal["contextCompaction"]


class BaseTool(BaseItem):
    status: Lenient[str] = ""


class CommandExecution(BaseTool):
    type: Literal["commandExecution"]
    command: str
    cwd: str | None = None
    aggregated_output: str | None = None
    exit_code: int | None = None


class ChangeKind(Frame):
    type: Literal["add", "delete", "update"]
    move_path: str | None = None


class Change(Frame):
    path: str
    kind: ChangeKind
    diff: str
    """Hunks for an update, and otherwise the file's text."""


class FileChange(BaseTool):
    type: Literal["fileChange"]
    changes: list[Change]


class McpContent(Frame):
    type: Lenient[str] = ""
    text: Lenient[str | None] = None


class McpResult(CamelFrame):
    content: list[McpContent]
    structured_content: Any = None


class McpError(Frame):
    message: str


class McpToolCall(BaseTool):
    type: Literal["mcpToolCall"]
    server: str
    tool: str
    arguments: Lenient[dict[str, Any] | None] = None
    result: McpResult | None = None
    error: McpError | None = None


class DynamicToolCall(BaseTool):
    type: Literal["dynamicToolCall"]
    tool: str
    arguments: Lenient[dict[str, Any] | None] = None


class WebSearch(BaseTool):
    type: Literal["webSearch"]
    query: Lenient[str] = ""
    action: Lenient[dict[str, Any] | None] = None


class ImageView(BaseTool):
    type: Literal["imageView"]
    path: str


class ImageGeneration(BaseTool):
    type: Literal["imageGeneration"]
    revised_prompt: str | None = None
    saved_path: str | None = None
    failure: Any = None


class CollabAgentToolCall(BaseTool):
    type: Literal["collabAgentToolCall"]
    tool: str
    prompt: str | None = None
    receiver_thread_ids: list[str] | None = None


class SubAgentActivity(BaseTool):
    type: Literal["subAgentActivity"]
    kind: str
    agent_path: str
    agent_thread_id: str


class Sleep(BaseTool):
    type: Literal["sleep"]
    duration_ms: float


Tool: TypeAlias = (
    CommandExecution
    | FileChange
    | McpToolCall
    | DynamicToolCall
    | WebSearch
    | ImageView
    | ImageGeneration
    | CollabAgentToolCall
    | SubAgentActivity
    | Sleep
)
Item: TypeAlias = Annotated[
    UserMessage | AgentMessage | Reasoning | ContextCompaction | Tool, Field(discriminator="type")
]
