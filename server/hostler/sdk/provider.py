"""What a provider declares and implements. Register the class under the entry point group `hostler.providers`."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from hostler import protocol as p
from hostler.platform.programs import which

from .config import CliConfig, Config
from .conversation import Conversation, Host
from .errors import ProviderError
from .launch import InstructionSpec, Launch, Terminal
from .process import output_of
from .read_guard import GuardQuery, ReadGuard
from .sandbox import Sandbox
from .transcripts import TakeEvent, Transcript, TranscriptPage, TranscriptQuery

C = TypeVar("C", bound=Config)


@dataclass(frozen=True, kw_only=True)
class Cli:
    """The program behind a provider."""

    command: str
    tested_version: str
    install: Sequence[str]
    login: Sequence[str] | None = None


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """A finished turn."""

    agent_id: str
    session_id: str
    turn_id: str
    provider: str
    continuation: str | None
    prompt: str
    result: str
    status: p.TurnStatus
    time: str


@dataclass(frozen=True)
class Adoption:
    """What an agent that is imported from Wardian needs under hostler."""

    env: Mapping[str, str] = field(default_factory=dict)
    differences: Mapping[str, str] = field(default_factory=dict)
    """By config field: how it acts differently than in Wardian."""


class Provider(ABC, Generic[C]):
    name: str
    title: str
    config_model: type[C]
    capabilities = p.Capabilities()
    cli: Cli | None = None
    instructions = InstructionSpec()
    max_prompt_chars: int | None = None

    @abstractmethod
    def open(self, launch: Launch[C], host: Host) -> AbstractAsyncContextManager[Conversation]:
        """Starts the CLI and yields when it is ready. The host times the start; emit `Starting` to say what is slow.

        The block runs in a task of its own. A ProviderError from one of its tasks, such as the reader when the CLI
        dies, fails the running turn, and the next turn opens the conversation again.
        """

    def check(self, config: C, custom_args: Sequence[str]) -> list[p.Problem]:
        """Faults that the config model cannot see. Paths start with `/provider_config` or `/custom_args`."""
        return []

    def executable(self, config: C, env: Mapping[str, str]) -> str | None:
        """The absolute path of what the provider runs, or None if it has none. Raises `provider_not_installed`."""
        return self.cli_path(config, env) if self.cli else None

    def cli_path(self, config: C, env: Mapping[str, str]) -> str:
        """With `cli`: where that is installed. Raises `provider_not_installed`."""
        assert self.cli
        named = config.executable if isinstance(config, CliConfig) else None
        if found := which(Path(named).expanduser() if named else self.cli.command, env):
            return str(Path(found).absolute())
        missing = f"{named} is not an executable file" if named else f"`{self.cli.command}` is not on PATH"
        raise p.HostlerError(
            "provider_not_installed",
            f"{self.title} is not installed: {missing}. Install it with `{shlex.join(self.cli.install)}`, "
            "or set provider_config.executable.",
        )

    async def version(self, config: C, env: Mapping[str, str]) -> str | None:
        if (executable := self.executable(config, env)) is None:
            return None
        code, output = await output_of([executable, "--version"], env)
        if code:
            raise ProviderError("provider_exited", f"`{executable} --version` exited with code {code}.")
        found = re.search(r"\d+\.\d+[\w.+-]*", output)
        return found[0] if found else None

    async def auth(self, config: C, env: Mapping[str, str]) -> p.Auth | None:
        """Which login a start with `env` would use."""
        return None

    async def models(self, config: C, env: Mapping[str, str]) -> list[p.ModelInfo]:
        return []

    async def list_transcripts(self, query: TranscriptQuery[C], cursor: str | None) -> TranscriptPage:
        """With `transcripts`: a page, newest first. Like the next two, it changes nothing and calls no model."""
        raise NotImplementedError

    async def find_transcript(self, query: TranscriptQuery[C], id: str) -> Transcript | None:
        """With `transcripts`: the conversation of that id, in whichever folder. The id is as a user typed it."""
        raise NotImplementedError

    async def read_transcript(self, query: TranscriptQuery[C], id: str, after: float | None, take: TakeEvent) -> None:
        """With `transcripts`: gives `take` the conversation, oldest first, or only the turns that began after `after`.

        Each turn of a session begins with a call that has `after`, so that one must be quick and start no process.
        It gives nothing if the CLI keeps no times, or if the conversation is gone.
        """
        raise NotImplementedError

    def read_guard(self, query: GuardQuery[C]) -> ReadGuard | None:
        """What the CLI's own settings keep from its model. With None, those of all other providers stand in. Blocks."""
        return None

    def takes_optional_tools(self, launch: Launch[C]) -> bool:
        """False if the MCP server `app` would displace one in the CLI's own settings, or they forbid it. Blocks."""
        return True

    def sandbox(self, config: C, model: str | None) -> Sandbox:
        """What the CLI needs under isolation. Raises ProviderError for a config that cannot be isolated."""
        return Sandbox()

    def terminal(self, launch: Launch[C]) -> Terminal:
        """With `terminal`: the command that opens `launch.resume` in the CLI's own UI.

        If `launch.api` has a key, the terminal has it in the variable `key_env`.
        """
        raise NotImplementedError

    def transcript_to_rotate(self, launch: Launch[C]) -> Path | None:
        """With `rotation`: the transcript of `launch.resume`, if it is too large to resume."""
        return None

    async def exchange_complete(self, config: C, exchange: Exchange) -> None:
        """With `exchange_hook`: called after each turn. A failure is logged and costs no turn."""
        return

    def cleared(self, config: C, continuation: str) -> C:
        """The config to save after `/clear` has dropped `continuation`."""
        return config

    def clone_args(self, custom_args: Sequence[str]) -> list[str]:
        """`custom_args` without the flags that resume a conversation."""
        return list(custom_args)

    def adopt(self, config: C, wardian_agent_folder: Path) -> Adoption:
        return Adoption()
