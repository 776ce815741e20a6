"""A ChatGPT login for an isolated Codex. Another Codex, outside the sandbox, gives the token and renews it."""

import base64
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from hostler.sdk import CamelFrame, Frame, ProviderError, Token

from .account import asking
from .opening import codex_home
from .replies import Account
from .settings import as_flags

_CHATGPT = "https://chatgpt.com/backend-api"
_CLAIMS = "https://api.openai.com/auth"
_STUB_SECONDS = 365 * 24 * 3600
# With another model provider in the user's config, Codex would say that it needs no login.
_OUTSIDE = {"model_provider": "openai", "features.plugins": False, "features.apps": False}


class _Status(CamelFrame):
    auth_method: str | None = None
    auth_token: str | None = None


class _Routing(CamelFrame):
    chatgpt_account_id: str
    backend_origin: str
    account_routing_override: str


class _AccountReply(CamelFrame):
    account: Account | None = None
    workspace_routing: _Routing | None = None


class _Settings(Frame):
    chatgpt_base_url: str | None = None


class _ConfigReply(Frame):
    config: _Settings


def is_saved(env: Mapping[str, str]) -> bool:
    home = codex_home(env)
    with suppress(OSError):
        # That setting can put the login in the keyring, where only Codex can look.
        return (home / "auth.json").exists() or b"cli_auth_credentials_store" in (home / "config.toml").read_bytes()
    return False


async def token(executable: str, env: Mapping[str, str], refused: str | None) -> Token:
    async with asking(executable, env, *as_flags(_OUTSIDE)) as codex:
        read_status = partial(codex.query, _Status, "getAuthStatus", includeToken=True)
        if _token_in(await read_status(refreshToken=False)) == refused:
            _token_in(await read_status(refreshToken=True))
        reply = await codex.query(_AccountReply, "account/read")
        value = _token_in(await read_status(refreshToken=False))  # Reading the account may have renewed it.
        settings = (await codex.query(_ConfigReply, "config/read")).config
    url, routing = (settings.chatgpt_base_url or _CHATGPT).rstrip("/"), reply.workspace_routing
    region = routing.account_routing_override if routing else ""
    return Token(
        value=value,
        # A workspace can be tied to the servers of one region.
        base_url=routing.backend_origin.rstrip("/") + urlsplit(url).path if routing else url,
        headers={
            "chatgpt-account-id": routing.chatgpt_account_id if routing else _account_in(value),
            "x-openai-account-routing-override": "" if region == "NO_CONSTRAINT" else region,
        },
        stub=partial(_stub, reply.account.plan_type if reply.account else None),
    )


def _token_in(status: _Status) -> str:
    if status.auth_method not in (None, "chatgpt"):
        message = f"Codex's saved login is of the kind {status.auth_method}, and only a ChatGPT login can be isolated."
        raise ProviderError("auth", f"{message} Set OPENAI_API_KEY for the server, or run `codex login`.")
    if not status.auth_token:
        raise ProviderError("auth", "Codex is not logged in, or its login has expired. Run `codex login`.")
    return status.auth_token


def _account_in(token: str) -> str:
    """For a Codex that reports no routing."""
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))[_CLAIMS]["chatgpt_account_id"])
    return ""


def _stub(plan: str | None, placeholder: str) -> str:
    """It has no account id. With one, Codex would look up the workspace's servers and try to renew the login itself."""
    claims = {
        "email": "agent@sandbox.invalid",
        "exp": int(time.time()) + _STUB_SECONDS,
        _CLAIMS: {"chatgpt_plan_type": plan, "chatgpt_user_id": "stub"},
    }
    id_token = ".".join([_encoded({"alg": "none"}), _encoded(claims), "stub"])
    tokens = {"id_token": id_token, "access_token": placeholder, "refresh_token": "stub", "account_id": None}
    # Codex renews a login whose last renewal is days old, which a long session's must never seem.
    renewed_at = datetime.fromtimestamp(time.time() + _STUB_SECONDS, UTC).isoformat()
    return json.dumps({"auth_mode": "chatgpt", "last_refresh": renewed_at, "tokens": tokens})


def _encoded(part: dict[str, Any]) -> str:
    return base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")
