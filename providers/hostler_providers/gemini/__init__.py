"""Gemini CLI, over the Agent Client Protocol."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import trio
from hostler import protocol as p
from hostler.sdk import (
    Adoption,
    CamelFrame,
    Cli,
    Conversation,
    GuardQuery,
    Host,
    InstructionSpec,
    Launch,
    Provider,
    ProviderError,
    ReadGuard,
    Sandbox,
    Starting,
    TakeEvent,
    Terminal,
    Transcript,
    TranscriptPage,
    output_of,
    take_all,
    without_flags,
)
from pydantic import OnErrorOmit, TypeAdapter

from hostler_providers.acp.frames import Text

from . import own_settings, restrictions
from .config import GeminiConfig
from .conversation import GeminiConversation
from .launch import acp_argv, environment, escape_imports, notices, terminal
from .login import GOOGLE_ACCOUNT, auth_type, login
from .mcp import mcp_notices, mcp_servers
from .must_ask import check_mcp_denials, copied_rules
from .policy import copied_policy_path, names_mode, policy, policy_path
from .sandbox import sandbox
from .settings import Settings, read_settings
from .transcripts import Chats, Query

_ONE_PROCESS = {"GEMINI_CLI_NO_RELAUNCH": "true"}


class _ListedModel(CamelFrame):
    id: str
    display_name: Text = ""


class Gemini(Provider[GeminiConfig]):
    name = "gemini"
    title = "Gemini CLI"
    config_model = GeminiConfig
    capabilities = GeminiConversation.declared
    cli = Cli(
        command="gemini",
        tested_version="0.72.0",
        install=("npm", "install", "--global", "@google/gemini-cli"),
        login=("gemini",),
    )
    instructions = InstructionSpec(file_name="GEMINI.md", lists_skills=True, escape=escape_imports)

    def __init__(self) -> None:
        self._chats = Chats()

    @asynccontextmanager
    async def open(self, launch: Launch[GeminiConfig], host: Host) -> AsyncIterator[Conversation]:
        executable, settings = self._prepare(launch)
        argv = acp_argv(executable, launch, settings)
        hook_notices = restrictions.check_hooks(launch, settings)
        check_mcp_denials(launch, settings)
        launch = replace(launch, env=environment(launch, settings), mcp_servers=mcp_servers(launch))
        self._check_login(launch, settings, host)
        # Where its settings turn the plan mode off, Gemini falls back to one that writes. Asking again makes it fail.
        choices = {"mode": "plan" if launch.config.mode == "plan" else None}
        async with GeminiConversation.open(argv, launch, host, choices, settings.mcp_servers) as conversation:
            host.emit(*mcp_notices(launch), *notices(launch), *hook_notices)
            yield conversation

    def _check_login(self, launch: Launch[GeminiConfig], settings: Settings, host: Host) -> None:
        """With no Google login, Gemini would begin one and wait for it before it answers anything."""
        chosen = auth_type(settings, launch.env)
        restrictions.check_auth_type(chosen, settings)
        if chosen == GOOGLE_ACCOUNT:
            if not login(settings, launch.env, launch.workspace).logged_in:
                raise ProviderError("auth", "Gemini's Google account is signed out. Run `gemini` and sign in.")
            host.emit(Starting("the Google login (if it has expired, run `gemini` and sign in)"))

    def check(self, config: GeminiConfig, custom_args: Sequence[str]) -> list[p.Problem]:
        if not (config.mode and names_mode(custom_args)):
            return []
        message = "Gemini takes one approval mode, and provider_config has set it. Remove one of them."
        return [p.Problem(path="/custom_args", message=message)]

    def read_guard(self, query: GuardQuery[GeminiConfig]) -> ReadGuard:
        return own_settings.read_guard(query)

    def takes_optional_tools(self, launch: Launch[GeminiConfig]) -> bool:
        return own_settings.takes_optional_tools(launch)

    def sandbox(self, config: GeminiConfig, model: str | None) -> Sandbox:
        return sandbox(config)

    def terminal(self, launch: Launch[GeminiConfig]) -> Terminal:
        executable, settings = self._prepare(launch)
        return terminal(executable, launch, settings)

    def _prepare(self, launch: Launch[GeminiConfig]) -> tuple[str, Settings]:
        settings = read_settings(launch.env, launch.workspace, launch.read_text)
        restrictions.check_trust(launch, settings)
        restrictions.check_policies(launch.config, launch.workspace, launch.open)
        policy_path(launch).write_text(policy(launch, settings), encoding="utf-8")
        if launch.must_ask:
            copied_policy_path(launch).write_text(copied_rules(launch, settings), encoding="utf-8")
        return self.cli_path(launch.config, launch.env), settings

    async def version(self, config: GeminiConfig, env: Mapping[str, str]) -> str | None:
        return await super().version(config, {**env, **_ONE_PROCESS})

    async def auth(self, config: GeminiConfig, env: Mapping[str, str]) -> p.Auth:
        return login(read_settings(env), env)

    async def models(self, config: GeminiConfig, env: Mapping[str, str]) -> list[p.ModelInfo]:
        argv = [self.cli_path(config, env), "--list-models", "--output-format", "json"]
        code, output = await output_of(argv, {**env, **_ONE_PROCESS})
        try:
            models = TypeAdapter(list[OnErrorOmit[_ListedModel]]).validate_json(output)
        except ValueError:
            raise ProviderError("protocol", f"`gemini --list-models` gave no list (exit code {code}).") from None
        return [
            p.ModelInfo(id=each.id, name=each.display_name or None, is_default=each.id == "auto" or None)
            for each in models
        ]

    async def list_transcripts(self, query: Query, cursor: str | None) -> TranscriptPage:
        return await trio.to_thread.run_sync(self._chats.page, query, cursor)

    async def find_transcript(self, query: Query, id: str) -> Transcript | None:
        return await trio.to_thread.run_sync(self._chats.find, query, id)

    async def read_transcript(self, query: Query, id: str, after: float | None, take: TakeEvent) -> None:
        await take_all(self._chats.read(query, id, after), take)

    def clone_args(self, custom_args: Sequence[str]) -> list[str]:
        return without_flags(custom_args, valued=("--resume", "-r", "--session-id", "--session-file"))

    def adopt(self, config: GeminiConfig, wardian_agent_folder: Path) -> Adoption:
        differences = {}
        if config.sandbox:
            differences["sandbox"] = "Gemini's own sandbox cannot carry ACP. The agent starts once it has `isolation`."
        if config.policy:
            differences["policy"] = "These policies apply beside the user's own. In Wardian they replace them."
        return Adoption(differences=differences)
