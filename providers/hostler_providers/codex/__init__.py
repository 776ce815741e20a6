"""OpenAI's Codex CLI, through `codex app-server`."""

import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import trio
from hostler import protocol as p
from hostler.sdk import (
    Adoption,
    Cli,
    Conversation,
    Host,
    InstructionSpec,
    Launch,
    Provider,
    ProviderError,
    Terminal,
    spawn,
)

from .arguments import read_arguments, without_resume
from .config import CodexConfig
from .connection import Connection
from .launch import UserConfig, problems, terminal
from .opening import codex_home, open_thread, read_profile, read_settings

_ANSWER_SECONDS = 30


class Codex(Provider[CodexConfig]):
    name = "codex"
    title = "Codex"
    config_model = CodexConfig
    cli = Cli(
        command="codex",
        tested_version="0.177.3",
        install=("npm", "install", "-g", "@openai/codex"),
        login=("codex", "login"),
    )
    capabilities = p.Capabilities(
        resume=True,
        native_fork=True,
        steering=True,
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
        memory="instructions",
    )
    instructions = InstructionSpec(byte_cap=32 * 1024)
    max_prompt_chars = 1024 * 1024

    @asynccontextmanager
    async def open(self, launch: Launch[CodexConfig], host: Host) -> AsyncIterator[Conversation]:
        async with open_thread(self._command(launch.config, launch.env), launch, host) as conversation:
            if launch.config.ephemeral:
                unsaved = {"native_fork": False, "terminal": False}
                conversation.capabilities = self.capabilities.model_copy(update=unsaved)
            yield conversation

    def check(self, config: CodexConfig, custom_args: Sequence[str]) -> list[p.Problem]:
        return problems(config, custom_args)

    async def auth(self, config: CodexConfig, env: Mapping[str, str]) -> p.Auth:
        async with self._asking(config, env) as codex:
            login = await codex.call("account/read")
            if not login["requiresOpenaiAuth"]:
                settings = (await codex.call("config/read"))["config"]
                name = settings.get("model_provider")
                variable = (settings.get("model_providers") or {}).get(name, {}).get("env_key")
                source = f"the model provider {name} in {codex_home(env) / 'config.toml'}"
                if variable:
                    source += f", with {variable}" + ("" if env.get(variable) else ", which is not set")
                return p.Auth(logged_in=not variable or bool(env.get(variable)), source=source)
        match login.get("account"):
            case None:
                return p.Auth(logged_in=False, source=f"no login in {codex_home(env)}")
            case {"type": "chatgpt"} as account:
                return p.Auth(logged_in=True, source=f"ChatGPT ({account.get('email')}, {account.get('planType')})")
            case {"type": "apiKey"}:
                return p.Auth(logged_in=True, source="the API key saved by `codex login`")
            case account:
                return p.Auth(logged_in=True, source=account["type"])

    async def models(self, config: CodexConfig, env: Mapping[str, str]) -> list[p.ModelInfo]:
        async with self._asking(config, env) as codex:
            page = await codex.call("model/list")
            found = page["data"]
            while page.get("nextCursor"):
                page = await codex.call("model/list", cursor=page["nextCursor"])
                found += page["data"]
        return [
            p.ModelInfo(
                id=model["id"],
                name=model.get("displayName"),
                is_default=model.get("isDefault"),
                efforts=[each["reasoningEffort"] for each in model.get("supportedReasoningEfforts", ())],
            )
            for model in found
        ]

    def terminal(self, launch: Launch[CodexConfig]) -> Terminal:
        if launch.config.ephemeral:
            raise p.HostlerError("unsupported", "Codex does not save an ephemeral thread, so no terminal can open it.")
        arguments, path = read_arguments(launch.custom_args), codex_home(launch.env) / "config.toml"
        try:
            user = UserConfig(read_settings(path) if path.exists() else {}, (), read_profile(launch, arguments))
        except ProviderError as error:
            raise p.HostlerError("invalid_config", str(error)) from None
        return terminal(self._command(launch.config, launch.env), launch, arguments, user)

    def cleared(self, config: CodexConfig, continuation: str) -> CodexConfig:
        threads = dict.fromkeys([*(config.cleared_provider_sessions or ()), continuation])
        return config.model_copy(update={"cleared_provider_sessions": list(threads)})

    def clone_args(self, custom_args: Sequence[str]) -> list[str]:
        return without_resume(custom_args)

    def adopt(self, config: CodexConfig, wardian_agent_folder: Path) -> Adoption:
        differences = {}
        if config.full_auto:
            differences["full_auto"] = (
                "In Wardian this lifts the sandbox. Here it only fills unset policies with workspace-write and never. "
                "Set sandbox_mode to danger-full-access for no sandbox."
            )
        if config.ephemeral:
            differences["ephemeral"] = "In Wardian this applies to headless runs alone. Here Codex saves no thread."
        private_home = wardian_agent_folder / "habitat" / ".codex"
        return Adoption({"CODEX_HOME": str(private_home)} if private_home.is_dir() else {}, differences)

    def _command(self, config: CodexConfig, env: Mapping[str, str]) -> str:
        executable = self.executable(config, env)
        assert executable
        return executable

    @asynccontextmanager
    async def _asking(self, config: CodexConfig, env: Mapping[str, str]) -> AsyncIterator[Connection]:
        """A Codex with no thread, in no workspace."""
        async with spawn([self._command(config, env), "app-server"], env=env, cwd=Path(os.sep)) as child:
            with trio.move_on_after(_ANSWER_SECONDS) as waiting:
                codex = Connection(child.send)
                async with codex.serving(child, lambda frame: None):
                    yield codex
            if waiting.cancelled_caught:
                message = f"Codex gave no answer in {_ANSWER_SECONDS} s."
                raise ProviderError("other", message, stderr_tail=child.stderr_tail)
