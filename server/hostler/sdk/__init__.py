"""The public API for providers. docs/writing-a-provider.md is its guide."""

from hostler.rpc import LineFraming, Peer, RpcError, decode
from hostler.rpc.errors import METHOD_NOT_FOUND
from hostler.rpc.tasks import background

from .config import CliConfig, Config, DroppedOnClone, Legacy
from .conversation import Answer, Ask, Checkpoint, Continuation, Conversation, Host, KeepAlive, Prompt, Report, Retry
from .errors import ContinuationLost, ProviderError
from .helpers import file_change, kind_of_status, lines_of, without_flags
from .launch import Api, Context, Fork, InstructionSpec, Launch, Skill, Terminal, open_file, read_text
from .process import Child, Spawn, output_of, spawn
from .provider import Adoption, Cli, Exchange, Provider
from .registry import Registry
from .sandbox import PublicApi, Sandbox

__all__ = [
    "METHOD_NOT_FOUND",
    "Adoption",
    "Answer",
    "Api",
    "Ask",
    "Checkpoint",
    "Child",
    "Cli",
    "CliConfig",
    "Config",
    "Context",
    "Continuation",
    "ContinuationLost",
    "Conversation",
    "DroppedOnClone",
    "Exchange",
    "Fork",
    "Host",
    "InstructionSpec",
    "KeepAlive",
    "Launch",
    "Legacy",
    "LineFraming",
    "Peer",
    "Prompt",
    "Provider",
    "ProviderError",
    "PublicApi",
    "Registry",
    "Report",
    "Retry",
    "RpcError",
    "Sandbox",
    "Skill",
    "Spawn",
    "Terminal",
    "background",
    "decode",
    "file_change",
    "kind_of_status",
    "lines_of",
    "open_file",
    "output_of",
    "read_text",
    "spawn",
    "without_flags",
]
