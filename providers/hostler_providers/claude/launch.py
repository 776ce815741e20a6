"""From a config and a context to Claude Code's command line, environment and files. No I/O."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hostler import protocol as p
from hostler.sdk import Api, Launch, Prompt, print_variable, values_of, without_flags

from .config import ClaudeConfig
from .control import Settings
from .frames import Json

STREAM_FLAGS = (
    *("-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages"),
    *("--permission-prompt-tool=stdio", "--await-initialize"),
)
# Claude takes one value for each of these, so hostler's would displace the one in `custom_args`. They are merged.
MERGED_FLAGS = ("--settings", "--append-system-prompt", "--append-system-prompt-file")

_ENV_DEFAULTS = {
    "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",  # Without a terminal Claude has no tool for a plan.
    "CLAUDE_CODE_ENABLE_TASKS": "0",  # Picks TodoWrite, which always states the whole plan.
    "CLAUDE_CODE_STARTUP_FAILURE_RESULTS": "1",
}
_HOOK_SECONDS = 2_000_000  # It waits for a person. This is about the most that a JavaScript timer takes.
_KEY_VARIABLE = "HOSTLER_ENDPOINT_KEY"
_OTHER_LOGINS = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_MANTLE"),
)


@dataclass(frozen=True)
class Custom:
    """What the user has set: `settings` and `instructions` come from the `MERGED_FLAGS` in `custom_args`."""

    settings: Json
    instructions: Sequence[str]
    files: Sequence[Settings]
    """These settings, and those in the user's and the project's files."""


@dataclass(frozen=True)
class Command:
    args: list[str]
    env: dict[str, str]
    files: dict[Path, str]
    initialize: Json
    """The fields of the first control request."""


def headless(launch: Launch[ClaudeConfig], custom: Custom) -> Command:
    settings = _settings(launch, custom, _KEY_VARIABLE)
    settings.setdefault("showThinkingSummaries", True)
    if all(each.sandbox.fail_if_unavailable is None for each in custom.files):
        # Otherwise a sandbox that the user has enabled, and that cannot start, is dropped with a line on stderr.
        settings = _merged(settings, {"sandbox": {"failIfUnavailable": True}})
    if launch.must_ask and not _never_asks(launch, custom):
        # The hook alone would miss a call that another hook rewrites, and a command that a skill runs as it loads.
        settings = _merged(settings, {"permissions": {"ask": ["*"]}, "sandbox": {"autoAllowBashIfSandboxed": False}})
    if launch.app_tools:
        settings = _merged(settings, {"permissions": {"allow": [f"mcp__{p.APP_SERVER}"]}})
    env = {**_ENV_DEFAULTS, **launch.env}
    if launch.api:
        # The settings export these to commands too. Only what is also set here is hidden from a hostler run by one.
        env |= _endpoint_env(launch.api, _KEY_VARIABLE) | {_KEY_VARIABLE: launch.api.key or ""}
    limit = [f"--max-turns={launch.config.max_turns}"] if launch.config.max_turns else []
    return Command(
        args=[*STREAM_FLAGS, f"--settings={settings_path(launch)}", *limit, *_options(launch)],
        env=env,
        files={settings_path(launch): json.dumps(settings)},
        initialize={
            "appendSystemPrompt": _instructions(launch, custom),
            "systemPromptSnapshot": False,  # Else a resume keeps the instructions of the first start.
            "forwardSubagentText": True,
            "mcpServers": mcp_servers(launch, _unexpanded),
            "hooks": {"PreToolUse": [_hook(launch)]},
        },
    )


def interactive(launch: Launch[ClaudeConfig], custom: Custom) -> Command:
    settings, instructions, mcp = (launch.scratch / f"claude-terminal{end}" for end in (".json", ".md", "-mcp.json"))
    args = [f"--settings={settings}", f"--append-system-prompt-file={instructions}", "--system-prompt-snapshot=off"]
    if launch.mcp_servers:
        args.append(f"--mcp-config={mcp}")
    if not (names_mode(launch) or any(each.permissions.default_mode for each in custom.files)):
        args.append("--permission-mode=manual")  # The terminal's own default lets a model approve.
    files = {
        settings: json.dumps(_settings(launch, custom, launch.api.key_env if launch.api else None)),
        instructions: _instructions(launch, custom),
        mcp: json.dumps({"mcpServers": mcp_servers(launch, _unexpanded)}),
    }
    return Command(args=[*args, *_options(launch)], env={}, files=files, initialize={})


def settings_path(launch: Launch[ClaudeConfig]) -> Path:
    return launch.scratch / "claude-settings.json"


def mcp_servers(launch: Launch[ClaudeConfig], escape: Callable[[str], str] = str) -> Json:
    servers = {name: _mcp_server(server, escape) for name, server in launch.mcp_servers.items()}
    if launch.app_tools:
        servers[p.APP_SERVER]["alwaysLoad"] = True  # Else the model has to find its tools with ToolSearch.
    return servers


def skills_link(launch: Launch[ClaudeConfig]) -> Path:
    """The agent's skills, as a plug-in. `--add-dir` would have the terminal ask for trust at each start."""
    return launch.scratch / "claude-plugin/hostler/skills"


def names_mode(launch: Launch[ClaudeConfig]) -> bool:
    flags = {arg.partition("=")[0] for arg in launch.custom_args}
    return bool(launch.config.permission_mode or flags & {"--permission-mode", "--dangerously-skip-permissions"})


def without_resume(args: Sequence[str]) -> list[str]:
    return without_flags(
        args,
        bare=("-c", "--continue", "--fork-session"),
        valued=("-r", "--resume", "--session-id", "--resume-session-at", "--from-pr", "--teleport"),
    )


def user_message(prompt: Prompt, uuid: str, *, joins: bool) -> Json:
    """Claude acts on `@path` and `/command` in the last text block alone, so that must be the user's own."""
    content: list[Json] = [{"type": "text", "text": prompt.preamble}] if prompt.preamble else []
    for image in prompt.images:
        source = {"type": "base64", "media_type": image.media_type, "data": image.data}
        content.append({"type": "image", "source": source})
    frame: Json = {"type": "user", "uuid": uuid, "message": {"role": "user", "content": content}}
    if prompt.text.strip() or not content:
        content.append({"type": "text", "text": prompt.text})
    else:
        frame["client_composed"] = True
    if not joins:
        frame["priority"] = "later"  # Else it would be folded into work that Claude began by itself.
    return frame


def _hook(launch: Launch[ClaudeConfig]) -> Json:
    hook: Json = {"hookCallbackIds": ["hostler"], "timeout": _HOOK_SECONDS}
    # Only the hook says where a command will run, so commands always pass through it.
    return hook | ({"onFailure": "block"} if launch.must_ask else {"matcher": "Bash|PowerShell|Monitor"})


def _never_asks(launch: Launch[ClaudeConfig], custom: Custom) -> bool:
    """Whether the mode is `dontAsk`, in which an `ask` rule would deny all that it covers."""
    flag, *files = (each.permissions.default_mode for each in custom.files)
    by_rank = [*files, flag, launch.config.permission_mode, *values_of(launch.custom_args, "--permission-mode")]
    return next(filter(None, reversed(by_rank)), None) == "dontAsk"


def _options(launch: Launch[ClaudeConfig]) -> list[str]:
    config = launch.config
    values = [
        ("--resume", launch.source),
        ("--resume-session-at", launch.fork and launch.fork.checkpoint),
        ("--model", launch.model),
        ("--effort", launch.effort),
        ("--permission-mode", config.permission_mode),
        ("--mcp-config", config.mcp_config),
        ("--plugin-dir", skills_link(launch).parent if launch.context.skills else None),
        *(("--allowedTools", rule) for rule in config.allowed_tools or ()),
        *(("--disallowedTools", rule) for rule in config.disallowed_tools or ()),
    ]
    args = [f"{flag}={value}" for flag, value in values if value]
    if config.tools is not None:
        args.append(f"--tools={','.join(config.tools)}")
    if config.strict_mcp_config:
        args.append("--strict-mcp-config")
    if launch.fork:
        args.append("--fork-session")
    custom_args = _without_merged(launch.custom_args)
    return [*args, *(without_resume(custom_args) if launch.source else custom_args)]


def _without_merged(args: Sequence[str]) -> list[str]:
    # Not `without_flags`: these always take the next word, and instructions may well start with a dash.
    pairs = zip(["", *args], args, strict=False)
    return [arg for before, arg in pairs if before not in MERGED_FLAGS and arg.partition("=")[0] not in MERGED_FLAGS]


def _instructions(launch: Launch[ClaudeConfig], custom: Custom) -> str:
    return "\n\n".join(
        filter(None, (launch.context.document, launch.config.append_system_prompt, *custom.instructions))
    )


def _mcp_server(server: p.McpServer, escape: Callable[[str], str]) -> Json:
    entry: Json = {"type": server.type}
    if server.type == "http":
        entry["url"] = escape(server.url)
        # Claude expands headers a second time as it connects.
        entry["headers"] = {name: escape(escape(value)) for name, value in (server.headers or {}).items()}
    else:
        entry["command"] = escape(server.command)
        entry["args"] = [escape(arg) for arg in server.args or ()]
        entry["env"] = {name: escape(value) for name, value in (server.env or {}).items()}
    if server.timeout_seconds:
        entry["timeout"] = server.timeout_seconds * 1000
    return entry


def _unexpanded(text: str) -> str:
    """Claude expands `${NAME}` in an MCP entry, as hostler has already. It has no escape, but it does have defaults."""
    return text.replace("${", "${HOSTLER_NEVER_SET:-$}{")


def _settings(launch: Launch[ClaudeConfig], custom: Custom, key_variable: str | None) -> Json:
    context, config = launch.context, launch.config
    # A read through a link needs a rule for each path on the way.
    readable = [
        context.memory_dir,
        skills_link(launch),
        context.skills_dir,
        *(skill.folder for skill in context.skills),
    ]
    ours: Json = {
        "permissions": {
            "allow": [_rule("Edit", context.memory_dir), *(_rule("Read", folder) for folder in readable)],
            "additionalDirectories": [str(folder) for folder in context.directories],
        }
    }
    if config.fast_mode is not None:
        ours["fastMode"] = config.fast_mode
    if launch.api:
        ours |= _endpoint(launch.api, key_variable)
    if not context.memory:
        # The variable wins over the setting, and may come from the user's own settings.
        ours = _merged(ours, {"autoMemoryEnabled": False, "env": {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}})
    defaults: Json = {"autoMemoryEnabled": False}  # A second memory would not follow the agent to another provider.
    if config.permission_mode != "auto":
        defaults["useAutoModeDuringPlan"] = False  # Else a model, not the user, approves commands in plan mode.
    return dict(_merged(defaults | custom.settings, ours))


def _endpoint(api: Api, key_variable: str | None) -> Json:
    """`env` in the user's settings beats the process's, and would send the user's own login to the endpoint."""
    return {
        "env": _endpoint_env(api, key_variable),
        "apiKeyHelper": print_variable(key_variable) if api.key and key_variable else "echo no-key",
    }


def _endpoint_env(api: Api, key_variable: str | None) -> dict[str, str]:
    return {name: "" for name in _OTHER_LOGINS if name != key_variable} | {"ANTHROPIC_BASE_URL": api.root_url}


def _rule(tool: str, folder: Path) -> str:
    # Claude's rules write C:\x as /c/x.
    path = re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}", folder.as_posix())
    pattern = re.sub(r"[\\*\[\]]", r"\\\g<0>", path)
    escaped = re.sub(r"[\\()]", r"\\\g<0>", pattern)
    return f"{tool}(/{escaped}/**)"


def _merged(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _merged(under.get(key), value) for key, value in over.items()}
    return under + over if isinstance(under, list) and isinstance(over, list) else over
