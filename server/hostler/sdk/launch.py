"""All that a provider is given when it starts."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Generic, Literal, TypeVar
from urllib.parse import urlsplit

from hostler.protocol import Effort, McpServer

from . import process
from .config import Config

C = TypeVar("C", bound=Config, covariant=True)

_MAX_TEXT_BYTES = 16 * 1024 * 1024
_MAX_DIFF_BYTES = 4 * 1024 * 1024


def open_file(path: Path) -> BinaryIO:
    return path.open("rb")


def read_text(path: Path, open: Callable[[Path], BinaryIO] = open_file) -> str:
    """UTF-8, with or without a BOM. Raises OSError or ValueError."""
    with open(path) as file:
        if len(data := file.read(_MAX_TEXT_BYTES + 1)) > _MAX_TEXT_BYTES:
            raise ValueError(f"{path} is over {_MAX_TEXT_BYTES} bytes")
    return data.decode("utf-8-sig")


@dataclass(frozen=True, kw_only=True)
class InstructionSpec:
    """How the composer writes this provider's document."""

    file_name: str = "AGENTS.md"
    byte_cap: int = 1024 * 1024
    blocks: tuple[str, ...] = ()
    """Markdown sections of the provider's own."""
    lists_skills: bool = False
    """The CLI cannot be pointed at skills, so the document gives each one's name, description and path."""
    escape: Callable[[str], str] = str
    """Makes text inert for a CLI that would act on it, such as by importing an `@path`."""


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    folder: Path


@dataclass(frozen=True, kw_only=True)
class Context:
    """The agent's instructions, skills and memory, composed afresh for this start."""

    document: str
    document_path: Path
    """The document as a file, in a folder that belongs to this agent and provider and is the same at each start."""
    instruction_files: tuple[Path, ...] = ()
    """With `owns_instructions`: the include roots' files, in order, whose text the document leaves out."""
    skills: tuple[Skill, ...] = ()
    skills_dir: Path
    """Holds each of `skills` by name, in a form that every CLI loads. Its links lead into their folders."""
    memory_dir: Path
    """The provider must be able to read and write here with no approval."""
    memory: bool = True
    """If false, turn the CLI's own memory off too. `memory_dir` is then unused, and belongs to this session alone."""
    directories: tuple[Path, ...] = ()
    """The `include_directories` that exist."""
    roots: tuple[Path, ...] = ()
    """All the include roots that exist."""


@dataclass(frozen=True)
class Api:
    """The config's `endpoint`, with its key looked up. The key goes in the environment or on stdin, never in a file."""

    base_url: str
    key: str | None = field(default=None, repr=False)
    key_env: str | None = None
    """The variable that the key came from, if it came from one."""
    upstream: str | None = None
    """Where the gateway at `base_url` leads, if the agent is isolated. For messages."""
    implied: bool = False
    """The config has no `endpoint`: this is the provider's `PublicApi`, behind an isolated agent's gateway."""
    is_login: bool = False
    """The gateway has the token of the `PublicApi`'s `login`, and the sandbox has its stub."""

    @property
    def root_url(self) -> str:
        """`base_url` for a CLI that adds the version itself, whether or not the user wrote one."""
        return re.sub(r"/v1(beta)?$", "", self.base_url.rstrip("/"))

    @property
    def versioned_url(self) -> str:
        """`base_url` for a CLI that adds no version. One with no path gets `/v1`."""
        url = self.base_url.rstrip("/")
        return url if urlsplit(url).path else f"{url}/v1"


@dataclass(frozen=True)
class Fork:
    continuation: str
    checkpoint: str | None
    """The last `Checkpoint` of the last turn to keep. Without one the fork is of the whole conversation."""


@dataclass(frozen=True, kw_only=True)
class Launch(Generic[C]):
    config: C
    agent_id: str
    workspace: Path
    env: Mapping[str, str] = field(repr=False)
    """The whole environment, with the agent's `env` and `unset_env` applied."""
    context: Context
    scratch: Path
    """A private folder for this session's files, such as a settings file. It lasts until the session is deleted.

    An isolated CLI can only read it.
    """
    model: str | None = None
    effort: Effort | None = None
    custom_args: tuple[str, ...] = ()
    api: Api | None = None
    mcp_servers: Mapping[str, McpServer] = field(default_factory=dict, repr=False)
    app_tools: Literal["required", "optional"] | None = None
    """Set if `app` in `mcp_servers` has the app's tools, which need no approval. Optional ones may be left out."""
    resume: str | None = None
    """The continuation to go on with."""
    fork: Fork | None = None
    """With `native_fork`: the conversation to copy. `resume` is then unset."""
    isolated: bool = False
    """hostler's sandbox is around the CLI."""
    must_ask: bool = False
    """With the capability `permissions`: send an `Ask` before every action, a subagent's too, whatever is granted."""
    has_cost_limit: bool = False
    """With the capability `cost_limit`: cost is needed after each call of the model, not only at the end."""
    handshake_seconds: float = 30
    """What `open` may take. An adapter applies it to a process that it starts later."""
    spawn: process.Spawn = field(default=process.spawn, compare=False)
    open: Callable[[Path], BinaryIO] = field(default=open_file, compare=False)
    """Opens a file that the agent may have made or named. Under isolation, no link leads out of the sandbox."""

    @property
    def source(self) -> str | None:
        """The continuation that this start resumes or forks."""
        return self.fork.continuation if self.fork else self.resume

    def read_text(self, path: Path) -> str:
        return read_text(path, self.open)

    def text_before_edit(self, path: Path) -> str | None:
        """None if there is no such file. Raises OSError or ValueError for one that cannot be shown in a diff."""
        if not path.exists():
            return None
        if not path.is_file() or path.stat().st_size > _MAX_DIFF_BYTES:
            raise ValueError(f"{path} is not a small file")
        with io.TextIOWrapper(self.open(path), encoding="utf-8") as file:
            return file.read(_MAX_DIFF_BYTES)


@dataclass(frozen=True)
class Terminal:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    """Additions only, and never a key."""
