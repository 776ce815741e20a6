"""The answer to one request: each of its parts meets the deny rules, then the allow rules, then the mode."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from hostler import protocol as p
from hostler.sdk import Ask

from .actions import Action, FileAccess, Run, ToolUse, Unknown, WebUse, Word
from .commands import actions_of, program_name
from .globs import allow_glob, deny_globs, pattern_for
from .places import Places

Match = Literal["yes", "maybe", "no"]

_MAX_ACTIONS = 500
_MAX_PATH_CHARS = 4096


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
    verdicts = [_decide_part(permissions, action, places) for action in _actions(ask, places)]
    # The strictest part decides. Among equals, one that names a rule is the better explanation.
    return min(verdicts, key=lambda each: (("deny", "ask", "allow").index(each.decision), each.rule is None))


def suggest(ask: Ask, places: Places) -> list[p.Rule]:
    """The allow rules that would let this request run in the `ask` mode. Empty if no rules can."""
    if ask.kind in ("question", "plan"):
        return []
    rules: list[p.Rule] = []
    for action in _actions(ask, places):
        if _decide_part(p.Permissions(mode="ask", allow=rules), action, places).decision != "allow":
            rule = _rule_for(action, places)
            if rule is None or not _allows(rule, action, places):
                return []
            rules.append(rule)
    return rules


def _actions(ask: Ask, places: Places) -> list[Action]:
    actions = list(dict.fromkeys(_parts(ask, places)))
    if len(actions) > _MAX_ACTIONS:
        return [*actions[:_MAX_ACTIONS], Unknown("it has too many parts")]
    return actions or [Unknown("it names no command")]


def _parts(ask: Ask, places: Places) -> Iterator[Action]:
    cwd = str(places.workspace / (ask.cwd or "."))
    named = [*(ask.paths or ()), *(change.path for change in ask.changes or ())]
    paths: list[str | None] = [_absolute(path, places) for path in named]
    if ask.interactive:
        yield Unknown("more could be typed into it later")
    if ask.web:
        yield WebUse()
    if ask.command is not None and ask.kind != "mcp":
        yield from actions_of(ask.command, cwd, str(places.user_home))
        if ask.cwd:
            yield FileAccess("read", cwd)
    if ask.kind == "edit":
        yield from (FileAccess("edit", path, "all") for path in paths or [None])
    elif ask.kind == "command" or (ask.command is not None and ask.kind in ("read", "search")):
        return
    elif ask.kind in ("read", "search") and (paths or not ask.web):
        default = cwd if ask.kind == "search" else None
        yield from (
            FileAccess("read", path, "all" if ask.kind == "search" else "itself") for path in paths or [default]
        )
    elif ask.kind == "mcp" or not ask.web:
        is_mcp = ask.kind == "mcp"
        yield ToolUse(ask.server, ask.tool, is_mcp, deny_only=is_mcp and ask.server == p.APP_SERVER)
        for path in paths:
            yield from (FileAccess("read", path, deny_only=True), FileAccess("edit", path, deny_only=True))


def _absolute(path: str, places: Places) -> str:
    return str(places.user_home / path[2:] if path.partition("/")[0] == "~" else places.workspace / path)


def _decide_part(permissions: p.Permissions, action: Action, places: Places) -> Verdict:
    matches = [(_denies(rule, action, places), rule) for rule in permissions.deny or ()]
    for match, rule in matches:
        if match == "yes":
            return Verdict("deny", rule, f"The user's permissions deny this, by the rule {rule.to_json()}.")
    verdict = _without_deny_rules(permissions, action, places)
    if verdict.decision == "allow" and any(match == "maybe" for match, _ in matches):
        return Verdict("ask")
    return verdict


def _without_deny_rules(permissions: p.Permissions, action: Action, places: Places) -> Verdict:
    mode = permissions.mode
    if action.deny_only or mode == "full":
        return Verdict("allow")
    if isinstance(action, FileAccess) and _is_free(action, mode, places):
        return Verdict("allow")
    for rule in permissions.allow or ():
        if _allows(rule, action, places):
            return Verdict("allow", rule)
    if mode != "read_only" or (isinstance(action, FileAccess) and action.type == "read"):
        return Verdict("ask")
    reason = "The user's permissions are read-only, so only reads and searches may run."
    if isinstance(action, Unknown):
        reason += f" This command does not count as one: {action.reason}."
    elif isinstance(action, Run):
        reason += " Among commands, those are plain uses of cat, ls, find, grep, rg and `sed -n`, with no wildcard."
    return Verdict("deny", reason=reason)


def _is_free(access: FileAccess, mode: p.Mode | None, places: Places) -> bool:
    if not (access.path and (real := _real(access.path))):
        return False
    if access.type == "read":
        return places.is_readable(real)
    is_editable = mode == "edit" and places.is_editable(real) and not places.names_a_setting(access.path)
    return is_editable or places.is_memory(real)


def _real(path: str | None) -> str | None:
    """None if it is not known. A path through /proc leads elsewhere for the agent than for the server."""
    if path is None or "\0" in path or len(path) > _MAX_PATH_CHARS:
        return None
    if re.match(r"/+(proc|dev/fd|dev/stdin)(/|$)", os.path.normpath(path)):
        return None
    return os.path.realpath(path)


def _allows(rule: p.Rule, action: Action, places: Places) -> bool:
    if rule.type == "command" and isinstance(action, Run):
        prefix, start = _words_of(rule, places), action.starts[-1]
        # A rule must name the program itself: one for `env` or `sudo` does not cover all that they can run.
        if len(prefix) > start and _begins_with(action.words, prefix):
            return True
        return not action.is_altered and _begins_with(action.words[start:], prefix)
    if isinstance(rule, p.ReadRule | p.EditRule) and isinstance(action, FileAccess) and rule.type == action.type:
        real = _real(action.path)
        return real is not None and allow_glob(rule.path, places).covers(real)
    if rule.type == "tool" and isinstance(action, ToolUse):
        return rule.server in (None, action.server) and rule.name in (None, action.name)
    return rule.type == "web" and isinstance(action, WebUse)


def _begins_with(words: Sequence[Word], prefix: Sequence[str]) -> bool:
    if not (words and words[0]):
        return False
    return program_name(words[0]) == program_name(prefix[0]) and list(words[1 : len(prefix)]) == prefix[1:]


def _words_of(rule: p.CommandRule, places: Places) -> list[str]:
    return [f"{places.user_home}{word[1:]}" if word.startswith("~/") else word for word in shlex.split(rule.prefix)]


def _denies(rule: p.Rule, action: Action, places: Places) -> Match:
    if isinstance(action, Unknown):
        return "maybe" if rule.type in ("command", "read", "edit") else "no"
    if rule.type == "command" and isinstance(action, Run):
        matches = {_denies_words(_words_of(rule, places), action.words[start:]) for start in {0, *action.starts}}
        return "yes" if "yes" in matches else "maybe" if "maybe" in matches else "no"
    if isinstance(rule, p.ReadRule | p.EditRule) and isinstance(action, FileAccess) and rule.type == action.type:
        return _denies_path(rule.path, action, places)
    if rule.type == "tool" and isinstance(action, ToolUse):
        if _allows(rule, action, places):
            return "yes"
        may_be_server = rule.server in (None, action.server) or (action.is_mcp and action.server is None)
        return "maybe" if may_be_server and (action.name is None or rule.name in (None, action.name)) else "no"
    return "yes" if rule.type == "web" and isinstance(action, WebUse) else "no"


def _denies_words(prefix: Sequence[str], words: Sequence[Word]) -> Match:
    # An unknown program is an `Unknown` part of its own.
    if not (words and words[0]) or words[0].rpartition("/")[2] != prefix[0].rpartition("/")[2]:
        return "no"
    for at, expected in enumerate(prefix[1:], 1):
        if at == len(words):
            return "no"
        if words[at] != expected:
            # Options may come in between or in another order, as in `git -C site push`.
            rest, has_option = words[at:], (words[at] or "-").startswith("-") or expected.startswith("-")
            return "maybe" if has_option and (None in rest or set(prefix[at:]) <= set(rest)) else "no"
    return "yes"


def _denies_path(pattern: str, access: FileAccess, places: Places) -> Match:
    if not (access.path and (real := _real(access.path))):
        return "maybe"
    globs = deny_globs(pattern, places)
    if any(glob.covers(path) for glob in globs for path in (real, os.path.normpath(access.path))):
        return "yes"
    if access.depth == "itself":
        return "no"
    return "maybe" if any(glob.covers_content_of(real, with_hidden=access.depth == "all") for glob in globs) else "no"


def _rule_for(action: Action, places: Places) -> p.Rule | None:
    if isinstance(action, Run):
        return _command_rule(action)
    if isinstance(action, FileAccess) and (real := _real(action.path)):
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
