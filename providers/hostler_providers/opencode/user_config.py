"""Reads what the user has set for OpenCode, where hostler's settings depend on it or would replace it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hostler.sdk import ProviderError, home_in, parse_jsonc, read_text

Json = dict[str, Any]


@dataclass(frozen=True)
class UserConfig:
    settings: Json = field(default_factory=dict)
    """Their files and `inline`, merged. OpenCode reads the files itself."""
    inline: Json = field(default_factory=dict)
    """Their OPENCODE_CONFIG_CONTENT."""
    worktree: Path = Path("/")
    """What the paths in an `edit` rule are relative to."""


def read_user_config(
    env: Mapping[str, str], workspace: Path | None = None, read: Callable[[Path], str] = read_text
) -> UserConfig:
    try:
        inline = parse_jsonc(env.get("OPENCODE_CONFIG_CONTENT") or "{}")
    except ValueError as error:
        raise ProviderError("other", f"OPENCODE_CONFIG_CONTENT is not a JSON object: {error}") from None
    upwards = [workspace.resolve(), *workspace.resolve().parents] if workspace else []
    worktree = next((folder for folder in upwards if _is_repository(folder)), Path("/"))
    settings: Json = {}
    for file in _config_files(env, [folder for folder in upwards if folder.is_relative_to(worktree)]):
        # OpenCode is the one to name the fault of a broken file.
        with suppress(OSError, ValueError):
            settings = merged(settings, parse_jsonc(read(file)))
    return UserConfig(merged(settings, inline), inline, worktree)


def _is_repository(folder: Path) -> bool:
    """To git, and so to OpenCode, an empty `.git` folder is none."""
    return (folder / ".git").is_file() or (folder / ".git/HEAD").exists()


def _config_files(env: Mapping[str, str], project: list[Path]) -> Iterator[Path]:
    """In OpenCode's order: a later one wins."""
    own = opencode_folder(env, "XDG_CONFIG_HOME", ".config")
    yield from (own / name for name in ("config.json", "opencode.json", "opencode.jsonc"))
    if named := env.get("OPENCODE_CONFIG"):
        yield Path(named)
    if env.get("OPENCODE_DISABLE_PROJECT_CONFIG", "").lower() in ("1", "true"):
        project = []
    folders = [*reversed(project), *(folder / ".opencode" for folder in [*project, home_in(env)])]
    if named := env.get("OPENCODE_CONFIG_DIR"):
        folders.append(Path(named))
    yield from (folder / name for folder in folders for name in ("opencode.json", "opencode.jsonc"))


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
