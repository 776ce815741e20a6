"""The public API for providers. docs/writing-a-provider.md is its guide."""

from hostler.platform.files import link_or_copy, remove_tree
from hostler.platform.process_exit import is_running
from hostler.platform.programs import print_variable, which
from hostler.platform.repository import is_repository, repository_root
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
    Delivered,
    Host,
    KeepAlive,
    Progress,
    Prompt,
    Report,
    Retry,
    Starting,
)
from .errors import ContinuationLost, ProviderError
from .failures import announced_wait, is_used_up, kind_of_failure, kind_of_status, mcp_failed
from .flags import contradicted, overridden, values_of, without_flags
from .forms import form_questions, form_result
from .frames import CamelFrame, Count, Frame, Lenient, UnknownFrame, parse_frame, translate_frame
from .helpers import all_inside, file_change, home_in, ignored, is_uuid, lines_of, parse_jsonc, plan_step
from .json_lines import JsonLines, off_loop, open_json_lines, seconds_of, skipped_rows, take_all
from .launch import Api, Context, Fork, InstructionSpec, Launch, Skill, Terminal, open_file, read_text
from .open_requests import OpenRequests
from .open_texts import OpenTexts, TextKind
from .process import Child, Spawn, output_of, spawn
from .provider import Adoption, Cli, Exchange, Provider
from .read_guard import GuardQuery, ReadGuard, guard_of
from .registry import Registry
from .sandbox import Login, PublicApi, Sandbox, Token
from .transcript_files import entries_of, page_of_files
from .transcripts import PastEvent, PastPrompt, TakeEvent, Transcript, TranscriptPage, TranscriptQuery

__all__ = [
    "METHOD_NOT_FOUND",
    "Adoption",
    "Answer",
    "Api",
    "Ask",
    "CamelFrame",
    "Checkpoint",
    "Child",
    "Cli",
    "CliConfig",
    "Config",
    "Context",
    "Continuation",
    "ContinuationLost",
    "Conversation",
    "Count",
    "Delivered",
    "DroppedOnClone",
    "Exchange",
    "Fork",
    "Frame",
    "GuardQuery",
    "Host",
    "InstructionSpec",
    "JsonLines",
    "KeepAlive",
    "Launch",
    "Legacy",
    "Lenient",
    "LineFraming",
    "Login",
    "OpenRequests",
    "OpenTexts",
    "PastEvent",
    "PastPrompt",
    "Peer",
    "Progress",
    "Prompt",
    "Provider",
    "ProviderError",
    "PublicApi",
    "ReadGuard",
    "Registry",
    "Report",
    "Retry",
    "RpcError",
    "Sandbox",
    "Skill",
    "Spawn",
    "Starting",
    "TakeEvent",
    "Terminal",
    "TextKind",
    "Token",
    "Transcript",
    "TranscriptPage",
    "TranscriptQuery",
    "UnknownFrame",
    "all_inside",
    "announced_wait",
    "background",
    "contradicted",
    "decode",
    "entries_of",
    "file_change",
    "form_questions",
    "form_result",
    "guard_of",
    "home_in",
    "ignored",
    "is_repository",
    "is_running",
    "is_used_up",
    "is_uuid",
    "kind_of_failure",
    "kind_of_status",
    "lines_of",
    "link_or_copy",
    "mcp_failed",
    "off_loop",
    "open_file",
    "open_json_lines",
    "output_of",
    "overridden",
    "page_of_files",
    "parse_frame",
    "parse_jsonc",
    "plan_step",
    "print_variable",
    "read_text",
    "remove_tree",
    "repository_root",
    "seconds_of",
    "skipped_rows",
    "spawn",
    "take_all",
    "translate_frame",
    "values_of",
    "which",
    "without_flags",
]
