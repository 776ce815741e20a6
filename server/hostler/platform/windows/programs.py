"""Finds programs, and keeps their arguments away from cmd.exe, which runs every `.cmd` file."""

import errno
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..environment import normal_names

_BATCH = (".bat", ".cmd")
_SUFFIXES = (".com", ".exe", *_BATCH)
_SPECIAL_TO_CMD = re.compile(r'["%^&|<>!()\r\n]')
_NPM_SHIM = re.compile(r'^(?:endLocal .*"%_prog%"(?P<options>[^"\n]*))?"%dp0%\\(?P<target>[^"\n]+)" +%\*$', re.M)
_INTERPRETER = re.compile(r'^  SET "_prog=([\w.-]+)"$', re.M)
_MAX_SHIM_CHARS = 8192

# Left to itself, PowerShell writes in the console's code page, and turns every failure's code into 1.
_BEFORE_SCRIPT = "[Console]::OutputEncoding = [Text.UTF8Encoding]::new()"
_AFTER_SCRIPT = "if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }"


def which(name: str, env: Mapping[str, str]) -> str | None:
    """Unlike `shutil.which`, it never searches the current folder, where a repository could have put a program."""
    names = [name] if name.lower().endswith(_SUFFIXES) else [name + suffix for suffix in _SUFFIXES]
    if Path(name).name != name:
        folders = [Path.cwd()]
    else:
        entries = normal_names(env).get("PATH", os.environ.get("PATH", "")).split(os.pathsep)
        folders = [folder for entry in entries if (folder := Path(entry.strip('"'))).is_absolute()]
    paths = (str(folder / each) for folder in folders for each in names)
    return next(filter(os.path.isfile, paths), None)


def direct_command(argv: Sequence[str], env: Mapping[str, str]) -> list[str]:
    program = _find(argv[0], env)
    if not program.lower().endswith(_BATCH):
        return [program, *argv[1:]]
    if target := _target_of(Path(program), env):
        return direct_command([*target, *argv[1:]], env)
    if special := _SPECIAL_TO_CMD.search("".join([program, *argv[1:]])):
        reason = f"cmd.exe would act on the {special[0]!r} in the command. Name the program that this batch file starts"
        raise OSError(errno.EINVAL, reason, program)
    return [program, *argv[1:]]


def _find(name: str, env: Mapping[str, str]) -> str:
    if found := which(name, env):
        return found
    raise FileNotFoundError(errno.ENOENT, "There is no such program", name)


def _target_of(shim: Path, env: Mapping[str, str]) -> list[str] | None:
    """What npm's own launchers, and those that it writes for a package, would run."""

    def interpreter(name: str) -> str:
        return which(str(shim.with_name(f"{name}.exe")), env) or _find(name, env)

    script = shim.parent / "node_modules/npm/bin" / f"{shim.stem.lower()}-cli.js"
    if script.is_file():
        return [interpreter("node"), str(script)]
    with shim.open(encoding="utf-8", errors="replace") as file:
        text = file.read(_MAX_SHIM_CHARS)
    # `@SET` is a variable from the script's first line.
    if ":find_dp0" not in text or "@SET" in text or not (found := _NPM_SHIM.search(text)):
        return None
    target = os.path.normpath(shim.parent / found["target"].replace("\\", os.sep))
    if found["options"] is None:
        return [target]
    named = _INTERPRETER.search(text)
    return [interpreter(named[1]), *found["options"].split(), target] if named else None


def shell_command(script: str, env: Mapping[str, str]) -> list[str]:
    built_in = Path(os.environ["SYSTEMROOT"], "System32/WindowsPowerShell/v1.0/powershell.exe")
    whole = "\n".join([_BEFORE_SCRIPT, script, _AFTER_SCRIPT])
    return [which("pwsh", env) or str(built_in), "-NoProfile", "-NonInteractive", "-Command", whole]
