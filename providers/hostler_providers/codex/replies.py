"""Codex's replies to hostler's requests, as far as hostler reads them."""

from typing import Any

from hostler.sdk import CamelFrame, Frame, Lenient
from pydantic import Field

from .settings import Settings


class ConfigLayer(Frame):
    type: str


class Origin(Frame):
    name: ConfigLayer


class ConfigReply(Frame):
    config: Settings
    origins: dict[str, Origin]
    """By dotted key, for each key that a file or a flag sets."""


class ModelProvider(Frame):
    env_key: str | None = None


class ProviderSettings(Frame):
    model_provider: str | None = None
    model_providers: Lenient[dict[str, ModelProvider]] = Field(default_factory=dict)


class ProviderConfigReply(Frame):
    config: ProviderSettings


class Account(CamelFrame):
    type: str
    email: str | None = None
    plan_type: str | None = None


class AccountReply(CamelFrame):
    requires_openai_auth: bool
    account: Account | None = None


class Effort(CamelFrame):
    reasoning_effort: str


class Model(CamelFrame):
    id: str
    display_name: str | None = None
    is_default: bool | None = None
    supported_reasoning_efforts: tuple[Effort, ...] = ()


class ModelPage(CamelFrame):
    data: list[Model]
    next_cursor: str | None = None


class Thread(Frame):
    id: str


class SandboxPolicy(Frame):
    type: str


class PermissionProfile(Frame):
    id: str


class ThreadReply(CamelFrame):
    thread: Thread
    model: str | None = None
    sandbox: SandboxPolicy
    active_permission_profile: PermissionProfile | None = None
    approval_policy: Any = None
    approvals_reviewer: str = "user"


class Goal(Frame):
    status: str


class GoalReply(Frame):
    goal: Goal | None = None


class BackgroundCommand(CamelFrame):
    item_id: str
    process_id: str


class BackgroundCommands(Frame):
    data: list[BackgroundCommand]


class Hook(CamelFrame):
    event_name: str
    source_path: str
    enabled: bool
    trust_status: str
    key: str = ""
    current_hash: str = ""
    command: str | None = None

    @property
    def is_trusted(self) -> bool:
        return self.trust_status not in ("untrusted", "modified")


class FolderHooks(Frame):
    hooks: list[Hook]


class HooksReply(Frame):
    data: list[FolderHooks]


class Skill(Frame):
    name: str
    description: str | None = None
    path: str
    enabled: bool = True


class FolderSkills(Frame):
    skills: list[Skill]


class SkillsReply(Frame):
    data: list[FolderSkills]
