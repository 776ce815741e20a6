"""Any agent that speaks the Agent Client Protocol."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import replace
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import (
    Conversation,
    Host,
    InstructionSpec,
    Launch,
    Provider,
    ProviderError,
    PublicApi,
    Sandbox,
    TakeEvent,
    Transcript,
    TranscriptPage,
    TranscriptQuery,
    which,
)

from .config import AcpConfig
from .conversation import AcpConversation
from .dialects import without_own_memory
from .offer import CAPABILITIES
from .transcripts import Library

Query = TranscriptQuery[AcpConfig]


class Acp(Provider[AcpConfig]):
    name = "acp"
    title = "ACP agent"
    config_model = AcpConfig
    capabilities = CAPABILITIES
    instructions = InstructionSpec(byte_cap=256 * 1024, lists_skills=True)

    def executable(self, config: AcpConfig, env: Mapping[str, str]) -> str:
        if not config.command:
            problem = 'Set provider_config.command to the command that starts the agent, such as ["opencode", "acp"].'
        elif found := which(os.path.expanduser(config.command[0]), env):  # noqa: PTH111
            return str(Path(found).absolute())
        else:
            problem = (
                f"The ACP agent {config.command[0]!r} is not an executable file, nor on PATH. Install it, or correct "
                "provider_config.command, which has one item for each argument."
            )
        raise p.HostlerError("provider_not_installed", problem)

    def sandbox(self, config: AcpConfig, model: str | None) -> Sandbox:
        if config.api_key_env and config.base_url_env:
            return Sandbox(api=PublicApi(base_url=None, key_env=[config.api_key_env], base_url_env=config.base_url_env))
        if config.api_key_env or config.base_url_env:
            raise ProviderError("other", "Set both api_key_env and base_url_env in provider_config, or neither.")
        return Sandbox()

    async def version(self, config: AcpConfig, env: Mapping[str, str]) -> None:
        """The program may be `npx` or `python`, whose version says nothing about the agent."""
        if config.command:
            self.executable(config, env)

    @asynccontextmanager
    async def open(self, launch: Launch[AcpConfig], host: Host) -> AsyncIterator[Conversation]:
        config = launch.config
        argv = [*self._command(config, launch.env), *launch.custom_args]
        if not launch.context.memory:
            launch = replace(launch, env={**launch.env, **without_own_memory(launch)})
        choices = {"mode": config.mode, "model": launch.model, "effort": launch.effort}
        async with AcpConversation.open(argv, launch, host, choices) as conversation:
            conversation.watch_silence(config.silence_seconds)
            yield conversation

    async def list_transcripts(self, query: Query, cursor: str | None) -> TranscriptPage:
        async with self._library(query) as library:
            return await library.page(query.workspace, cursor)

    async def find_transcript(self, query: Query, id: str) -> Transcript | None:
        async with self._library(query) as library:
            return await library.find(id)

    async def read_transcript(self, query: Query, id: str, after: float | None, take: TakeEvent) -> None:
        if after is None:  # A replay has no times.
            async with self._library(query) as library:
                await library.load(id, take)

    def _library(self, query: Query) -> AbstractAsyncContextManager[Library]:
        if query.isolated:
            raise p.HostlerError("unsupported", "An isolated ACP agent cannot be asked about its conversations.")
        return Library.open(self._command(query.config, query.env), query)

    def _command(self, config: AcpConfig, env: Mapping[str, str]) -> list[str]:
        return [self.executable(config, env), *(config.command or [])[1:]]
