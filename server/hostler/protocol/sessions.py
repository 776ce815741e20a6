"""Sessions: conversations with an agent."""

from typing import Annotated, Any, Literal

from pydantic import Field, SkipValidation
from typing_extensions import TypeAliasType

from .approvals import ApprovalRequested
from .base import OPEN, Model, Seq, Time
from .config import AgentConfig, Effort, ProviderChoice, TurnLimits
from .permissions import Permissions
from .tools import ClientTool, ToolRequested
from .turns import Usage

SessionStatus = TypeAliasType(
    "SessionStatus", Annotated[Literal["starting", "idle", "running", "waiting", "stopped"], OPEN]
)


class Session(Model):
    session_id: str
    agent_id: str
    workspace: str
    provider: str
    model: str | None = None
    override: ProviderChoice | None = None
    parent_session_id: str | None = None
    permissions: Permissions | None = None
    """Those in force: the session's own, over its agent's. So are `limits`."""
    limits: TurnLimits | None = None
    tools: list[ClientTool] | None = None
    tools_client_id: str | None = None
    """The client that gave `tools` last, and so runs their calls."""
    detached: bool | None = None
    worktree: str | None = None
    """The folder that it works in, if it has a checkout of its own. `workspace` is then where its work is applied."""
    usage: Usage | None = None
    """The total of its turns."""
    status: SessionStatus
    last_seq: int
    title: str | None = None
    created_at: Time
    updated_at: Time
    used_at: Time | None = None
    """When a prompt last came or a turn last completed, or else when it was created."""


class SessionParams(Model):
    session_id: str


class SessionResult(Model):
    session: Session


class SessionReadResult(SessionResult):
    pending_approvals: list[ApprovalRequested]
    pending_tool_calls: list[ToolRequested] | None = None


class SessionSettings(Model):
    """What a session sets for itself, over its agent's config. The agent's `deny` rules always hold."""

    model: str | None = None
    effort: Effort | None = None
    permissions: SkipValidation[Permissions] | None = None
    limits: SkipValidation[TurnLimits] | None = None
    tools: SkipValidation[list[ClientTool]] | None = None
    detached: bool | None = None
    """Runs in a worker process, which outlives its client and its server."""


class SessionUpdateParams(SessionParams):
    patch: dict[str, Any]
    """A JSON Merge Patch of `model`, `effort`, `permissions`, `limits`, `tools` and `detached`, as in a spawn."""


class SessionSpawnParams(SessionSettings):
    agent_id: str | None = None
    config: SkipValidation[AgentConfig] | None = None
    """In place of `agent_id`: uses the agent that an earlier spawn made from an equal config, else creates one."""
    workspace: str | None = None
    """In place of `agent_id`: uses this folder's own agent, and creates it at the first spawn."""
    override: SkipValidation[ProviderChoice] | None = None
    parent_session_id: str | None = None
    """Inherit this session's isolation and permissions. Unless `override` or `config` names a provider, inherit
    its provider choice too."""
    provider_session_id: str | None = None
    """Continue a conversation that was begun in the CLI itself. Its turns so far join the journal."""
    worktree: bool | None = None
    """Work in a checkout of its own, which starts from the workspace as it stands."""


class SessionResumeParams(SessionParams):
    after_seq: Seq | None = None
    """Send the events after this one. Default: from now."""


class SessionRenameParams(SessionParams):
    title: Annotated[str, Field(max_length=1000)] | None = None
    """Default: the start of the first prompt."""


class SessionDeleteParams(SessionParams):
    discard: bool | None = None
    """Delete it even if its worktree holds work that is not applied."""
    if_used_at: Time | None = None
    """The `used_at` that you last read. If the session has been used since, or is in a turn, this is a `conflict`."""


class SessionCompactParams(SessionParams):
    instructions: str | None = None
    """What the summary should keep."""


class SessionListParams(Model):
    agent_id: str | None = None
    workspace: str | None = None
    by_last_use: bool | None = None
    """Order by `used_at`. Default: by `created_at`."""
    cursor: str | None = None
    limit: Annotated[int, Field(ge=1)] | None = None
    """Default 100; a page holds at most 1,000."""


class SessionListResult(Model):
    sessions: list[Session]
    next_cursor: str | None = None


class SessionSwitchParams(SessionParams):
    override: SkipValidation[ProviderChoice] | None = None
    """Absent for the agent's own choice. With no `provider` it changes only the fields that it has, and null resets
    one. With the present provider it also resets `model`. With another provider it replaces the whole override."""
    handoff: bool | None = None
    """With false the new provider is told nothing of earlier turns."""


class SessionForkParams(SessionParams):
    override: SkipValidation[ProviderChoice] | None = None
    before_turn_id: str | None = None
    """Leave out this turn and all later ones. Files are not changed."""
    worktree: bool | None = None
    """Work in a checkout of its own, which starts from the source's files as they stand."""


class SessionLaunchResult(Model):
    argv: list[str]
    env: dict[str, str]
    """Additions to the environment. Never a key."""
    unset_env: list[str] | None = None
    cwd: str


class FileReadParams(SessionParams):
    path: str
    """A path that a `file` event announced."""


class FileReadResult(Model):
    media_type: str
    data: str
    """Base64."""


class SessionReadableParams(SessionParams):
    paths: Annotated[list[str], Field(max_length=1000)]
    """Absolute, or relative to the folder that the session works in."""


class ReadableFile(Model):
    path: str
    """As it was given."""
    name: str
    """Relative to the folder that the session works in, with symlinks resolved."""
    withheld: bool | None = None
    """It may hold secrets: it is a `.env` file, or git ignores it. Do not show its text."""


class SessionReadableResult(Model):
    files: list[ReadableFile]


class SessionChanged(Model):
    session_id: str
    session: Session | None = None
    """Absent when it was deleted."""
