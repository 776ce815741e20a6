"""Compares paths as the file system does: with drives and backslashes, and in any letter case or Unicode form."""

import os
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def slashed(path: Path | str) -> str:
    """With `/` between its names, as git has it. Outside Windows a backslash is part of a name."""
    return str(path).replace(os.sep, "/")


def is_absolute(path: str) -> bool:
    """On Windows it needs a drive or a share."""
    return "\0" not in path and Path(path).is_absolute()


def within(path: Path | str, folders: Iterable[Path]) -> bool:
    # Compares text: with hundreds of skills, pathlib would be most of the cost of a start.
    starts = tuple(os.path.normcase(folder).rstrip(os.sep) + os.sep for folder in folders)
    return (os.path.normcase(path) + os.sep).startswith(starts)


def fold(name: str) -> str:
    """Equal for all names that some file system takes for one."""
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


def decode_names(data: bytes) -> str:
    """Like `os.fsdecode`, which on Windows fails for bytes that are not UTF-8."""
    try:
        return os.fsdecode(data)
    except UnicodeDecodeError:
        return data.decode(errors="replace")


def real_path(path: Path | str) -> str:
    """Without links, and with each name that exists spelled as its folder lists it."""
    real = os.path.realpath(path)
    if sys.platform == "win32":
        return real
    spelled = ""
    for name in real.split("/")[1:]:
        spelled += "/" + _as_listed(f"{spelled}/", name)
    return spelled


def _as_listed(folder: str, name: str) -> str:
    others = {name.swapcase(), unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)} - {name}
    # A folder is listed only if it answers to a second spelling.
    if any(os.access(folder + other, os.F_OK) for other in others) and os.path.lexists(folder + name):
        with suppress(OSError):
            if name not in (names := os.listdir(folder)):  # noqa: PTH208
                return next((each for each in names if fold(each) == fold(name)), name)
    return name


def ignores_case(folder: Path) -> bool:
    """Whether names in the folder match in any letter case. If it has no name to try, what is usual on this system."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.isascii() and (other := entry.name.swapcase()) != entry.name:
                return os.path.lexists(folder / other) and other not in os.listdir(folder)  # noqa: PTH208
    return sys.platform in ("darwin", "win32")


def meanings(path: str, folder: str | None, *, in_bash: bool = False) -> set[str | None]:
    """The absolute paths that another program, working in `folder`, may mean. None stands for one that is not known."""
    if sys.platform == "win32":
        from .windows.paths import windows_meanings

        return windows_meanings(path, folder, in_bash=in_bash)
    return {path if path.startswith("/") else folder and f"{folder}/{path}"}
