"""Makes OpenCode ask where it would allow, and leaves each of the user's own rules in force.

Of OpenCode's rules the last match wins, in the order: built-in, the config's `permission`, an agent's own.
Rules with the same name are merged, so hostler's names end in enough `*` to differ from the user's.
"""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from hostler.sdk import Context

from .frames import Json, PermissionAsked
from .replies import Rule

_ASKED = ("edit*", "bash*", "webfetch*", "websearch*")

BANS: Json = {"agent": {name: {"permission": {"edit***": "deny"}} for name in ("plan", "explore")}}
"""The built-in agents' bans on edits, restated for where hostler does not see the requests."""


def tool_prefix(mcp_server: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", mcp_server) + "_"


def asking_rules(mcp_servers: Iterable[str], users_rules: Collection[str]) -> list[str]:
    names = [*_ASKED, *(tool_prefix(name) + "**" for name in mcp_servers)]
    return [_unused(name, users_rules) for name in names]


def _unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "*"
    return name


def permission_settings(asking: Sequence[str], users_rules: Collection[str], context: Context, worktree: Path) -> Json:
    defaults: Json = dict.fromkeys(asking, "ask")
    if context.directories:
        defaults[_unused("external_directory*", users_rules)] = {
            f"{folder}/*": "allow" for folder in context.directories
        }
    taken = {*users_rules, *defaults}
    memory: Json = {}
    if context.memory:
        memory[_unused("external_directory**", taken)] = {f"{context.memory_dir}/*": "allow"}
        memory[_unused("edit**", taken)] = {f"{os.path.relpath(context.memory_dir, worktree)}/*": "allow"}
    return {
        # OpenCode puts the names in `tools` ahead of the user's rules, and then takes their values from `permission`.
        # That makes them defaults, while the memory's rules come last.
        "tools": dict.fromkeys(defaults, True),
        "permission": defaults | memory,
        # Otherwise a refusal with no message ends the turn.
        "experimental": {"continue_loop_on_deny": True},
    }


def is_denied(request: PermissionAsked, agent_rules: Sequence[Rule], asking: Sequence[str]) -> bool:
    """Whether the request is denied without hostler's rules, which hide built-in bans such as the plan agent's."""
    rules = [
        rule
        for rule in reversed(agent_rules)
        if rule.permission not in asking and matches(request.permission, rule.permission)
    ]
    return any(
        next((rule.action for rule in rules if matches(pattern, rule.pattern)), None) == "deny"
        for pattern in request.patterns
    )


def matches(text: str, wildcard: str) -> bool:
    """`*` and `?` as in a shell. `git *` also matches `git`."""
    wildcard = wildcard.replace("[", "[[]")
    return fnmatchcase(text, wildcard) or (wildcard.endswith(" *") and fnmatchcase(text, wildcard[:-2]))
