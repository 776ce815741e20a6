"""Reads what the user has set for OpenCode, where hostler's settings depend on it or would replace it."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from hostler.sdk import ProviderError, home_in, parse_jsonc, read_text, repository_root

from .frames import Json

_FILE_NAMES = ("opencode.json", "opencode.jsonc")
_MANAGED_FOLDERS = (Path("/etc/opencode"), Path("/Library/Application Support/opencode"))


@dataclass(frozen=True)
class UserConfig:
    settings: Json = field(default_factory=dict)
    """Their files and `inline`, merged. OpenCode reads the files itself."""
    inline: Json = field(default_factory=dict)
    """Their OPENCODE_CONFIG_CONTENT."""
    overrides: tuple[Json, ...] = ()
    """The managed files, and their OPENCODE_PERMISSION as a config."""
    worktree: Path = Path("/")
    """What the paths in an `edit` rule are relative to."""
    rule_names: frozenset[str] = frozenset()
    plugins: tuple[str, ...] = ()
    """Their plug-ins and custom tools. With any, OpenCode waits for npm before it works."""
    logins: Json = field(default_factory=dict, repr=False)
    """Their auth.json."""

    @property
    def digest(self) -> str:
        """Changes with what OpenCode reads only at its start. That leaves out an OAuth token, which it renews."""
        logins = {
            name: "oauth" if setting(self.logins, name, "type", default="") == "oauth" else login
            for name, login in self.logins.items()
        }
        state = [self.settings | {"$schema": None}, self.plugins, logins]
        return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()

    @property
    def needs_npm(self) -> bool:
        """Whether they have plug-ins, or a login that brings a remote config, which may name some."""
        kinds = (setting(self.logins, name, "type", default="") for name in self.logins)
        return bool(self.plugins) or "wellknown" in kinds


def read_user_config(
    env: Mapping[str, str], workspace: Path | None = None, read: Callable[[Path], str] = read_text
) -> UserConfig:
    def read_json(file: Path) -> Json:
        try:
            return parse_jsonc(read(file))
        except (OSError, ValueError):
            return {}  # OpenCode itself names the fault of a broken file.

    inline = _json_variable(env, "OPENCODE_CONFIG_CONTENT", parse_jsonc)
    # OpenCode would skip a broken OPENCODE_PERMISSION, and run without the user's rules.
    permission = _json_variable(env, "OPENCODE_PERMISSION", json.loads)
    worktree, project = _project(env, workspace)
    files = [read_json(file) for file in _config_files(env, project)]
    settings = reduce(merged, [*files, inline], Json())
    managed = [read_json(folder / name) for folder in _MANAGED_FOLDERS for name in _FILE_NAMES]
    folders = [_global_folder(env), *_dot_folders(env, project)]
    return UserConfig(
        settings=settings,
        inline=inline,
        overrides=(*managed, {"permission": permission}),
        worktree=worktree,
        rule_names=frozenset(
            [*permission, *setting(settings, "permission", default={}), *setting(settings, "tools", default={})]
        ),
        plugins=tuple(dict.fromkeys(_plugins([*files, inline, *managed], folders))),
        logins=read_json(opencode_folder(env, "XDG_DATA_HOME", ".local/share") / "auth.json"),
    )


def _json_variable(env: Mapping[str, str], name: str, parse: Callable[[str], object]) -> Json:
    try:
        value = parse(env.get(name) or "{}")
    except ValueError as error:
        raise ProviderError("other", f"{name} is not a JSON object: {error}") from None
    if not isinstance(value, dict):
        raise ProviderError("other", f"{name} is not a JSON object.")
    return value


def _project(env: Mapping[str, str], workspace: Path | None) -> tuple[Path, list[Path]]:
    """The worktree, and the folders in it whose config OpenCode reads, from the workspace upwards."""
    if workspace is None:
        return Path("/"), []
    workspace = workspace.resolve()
    worktree = repository_root(workspace) or Path("/")
    if is_on(env, "OPENCODE_DISABLE_PROJECT_CONFIG"):
        return worktree, []
    return worktree, [folder for folder in (workspace, *workspace.parents) if folder.is_relative_to(worktree)]


def _config_files(env: Mapping[str, str], project: list[Path]) -> Iterator[Path]:
    """In OpenCode's order: a later one wins."""
    yield from (_global_folder(env) / name for name in ("config.json", *_FILE_NAMES))
    if named := env.get("OPENCODE_CONFIG"):
        yield Path(named)
    yield from (folder / name for folder in [*reversed(project), *_dot_folders(env, project)] for name in _FILE_NAMES)


def _global_folder(env: Mapping[str, str]) -> Path:
    return opencode_folder(env, "XDG_CONFIG_HOME", ".config")


def _dot_folders(env: Mapping[str, str], project: list[Path]) -> Iterator[Path]:
    yield from (folder / ".opencode" for folder in [*project, home_in(env)])
    if named := env.get("OPENCODE_CONFIG_DIR"):
        yield Path(named)


def _plugins(configs: list[Json], folders: list[Path]) -> Iterator[str]:
    for config in configs:
        for entry in setting(config, "plugin", default=[]):
            # An entry is a name, or a list of a name and its options.
            yield str(entry[0] if isinstance(entry, list) and entry else entry)
    for folder in folders:
        for kind in ("plugin", "plugins", "tool", "tools"):
            with suppress(OSError):
                yield from sorted(file.name for file in (folder / kind).glob("*.[jt]s"))


def is_on(env: Mapping[str, str], flag: str) -> bool:
    return env.get(flag, "").lower() in ("1", "true")


def opencode_folder(env: Mapping[str, str], xdg_variable: str, default: str) -> Path:
    return Path(env.get(xdg_variable) or home_in(env) / default) / "opencode"


def merged(base: Json, over: Json) -> Json:
    """As OpenCode merges: objects key by key, with each key left in its first place."""
    both = {key for key in over if isinstance(base.get(key), dict) and isinstance(over[key], dict)}
    return base | {key: merged(base[key], value) if key in both else value for key, value in over.items()}


def setting(settings: Json, *path: str, default: Any) -> Any:
    """The value at `path`, if there is one of the same type as `default`."""
    value: Any = settings
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, type(default)) else default
