"""The files and folders from which the user's git takes commands."""

import errno
import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from hostler.platform.files import open_real

from . import config
from .search import is_dot_git

_MAX_BYTES = 4 * 1024 * 1024
_MAX_INCLUDES = 1000

Kind = Literal["repository", "config", "hooks", "hook", "program", "submodule"]


class Source(NamedTuple):
    path: Path
    """As git is told it. It may be missing, be outside the workspace, or lead through symlinks."""
    kind: Kind

    @property
    def key(self) -> str:
        return f"{self.kind} {self.path}"


def places_above(workspace: Path) -> list[Path]:
    return [folder / ".git" for folder in workspace.parents if os.path.lexists(folder / ".git")]


class Sources:
    """Each source is given before it is read, so a caller that disarms it is not led on by what it said."""

    def __init__(self) -> None:
        self._users_settings: list[config.Setting] = []

    def of_user(self) -> Iterator[Source]:
        """What applies to every repository. Go through this first."""
        xdg = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        named = (os.environ.get(name) for name in ("GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL"))
        files = [Path("/etc/gitconfig"), Path(xdg, "git/config"), Path.home() / ".gitconfig"]
        files += [Path(name) for name in named if name]
        yield from _configs([file.absolute() for file in files], self._users_settings)
        yield from _named_by(self._users_settings, [])

    def of(self, place: Path) -> Iterator[Source]:
        yield Source(place, "repository")
        if not os.path.lexists(place):
            return
        if own := pointed_to(place):
            yield Source(own, "repository")
        own = own or place
        if shared := pointed_to(own / "commondir"):
            yield Source(shared, "repository")
        shared = shared or own
        settings = list(self._users_settings)
        yield from _configs([shared / "config", own / "config.worktree"], settings)
        yield from _hooks(shared / "hooks")
        tops = [place.parent] if is_dot_git(place.name) else []
        # A hook runs at the top of the work tree, or for a push in the repository itself.
        yield from _named_by(settings, [*tops, own, *(own / path for key, path in settings if key == "core.worktree")])
        for top in tops:
            yield from _empty_submodules(top)


def pointed_to(file: Path) -> Path | None:
    """The folder that a `.git` file or a `commondir` names."""
    text = _read(file).rstrip(b"\r\n")
    if is_dot_git(file.name):
        text = text.removeprefix(b"gitdir: ") if text.startswith(b"gitdir: ") else b""
    return file.parent / os.fsdecode(text) if text and b"\0" not in text else None


def settings_of(file: Path) -> tuple[config.Setting, ...]:
    return config.parse(_read(file)) or ()


def hooks_in(folder: Path) -> list[Path]:
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        return sorted(path for path in folder.iterdir() if path.suffix not in (".sample", ".disarmed"))
    return []


def files_of(hook: Path) -> Iterator[Path]:
    """A hook, or all that is in a folder beside the hooks, from which they may run parts. No symlink is followed."""
    pending = [hook]
    while pending:
        if os.path.islink(path := pending.pop()) or not os.path.isdir(path):  # noqa: PTH112, PTH114
            yield path
        else:
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                pending += path.iterdir()


def read_small(file: BinaryIO) -> bytes | None:
    text = file.read(_MAX_BYTES + 1)
    return text if len(text) <= _MAX_BYTES else None


def _read(path: Path) -> bytes:
    """Empty if git could not read it either."""
    try:
        file = open_real(Path(os.path.realpath(path)))
    except OSError:
        return b""
    with file:
        if (text := read_small(file)) is None:
            raise OSError(errno.EFBIG, f"It has over {_MAX_BYTES} bytes", str(path))
    return text


def _configs(files: list[Path], settings: list[config.Setting]) -> Iterator[Source]:
    """Adds to `settings`. Every include counts, since a condition such as the branch can come to hold."""
    seen: set[tuple[str, str]] = set()
    while files and len(seen) < _MAX_INCLUDES:
        file = files.pop()
        if (identity := (os.path.realpath(file.parent), file.name)) not in seen:
            seen.add(identity)
            yield Source(file, "config")
            found = settings_of(file)
            settings += found
            files += [file.parent / _expanded(path) for key, path in found if config.INCLUDE.fullmatch(key) and path]


def _named_by(settings: Iterable[config.Setting], bases: list[Path]) -> Iterator[Source]:
    def paths(value: str) -> list[Path]:
        path = _expanded(value)
        return [path] if path.is_absolute() else [base / path for base in bases]

    for key, value in settings:
        if key == "core.hookspath" and value:
            for folder in paths(value):
                yield from _hooks(folder)
                if folder.name == "_":  # husky's hooks only run the scripts in the folder above.
                    yield from _hooks(folder.parent)
        elif key == "init.templatedir":
            for folder in filter(Path.is_absolute, [_expanded(value)]):
                yield Source(folder / "config", "config")
                yield from _hooks(folder / "hooks")
        elif config.COMMAND.fullmatch(key):
            named = (path for word in _words(value.removeprefix("!")) for path in paths(word))
            yield from (Source(path, "program") for path in named if os.path.isfile(path))  # noqa: PTH113


def _hooks(folder: Path) -> Iterator[Source]:
    yield Source(folder, "hooks")
    yield from (Source(hook, "hook") for hook in hooks_in(folder) if os.path.islink(hook))  # noqa: PTH114


def _empty_submodules(top: Path) -> Iterator[Source]:
    """`git status` enters a submodule that was never checked out as soon as it has a `.git`."""
    for key, path in settings_of(top / ".gitmodules"):
        is_empty = False
        if key.startswith("submodule.") and key.endswith(".path"):
            with suppress(OSError):
                is_empty = not any((top / path).iterdir())
        if is_empty:
            yield Source(top / path, "submodule")


def _expanded(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises for an unknown user)


def _words(command: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(command)
    return [command]
