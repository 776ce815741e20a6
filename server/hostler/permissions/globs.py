"""The globs of path rules. `*`, `?` and `[a-z]` match within a name, and `**` matches any number of folders."""

import glob
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from hostler.platform.files import within

from .places import Places

_MAX_VISITED = 20_000
_WILDCARD = re.compile(r"[*?[]")
_BRACKETS = re.compile(r"\[!?.[^]]*\]")


class Glob:
    """It covers each path that it matches, and all that is inside such a folder."""

    def __init__(self, folder: Path, names: list[str], *, ignore_case: bool) -> None:
        self._fold = str.casefold if ignore_case else str
        self._names = [self._fold(name) for name in (*map(glob.escape, folder.parts[1:]), *names)]

    def covers(self, path: str) -> bool:
        return len(self._names) in self._positions(path)

    def covers_content_of(self, folder: str, *, with_hidden: bool) -> bool:
        """Whether a file that it covers exists in the folder. True too if there is too much to look through."""
        waiting, visited = [(folder, self._positions(folder))], 0
        while waiting:
            folder, positions = waiting.pop()
            for entry in _entries(folder) if positions else ():
                visited += 1
                if with_hidden or not entry.name.startswith("."):
                    inner = self._step(positions, entry.name)
                    if len(self._names) in inner or visited > _MAX_VISITED:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append((entry.path, inner))
        return False

    def _positions(self, path: str) -> set[int]:
        """How many of the glob's names `path` can have matched."""
        positions = self._past_stars({0})
        for name in filter(None, path.split("/")):
            positions = self._step(positions, name)
        return positions

    def _step(self, positions: set[int], name: str) -> set[int]:
        following = set()
        for at in positions:
            if at == len(self._names) or self._names[at] == "**":
                following.add(at)
            elif fnmatchcase(self._fold(name), self._names[at]):
                following.add(at + 1)
        return self._past_stars(following)

    def _past_stars(self, positions: set[int]) -> set[int]:
        for at in range(min(positions, default=len(self._names)), len(self._names)):
            if at in positions and self._names[at] == "**":
                positions.add(at + 1)
        return positions


def _entries(folder: str) -> Iterable[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            yield from entries
    except OSError:
        return


def allow_glob(pattern: str, places: Places) -> Glob:
    """A symlink in the workspace is not followed, since the agent could have made it."""
    folder, names = _split(pattern, places)
    for workspace in (places.workspace, places.named_workspace):
        if within(folder, [workspace]):
            return Glob(places.workspace / folder.relative_to(workspace), names, ignore_case=False)
    return Glob(Path(os.path.realpath(folder)), names, ignore_case=False)


def deny_globs(pattern: str, places: Places) -> list[Glob]:
    """As it is written and as it resolves, in any letter case, since some file systems ignore that."""
    folder, names = _split(pattern, places)
    return [Glob(each, names, ignore_case=True) for each in {folder, Path(os.path.realpath(folder))}]


def _split(pattern: str, places: Places) -> tuple[Path, list[str]]:
    """The absolute path before the first wildcard, and the names from there on."""
    names = [name for name in pattern.split("/") if name not in ("", ".")]
    start = Path("/") if pattern.startswith("/") else places.workspace
    if pattern.partition("/")[0] == "~":
        start, names = places.user_home, names[1:]
    literal = next((at for at, name in enumerate(names) if _WILDCARD.search(name)), len(names))
    return Path(os.path.normpath(start.joinpath(*names[:literal]))), names[literal:]


def pattern_for(real: str, places: Places) -> str:
    """The glob that covers this path alone."""
    pattern = os.path.relpath(real, places.workspace) if within(real, [places.workspace]) else real
    return re.sub(r"^[~!]", r"./\g<0>", re.sub(r"[*?[{\\]", r"[\g<0>]", pattern))


def glob_fault(pattern: str) -> str | None:
    """Syntax of other tools is refused, since a deny rule that matches nothing would go unnoticed."""
    bare = _BRACKETS.sub("?", pattern)
    if not pattern.strip():
        return "Must not be blank"
    if "[" in bare:
        return "Has a [ that is not closed"
    if re.search(r"^!|[{\\]", bare):
        return "Has no meaning for a leading !, for { or for \\. Write several rules, or [{] for the character itself"
    if re.search(r"[^/]\*\*|\*\*[^/]", bare):
        return "** must be a whole name, as in **/*.pem"
    if re.search(r"[*?].*/\.\.(/|$)", bare):
        return "Must not have .. after a wildcard"
    if re.match(r"~[^/]|\$", bare):
        return "Must be absolute, under ~/ or relative to the workspace. Variables and ~user are not expanded"
    return None
