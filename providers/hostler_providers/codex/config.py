"""Codex's `provider_config`."""

from typing import Annotated, Literal

from hostler.sdk import CliConfig, DroppedOnClone, Legacy
from pydantic import Field

SandboxMode = Literal["read-only", "workspace-write", "danger-full-access"]
ApprovalPolicy = Literal["untrusted", "on-request", "never"]

OLDER_POLICIES = {"on-failure": "on-request"}

_ADVANCED = Field(json_schema_extra={"x-advanced": True})


class CodexConfig(CliConfig):
    """Options for Codex."""

    type: Literal["codex"] = "codex"
    sandbox_mode: Annotated[SandboxMode | None, Legacy("codex_sandbox_mode")] = None
    """What commands may write. Default: your Codex config's, else `read-only`. Memory is always writable."""
    approval_policy: Annotated[ApprovalPolicy | None, Legacy("codex_approval_policy", OLDER_POLICIES)] = None
    """When Codex asks. Default: your Codex config's, else `on-request`."""
    profile: Annotated[str | None, Legacy("codex_profile")] = None
    """Lays `$CODEX_HOME/<profile>.config.toml` over your Codex config."""
    search: Annotated[bool | None, Legacy("codex_search")] = None
    """Live web search. When false, Codex searches only OpenAI's cache."""
    full_auto: Annotated[bool | None, Legacy("codex_full_auto"), _ADVANCED] = None
    """Fills an unset sandbox with `workspace-write` and an unset policy with `never`. It never lifts the sandbox."""
    skip_git_repo_check: Annotated[bool | None, Legacy("codex_skip_git_repo_check"), _ADVANCED] = None
    """When false, Codex refuses to start outside a git repository."""
    ephemeral: Annotated[bool | None, Legacy("codex_ephemeral"), _ADVANCED] = None
    """Codex saves no transcript. After a restart the conversation goes on from a handoff."""
    cleared_provider_sessions: Annotated[
        list[str] | None,
        Legacy("codex_cleared_provider_sessions"),
        DroppedOnClone(),
        Field(json_schema_extra={"x-advanced": True, "x-empty-is-default": True}),
    ] = None
    """Threads that `/clear` has dropped. They are never resumed."""
