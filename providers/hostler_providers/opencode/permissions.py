"""Makes OpenCode ask where it would allow, and leaves each of the user's own rules in force.

Of OpenCode's rules the last match wins, in the order: built-in, the config's `permission`, an agent's own.
hostler's rules have names that end in `*`, so none replaces one of the user's.
"""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from hostler.sdk import Context

from .user_config import Json

_ASKED = ("edit*", "bash*", "webfetch*", "websearch*")
_INCLUDED = "external_directory*"

BANS: Json = {"agent": {name: {"permission": {"edit***": "deny"}} for name in ("plan", "explore")}}
"""The built-in agents' bans on edits, restated for where hostler does not see the requests."""


def tool_prefix(mcp_server: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", mcp_server) + "_"


def asking_rules(mcp_servers: Iterable[str]) -> list[str]:
    return [*_ASKED, *(tool_prefix(name) + "**" for name in mcp_servers)]


def permission_settings(asking: Sequence[str], context: Context, worktree: Path) -> Json:
    defaults: Json = dict.fromkeys(asking, "ask")
    if context.directories:
        defaults[_INCLUDED] = {f"{folder}/*": "allow" for folder in context.directories}
    memory = {
        "external_directory**": {f"{context.memory_dir}/*": "allow"},
        "edit**": {f"{os.path.relpath(context.memory_dir, worktree)}/*": "allow"},
    }
    return {
        # OpenCode puts the names in `tools` ahead of the user's rules, and then takes their values from `permission`.
        # That makes them defaults, while the memory's rules come last.
        "tools": dict.fromkeys(defaults, True),
        "permission": defaults | memory,
        # Otherwise a refusal with no message ends the turn.
        "experimental": {"continue_loop_on_deny": True},
    }


def is_denied(request: Json, agent_rules: Sequence[Json], asking: Sequence[str]) -> bool:
    """Whether only hostler's rules made this a question: they come after built-in bans, such as the plan agent's."""
    rules = [
        rule
        for rule in reversed(agent_rules)
        if rule["permission"] not in asking and _matches(request["permission"], rule["permission"])
    ]
    return any(
        next((rule["action"] for rule in rules if _matches(pattern, rule["pattern"])), None) == "deny"
        for pattern in request["patterns"]
    )


def _matches(text: str, wildcard: str) -> bool:
    """`*` and `?` as in a shell. `git *` also matches `git`."""
    wildcard = wildcard.replace("[", "[[]")
    return fnmatchcase(text, wildcard) or (wildcard.endswith(" *") and fnmatchcase(text, wildcard[:-2]))
