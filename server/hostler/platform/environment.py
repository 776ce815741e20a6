"""Environment variables, whose names have no letter case on Windows."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

_WINDOWS = sys.platform == "win32"
# Without these, programs cannot open a socket, draw random numbers or start another program.
_SYSTEM_VARIABLES = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP") if _WINDOWS else ()


def normal_name(name: str) -> str:
    """As `os.environ` spells it."""
    return name.upper() if _WINDOWS else name


def normal_names(env: Mapping[str, str]) -> dict[str, str]:
    """Of two spellings of one name, the later wins."""
    return {normal_name(name): value for name, value in env.items()}


def system_variables() -> dict[str, str]:
    """What even an empty environment has to have."""
    return {name: os.environ[name] for name in _SYSTEM_VARIABLES if name in os.environ}


def for_child(env: Mapping[str, str]) -> dict[str, str]:
    return system_variables() | normal_names(env)


def home_in(env: Mapping[str, str]) -> Path:
    """The home folder of a program that starts with `env`."""
    return Path(normal_names(env).get("USERPROFILE" if _WINDOWS else "HOME") or Path.home())


def complete_path() -> None:
    """For a server, before it starts anything. On macOS this may run the user's login shell."""
    if sys.platform == "darwin":
        from .posix.login_path import adopt_login_path

        adopt_login_path()
