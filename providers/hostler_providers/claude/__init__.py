"""Claude Code, over stream-json and its control protocol."""

import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import trio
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
    ReadGuard,
    Sandbox,
    TakeEvent,
    Terminal,
    Transcript,
    TranscriptPage,
    TranscriptQuery,
    background,
    contradicted,
    off_loop,
    overridden,
    take_all,
)

from . import account, disk, own_settings, transcripts
from .config import ClaudeConfig
from .conversation import ClaudeConversation
from .launch import headless, interactive, without_resume
from .sandbox import sandbox
from .start import start
from .steers import UnreadSteers

_OWN_FLAGS = ("--input-format", "--output-format", "--permission-prompt-tool", "--bg", "--background")
_UNCLOSED_RULE = re.compile(r"\([^)]*$")


class Claude(Provider[ClaudeConfig]):
    name = "claude"
    title = "Claude Code"
    config_model = ClaudeConfig
    cli = Cli(
        command="claude",
        tested_version="2.1.358",
        install=("npm", "install", "-g", "@anthropic-ai/claude-code"),
        login=("claude", "auth", "login"),
    )
    instructions = InstructionSpec(file_name="CLAUDE.md", byte_cap=4 * 1024 * 1024)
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
        cost_limit=True,
        permissions=True,
        mcp=True,
        effort=True,
        endpoint=True,
        terminal=True,
        transcripts=True,
        native_compact=True,
        rotation=True,
        memory="instructions",
    )

    @asynccontextmanager
    async def open(self, launch: Launch[ClaudeConfig], host: Host) -> AsyncIterator[Conversation]:
        await trio.to_thread.run_sync(UnreadSteers(launch).check_transcript)
        command = headless(launch, disk.read_custom(launch))
        disk.write_files(launch, command)
        argv = [self.cli_path(launch.config, launch.env), *command.args]
        async with launch.spawn(argv, env=command.env, cwd=launch.workspace) as child, background() as tasks:
            host.emit(*overridden("model", launch.model, launch.custom_args, "--model"))
            conversation = ClaudeConversation(launch, host, child, tasks)
            await start(conversation, launch, host, command.initialize)
            if all(each.name != "compact" for each in conversation.commands):  # The user has turned it off.
                conversation.capabilities = self.capabilities.model_copy(update={"native_compact": False})
            yield conversation

    async def list_transcripts(self, query: TranscriptQuery[ClaudeConfig], cursor: str | None) -> TranscriptPage:
        return await off_loop(lambda: transcripts.page(query, cursor))

    async def find_transcript(self, query: TranscriptQuery[ClaudeConfig], id: str) -> Transcript | None:
        return await off_loop(lambda: transcripts.find(query, id))

    async def read_transcript(
        self, query: TranscriptQuery[ClaudeConfig], id: str, after: float | None, take: TakeEvent
    ) -> None:
        await take_all(transcripts.events(query, id, after), take)

    def read_guard(self, query: GuardQuery[ClaudeConfig]) -> ReadGuard:
        return own_settings.read_guard(query)

    def takes_optional_tools(self, launch: Launch[ClaudeConfig]) -> bool:
        return own_settings.takes_optional_tools(launch)

    def sandbox(self, config: ClaudeConfig, model: str | None) -> Sandbox:
        return sandbox(config)

    def terminal(self, launch: Launch[ClaudeConfig]) -> Terminal:
        launch = replace(launch, model=disk.SavedModel(launch).chosen or launch.model)
        command = interactive(launch, disk.read_custom(launch))
        disk.write_files(launch, command)
        return Terminal([self.cli_path(launch.config, launch.env), *command.args])

    def transcript_to_rotate(self, launch: Launch[ClaudeConfig]) -> Path | None:
        return disk.oversized_transcript(launch)

    async def auth(self, config: ClaudeConfig, env: Mapping[str, str]) -> p.Auth:
        return await account.auth(self.cli_path(config, env), env)

    async def models(self, config: ClaudeConfig, env: Mapping[str, str]) -> list[p.ModelInfo]:
        return await account.models(self.cli_path(config, env), env)

    def check(self, config: ClaudeConfig, custom_args: Sequence[str]) -> list[p.Problem]:
        problems = contradicted("max_turns", config.max_turns, custom_args, "--max-turns")
        for flag in (arg.partition("=")[0] for arg in custom_args):
            if flag in _OWN_FLAGS:
                message = f"{flag} would cut hostler off from Claude Code. Remove it."
                problems.append(p.Problem(path="/custom_args", message=message))
            elif flag == "--tools" and config.tools is not None:
                message = "--tools would add to provider_config.tools. Remove one of them."
                problems.append(p.Problem(path="/custom_args", message=message))
        for index, rule in enumerate(config.disallowed_tools or ()):
            if _UNCLOSED_RULE.search(rule):
                message = f"Claude Code would ignore the rule {rule}, which has no closing parenthesis."
                problems.append(p.Problem(path=f"/provider_config/disallowed_tools/{index}", message=message))
        return problems

    def clone_args(self, custom_args: Sequence[str]) -> list[str]:
        return without_resume(custom_args)

    def adopt(self, config: ClaudeConfig, wardian_agent_folder: Path) -> Adoption:
        differences = {}
        if config.max_turns:
            differences["max_turns"] = "It limits every prompt here. In Wardian it limited headless runs alone."
        if config.tools == []:
            differences["tools"] = "An empty list offers no tools here. Remove it to offer all."
        return Adoption(differences=differences)
