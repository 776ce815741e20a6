"""OpenAI's Codex CLI, through `codex app-server`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import (
    Adoption,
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
    TakeEvent,
    Terminal,
    Transcript,
    TranscriptPage,
    TranscriptQuery,
    off_loop,
    take_all,
)

from . import account, own_settings, transcripts
from .arguments import read_arguments, without_resume
from .config import CodexConfig
from .launch import UserConfig, problems, terminal
from .opening import codex_home, open_thread, read_profile, read_settings
from .sandbox import sandbox


class Codex(Provider[CodexConfig]):
    name = "codex"
    title = "Codex"
    config_model = CodexConfig
    cli = Cli(
        command="codex",
        tested_version="0.177.3",
        install=("npm", "install", "-g", "@openai/codex"),
        login=("codex", "login"),
    )
    capabilities = p.Capabilities(
        resume=True,
        native_fork=True,
        steering=True,
        slash_commands=True,
        images=True,
        reasoning=True,
        tools=True,
        approvals=True,
        questions=True,
        plans=True,
        usage=True,
        token_limit=True,
        permissions=True,
        mcp=True,
        effort=True,
        endpoint=True,
        terminal=True,
        transcripts=True,
        native_compact=True,
        memory="instructions",
    )
    instructions = InstructionSpec(byte_cap=32 * 1024)
    max_prompt_chars = 1024 * 1024

    @asynccontextmanager
    async def open(self, launch: Launch[CodexConfig], host: Host) -> AsyncIterator[Conversation]:
        async with open_thread(self.cli_path(launch.config, launch.env), launch, host) as conversation:
            await conversation.read_offer()
            if launch.config.ephemeral:
                unsaved = {"native_fork": False, "terminal": False}
                conversation.capabilities = self.capabilities.model_copy(update=unsaved)
            yield conversation

    def check(self, config: CodexConfig, custom_args: Sequence[str]) -> list[p.Problem]:
        return problems(config, custom_args)

    async def auth(self, config: CodexConfig, env: Mapping[str, str]) -> p.Auth:
        return await account.auth(self.cli_path(config, env), env)

    async def models(self, config: CodexConfig, env: Mapping[str, str]) -> list[p.ModelInfo]:
        return await account.models(self.cli_path(config, env), env)

    async def list_transcripts(self, query: TranscriptQuery[CodexConfig], cursor: str | None) -> TranscriptPage:
        return await off_loop(lambda: transcripts.page(query, cursor))

    async def find_transcript(self, query: TranscriptQuery[CodexConfig], id: str) -> Transcript | None:
        return await off_loop(lambda: transcripts.find(query, id))

    async def read_transcript(
        self, query: TranscriptQuery[CodexConfig], id: str, after: float | None, take: TakeEvent
    ) -> None:
        await take_all(transcripts.events(query, id, after), take)

    def read_guard(self, query: GuardQuery[CodexConfig]) -> ReadGuard:
        return own_settings.read_guard(query)

    def takes_optional_tools(self, launch: Launch[CodexConfig]) -> bool:
        return own_settings.takes_optional_tools(launch)

    def sandbox(self, config: CodexConfig, model: str | None) -> Sandbox:
        return sandbox(partial(self.cli_path, config))

    def terminal(self, launch: Launch[CodexConfig]) -> Terminal:
        if launch.config.ephemeral:
            raise p.HostlerError("unsupported", "Codex does not save an ephemeral thread, so no terminal can open it.")
        arguments, path = read_arguments(launch.custom_args), codex_home(launch.env) / "config.toml"
        try:
            settings = read_settings(launch, path) if path.exists() else {}
            user = UserConfig(settings, dict.fromkeys(settings, "user"), read_profile(launch, arguments))
        except ProviderError as error:
            raise p.HostlerError("invalid_config", str(error)) from None
        return terminal(self.cli_path(launch.config, launch.env), launch, arguments, user)

    def cleared(self, config: CodexConfig, continuation: str) -> CodexConfig:
        threads = dict.fromkeys([*(config.cleared_provider_sessions or ()), continuation])
        return config.model_copy(update={"cleared_provider_sessions": list(threads)})

    def clone_args(self, custom_args: Sequence[str]) -> list[str]:
        return without_resume(custom_args)

    def adopt(self, config: CodexConfig, wardian_agent_folder: Path) -> Adoption:
        differences = {}
        if config.full_auto:
            differences["full_auto"] = (
                "In Wardian this lifts the sandbox. Here it only fills unset policies with workspace-write and never. "
                "Set sandbox_mode to danger-full-access for no sandbox."
            )
        if config.ephemeral:
            differences["ephemeral"] = "In Wardian this applies to headless runs alone. Here Codex saves no thread."
        private_home = wardian_agent_folder / "habitat" / ".codex"
        return Adoption({"CODEX_HOME": str(private_home)} if private_home.is_dir() else {}, differences)
