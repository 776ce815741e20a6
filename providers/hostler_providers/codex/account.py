"""The login and the models, asked of a Codex with no thread."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

import trio
from hostler import protocol as p
from hostler.sdk import ProviderError, RpcError, spawn

from .connection import Connection
from .opening import codex_home

_ANSWER_SECONDS = 30


async def auth(executable: str, env: Mapping[str, str]) -> p.Auth:
    home = codex_home(env)
    async with _asking(executable, env) as codex:
        try:
            login = await codex.request("account/read")
        except RpcError as error:  # a ChatGPT login is checked online
            source = f"the login in {home}, which Codex could not check: {error.message}"
            return p.Auth(logged_in=(home / "auth.json").exists(), source=source)
        if not login["requiresOpenaiAuth"]:
            settings = (await codex.call("config/read"))["config"]
            name = settings.get("model_provider")
            source = f"the model provider {name} in {home / 'config.toml'}"
            if variable := (settings.get("model_providers") or {}).get(name, {}).get("env_key"):
                source += f", with {variable}" + ("" if env.get(variable) else ", which is not set")
            return p.Auth(logged_in=not variable or bool(env.get(variable)), source=source)
    match login.get("account"):
        case None:
            hint = "; Codex reads OPENAI_API_KEY only through `codex login --with-api-key`"
            return p.Auth(logged_in=False, source=f"no login in {home}{hint if env.get('OPENAI_API_KEY') else ''}")
        case {"type": "chatgpt"} as account:
            return p.Auth(logged_in=True, source=f"ChatGPT ({account.get('email')}, {account.get('planType')})")
        case {"type": "apiKey"}:
            return p.Auth(logged_in=True, source="the API key saved by `codex login`")
        case account:
            return p.Auth(logged_in=True, source=account["type"])


async def models(executable: str, env: Mapping[str, str]) -> list[p.ModelInfo]:
    async with _asking(executable, env) as codex:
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


@asynccontextmanager
async def _asking(executable: str, env: Mapping[str, str]) -> AsyncIterator[Connection]:
    async with spawn([executable, "app-server"], env=env, cwd=Path(os.sep)) as child:
        with trio.move_on_after(_ANSWER_SECONDS) as waiting:
            codex = Connection(child.send)
            async with codex.serving(child, lambda frame: None):
                yield codex
        if waiting.cancelled_caught:
            message = f"Codex gave no answer in {_ANSWER_SECONDS} s."
            raise ProviderError("other", message, stderr_tail=child.stderr_tail)
