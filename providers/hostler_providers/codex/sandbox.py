"""What Codex needs under isolation."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from hostler import protocol as p
from hostler.sdk import Login, ProviderError, PublicApi, Sandbox, Token

from . import login

# The token would also open the user's chats, cloud tasks and connectors.
_LOGIN_PATHS = ("codex/responses", "codex/models", "codex/images", "codex/alpha/search", "wham/usage", "wham/config")

SANDBOX = Sandbox(
    api=PublicApi(
        base_url="https://api.openai.com/v1",
        key_env=("CODEX_API_KEY", "OPENAI_API_KEY"),
        base_url_env="OPENAI_BASE_URL",
        login_advice="To use a ChatGPT plan, run `codex login`.",
    ),
    mounts=["/etc/codex"],
    state={"CODEX_HOME": ".codex"},
    passed_env=("OPENAI_ORGANIZATION", "OPENAI_PROJECT"),
)


def sandbox(find_cli: Callable[[Mapping[str, str]], str]) -> Sandbox:
    async def token(env: Mapping[str, str], refused: str | None) -> Token:
        try:
            return await login.token(find_cli(env), env, refused)
        except p.HostlerError as error:
            raise ProviderError("other", error.message) from None

    assert SANDBOX.api
    chatgpt = Login(is_saved=login.is_saved, token=token, stub_file=".codex/auth.json", paths=_LOGIN_PATHS)
    return replace(SANDBOX, api=replace(SANDBOX.api, login=chatgpt))
