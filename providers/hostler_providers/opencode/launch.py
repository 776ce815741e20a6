"""From a launch to OpenCode's command lines, environment and config. Nothing here does I/O."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from hostler import protocol as p
from hostler.sdk import Launch, ProviderError, without_flags

from .config import OpenCodeConfig
from .frames import Json
from .gate import cannot_ask
from .models import choose_models
from .permissions import BANS, asking_rules, permission_settings
from .plugin import plugin_settings, with_originals
from .user_config import UserConfig, is_on, merged, setting

_RESERVED_FLAGS = ("--hostname", "--mdns", "--format", "--attach", "--dir", "--command", "--prompt")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def without_resume_flags(args: Sequence[str]) -> list[str]:
    return without_flags(args, bare=("--continue", "-c", "--fork"), valued=("--session", "-s"))


def parse_custom_args(args: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """The terminal UI's flags, which `opencode serve` would refuse, and the other words. Raises ValueError."""
    if reserved := [flag for arg in args if (flag := arg.partition("=")[0]) in _RESERVED_FLAGS]:
        raise ValueError(f"{reserved[0]} would change how hostler drives OpenCode. Remove it.")
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--model", "-m")
    parser.add_argument("--agent")
    parser.add_argument("--variant")
    parser.add_argument("--port", type=int)
    parser.add_argument("--auto", "--yolo", "--dangerously-skip-permissions", action="store_true")
    return parser.parse_known_args(without_resume_flags(args))


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What both transports and the terminal UI start from."""

    executable: str
    extra_args: tuple[str, ...]
    env: dict[str, str]
    settings: Json
    """hostler's own part of the config."""
    agent: str | None
    model: str | None
    """As `provider/model`."""
    variant: str | None
    model_writes_title: bool
    auto: bool
    port: int
    asking: list[str]
    """The names of the rules that hostler added to make OpenCode ask."""
    mcp_servers: list[str]
    """The agent's and the user's."""
    context_window: int | None
    endpoint: str | None
    """Its address, for messages."""
    user: UserConfig
    has_plugin: bool
    """Whether OpenCode loads plug-ins, and so hostler's."""
    ignored: list[str]
    """A message for each setting that has no effect."""

    @property
    def waits_for_plugins(self) -> str | None:
        if self.has_plugin and self.user.plugins:
            return f"OpenCode's plug-ins ({', '.join(self.user.plugins)}), whose packages come from the npm registry"
        return None

    @property
    def waits_for_mcp(self) -> str | None:
        return f"OpenCode's MCP servers ({', '.join(self.mcp_servers)})" if self.mcp_servers else None

    @property
    def start_waits_for(self) -> str:
        """For `run`, which does not say how far its start has come."""
        return ", or ".join(filter(None, (self.waits_for_plugins, self.waits_for_mcp))) or "OpenCode to start"

    def serve_argv(self, port: int) -> list[str]:
        return [self.executable, "serve", "--hostname", "127.0.0.1", "--port", str(port), *self.extra_args]

    def run_argv(self, session_id: str | None, files: Sequence[Path]) -> list[str]:
        # An empty title is the start of the prompt, and saves a model call.
        title = [] if session_id or self.model_writes_title else ["--title", ""]
        return [
            *(self.executable, "run", "--format", "json", "--thinking", "--print-logs", *title),
            *self._flags(session_id),
            *([f"--variant={self.variant}"] if self.variant else []),
            *(f"--file={file}" for file in files),
            *self.extra_args,
        ]

    def terminal_argv(self, session_id: str | None) -> list[str]:
        return [self.executable, *self._flags(session_id), *self.extra_args]

    def terminal_settings(self) -> Json:
        return merged(self.settings, BANS) if self.asking else self.settings

    def _flags(self, session_id: str | None) -> list[str]:
        values = {"--session": session_id, "--agent": self.agent, "--model": self.model}
        return [*(f"{flag}={value}" for flag, value in values.items() if value), *(["--auto"] if self.auto else [])]


def prepare(launch: Launch[OpenCodeConfig], executable: str, user: UserConfig) -> Setup:
    config, context = launch.config, launch.context
    try:
        flags, extra_args = parse_custom_args(launch.custom_args)
    except ValueError as error:
        raise ProviderError("other", f"custom_args: {error}") from None
    ignored = []
    if without_resume_flags(launch.custom_args) != list(launch.custom_args):
        ignored.append("The resume flags in custom_args are left out: hostler resumes each session itself.")
    agent, auto, port = flags.agent or config.agent or None, bool(flags.auto or config.auto), flags.port or config.port
    if port and config.transport == "run":
        ignored.append("port has no effect with the run transport.")

    mcp_servers = list({**setting(user.settings, "mcp", default={}), **launch.mcp_servers})
    asked_servers = [name for name in mcp_servers if not (name == p.APP_SERVER and launch.app_tools)]
    asking = [] if auto or launch.must_ask else asking_rules(asked_servers, user.rule_names)
    settings = permission_settings(asking, user.rule_names, context, user.worktree)
    settings["instructions"] = [str(file) for file in (context.document_path, *context.instruction_files)]
    if context.skills:
        # This list would replace the user's, unlike `instructions`.
        settings["skills"] = {
            "paths": [*setting(user.settings, "skills", "paths", default=[]), str(context.skills_dir)]
        }
    if launch.mcp_servers:
        settings["mcp"] = {name: _mcp_server(server) for name, server in launch.mcp_servers.items()}
    if agent:
        # Given only an unknown `--agent`, `opencode run` would go on with `build`.
        settings["default_agent"] = agent

    models = choose_models(launch, user, flags.model or launch.model, agent)
    settings = merged(settings, models.settings)

    has_plugin = "--pure" not in extra_args and not is_on(launch.env, "OPENCODE_PURE")
    if launch.must_ask and config.transport == "run":
        raise cannot_ask("`opencode run` takes no answers. Use the serve transport.")
    if launch.must_ask and not has_plugin:
        raise cannot_ask("--pure or OPENCODE_PURE turns off hostler's plug-in. Remove it.")
    if asking and not has_plugin:
        ignored.append(
            "With --pure, OpenCode loads no plug-in, so a command such as `> file` runs without an approval."
        )
    plugin = plugin_settings(
        asks=bool(asking) or launch.must_ask, holds_calls=launch.must_ask, prints_events=config.transport == "run"
    )
    additions = {**models.env, "OPENCODE_CONFIG_CONTENT": json.dumps(over_inline(user.inline, settings | plugin))}
    additions = with_originals("HOSTLER_OPENCODE_FOR_COMMANDS", additions, launch.env)
    # `opencode run` takes its folder from PWD.
    env = {**launch.env, **additions, "PWD": str(launch.workspace)}
    return Setup(
        executable=executable,
        extra_args=tuple(extra_args),
        env=env,
        settings=settings,
        agent=agent,
        model=models.main,
        # Some APIs take an effort only as a variant. A model that lacks the variant ignores it.
        variant=flags.variant or launch.effort,
        model_writes_title=bool(config.small_model),
        auto=auto and not launch.must_ask,
        port=port or 0,
        asking=asking,
        mcp_servers=mcp_servers,
        context_window=models.context_window,
        endpoint=(launch.api.upstream or launch.api.base_url) if launch.api else None,
        user=user,
        has_plugin=has_plugin,
        ignored=ignored + models.ignored,
    )


def over_inline(inline: Json, settings: Json) -> Json:
    """`settings` on top of the user's OPENCODE_CONFIG_CONTENT."""
    if isinstance(action := inline.get("permission"), str):
        inline = inline | {"permission": {"*": action}}
    joined = {
        key: [*setting(inline, key, default=[]), *settings[key]]
        for key in ("instructions", "plugin")
        if key in settings
    }
    return merged(inline, settings) | joined


def _mcp_server(server: p.McpServer) -> Json:
    shared: Json = {"enabled": True}
    if server.timeout_seconds:
        shared["timeout"] = server.timeout_seconds * 1000
    if isinstance(server, p.HttpMcpServer):
        return {"type": "remote", "url": server.url, "headers": server.headers or {}, **shared}
    command = [server.command, *(server.args or ())]
    return {"type": "local", "command": command, "environment": server.env or {}, **shared}
