"""Finding a program, and the command line and options that start it."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

if sys.platform == "win32":
    from .windows import programs as windows

OUT_OF_REACH: dict[str, Any]
"""Options of `Popen` for a child that the terminal's Ctrl-C does not reach, and that opens no window."""
if sys.platform == "win32":
    OUT_OF_REACH = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    OUT_OF_REACH = {"start_new_session": True}


def which(name: str | os.PathLike[str], env: Mapping[str, str]) -> str | None:
    """The program of that name on the PATH of `env`, or at that path."""
    if sys.platform == "win32":
        return windows.which(os.fspath(name), env)
    return shutil.which(os.fspath(name), path=env.get("PATH"))


def direct_command(argv: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """The same command, in a form whose arguments no shell reads again. Raises OSError."""
    if sys.platform == "win32":
        return windows.direct_command(argv, env)
    return list(argv)


def split_command(line: str) -> list[str]:
    """The words of a line that a user typed. On Windows a backslash is part of a path. Raises ValueError."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    return list(words)


def shell_command(script: str, env: Mapping[str, str]) -> list[str]:
    """Runs a user's command line: in `sh` with stderr joined to stdout, or on Windows in PowerShell."""
    if sys.platform == "win32":
        return windows.shell_command(script, env)
    return ["/bin/sh", "-c", 'exec /bin/sh -c -- "$0" 2>&1', script]


def print_variable(name: str) -> str:
    """A line that prints an environment variable, for a CLI that runs it in the system's shell."""
    if sys.platform == "win32":
        code = "import os, sys; print(os.environ[sys.argv[1]])"
        return f'"{sys.executable}" -I -S -c "{code}" {subprocess.list2cmdline([name])}'
    return shlex.join(["printenv", name])


def without_ctrl_c(argv: Sequence[str], *, needs_terminal: bool) -> tuple[list[str], dict[str, Any]]:
    """The command and `Popen` options for a child that shares our stderr, but not Ctrl-C or Ctrl-Z."""
    if sys.platform == "win32":
        return list(argv), {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    ignoring = ["/bin/sh", "-c", 'trap "" INT TSTP; exec "$@"', "sh", *argv]
    return (ignoring, {}) if needs_terminal else (list(argv), OUT_OF_REACH)


def hand_over(argv: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    """Gives the terminal to a program, and ends as it does. Raises OSError."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, lambda *_: None)  # Windows has no exec, so this process hears Ctrl-C too.
        sys.exit(subprocess.call(direct_command(argv, env), env=env))
    else:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
        os.execvpe(argv[0], list(argv), env)
