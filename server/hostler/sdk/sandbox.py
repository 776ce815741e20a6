"""What a provider needs when its agent is isolated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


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
