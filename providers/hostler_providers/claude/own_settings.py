"""What Claude's own settings mean for the app's tools."""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hostler import protocol as p
from hostler.sdk import GuardQuery, Launch, ReadGuard, guard_of, home_in, read_text

from .config import ClaudeConfig
from .control import Settings
from .disk import config_dir

_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
MANAGED = Path(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"))
# A flag's value can have several rules.
_RULE = re.compile(r"([^\s,(]+)(?:\(((?:\\.|[^\\])*?)\)(?=$|[\s,]))?")


def read_guard(query: GuardQuery[ClaudeConfig]) -> ReadGuard:
    config, flags = query.config, ("--disallowedTools", "--disallowed-tools")
    given = [*(config.disallowed_tools or ()), *_words_after(query.custom_args, *flags)]
    rules = [(query.workspace, rule) for rule in given]
    for folder, settings in _settings(query):
        permissions = Settings.model_validate(settings).permissions
        rules += [(folder, rule) for rule in (*permissions.deny, *permissions.ask)]
    found = [(folder, path) for folder, rule in rules for tool, path in _RULE.findall(rule) if tool in ("Read", "*")]
    return guard_of(each for folder, path in found for each in _meanings(path or "**", folder, query))


def takes_optional_tools(launch: Launch[ClaudeConfig]) -> bool:
    if (MANAGED / "managed-mcp.json").exists():  # It is then the only source of MCP servers.
        return False
    query = GuardQuery(config=launch.config, custom_args=launch.custom_args, env=launch.env, workspace=launch.workspace)
    if any("allowedMcpServers" in settings for _, settings in _settings(query)):
        return False
    folders = [launch.workspace, *launch.workspace.parents]
    state = _parsed(Path(launch.env.get("CLAUDE_CONFIG_DIR") or home_in(launch.env)) / ".claude.json")
    named = [*filter(None, [launch.config.mcp_config]), *_words_after(launch.custom_args, "--mcp-config")]
    sources = [
        state,
        *(_object(state, "projects").get(folder.as_posix()) for folder in folders),
        *(_parsed(folder / ".mcp.json") for folder in folders),
        *(_given(value, launch.workspace) for value in named),
    ]
    return all(p.APP_SERVER not in _object(source, "mcpServers") for source in sources)


def _meanings(path: str, folder: Path, query: GuardQuery[ClaudeConfig]) -> list[tuple[Path, str]]:
    """`/x` is in the folder that its settings belong to. A relative path can match at any depth."""
    if path.startswith("//"):
        drive = re.match(r"//([A-Za-z])(/.*)", path) if sys.platform == "win32" else None
        return [(Path(f"{drive[1]}:/"), drive[2]) if drive else (Path(query.workspace.anchor), path)]
    if path.startswith("~/"):
        return [(home_in(query.env), path[1:])]
    anywhere = [] if path.startswith(("/", "!")) else [(query.workspace, f"**/{path.removeprefix('./')}")]
    return [(folder, path), (query.workspace, path), *anywhere]


def _settings(query: GuardQuery[ClaudeConfig]) -> Iterator[tuple[Path, Mapping[str, Any]]]:
    """Each with the folder that it belongs to."""
    user = config_dir(query.env)
    managed = [MANAGED / "managed-settings.json", *MANAGED.glob("managed-settings.d/*.json")]
    for file in (user / "settings.json", user / "remote-settings.json", *managed):
        yield file.parent, _parsed(file)
    for folder in query.project_folders:
        yield from ((folder, _parsed(folder / ".claude" / name)) for name in ("settings.json", "settings.local.json"))
    for value in _words_after(query.custom_args, "--settings"):
        folder = query.workspace if value.lstrip().startswith("{") else (query.workspace / value).parent
        yield folder, _given(value, query.workspace)


def _words_after(args: Sequence[str], *flags: str) -> Iterator[str]:
    """Such a flag takes every word up to the next flag."""
    flag = ""
    for arg in args:
        flag, _, word = arg.partition("=") if arg.startswith("-") else (flag, "", arg)
        if word and flag in flags:
            yield word


def _given(value: str, workspace: Path) -> Mapping[str, Any]:
    return _parsed(value if value.lstrip().startswith("{") else workspace / value)


def _parsed(source: Path | str) -> Mapping[str, Any]:
    """Claude skips a broken file too, and its start is refused if that has restrictions."""
    try:
        value = json.loads(source if isinstance(source, str) else read_text(source))
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def _object(parent: object, key: str) -> Mapping[str, Any]:
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}
