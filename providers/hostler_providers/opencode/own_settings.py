"""What OpenCode's own settings mean for the app's tools."""

import os
from collections.abc import Iterator
from pathlib import Path

from hostler import protocol as p
from hostler.sdk import GuardQuery, Launch, ReadGuard

from .config import OpenCodeConfig
from .launch import parse_custom_args
from .permissions import matches
from .user_config import read_user_config, setting


def read_guard(query: GuardQuery[OpenCodeConfig]) -> ReadGuard:
    """A file is guarded if any one source of rules guards it."""
    user, flags = read_user_config(query.env, query.workspace), parse_custom_args(query.custom_args)[0]
    agent = flags.agent or query.config.agent or setting(user.settings, "default_agent", default="build")
    sources = [user.settings, setting(user.settings, "agent", agent, default={}), *user.overrides]
    rules = [list(_read_rules(source.get("permission"))) for source in sources]

    def is_guarded(file: Path) -> bool:
        path = Path(os.path.relpath(file, user.worktree)).as_posix()
        actions = ([action for glob, action in each if matches(path, glob)] for each in rules)
        return any(each and each[-1] != "allow" for each in actions)

    return is_guarded


def takes_optional_tools(launch: Launch[OpenCodeConfig]) -> bool:
    user = read_user_config(launch.env, launch.workspace, launch.read_text)
    return all(p.APP_SERVER not in setting(each, "mcp", default={}) for each in (user.settings, *user.overrides))


def _read_rules(permission: object) -> Iterator[tuple[str, object]]:
    for name, rules in _by_pattern(permission).items():
        if matches("read", name):
            yield from _by_pattern(rules).items()


def _by_pattern(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {"*": value} if value else {}
