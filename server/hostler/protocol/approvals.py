"""Approvals and questions."""

from typing import Annotated, Any, Literal

from typing_extensions import TypeAliasType

from .base import OPEN, Model
from .permissions import Mode, Rule
from .turns import FileChange

ApprovalKind = TypeAliasType(
    "ApprovalKind",
    Annotated[Literal["command", "edit", "read", "search", "mcp", "subagent", "question", "plan", "other"], OPEN],
)
Decision = TypeAliasType("Decision", Annotated[Literal["allow", "allow_session", "deny"], OPEN])
RuleScope = TypeAliasType("RuleScope", Annotated[Literal["session", "agent"], OPEN])
Resolution = TypeAliasType("Resolution", Annotated[Literal["allow", "allow_session", "deny", "cancelled"], OPEN])


class QuestionOption(Model):
    label: str
    description: str | None = None


class Question(Model):
    id: str
    text: str
    header: str | None = None
    options: list[QuestionOption]
    """Suggestions. An answer may be any text."""
    multiple: bool | None = None


class ApprovalRequested(Model):
    """The provider waits for `approval/respond`."""

    type: Literal["approval_requested"] = "approval_requested"
    approval_id: str
    kind: ApprovalKind
    title: str
    item_id: str | None = None
    command: str | None = None
    detail: str | None = None
    """The reason given, or the plan to approve, as Markdown."""
    changes: list[FileChange] | None = None
    questions: list[Question] | None = None
    paths: list[str] | None = None
    """The files or folders that it reads or changes."""
    server: str | None = None
    """The MCP server that has the tool."""
    tool: str | None = None
    """The tool's name on that server, or else in the CLI."""
    input: dict[str, Any] | None = None
    suggested_rules: list[Rule] | None = None
    """The `allow` rules that together would cover this request. Offer "always allow" only if there are some."""
    decisions: list[Decision] | None = None
    """The decisions to offer. A plan or a question has no `allow_session`. Absent in old journals."""


class ApprovalResolved(Model):
    """Exactly one follows each request."""

    type: Literal["approval_resolved"] = "approval_resolved"
    approval_id: str
    decision: Resolution
    message: str | None = None
    answers: dict[str, list[str]] | None = None
    add_rules: RuleScope | None = None
    """Where the request's `suggested_rules` were added."""


class PermissionDecided(Model):
    """`permissions` answered a request, so nobody was asked."""

    type: Literal["permission_decided"] = "permission_decided"
    decision: Literal["allow", "deny"]
    mode: Mode | None = None
    """Absent if the CLI's own settings are in force."""
    rule: Rule | None = None
    """The rule that decided. Absent if the mode did."""
    kind: ApprovalKind
    title: str
    item_id: str | None = None
    command: str | None = None
    paths: list[str] | None = None


class ApprovalRespondParams(Model):
    session_id: str
    approval_id: str
    decision: Decision
    """`allow_session` also covers the same request later in this session."""
    message: str | None = None
    """Why it is denied. It reaches the model where the CLI has a way."""
    answers: dict[str, list[str]] | None = None
    """The chosen labels, or free text, by question id."""
    add_rules: RuleScope | None = None
    """With `allow`: adds the request's `suggested_rules` to the permissions of the session or of its agent."""
