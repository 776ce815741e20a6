"""Claude Code, over stream-json and its control protocol."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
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
    Sandbox,
    Terminal,
    background,
    contradicted,
    overridden,
)

from . import account, disk
from .config import ClaudeConfig
from .conversation import ClaudeConversation
from .launch import headless, interactive, without_resume
from .sandbox import sandbox

_OWN_FLAGS = ("--input-format", "--output-format", "--permission-prompt-tool", "--bg", "--background")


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
        mcp=True,
        effort=True,
        endpoint=True,
        terminal=True,
        rotation=True,
        memory="instructions",
    )

    @asynccontextmanager
    async def open(self, launch: Launch[ClaudeConfig], host: Host) -> AsyncIterator[Conversation]:
        command = headless(launch, disk.read_custom(launch))
        disk.write_files(launch, command)
        argv = [self.cli_path(launch.config, launch.env), *command.args]
        async with launch.spawn(argv, env=command.env, cwd=launch.workspace) as child, background() as tasks:
            host.emit(*overridden("model", launch.model, launch.custom_args, "--model"))
            conversation = ClaudeConversation(launch, host, child, tasks)
            await conversation.start(command.initialize)
            yield conversation

    def sandbox(self, config: ClaudeConfig, model: str | None) -> Sandbox:
        return sandbox(config)

    def terminal(self, launch: Launch[ClaudeConfig]) -> Terminal:
        custom = disk.read_custom(launch)
        command = interactive(launch, custom, has_default_mode=disk.has_default_mode(launch, custom))
        disk.write_files(launch, command)
        return Terminal([self.cli_path(launch.config, launch.env), *command.args])

    def transcript_to_rotate(self, launch: Launch[ClaudeConfig]) -> Path | None:
        return disk.oversized_transcript(launch)

    async def auth(self, config: ClaudeConfig, env: Mapping[str, str]) -> p.Auth:
        return await account.auth(self.cli_path(config, env), env)

    async def models(self, config: ClaudeConfig, env: Mapping[str, str]) -> list[p.ModelInfo]:
        return await account.models(self.cli_path(config, env), env)

    def check(self, config: ClaudeConfig, custom_args: Sequence[str]) -> list[p.Problem]:
        return [
            p.Problem(path="/custom_args", message=f"{flag} would cut hostler off from Claude Code. Remove it.")
            for arg in custom_args
            if (flag := arg.partition("=")[0]) in _OWN_FLAGS
        ] + contradicted("max_turns", config.max_turns, custom_args, "--max-turns")

    def clone_args(self, custom_args: Sequence[str]) -> list[str]:
        return without_resume(custom_args)

    def adopt(self, config: ClaudeConfig, wardian_agent_folder: Path) -> Adoption:
        differences = {}
        if config.max_turns:
            differences["max_turns"] = "It limits every prompt here. In Wardian it limited headless runs alone."
        if config.tools == []:
            differences["tools"] = "An empty list offers no tools here. Remove it to offer all."
        return Adoption(differences=differences)
