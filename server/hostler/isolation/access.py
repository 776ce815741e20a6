"""Finds a provider's API and its key, and opens the gateway that stands in for them in a sandbox."""

import os
import re
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import trio

from hostler import protocol as p
from hostler.sdk import Api, Provider, ProviderError, PublicApi, background

from .login import LoginApi
from .transport import Transport

# Every port is free in a sandbox's own network. This one is outside the ephemeral range, and is no common default.
_PRIVATE_PORT = 19_467
_KEY = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class Access:
    """A running gateway."""

    api: Api
    """What the provider is given: a loopback address and a placeholder."""
    port: int
    serve: Callable[[trio.SocketListener], Awaitable[None]] = field(compare=False)
    stub: str | None = field(default=None, repr=False)
    """For a login, the text of its `stub_file`."""


def upstream_of(
    provider: Provider[Any], endpoint: p.Endpoint | None, public: PublicApi | None, env: Mapping[str, str]
) -> Api | None:
    """The endpoint, else the public API, with its key if that is in a variable. Raises ProviderError."""
    if endpoint:
        env = {**os.environ, **env}  # `unset_env` keeps the key from the agent's commands, not from its API.
        if (name := endpoint.api_key_env) and not env.get(name, "").strip():
            raise ProviderError("auth", f"endpoint.api_key_env names {name}, which is not set. Set it for the server.")
        return Api(endpoint.base_url, _checked(env[name], name) if name else None, name)
    if public is None:
        return None
    if not public.key_env:
        raise ProviderError("other", f"An isolated {provider.title} needs an endpoint for this model.")
    if not (name := next((name for name in public.key_env if env.get(name, "").strip()), None)):
        if public.login and public.login.is_saved(env):
            return Api(public.base_url or "", is_login=True)
        otherwise = ", or give the agent an endpoint with its key" if provider.capabilities.endpoint else ""
        raise ProviderError(
            "auth",
            f"An isolated {provider.title} needs an API key{' or a login' if public.login else ''}. "
            f"Set {' or '.join(public.key_env)} for the server{otherwise}. {public.login_advice}",
        )
    url = env.get(public.base_url_env or "", "").strip() or public.base_url
    if not url or not _is_plain_url(url):
        raise ProviderError("other", f"Set {public.base_url_env} to an http or https URL with no user name or query.")
    return Api(url, _checked(env[name], name), name, implied=True)


async def find_api(
    provider: Provider[Any], endpoint: p.Endpoint | None, public: PublicApi | None, env: Mapping[str, str]
) -> Api | None:
    """As `upstream_of`, but it also reads the keyring or the login. A login's CLI runs outside, with `env`."""
    if endpoint and (name := endpoint.api_key_name):
        return Api(endpoint.base_url, await trio.to_thread.run_sync(_from_keyring, name, abandon_on_cancel=True))
    api = upstream_of(provider, endpoint, public, env)
    return await LoginApi.fetch(public.login, env) if api and api.is_login and public and public.login else api


@asynccontextmanager
async def open_gateway(upstream: Api, *, network: bool, transport: Transport | None = None) -> AsyncIterator[Access]:
    """With `network` the gateway listens on this machine's loopback, else only on the sockets that `serve` is given."""
    from .gateway import Gateway

    placeholder = f"hostler-placeholder-{secrets.token_hex(16)}"
    async with Gateway(upstream, placeholder, transport or Transport.of(os.environ)) as gateway, background() as tasks:
        port = _PRIVATE_PORT
        if network:
            (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
            port = listener.socket.getsockname()[1]
            tasks.start_soon(gateway.serve, listener)
        address = f"http://127.0.0.1:{port}{urlsplit(upstream.base_url).path}"
        api = Api(
            address,
            gateway.placeholder,
            upstream=upstream.base_url,
            implied=upstream.implied,
            is_login=upstream.is_login,
        )
        yield Access(
            api, port, gateway.serve, upstream.token.stub(placeholder) if isinstance(upstream, LoginApi) else None
        )


def _from_keyring(name: str) -> str:
    from . import keys

    try:
        key = keys.get(name)
    except keys.KeyringFailed as error:
        raise ProviderError("auth", f"Cannot read the key that endpoint.api_key_name names. {error}") from None
    if not key:
        message = "The keyring has no key of the name in endpoint.api_key_name. Add it with `hostler key set NAME`."
        raise ProviderError("auth", message)
    return _checked(key, "the keyring")


def is_key(text: str) -> bool:
    """Whether it is valid in a header. The HTTP library would quote an invalid key in its error."""
    return bool(_KEY.fullmatch(text))


def _checked(key: str, source: str) -> str:
    if not is_key(key := key.strip()):
        raise ProviderError("auth", f"The key in {source} has a space or a character that is not ASCII.")
    return key


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_http = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        return is_http and "@" not in parts.netloc and not parts.query
    except ValueError:
        return False
