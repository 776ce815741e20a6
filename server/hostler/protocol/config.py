"""An agent's config."""

from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypeAliasType

from .base import OPEN, TAGGED, Model
from .permissions import Permissions

Effort = TypeAliasType("Effort", Annotated[Literal["low", "medium", "high", "xhigh", "max"], OPEN])
EFFORTS: tuple[Effort, ...] = ("low", "medium", "high", "xhigh", "max")

# Each provider owns its variant: the server validates it through the registry, and the schema lists those built in.
ProviderConfig = TypeAliasType("ProviderConfig", dict[str, Any])


class StdioMcpServer(Model):
    """An MCP server that the provider starts."""

    type: Literal["stdio"] = "stdio"
    command: str
    args: list[str] | None = None
    env: dict[str, str] | None = None
    timeout_seconds: Annotated[int, Field(ge=1, le=86_400)] | None = None
    """How long one tool call may take. Default: the CLI's own limit."""


class HttpMcpServer(Model):
    """An MCP server that the provider reaches over HTTP."""

    type: Literal["http"] = "http"
    url: str
    headers: dict[str, str] | None = None
    timeout_seconds: Annotated[int, Field(ge=1, le=86_400)] | None = None
    """How long one tool call may take. Default: the CLI's own limit."""


McpServer = TypeAliasType("McpServer", Annotated[StdioMcpServer | HttpMcpServer, TAGGED, OPEN])


class NoIsolation(Model):
    """The provider runs as the user, with the user's files and login."""

    type: Literal["none"] = "none"


class BubblewrapIsolation(Model):
    """The provider sees its workspace alone and holds no real key. Linux only."""

    type: Literal["bubblewrap"] = "bubblewrap"
    network: bool | None = None
    """Gives it the network. Otherwise it reaches only the key gateway."""


Isolation = TypeAliasType("Isolation", Annotated[NoIsolation | BubblewrapIsolation, TAGGED, OPEN])


class Endpoint(Model):
    """An API that is compatible with the provider's own, such as a local Ollama."""

    base_url: str
    api_key_env: str | None = None
    """The environment variable that holds the key."""
    api_key_name: str | None = None
    """The name of a key that `hostler key set` put in the OS keyring."""


class TurnLimits(Model):
    """Past one of these a turn fails with `limit`. Time spent waiting for a person does not count."""

    seconds: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    tool_calls: Annotated[int, Field(ge=0)] | None = None
    tokens: Annotated[int, Field(ge=1)] | None = None
    """Input and output together."""
    cost_usd: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None


class WorktreeConfig(Model):
    """How a new worktree is made ready."""

    copy_ignored: list[str] | None = None
    """Patterns, as in `.gitignore`, of the ignored files to copy into it, such as `.env`."""
    setup: str | None = None
    """A command that `sh -c` runs in it before the first turn, such as `npm ci`."""


class ProviderChoice(Model):
    """Which provider runs, and how."""

    provider: str | None = None
    model: str | None = None
    """Default: `HOSTLER_DEFAULT_MODEL_<PROVIDER>`, else the CLI's own."""
    effort: Effort | None = None
    custom_args: str | None = None
    """Extra arguments for the CLI, split by POSIX shell quoting with no expansion."""
    endpoint: Endpoint | None = None
    provider_config: ProviderConfig | None = None
    """The provider's own options. Its `type` is the provider's name."""


class AgentConfig(ProviderChoice):
    """All that defines an agent. As returned by the server it always has `provider` and `provider_config`."""

    workspace: str
    """The absolute path of the folder that the agent works in."""
    name: str | None = None
    agent_class: str | None = None
    """Agents of one class share the instructions and skills in `classes/<agent_class>/` under the home."""
    include_directories: list[str] | None = None
    """More folders that the agent may read, and whose instructions and skills it gets."""
    mcp_servers: dict[str, McpServer] | None = None
    env: dict[str, str] | None = None
    """Variables for the provider. They are stored as typed, so keep secrets out."""
    unset_env: list[str] | None = None
    """Inherited variables that the provider must not see."""
    skills: list[str] | None = None
    """The skills to offer. Default: all that the include roots hold."""
    memory: bool | None = None
    """Whether what it learns lasts between sessions. Default: true, but false for a spawned config with no `name`."""
    isolation: Isolation | None = None
    permissions: Permissions | None = None
    """Without it, each CLI follows its own settings and `provider_config`."""
    limits: TurnLimits | None = None
    worktree: WorktreeConfig | None = None
    fallbacks: list[ProviderChoice] | None = None
    """Tried in order when a turn fails with `rate_limit`, `overloaded` or `auth`."""
