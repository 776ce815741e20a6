"""From a launch to OpenCode's command lines, environment and config. Nothing here does I/O."""

import argparse
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from hostler import protocol as p
from hostler.sdk import Launch, ProviderError, without_flags

from .config import OpenCodeConfig
from .permissions import BANS, asking_rules, permission_settings
from .user_config import Json, UserConfig, merged, setting

ENDPOINT_PROVIDER = "hostler"
_KEY_VARIABLE = "HOSTLER_OPENCODE_KEY"
_DEFAULT_OUTPUT_LIMIT = 32_000
_MODEL_FIELDS = ("context_limit", "output_limit", "input_modalities")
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
    users_settings: str
    """Their config files as one text, to tell when these have changed."""
    ignored: list[str]
    """A message for each setting that has no effect."""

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
    asking = [] if auto else asking_rules(mcp_servers)
    settings = permission_settings(asking, context, user.worktree)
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

    # `opencode run` takes its folder from PWD.
    env = {**launch.env, "PWD": str(launch.workspace)}
    model, small_model = flags.model or launch.model, config.small_model
    if launch.api and launch.api.implied:
        # OpenCode's own provider stays, with what it knows of the model. Only its address and key change.
        env[_KEY_VARIABLE] = launch.api.key or ""
        options = {"baseURL": launch.api.base_url, "apiKey": f"{{env:{_KEY_VARIABLE}}}"}
        settings["provider"] = {(launch.model or "").partition("/")[0]: {"options": options}}
    if launch.api and not launch.api.implied:
        if not model:
            raise ProviderError("other", "With `endpoint`, set `model` to one that the endpoint serves.")
        key_variable = launch.api.key_env or _KEY_VARIABLE
        if launch.api.key:
            env[key_variable] = launch.api.key
        names = filter(None, (model, small_model))
        provider = _endpoint(launch.api.base_url, key_variable if launch.api.key else None, list(names))
        settings["provider"] = {ENDPOINT_PROVIDER: provider}
        # The user's own small model would take the conversation to another API.
        settings["small_model"] = f"{ENDPOINT_PROVIDER}/{small_model or model}"
        model = f"{ENDPOINT_PROVIDER}/{model}"
    elif small_model:
        settings["small_model"] = _qualified("small_model", small_model)
    if model:
        settings["model"] = _qualified("model", model)

    users_model = setting(user.settings, "model", default="")
    users_model = setting(user.settings, "agent", agent or "build", "model", default=users_model)
    provider_id, _, model_id = (model or users_model).partition("/")
    tuning = _model_settings(launch, ignored)
    if tuning and model_id:
        settings = merged(settings, {"provider": {provider_id: {"models": {model_id: tuning}}}})
    elif tuning:
        if launch.effort:
            built_in = ("build", "plan", "general", "explore")
            settings["agent"] = {name: {"options": tuning["options"]} for name in built_in}
        if unplaced := [name for name in _MODEL_FIELDS if getattr(config, name)]:
            ignored.append(f"Set `model` for these to apply: {', '.join(unplaced)}.")

    env["OPENCODE_CONFIG_CONTENT"] = json.dumps(over_inline(user.inline, settings))
    users_window = setting(user.settings, "provider", provider_id, "models", model_id, "limit", "context", default=0)
    return Setup(
        executable=executable,
        extra_args=tuple(extra_args),
        env=env,
        settings=settings,
        agent=agent,
        model=model,
        # Some APIs take an effort only as a variant. A model that lacks the variant ignores it.
        variant=flags.variant or launch.effort,
        model_writes_title=bool(small_model),
        auto=auto,
        port=port or 0,
        asking=asking,
        mcp_servers=mcp_servers,
        context_window=config.context_limit or users_window or None,
        users_settings=json.dumps(user.settings | {"$schema": None}, sort_keys=True),
        ignored=ignored,
    )


def over_inline(inline: Json, settings: Json) -> Json:
    """`settings` on top of the user's OPENCODE_CONFIG_CONTENT."""
    if isinstance(action := inline.get("permission"), str):
        inline = inline | {"permission": {"*": action}}
    instructions = [*setting(inline, "instructions", default=[]), *settings["instructions"]]
    return merged(inline, settings) | {"instructions": instructions}


def _model_settings(launch: Launch[OpenCodeConfig], ignored: list[str]) -> Json:
    config = launch.config
    settings: Json = {}
    if launch.effort:
        settings["options"] = {"reasoningEffort": launch.effort}
    if config.context_limit:
        # OpenCode keeps the output limit free. Its default would take up all of a small window.
        output = config.output_limit or min(_DEFAULT_OUTPUT_LIMIT, math.ceil(config.context_limit / 4))
        settings["limit"] = {"context": config.context_limit, "output": output}
    elif config.output_limit:
        ignored.append("output_limit applies only beside context_limit.")
    if config.input_modalities:
        inputs = list(dict.fromkeys(["text", *config.input_modalities]))
        settings["modalities"] = {"input": inputs, "output": ["text"]}
    return settings


def _qualified(field: str, model: str) -> str:
    if not all(model.partition("/")):
        message = f"Unknown {field}: {model}. OpenCode names one as provider/model; `opencode models` lists them."
        raise ProviderError("other", message)
    return model


def _endpoint(base_url: str, key_variable: str | None, models: list[str]) -> Json:
    base_url = base_url.rstrip("/")
    options = {"baseURL": base_url if urlsplit(base_url).path else f"{base_url}/v1"}
    if key_variable:
        options["apiKey"] = f"{{env:{key_variable}}}"
    return {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {name: {} for name in models}}


def _mcp_server(server: p.McpServer) -> Json:
    if isinstance(server, p.HttpMcpServer):
        return {"type": "remote", "url": server.url, "headers": server.headers or {}, "enabled": True}
    command = [server.command, *(server.args or ())]
    return {"type": "local", "command": command, "environment": server.env or {}, "enabled": True}
