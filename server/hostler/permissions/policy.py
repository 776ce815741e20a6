"""The answer to one request: each of its parts meets the deny rules, then the allow rules, then the mode."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from hostler import protocol as p
from hostler.platform.paths import meanings, slashed
from hostler.sdk import Ask

from .actions import Action, FileAccess, Run, ToolUse, Unknown, WebUse
from .commands import actions_of
from .globs import pattern_for
from .places import Places
from .rules import Denied, allows, real_path
from .validation import problems


@dataclass(frozen=True)
class Verdict:
    decision: Literal["allow", "deny", "ask"]
    rule: p.Rule | None = None
    """The rule that decided. None if the mode did."""
    reason: str = ""
    """For the model, after a denial."""


def decide(permissions: p.Permissions, ask: Ask, places: Places) -> Verdict:
    if ask.kind in ("question", "plan"):
        return Verdict("ask")
    denied = Denied(permissions.deny or [], places)
    verdicts = [_decide_part(permissions, denied, action, places) for action in _actions(ask, places)]
    # The strictest part decides. Among equals, one that names a rule is the better explanation.
    return min(verdicts, key=lambda each: (("deny", "ask", "allow").index(each.decision), each.rule is None))


def suggest(ask: Ask, places: Places, mode: p.Mode | None = "ask") -> list[p.Rule]:
    """The allow rules that would let this request run in that mode. Empty if no rules can."""
    if ask.kind in ("question", "plan"):
        return []
    rules: list[p.Rule] = []
    for action in _actions(ask, places):
        if _without_deny_rules(p.Permissions(mode=mode, allow=rules), action, places).decision != "allow":
            rule = _rule_for(action, places)
            if rule is None or not allows(rule, action, places):
                return []
            rules.append(rule)
    # A path or a word may hold what no rule can.
    return [] if problems({"allow": [rule.model_dump() for rule in rules]}, "") else rules


def _actions(ask: Ask, places: Places) -> list[Action]:
    return list(dict.fromkeys(_parts(ask, places))) or [Unknown("it names no command")]


def _parts(ask: Ask, places: Places) -> Iterator[Action]:
    workspace = str(places.workspace)
    folders: set[str | None] = meanings(ask.cwd, workspace) if ask.cwd else {workspace}
    named = [*(ask.paths or ()), *(change.path for change in ask.changes or ())]
    paths = [each for path in named for each in _absolute(path, places)]
    if ask.interactive:
        yield Unknown("more could be typed into it later")
    if ask.web:
        yield WebUse()
    if ask.command is not None and ask.kind != "mcp":
        is_bash = ask.shell == "bash" if ask.shell else sys.platform != "win32"
        yield from actions_of(ask.command, folders, slashed(places.user_home), is_bash=is_bash)
        if ask.cwd:
            yield from (FileAccess("read", folder) for folder in folders)
    if ask.kind == "edit":
        yield from (FileAccess("edit", path, "all") for path in paths or [None])
    elif ask.kind == "command" or (ask.command is not None and ask.kind in ("read", "search")):
        return
    elif ask.kind in ("read", "search") and (paths or not ask.web):
        default = folders if ask.kind == "search" else {None}
        yield from (FileAccess("read", path, "all" if ask.kind == "search" else "itself") for path in paths or default)
    elif ask.kind == "mcp" or not ask.web:
        yield ToolUse(ask.server, ask.tool, is_mcp=ask.kind == "mcp")
        for path in paths:
            yield from (FileAccess("read", path, deny_only=True), FileAccess("edit", path, deny_only=True))


def _absolute(path: str, places: Places) -> set[str | None]:
    is_in_home = slashed(path).partition("/")[0] == "~"
    return meanings(f"{places.user_home}{path[1:]}" if is_in_home else path, str(places.workspace))


def _decide_part(permissions: p.Permissions, denied: Denied, action: Action, places: Places) -> Verdict:
    if rule := denied.rule_for(action):
        return Verdict("deny", rule, f"The user's permissions deny this, by the rule {rule.to_json()}.")
    verdict = _without_deny_rules(permissions, action, places)
    return Verdict("ask") if verdict.decision == "allow" and denied.may_cover(action) else verdict


def _without_deny_rules(permissions: p.Permissions, action: Action, places: Places) -> Verdict:
    mode = permissions.mode
    if action.deny_only or mode == "full":
        return Verdict("allow")
    if isinstance(action, FileAccess) and _is_free(action, mode, places):
        return Verdict("allow")
    for rule in permissions.allow or ():
        if allows(rule, action, places):
            return Verdict("allow", rule)
    if mode != "read_only" or (isinstance(action, FileAccess) and action.type == "read"):
        return Verdict("ask")
    reason = "The user's permissions are read-only, so only reads and searches may run."
    if isinstance(action, Unknown):
        reason += f" This command does not count as one: {action.reason}."
    elif isinstance(action, Run):
        reason += " Commands count only in bash: plain cat, ls, find, grep, rg and `sed -n`, with no wildcard."
    return Verdict("deny", reason=reason)


def _is_free(access: FileAccess, mode: p.Mode | None, places: Places) -> bool:
    if not (access.path and (real := real_path(access.path))):
        return False
    if mode is None:
        # The CLI's own settings may ask about any file, so only a command's folder needs no rule.
        is_folder = os.path.isdir(real)  # noqa: PTH112 (`Path.is_dir` can raise)
        return is_folder and (access.type, access.depth) == ("read", "itself") and places.is_readable(real)
    if access.type == "read":
        return places.is_readable(real)
    is_editable = mode == "edit" and places.is_editable(real) and not places.names_a_setting(access.path)
    return is_editable or places.is_memory(real)


def _rule_for(action: Action, places: Places) -> p.Rule | None:
    if isinstance(action, Run):
        return _command_rule(action)
    if isinstance(action, FileAccess) and (real := real_path(action.path)):
        pattern = pattern_for(real, places)
        return p.ReadRule(path=pattern) if action.type == "read" else p.EditRule(path=pattern)
    if isinstance(action, ToolUse) and action.name:
        return p.ToolRule(server=action.server, name=action.name)
    return p.WebRule() if isinstance(action, WebUse) else None


def _command_rule(run: Run) -> p.CommandRule | None:
    """The program and its subcommand if it seems to have one, else the whole command."""
    start = run.starts[-1]
    has_subcommand = any(re.fullmatch(r"[a-z][a-z-]*", word or "") for word in run.words[start + 1 : start + 2])
    words = run.words[0 if run.is_altered else start : start + 2 if has_subcommand else None]
    known = [word for word in words if word is not None]
    return p.CommandRule(prefix=shlex.join(known)) if any(known) and len(known) == len(words) else None
