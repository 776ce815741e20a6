"""Whether a rule covers one part of a request. Allow rules match narrowly, and deny rules widely."""

import os
import re
import shlex
from collections.abc import Sequence

from hostler import protocol as p
from hostler.platform.paths import real_path as path_on_disk

from .actions import Action, FileAccess, Run, ToolUse, Unknown, WebUse, Word
from .commands import bare_name, program_name
from .globs import allow_glob, deny_globs
from .places import Places

_MAX_PATH_CHARS = 4096


def real_path(path: str | None) -> str | None:
    """None if it is not known. A path through /proc leads elsewhere for the agent than for the server."""
    if path is None or re.search("[\0\ud800-\udfff]", path) or len(path) > _MAX_PATH_CHARS:
        return None
    if re.match(r"/+(proc|dev/fd|dev/stdin)(/|$)", os.path.normpath(path)):
        return None
    return path_on_disk(path)


def allows(rule: p.Rule, action: Action, places: Places) -> bool:
    if rule.type == "command" and isinstance(action, Run):
        prefix, start = _words_of(rule, places), action.starts[-1]
        # A rule must name the program itself: one for `env` or `sudo` does not cover all that they can run.
        if len(prefix) > start and _begins_with(action.words, prefix):
            return True
        return not action.is_altered and _begins_with(action.words[start:], prefix)
    if isinstance(rule, p.ReadRule | p.EditRule) and isinstance(action, FileAccess) and rule.type == action.type:
        real = real_path(action.path)
        return real is not None and any(map(allow_glob(rule.path, places).cover, {real, places.original(real)}))
    if rule.type == "tool" and isinstance(action, ToolUse):
        return rule.server in (None, action.server) and rule.name in (None, action.name)
    return rule.type == "web" and isinstance(action, WebUse)


def _begins_with(words: Sequence[Word], prefix: Sequence[str]) -> bool:
    if not (words and words[0]):
        return False
    return program_name(words[0]) == program_name(prefix[0]) and list(words[1 : len(prefix)]) == prefix[1:]


def _words_of(rule: p.CommandRule, places: Places) -> list[str]:
    return [f"{places.user_home}{word[1:]}" if word.startswith("~/") else word for word in shlex.split(rule.prefix)]


class Denied:
    def __init__(self, rules: Sequence[p.Rule], places: Places) -> None:
        self._rules = rules
        self._places = places
        self._commands = [(rule, _words_of(rule, places)) for rule in rules if rule.type == "command"]
        self._paths = [rule for rule in rules if isinstance(rule, p.ReadRule | p.EditRule)]
        self._globs = {
            type: deny_globs((rule.path for rule in self._paths if rule.type == type), places)
            for type in {rule.type for rule in self._paths}
        }

    def rule_for(self, action: Action) -> p.Rule | None:
        """The first rule that surely covers it."""
        if isinstance(action, Run):
            for rule, prefix in self._commands:
                if any(args[: len(prefix) - 1] == prefix[1:] for args in _arguments_of(prefix[0], action)):
                    return rule
            return None
        if not isinstance(action, FileAccess):
            return next((rule for rule in self._rules if allows(rule, action, self._places)), None)
        if action.type not in self._globs or not (action.path and (real := real_path(action.path))):
            return None
        paths = (real, os.path.normpath(action.path))
        if not any(map(self._globs[action.type].cover, paths)):
            return None
        rules = (rule for rule in self._paths if rule.type == action.type)
        return next(rule for rule in rules if any(map(deny_globs([rule.path], self._places).cover, paths)))

    def may_cover(self, action: Action) -> bool:
        """Whether a rule could cover it, if all were known of what it does."""
        if isinstance(action, Unknown):
            return bool(self._commands or self._paths)
        if isinstance(action, Run):
            prefixes = (prefix for _, prefix in self._commands)
            return any(_may_begin(args, each[1:]) for each in prefixes for args in _arguments_of(each[0], action))
        if isinstance(action, ToolUse):
            return any(_may_be_tool(rule, action) for rule in self._rules if rule.type == "tool")
        if isinstance(action, WebUse) or action.type not in self._globs:
            return False
        if not (real := real_path(action.path)):
            return True
        globs = self._globs[action.type]
        return action.depth != "itself" and globs.cover_content_of(real, with_hidden=action.depth == "all")


def _arguments_of(program: str, run: Run) -> list[list[Word]]:
    """The words after each program of this name, in any folder. An unknown program is an `Unknown` part of its own."""
    name = bare_name(program)
    starts = (at for at in {0, *run.starts} if at < len(run.words))
    return [list(run.words[at + 1 :]) for at in starts if bare_name(run.words[at] or "") == name]


def _may_begin(args: Sequence[Word], prefix: Sequence[str]) -> bool:
    """Options may come in between or in another order, as in `git -C site push`."""
    for at, (arg, expected) in enumerate(zip(args, prefix, strict=False)):
        if arg != expected:
            may_differ = arg is None or arg.startswith("-") or expected.startswith("-")
            return may_differ and (None in args[at:] or set(prefix[at:]) <= set(args[at:]))
    return False


def _may_be_tool(rule: p.ToolRule, tool: ToolUse) -> bool:
    may_be_server = rule.server in (None, tool.server) or (tool.is_mcp and tool.server is None)
    return may_be_server and (tool.name is None or rule.name in (None, tool.name))
