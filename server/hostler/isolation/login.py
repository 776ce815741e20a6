"""A saved login behind the gateway: its token stays outside, and the sandbox gets a stub."""

import math
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import trio

from hostler.platform.files import open_folder
from hostler.sdk import Api, Login, ProviderError, Token

_PAUSE_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class LoginApi(Api):
    """Two are equal, and so share a gateway, if they are for one account."""

    key: str | None = field(default=None, repr=False, compare=False)
    account: tuple[tuple[str, str], ...]
    token: Token = field(compare=False)
    login: Login = field(compare=False)
    env: Mapping[str, str] = field(repr=False, compare=False)

    @classmethod
    async def fetch(cls, login: Login, env: Mapping[str, str], refused: str | None = None) -> "LoginApi":
        with trio.CancelScope(shield=True):
            token = await login.token(env, refused)
        account = tuple(sorted((name.lower(), value) for name, value in token.headers.items()))
        texts = (token.value, *(text for header in account for text in header))
        # The HTTP library would quote an invalid header in its error.
        if not all(text.isascii() and text.isprintable() and text == text.strip() for text in texts):
            raise ProviderError("auth", "The saved login has a character that no header can hold. Log in again.")
        return cls(
            token.base_url,
            key=token.value,
            implied=True,
            is_login=True,
            account=account,
            token=token,
            login=login,
            env=env,
        )


class Renewals:
    """Renews one gateway's token, once for all the requests that were refused together."""

    def __init__(self, api: LoginApi) -> None:
        self._api = api
        self._lock = trio.Lock()
        self._paused_until = -math.inf

    async def after(self, refused: str) -> str:
        """The token to try in place of `refused`, or that one again if there is no other. Raises ProviderError."""
        async with self._lock:
            if self._api.key == refused and trio.current_time() >= self._paused_until:
                try:
                    renewed = await LoginApi.fetch(self._api.login, self._api.env, refused)
                    if renewed != self._api:
                        raise ProviderError("auth", "It is now for another account. Send the prompt again.")
                except ProviderError:
                    self.pause()
                    raise
                self._api = renewed
            return self._api.token.value

    def pause(self) -> None:
        """For when renewing has not helped. The agent must not be able to renew the user's login without end."""
        self._paused_until = trio.current_time() + _PAUSE_SECONDS


def put_stub(state: Path, name: str, text: str | None) -> None:
    """With None it removes an earlier start's stub. It follows no symlink, since the agent can write in `state`."""
    file, temporary = state.resolve() / name, f".stub-{secrets.token_hex(8)}"
    if text is None:
        with suppress(OSError), open_folder(file.parent) as folder:
            folder.remove_file(file.name)
        return
    try:
        with open_folder(file.parent) as folder:
            with os.fdopen(folder.create(temporary, 0o600), "wb") as stub:
                stub.write(text.encode())
            folder.rename(temporary, folder, file.name)
    except OSError as error:
        raise ProviderError("other", f"Cannot write the login's stub {file}: {error.strerror}.") from None
