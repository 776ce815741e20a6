"""What Codex's own settings mean for the app's tools."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import GuardQuery, Launch, ReadGuard, guard_of, home_in, read_text

from .arguments import read_arguments
from .config import CodexConfig
from .launch import profile_name
from .opening import codex_home
from .settings import Settings, parse

_SYSTEM = Path("/etc/codex")
_WORKSPACE_KEYS = (":workspace_roots", ":project_roots", ":cwd")


def read_guard(query: GuardQuery[CodexConfig]) -> ReadGuard:
    """By every permission profile, whichever is chosen."""
    patterns = []
    for layer in _layers(query):
        permissions = _table(layer, "permissions")
        denied = list(_table(permissions, "filesystem").get("deny_read", ()))
        for profile in permissions.values():
            denied += _denied(_table(profile, "filesystem"))
        for each in denied:
            first, _, rest = each.partition("/")
            folders = {"~": home_in(query.env), **dict.fromkeys(_WORKSPACE_KEYS, query.workspace)}
            path = folders[first] / rest if first in folders else query.workspace / each
            if not query.workspace.is_relative_to(path):  # The narrower entry, for the workspace, wins over this.
                folder = folders.get(first) or (Path(path.anchor) if Path(each).is_absolute() else query.workspace)
                patterns.append((folder, f"/{path.relative_to(folder).as_posix()}"))
    return guard_of(patterns)


def takes_optional_tools(launch: Launch[CodexConfig]) -> bool:
    query = GuardQuery(config=launch.config, custom_args=launch.custom_args, env=launch.env, workspace=launch.workspace)
    is_restricted = "mcp_servers" in _read(_SYSTEM / "requirements.toml")
    return not (is_restricted or any(p.APP_SERVER in _table(layer, "mcp_servers") for layer in _layers(query)))


def _denied(entries: Settings) -> Iterator[str]:
    for path, access in entries.items():
        if isinstance(access, dict):
            yield from (f"{path}/{inner}" for inner in _denied(access))
        elif access in ("deny", "none"):
            yield path


def _layers(query: GuardQuery[CodexConfig]) -> list[Settings]:
    home, arguments = codex_home(query.env), read_arguments(query.custom_args)
    files = [
        *(_SYSTEM / name for name in ("config.toml", "managed_config.toml", "requirements.toml")),
        home / "config.toml",
        home / f"{profile_name(query.config, arguments)}.config.toml",
        *(folder / ".codex/config.toml" for folder in query.project_folders),
    ]
    return [arguments.settings, *map(_read, files)]


def _read(file: Path) -> Settings:
    with suppress(OSError, ValueError):  # Codex itself names the fault of a broken file.
        return parse(read_text(file))
    return {}


def _table(parent: object, key: str) -> Settings:
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}
