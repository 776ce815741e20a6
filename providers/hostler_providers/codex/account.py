"""The login and the models, asked of a Codex with no thread."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

import trio
from hostler import protocol as p
from hostler.sdk import ProviderError, spawn

from .connection import Connection
from .opening import codex_home
from .replies import Account, AccountReply, ModelPage, ModelProvider, ProviderConfigReply

_ANSWER_SECONDS = 30


async def auth(executable: str, env: Mapping[str, str]) -> p.Auth:
    home = codex_home(env)
    async with asking(executable, env) as codex:
        try:
            login = await codex.query(AccountReply, "account/read")
        except ProviderError as error:  # A ChatGPT login is checked online.
            source = f"the login in {home}, which Codex could not check: {str(error).removeprefix('Codex: ')}"
            return p.Auth(logged_in=(home / "auth.json").exists(), source=source)
        if not login.requires_openai_auth:
            settings = (await codex.query(ProviderConfigReply, "config/read")).config
            provider = settings.model_providers.get(settings.model_provider or "", ModelProvider())
            source = f"the model provider {settings.model_provider} in {home / 'config.toml'}"
            if variable := provider.env_key:
                source += f", with {variable}" + ("" if env.get(variable) else ", which is not set")
            return p.Auth(logged_in=not variable or bool(env.get(variable)), source=source)
    match login.account:
        case None:
            hint = "; Codex reads OPENAI_API_KEY only through `codex login --with-api-key`"
            return p.Auth(logged_in=False, source=f"no login in {home}{hint if env.get('OPENAI_API_KEY') else ''}")
        case Account(type="chatgpt") as account:
            return p.Auth(logged_in=True, source=f"ChatGPT ({account.email}, {account.plan_type})")
        case Account(type="apiKey"):
            return p.Auth(logged_in=True, source="the API key saved by `codex login`")
        case account:
            return p.Auth(logged_in=True, source=account.type)


async def models(executable: str, env: Mapping[str, str]) -> list[p.ModelInfo]:
    async with asking(executable, env) as codex:
        page = await codex.query(ModelPage, "model/list")
        found = list(page.data)
        while page.next_cursor:
            page = await codex.query(ModelPage, "model/list", cursor=page.next_cursor)
            found += page.data
    return [
        p.ModelInfo(
            id=model.id,
            name=model.display_name,
            is_default=model.is_default,
            efforts=[each.reasoning_effort for each in model.supported_reasoning_efforts],
        )
        for model in found
    ]


@asynccontextmanager
async def asking(executable: str, env: Mapping[str, str], *flags: str) -> AsyncIterator[Connection]:
    async with spawn([executable, "app-server", *flags], env=env, cwd=Path(os.sep)) as child:
        with trio.move_on_after(_ANSWER_SECONDS) as waiting:
            codex = Connection(child.send)
            async with codex.serving(child, lambda frame: None):
                yield codex
        if waiting.cancelled_caught:
            message = f"Codex gave no answer in {_ANSWER_SECONDS} s."
            raise ProviderError("other", message, stderr_tail=child.stderr_tail)
