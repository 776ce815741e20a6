"""Gemini CLI, over the Agent Client Protocol."""

import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import (
    Adoption,
    Cli,
    Conversation,
    Host,
    InstructionSpec,
    Launch,
    Provider,
    ProviderError,
    Sandbox,
    Terminal,
    output_of,
    without_flags,
)

from hostler_providers.acp.values import objects_at, text_at

from .config import GeminiConfig
from .conversation import GeminiConversation
from .launch import acp_argv, auto_edit_policy, environment, escape_imports, names_mode, notices, policy_path, terminal
from .mcp import mcp_notices, mcp_servers
from .sandbox import sandbox
from .settings import Settings, check_policies, login, read_settings
from .translate import GeminiTranslator

_ONE_PROCESS = {"GEMINI_CLI_NO_RELAUNCH": "true"}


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

    @asynccontextmanager
    async def open(self, launch: Launch[GeminiConfig], host: Host) -> AsyncIterator[Conversation]:
        executable, settings = self._prepare(launch)
        argv = acp_argv(executable, launch, settings)
        launch = replace(launch, env=environment(launch, settings), mcp_servers=mcp_servers(launch))
        translator = GeminiTranslator(launch.env.get("GOOGLE_GEMINI_BASE_URL"))
        # Where its settings turn the plan mode off, Gemini falls back to one that writes. Asking again makes it fail.
        choices = {"mode": "plan" if launch.config.mode == "plan" else None}
        async with GeminiConversation.open(argv, launch, host, translator, choices) as conversation:
            host.emit(*mcp_notices(launch), *notices(launch))
            yield conversation

    def check(self, config: GeminiConfig, custom_args: Sequence[str]) -> list[p.Problem]:
        if not (config.mode and names_mode(custom_args)):
            return []
        message = "Gemini takes one approval mode, and provider_config has set it. Remove one of them."
        return [p.Problem(path="/custom_args", message=message)]

    def sandbox(self, config: GeminiConfig, model: str | None) -> Sandbox:
        return sandbox(config)

    def terminal(self, launch: Launch[GeminiConfig]) -> Terminal:
        executable, settings = self._prepare(launch)
        return terminal(executable, launch, settings)

    def _prepare(self, launch: Launch[GeminiConfig]) -> tuple[str, Settings]:
        check_policies(launch.config, launch.workspace, launch.open)
        policy_path(launch).write_text(auto_edit_policy(launch.workspace), encoding="utf-8")
        return self.cli_path(launch.config, launch.env), read_settings(launch.env, launch.workspace, launch.read_text)

    async def version(self, config: GeminiConfig, env: Mapping[str, str]) -> str | None:
        return await super().version(config, {**env, **_ONE_PROCESS})

    async def auth(self, config: GeminiConfig, env: Mapping[str, str]) -> p.Auth:
        return login(env)

    async def models(self, config: GeminiConfig, env: Mapping[str, str]) -> list[p.ModelInfo]:
        argv = [self.cli_path(config, env), "--list-models", "--output-format", "json"]
        code, output = await output_of(argv, {**env, **_ONE_PROCESS})
        try:
            models = objects_at(json.loads(output))
        except ValueError:
            raise ProviderError("protocol", f"`gemini --list-models` gave no list (exit code {code}).") from None
        return [
            p.ModelInfo(id=model_id, name=text_at(each, "displayName") or None, is_default=model_id == "auto" or None)
            for each in models
            if (model_id := text_at(each, "id"))
        ]

    def clone_args(self, custom_args: Sequence[str]) -> list[str]:
        return without_flags(custom_args, valued=("--resume", "-r", "--session-id", "--session-file"))

    def adopt(self, config: GeminiConfig, wardian_agent_folder: Path) -> Adoption:
        differences = {}
        if config.sandbox:
            differences["sandbox"] = "Gemini's own sandbox cannot carry ACP. The agent starts once it has `isolation`."
        if config.policy:
            differences["policy"] = "These policies apply beside the user's own. In Wardian they replace them."
        return Adoption(differences=differences)
