"""Providers as a client sees them."""

from typing import Annotated, Any, Literal

from typing_extensions import TypeAliasType

from .base import OPEN, Model

MemoryRoute = TypeAliasType("MemoryRoute", Annotated[Literal["none", "instructions", "prompt"], OPEN])


class Capabilities(Model):
    """What a provider can do. The server acts on these and never on a provider's name."""

    resume: bool = False
    """Continues its own conversation in a new process."""
    native_fork: bool = False
    """Copies a conversation itself, with no handoff."""
    transcripts: bool = False
    """Lists and reads the conversations that its CLI keeps."""
    native_compact: bool = False
    """Shortens a conversation itself. Otherwise hostler asks for a summary and begins a new one."""
    steering: bool = False
    """Takes a message into a running turn."""
    slash_commands: bool = False
    """Runs its own slash commands."""
    images: bool = False
    """Takes images in a prompt."""
    reasoning: bool = False
    """Streams the model's reasoning."""
    tools: bool = False
    """Runs commands and edits files."""
    approvals: bool = False
    """Asks before it acts."""
    questions: bool = False
    """Puts questions with options to the user."""
    plans: bool = False
    """Reports its plan."""
    usage: bool = False
    """Reports tokens for each turn."""
    token_limit: bool = False
    """Reports tokens after each call of the model, so it takes `limits.tokens`."""
    cost_limit: bool = False
    """Reports cost after each call of the model, so it takes `limits.cost_usd`."""
    permissions: bool = False
    """Can be made to ask before each action, so it takes `permissions`."""
    mcp: bool = False
    """Takes `mcp_servers`."""
    effort: bool = False
    """Takes `effort`."""
    endpoint: bool = False
    """Takes `endpoint`."""
    terminal: bool = False
    """Opens a conversation in its own terminal UI."""
    rotation: bool = False
    """Has a transcript that is replaced when it grows too large."""
    exchange_hook: bool = False
    """Is told of each finished exchange."""
    owns_instructions: bool = False
    """Reads the include roots' files itself, so their text is not in the composed document."""
    memory: MemoryRoute = "none"
    """How instructions and the memory index reach the model: as its instructions, or ahead of the first prompt."""


class Auth(Model):
    """The login that a provider would use."""

    logged_in: bool
    source: str
    """For a person: which key or account it is, never the key itself."""


class ProviderInfo(Model):
    name: str
    title: str
    installed: bool
    version: str | None = None
    tested_version: str | None = None
    note: str | None = None
    """Worth knowing, but no obstacle: an untested version, for one."""
    auth: Auth | None = None
    problem: str | None = None
    """Why it cannot run, and what to do."""
    install_command: list[str] | None = None
    login_command: list[str] | None = None
    capabilities: Capabilities
    config_schema: dict[str, Any]
    """The JSON Schema of its `provider_config`, from which a form can be drawn."""


class ModelInfo(Model):
    id: str
    name: str | None = None
    is_default: bool | None = None
    efforts: list[str] | None = None


class SlashCommand(Model):
    name: str
    """Without the slash."""
    description: str | None = None
    is_skill: bool | None = None


class ProviderListParams(Model):
    agent_id: str | None = None
    """Look with this agent's environment and executable."""


class ProviderListResult(Model):
    providers: list[ProviderInfo]


class ProviderModelsParams(Model):
    provider: str
    agent_id: str | None = None
    """Look with this agent's environment and executable."""


class ProviderModelsResult(Model):
    models: list[ModelInfo]
