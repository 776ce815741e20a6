"""API keys in the OS keyring. Every function blocks, perhaps on a prompt to unlock the keyring."""

from collections.abc import Iterator
from contextlib import contextmanager

import keyring
from keyring.errors import NoKeyringError

_SERVICE = "hostler"
# A keyring cannot list its entries, so one more entry holds their names.
_INDEX = ("hostler-index", "names")
_INSTEAD = "Put the key in an environment variable of the server, and name that in endpoint.api_key_env."


class KeyringFailed(Exception):
    """Its message says what to do."""


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except NoKeyringError:
        raise KeyringFailed(f"This machine has no keyring. {_INSTEAD}") from None
    except Exception as error:  # Each backend raises its own.
        raise KeyringFailed(f"The keyring cannot be used ({type(error).__name__}: {error}). {_INSTEAD}") from None


def get(name: str) -> str | None:
    with _explained():
        return keyring.get_password(_SERVICE, name)


def names() -> list[str]:
    with _explained():
        return [name for name in (keyring.get_password(*_INDEX) or "").split("\n") if name and get(name)]


def put(name: str, key: str) -> None:
    listed = sorted({*names(), name})
    with _explained():
        keyring.set_password(_SERVICE, name, key)
        keyring.set_password(*_INDEX, "\n".join(listed))


def delete(name: str) -> bool:
    """False if there was no such key."""
    if get(name) is None:
        return False
    with _explained():
        keyring.delete_password(_SERVICE, name)
    return True
