"""OpenCode, through `opencode serve` or `opencode run`."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

import trio
from hostler import protocol as p
from hostler.sdk import (
    Cli,
    Conversation,
    GuardQuery,
    Host,
    Launch,
    Provider,
    ProviderError,
    ReadGuard,
    Sandbox,
    TakeEvent,
    Terminal,
    Transcript,
    TranscriptPage,
    contradicted,
    ignored,
    output_of,
    overridden,
    take_all,
    without_flags,
)

from . import own_settings
from .config import OpenCodeConfig
from .launch import Setup, over_inline, parse_custom_args, prepare, without_resume_flags
from .npm_wait import NO_NPM
from .sandbox import sandbox
from .transcripts import Query, find_session, list_sessions, read_session
from .user_config import read_user_config, setting

_KEY_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "OPENCODE_API_KEY",
    "OPENROUTER_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "DEEPSEEK_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "XAI_API_KEY",
)


class OpenCode(Provider[OpenCodeConfig]):
    name = "opencode"
    title = "OpenCode"
    config_model = OpenCodeConfig
    cli = Cli(
        command="opencode",
        tested_version="1.19.5",
        install=("npm", "install", "-g", "opencode-ai"),
        login=("opencode", "auth", "login"),
    )
    capabilities = p.Capabilities(
        resume=True,
        native_fork=True,
        native_compact=True,
        transcripts=True,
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
        owns_instructions=True,
        memory="instructions",
    )

    def open(self, launch: Launch[OpenCodeConfig], host: Host) -> AbstractAsyncContextManager[Conversation]:
        # Listing the providers should not cost the import of an HTTP library.
        from .run import open_headless
        from .serve import open_served

        setup = self._prepare(launch)
        host.emit(*map(ignored, setup.ignored), *overridden("model", launch.model, launch.custom_args, "--model", "-m"))
        if launch.config.transport == "run":
            return open_headless(launch, setup, host, self.capabilities)
        return open_served(launch, setup, host, self.capabilities)

    def check(self, config: OpenCodeConfig, custom_args: Sequence[str]) -> list[p.Problem]:
        try:
            parse_custom_args(custom_args)
        except ValueError as error:
            return [p.Problem(path="/custom_args", message=str(error))]
        return contradicted("agent", config.agent, custom_args, "--agent")

    def clone_args(self, custom_args: Sequence[str]) -> list[str]:
        return without_flags(without_resume_flags(custom_args), valued=("--port",))

    def read_guard(self, query: GuardQuery[OpenCodeConfig]) -> ReadGuard:
        return own_settings.read_guard(query)

    def takes_optional_tools(self, launch: Launch[OpenCodeConfig]) -> bool:
        return own_settings.takes_optional_tools(launch)

    def sandbox(self, config: OpenCodeConfig, model: str | None) -> Sandbox:
        return sandbox(model)

    def terminal(self, launch: Launch[OpenCodeConfig]) -> Terminal:
        # The terminal UI has no gate, so it needs the rules that make OpenCode ask by itself.
        setup = self._prepare(replace(launch, must_ask=False))
        settings = setup.terminal_settings()
        if launch.env.get("OPENCODE_CONFIG"):
            additions = {"OPENCODE_CONFIG_CONTENT": json.dumps(over_inline(setup.user.inline, settings))}
        else:
            # A file keeps the MCP servers' secrets, and any in the user's OPENCODE_CONFIG_CONTENT, out of the answer.
            file = launch.scratch / "opencode.json"
            file.touch(0o600)
            file.write_text(json.dumps(settings), encoding="utf-8")
            additions = {"OPENCODE_CONFIG": str(file)}
        return Terminal(setup.terminal_argv(launch.resume), additions)

    async def auth(self, config: OpenCodeConfig, env: Mapping[str, str]) -> p.Auth:
        user = read_user_config(env)
        sources = [f"the {name} login" for name in user.logins]
        sources += (name for name in _KEY_VARIABLES if env.get(name))
        providers = setting(user.settings, "provider", default={})
        sources += (f"{name} in OpenCode's config" for name in providers)
        return p.Auth(logged_in=bool(sources), source=", ".join(sources) or "no login: only OpenCode's free models")

    async def models(self, config: OpenCodeConfig, env: Mapping[str, str]) -> list[p.ModelInfo]:
        user = read_user_config(env)
        # This short command would exit in the middle of a background install, and leave its lock behind.
        env = env if user.needs_npm else {**env, **NO_NPM}
        code, output = await output_of([self.cli_path(config, env), "models"], env)
        if code:
            raise ProviderError("provider_exited", f"`opencode models` exited with code {code}.")
        default = user.settings.get("model")
        names = re.findall(r"^[^\s/]+/.+$", output, re.MULTILINE)
        return [p.ModelInfo(id=name, is_default=name == default or None) for name in names]

    async def list_transcripts(self, query: Query, cursor: str | None) -> TranscriptPage:
        return await trio.to_thread.run_sync(list_sessions, query, cursor)

    async def find_transcript(self, query: Query, id: str) -> Transcript | None:
        return await trio.to_thread.run_sync(find_session, query, id)

    async def read_transcript(self, query: Query, id: str, after: float | None, take: TakeEvent) -> None:
        await take_all(read_session(query, id, after), take)

    def _prepare(self, launch: Launch[OpenCodeConfig]) -> Setup:
        executable = self.cli_path(launch.config, launch.env)
        return prepare(launch, executable, read_user_config(launch.env, launch.workspace, launch.read_text))
