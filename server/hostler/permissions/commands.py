"""What a command line does: the programs that it runs, behind any wrapper, and the files that it plainly touches."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

from hostler.platform.paths import fold, meanings, slashed

from . import shell, windows_shells
from .actions import Action, FileAccess, Run, Unknown, Word
from .readers import READERS, reading_of

_SYSTEM_FOLDERS = ("/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "ash"}
_WINDOWS_SHELLS = {"cmd", "powershell", "pwsh"}
_OTHER_SHELLS = _WINDOWS_SHELLS | {"fish", "csh", "tcsh", "su", "script", "watch", "parallel", "wsl"}
# These run text as commands, or change what a later command's name means.
_EVALUATORS = {"eval", "trap", "alias", "hash", "enable", "let", "mapfile", "readarray", "fc", "shopt"}
_EVALUATORS |= {"compgen", "jobs"}
# These evaluate an index in the name of a variable, as in `a[$(command)]`.
_TAKE_VARIABLES = {"printf", "read", "test", "unset", "wait"}
# The options that each wrapper may have before the command that it runs.
_HARMLESS_WRAPPERS = {
    "builtin": "",
    "command": "",
    "env": "",
    "exec": "",
    "nice": r"(-n -?\d+ )?",
    "nohup": "",
    "time": "(-p )?",
    "timeout": r"(-[ks] \w+ )*[\d.]+[smhd]? ",
}
_WRAPPERS = _HARMLESS_WRAPPERS | {
    "busybox": "",
    "doas": r"(-n |-u \w+ )*",
    "setsid": "(-[fw] )*",
    "stdbuf": r"(-[ioe]\w+ )*",
    "sudo": r"(-[nEH] |-u \w+ )*",
    "xargs": r"(-[0rt] |-[nPL] ?\d+ )*",
}
_HARMLESS_VARIABLE = re.compile(r"(CI|COLUMNS|FORCE_COLOR|LANG|LC_[A-Z]+|NO_COLOR|TERM|TZ)=[\w.+-]*")
_CHANGE_FILES = {"chmod", "chown", "ln", "mkdir", "mv", "rm", "rmdir", "shred", "tee", "touch", "truncate", "unlink"}
_SEPARATORS = {"echo", "true"}
_MAX_ACTIONS = 300
_MAX_DEPTH = 8
_MAX_FOLDERS = 16


def program_name(word: str) -> str:
    folder, _, name = word.rpartition("/")
    return name if folder in _SYSTEM_FOLDERS else word


def bare_name(word: str) -> str:
    """On macOS `GIT` runs git, and so does `git.exe` on Windows and in WSL."""
    return re.sub(r"(?<=\w)\.(exe|com|cmd|bat|ps1)$", "", fold(word.replace("\\", "/").rpartition("/")[2]))


def actions_of(command: str, folders: set[str | None], home: str, *, is_bash: bool) -> list[Action]:
    """It runs in one of `folders`. Unless `is_bash`, PowerShell or cmd may be what runs it."""
    actions = list(islice(_CommandLine(folders, home, is_bash=is_bash).script(command, depth=0), _MAX_ACTIONS))
    if len(actions) == _MAX_ACTIONS:
        actions.append(Unknown("it has too many parts"))
    # Models put an `echo` between their reads. Anywhere else it is a command like any other.
    separators = [each for each in actions if isinstance(each, Run) and _is_separator(each)]
    others = [each for each in actions if not (each.deny_only or (isinstance(each, Run) and _is_separator(each)))]
    if others and all(isinstance(each, FileAccess) and each.type == "read" for each in others):
        return [replace(each, deny_only=True) if each in separators else each for each in actions]
    return actions


def _is_separator(run: Run) -> bool:
    return run.words[0] in _SEPARATORS and None not in run.words


class _CommandLine:
    def __init__(self, folders: set[str | None], home: str, *, is_bash: bool) -> None:
        self._home = home
        self._is_bash = is_bash
        self._folders = set(folders)
        """Each folder that the shell may be in by now, since a `cd` can fail or be in a subshell. None is any."""

    def script(self, text: str, depth: int) -> Iterator[Action]:
        if depth > _MAX_DEPTH:
            yield Unknown("it nests too many shells")
            return
        if not self._is_bash and not windows_shells.is_plain(text):
            yield Unknown("PowerShell or cmd may read it in another way than the rules do")
            text = text.replace("\\", "/")  # A deny rule still holds for the commands that can be seen in it.
        for part in shell.parse(text, self._home):
            if isinstance(part, shell.Command):
                yield from self._command(part, depth)
            elif isinstance(part, Unknown):
                yield part
            elif part.path not in ("/dev/null", "/dev/stdout", "/dev/stderr"):
                yield from self._access(part.type, [part.path])

    def _command(self, command: shell.Command, depth: int) -> Iterator[Action]:
        run = _unwrapped(command)
        first, *args = run.words[run.starts[-1] :] or ("",)
        if first is None:
            yield from (run, Unknown("the name of its program is not known beforehand"))
            return
        # A program outside the system's folders may be anything, but is checked as if it were what its name says.
        name = bare_name(first)
        # In PowerShell `cat` is another program, and cmd looks for a program in the current folder first.
        is_plain = self._is_bash and name == program_name(first) and not run.is_altered
        if not self._is_bash and windows_shells.is_built_in(first):
            yield Unknown(f"the rules do not follow {name}", deny_only=True)
        known = [arg for arg in args if arg is not None]
        if name in _SHELLS:
            yield from self._shell(run, args, depth, is_plain=is_plain)
        elif name in ("cd", "pushd", "popd"):
            yield from self._change_folder(run, args, is_plain=is_plain and first == "cd" and not command.in_loop)
        elif is_plain and known == args and (reading := reading_of(name, known)):
            yield replace(run, deny_only=True)
            yield from self._access("read", reading.paths, reading.depth)
        else:
            yield run
            yield from self._hidden_in(name, args, depth)

    def _shell(self, run: Run, args: Sequence[Word], depth: int, *, is_plain: bool) -> Iterator[Action]:
        options = _leading(r"-[celux]+|--login|--noprofile|--norc", args)
        operand = next(iter(args[len(options) :]), None)
        if operand is None or not _is_script(operand):
            yield from (run, Unknown("it is a shell whose commands are not known beforehand"))
        elif any(re.fullmatch("-[celux]*c[celux]*", option) for option in options):
            yield replace(run, deny_only=is_plain)
            yield from self.script(operand, depth + 1)
        else:
            yield run

    def _change_folder(self, run: Run, args: Sequence[Word], *, is_plain: bool) -> Iterator[Action]:
        target = args[0] if len(args) == 1 else None
        if not is_plain or not target or target.startswith("-") or len(self._folders) > _MAX_FOLDERS:
            self._folders = {*self._folders, None}
            yield run
            return
        yield replace(run, deny_only=True)
        # The shell takes `..` away with the name before it, where the kernel would follow a symlink.
        paths = self._absolute(target)
        paths |= {slashed(os.path.normpath(path)) for path in paths if path}
        yield from (FileAccess("read", path) for path in paths)
        self._folders |= paths

    def _hidden_in(self, name: str, args: Sequence[Word], depth: int) -> Iterator[Action]:
        """What a command that is not a plain read is known to do besides."""
        is_wrapper = name in _WRAPPERS and bool(args) and not (name == "command" and args[0] in ("-v", "-V"))
        has_index = name in _TAKE_VARIABLES and any(re.match(r"(-\w)?\w+\[", arg or "") for arg in args)
        reads_stdin = name in (".", "source") and not any(map(_is_script, args[:1]))
        if is_wrapper or has_index or reads_stdin or name in _EVALUATORS | _OTHER_SHELLS:
            yield Unknown(f"{name} may run any command")
        if name == "eval":
            yield from self.script(" ".join(arg or "$_" for arg in args), depth + 1)
        if name in _WINDOWS_SHELLS and (script := windows_shells.script_of(args)):
            yield from _CommandLine(self._folders, self._home, is_bash=False).script(script, depth + 1)
        if name == "find":
            yield from self._run_by_find(args, depth)
        operands = [arg for arg in args if arg is None or not arg.startswith("-")]
        if name in _CHANGE_FILES or (name == "sed" and any(re.match(r"-\w*i|--in", arg or "") for arg in args)):
            yield from self._access("edit", operands, "all", deny_only=True)
        elif name == "cp":
            yield from self._access("edit", operands[-1:], deny_only=True)
        if name in READERS - {"find", "ls", "stat"} or name in ("cp", "mv"):
            searched = ["."] if name in ("grep", "rg") else []
            yield from self._access("read", [*operands, *searched], "all", deny_only=True)
        else:
            named = (each for each in self._access("read", operands, deny_only=True) if each.path)
            yield from (each for each in named if os.path.lexists(each.path or ""))

    def _run_by_find(self, args: Sequence[Word], depth: int) -> Iterator[Action]:
        if None in args or depth > _MAX_DEPTH:
            yield Unknown("find may run any command")
        for at, arg in enumerate(args):
            if arg in ("-exec", "-execdir", "-ok", "-okdir") and depth <= _MAX_DEPTH:
                end = next((end for end in range(at, len(args)) if args[end] in (";", "+")), len(args))
                words = tuple(None if "{}" in (word or "") else word for word in args[at + 1 : end])
                self._folders |= {None} if arg.endswith("dir") else set()
                yield from self._command(shell.Command(words, 0, in_loop=True), depth + 1)

    def _access(
        self,
        type: Literal["read", "edit"],
        paths: Sequence[Word],
        depth: Literal["itself", "visible", "all"] = "itself",
        *,
        deny_only: bool = False,
    ) -> Iterator[FileAccess]:
        for path in dict.fromkeys(paths):
            yield from (FileAccess(type, each, depth, deny_only) for each in self._absolute(path))

    def _absolute(self, path: Word) -> set[str | None]:
        if path is None:
            return {None}
        return {each for folder in self._folders for each in meanings(path, folder, in_bash=self._is_bash)}


def _unwrapped(command: shell.Command) -> Run:
    words, at = command.words, command.assignments
    assigned, starts, is_altered = list(words[:at]), [at], False
    while at < len(words) and (name := bare_name(words[at] or "")) in _WRAPPERS and len(starts) <= _MAX_DEPTH:
        # A word that could be taken for several becomes one that no pattern matches.
        following = "".join(f"{word} " if word and " " not in word else "? " for word in words[at + 1 : at + 20])
        options = re.match(_WRAPPERS[name], following)
        inner = at + 1 + (options[0].count(" ") if options else 0)
        variables = _leading(r"(?s)\w+=.*", words[inner:]) if name in ("env", "sudo", "time") else []
        inner += len(variables)
        if not options or inner >= len(words) or (words[inner] or "").startswith(("-", "!")):
            break
        assigned += variables
        is_altered |= program_name(words[at] or "") not in _HARMLESS_WRAPPERS
        words += (None,) if name == "xargs" else ()
        at = inner
        starts.append(at)
    is_altered |= not all(_HARMLESS_VARIABLE.fullmatch(word or "") for word in assigned)
    return Run(words, tuple(starts), is_altered)


def _is_script(word: Word) -> bool:
    return word is not None and not word.startswith(("-", "+", "/dev/", "/proc/"))


def _leading(pattern: str, words: Sequence[Word]) -> list[str]:
    leading = []
    for word in words:
        if word is None or not re.fullmatch(pattern, word):
            break
        leading.append(word)
    return leading
