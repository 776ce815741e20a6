"""What Gemini's own settings mean for the app's tools."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import GuardQuery, Launch, ReadGuard, guard_of, read_text, values_of

from .config import GeminiConfig
from .restrictions import policy_files
from .settings import SYSTEM, Settings, read_settings


def read_guard(query: GuardQuery[GeminiConfig]) -> ReadGuard:
    settings, lines = read_settings(query.env, query.workspace), []
    for name in (".geminiignore", *settings.ignore_files):
        with suppress(FileNotFoundError):
            lines += read_text(query.workspace / name).splitlines()
    is_ignored, patterns = guard_of((query.workspace, line) for line in lines), list(_refused_reads(query, settings))

    def is_guarded(file: Path) -> bool:
        paths = (json.dumps(path, ensure_ascii=False) for path in (str(file), os.path.relpath(file, query.workspace)))
        calls = [f'{{\0"file_path":{path}\0}}' for path in paths]  # As Gemini writes them for a policy.
        return is_ignored(file) or any(pattern.search(call) for pattern in patterns for call in calls)

    return is_guarded


def takes_optional_tools(launch: Launch[GeminiConfig]) -> bool:
    settings = read_settings(launch.env, launch.workspace, launch.read_text)
    return p.APP_SERVER not in (*settings.mcp_servers, *settings.excluded_mcp_servers)


def _refused_reads(query: GuardQuery[GeminiConfig], settings: Settings) -> Iterator[re.Pattern[str]]:
    """The pattern of each rule that refuses a read or asks about it, whatever its priority."""
    config, flags = query.config, values_of(query.custom_args, "--policy", "--admin-policy")
    paths: list[str | Path] = [
        *(settings.policy_paths or [settings.folder / "policies"]),
        ".gemini/policies",
        SYSTEM / "policies",
        *settings.admin_policy_paths,
        *(config.policy or ()),
        *(config.admin_policy or ()),
        *(each.strip() for value in flags for each in value.split(",")),
    ]
    for file in policy_files(paths, query.workspace):
        with suppress(OSError, ValueError):  # Gemini ignores a broken file too.
            for rule in tomllib.loads(read_text(file)).get("rule", ()):
                names, pattern = rule.get("toolName", ""), rule.get("argsPattern", "")
                if rule.get("decision") != "allow" and ("read_file" in names or (pattern and "*" in names)):
                    yield _compiled(pattern)


def _compiled(pattern: str) -> re.Pattern[str]:
    """One in syntax that only JavaScript has is taken to match everything."""
    try:
        return re.compile(pattern)
    except re.error:
        return re.compile("")
