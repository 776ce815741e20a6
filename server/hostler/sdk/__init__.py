"""The public API for providers. docs/writing-a-provider.md is its guide."""

from hostler.rpc import LineFraming, Peer, RpcError, decode
from hostler.rpc.errors import METHOD_NOT_FOUND
from hostler.rpc.tasks import background

from .config import CliConfig, Config, DroppedOnClone, Legacy
from .conversation import (
    Answer,
    Ask,
    Checkpoint,
    Continuation,
    Conversation,
    Host,
    KeepAlive,
    Progress,
    Prompt,
    Report,
    Retry,
    Starting,
)
from .errors import ContinuationLost, ProviderError
from .flags import contradicted, overridden, values_of, without_flags
from .forms import form_questions, form_result
from .helpers import all_inside, file_change, home_in, ignored, kind_of_status, lines_of, parse_jsonc, plan_step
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
    "Progress",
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
    "Starting",
    "Terminal",
    "all_inside",
    "background",
    "contradicted",
    "decode",
    "file_change",
    "form_questions",
    "form_result",
    "home_in",
    "ignored",
    "kind_of_status",
    "lines_of",
    "open_file",
    "output_of",
    "overridden",
    "parse_jsonc",
    "plan_step",
    "read_text",
    "spawn",
    "values_of",
    "without_flags",
]
