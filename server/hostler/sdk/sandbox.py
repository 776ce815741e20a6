"""What a provider needs when its agent is isolated."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Token:
    """What a login gives. Only the gateway has it."""

    value: str = field(repr=False)
    base_url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    """They replace the CLI's own, as for the account. One that is empty is removed."""
    stub: Callable[[str], str]
    """Given the placeholder, the text of a file that makes the CLI in the sandbox act as if it were logged in."""


@dataclass(frozen=True, kw_only=True)
class Login:
    """The user's saved login, for when no key is set. Each function gets the environment for a program outside."""

    is_saved: Callable[[Mapping[str, str]], bool]
    """A quick guess, so that a spawn with no login is refused."""
    token: Callable[[Mapping[str, str], str | None], Awaitable[Token]]
    """A token that is fresh, and is not the second argument, which the API has refused. Raises ProviderError.

    It is never cancelled, since a renewal that is cut short can log the user out. So it must set its own time limit.
    """
    stub_file: str
    """Where the stub goes, in a folder of `Sandbox.state`."""
    paths: Sequence[str]
    """The only paths under the token's URL that the agent may reach, each with all below it."""


@dataclass(frozen=True, kw_only=True)
class PublicApi:
    """The API that the CLI uses when the agent has no `endpoint`."""

    base_url: str | None
    """None if only `base_url_env` can say."""
    key_env: Sequence[str]
    """The variables that may hold the user's key; the first that is set wins. Inside, it holds the placeholder.

    With none, the agent must have an `endpoint`.
    """
    base_url_env: str | None = None
    """The variable with which users replace `base_url`. Inside, it holds the gateway's address."""
    headers_env: str | None = None
    """The variable in which users list extra headers, each as `Name: value`. The gateway adds them, outside."""
    headers_separator: str = r"\n"
    """A regular expression for what stands between two of those."""
    login: Login | None = None
    login_advice: str = "A subscription or a saved login cannot be isolated."
    """Ends the error for an agent that has neither a key nor a `login`."""


@dataclass(frozen=True, kw_only=True)
class Sandbox:
    """Beside this, a sandbox has the workspace, the context, and the installation of each program that is spawned."""

    api: PublicApi | None = None
    mounts: Sequence[str | Path] = ()
    """Files and folders to read, absolute or relative to the workspace. One that does not exist is passed over."""
    programs: Sequence[str] = ()
    """Those that the CLI runs, as names on PATH or as paths. Each that exists is mounted and put on PATH."""
    state: Mapping[str, str] = field(default_factory=dict)
    """HOME lasts, and is private to the session and its forks. These variables name folders to make in it."""
    passed_env: Sequence[str] = ()
    """Variables of the server to pass in, as patterns such as `MY_CLI_DISABLE_*`. None may match a secret."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Variables to set, unless the agent's own `env` does."""
