"""The globs of path rules. `*`, `?` and `[a-z]` match within a name, and `**` matches any number of folders."""

import glob
import os
import re
import sys
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase, translate
from functools import lru_cache, reduce
from pathlib import Path

from hostler.platform.paths import fold, real_path, slashed, within

from .places import Places

_MAX_VISITED = 20_000
_WILDCARD = re.compile(r"[*?[]")
_BRACKETS = re.compile(r"\[!?.[^]]*\]")


Names = tuple[str, ...]
Remaining = frozenset[Names]
"""What is left of each glob that a path has matched so far. An empty one has matched whole."""


class Globs:
    """They cover each path that one of them matches, and all that is inside such a folder."""

    def __init__(
        self, globs: Iterable[tuple[Path, list[str]]], *, ignore_case: bool, seen_as: Callable[[str], str] = str
    ) -> None:
        """A path is matched as `seen_as` gives it."""
        self._seen_as = seen_as
        self._fold = fold if ignore_case else str
        whole = ((*map(glob.escape, _names_of(folder)), *names) for folder, names in globs)
        self._start = _past_stars(tuple(map(self._fold, names)) for names in whole)

    def cover(self, path: str) -> bool:
        return () in self._after(path)

    def cover_content_of(self, folder: str, *, with_hidden: bool) -> bool:
        """Whether a file that they cover exists in the folder. True too if there is too much to look through."""
        waiting, visited = [(folder, self._after(folder))], 0
        while waiting:
            folder, remaining = waiting.pop()
            for entry in _entries(folder) if remaining else ():
                visited += 1
                if with_hidden or not entry.name.startswith("."):
                    inner = _step(remaining, self._fold(entry.name))
                    if () in inner or visited > _MAX_VISITED:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append((entry.path, inner))
        return False

    def _after(self, path: str) -> Remaining:
        return reduce(_step, _names_of(self._fold(self._seen_as(path))), self._start)


def _names_of(path: Path | str) -> list[str]:
    """On Windows the drive is the first."""
    return [name for name in slashed(path).split("/") if name]


def _step(remaining: Remaining, name: str) -> Remaining:
    any_next, unchanged = _compiled(remaining)
    if not any_next.match(name):
        return unchanged
    return unchanged | _past_stars(rest[1:] for rest in remaining if rest and fnmatchcase(name, rest[0]))


@lru_cache(maxsize=1024)
def _compiled(remaining: Remaining) -> tuple[re.Pattern[str], Remaining]:
    """A pattern for each name that takes some glob further, and what remains after any other name."""
    following = {rest[0] for rest in remaining if rest} - {"**"}
    unchanged = _past_stars(rest for rest in remaining if rest[:1] in ((), ("**",)))
    return re.compile("|".join(map(translate, following)) or "(?!)"), unchanged


def _past_stars(globs: Iterable[Names]) -> Remaining:
    """`**` may match no folder at all."""
    remaining = set()
    for rest in globs:
        remaining.add(rest)
        while rest[:1] == ("**",):
            rest = rest[1:]
            remaining.add(rest)
    return frozenset(remaining)


def _entries(folder: str) -> Iterable[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            yield from entries
    except OSError:
        return


def allow_glob(pattern: str, places: Places) -> Globs:
    """A symlink in the workspace is not followed, since the agent could have made it."""
    folder, names = _split(pattern, places)
    for workspace in (places.workspace, places.named_workspace):
        if within(folder, [workspace]):
            return Globs([(places.workspace / folder.relative_to(workspace), names)], ignore_case=places.ignores_case)
    return Globs([(Path(real_path(folder)), names)], ignore_case=False)


def deny_globs(patterns: Iterable[str], places: Places) -> Globs:
    """Each as it is written and as it resolves, in any letter case and Unicode form, which some file systems ignore."""
    written = [_split(pattern, places) for pattern in patterns]
    resolved = [(Path(real_path(folder)), names) for folder, names in written]
    originals = [(Path(places.original(str(folder))), names) for folder, names in written + resolved]
    return Globs(written + resolved + originals, ignore_case=True, seen_as=places.original)


def _split(pattern: str, places: Places) -> tuple[Path, list[str]]:
    """The absolute path before the first wildcard, and the names from there on."""
    drive, rest = os.path.splitdrive(pattern)
    names = [name for name in rest.split("/") if name not in ("", ".")]
    start = Path(f"{drive}/") if drive or rest.startswith("/") else places.workspace
    if pattern.partition("/")[0] == "~":
        start, names = places.user_home, names[1:]
    literal = next((at for at, name in enumerate(names) if _WILDCARD.search(name)), len(names))
    return Path(os.path.normpath(start.joinpath(*names[:literal]))), names[literal:]


def pattern_for(real: str, places: Places) -> str:
    """The glob that covers this path alone."""
    pattern = os.path.relpath(real, places.workspace) if within(real, [places.workspace]) else real
    return re.sub(r"^[~!]", r"./\g<0>", _escaped(slashed(pattern)))


def absolute_glob(pattern: str, workspace: str) -> str:
    """The glob that covers, from any workspace, what `pattern` covers in this one."""
    if pattern.partition("/")[0] in ("", "~") or os.path.splitdrive(pattern)[0]:
        return pattern
    return f"{_escaped(slashed(real_path(workspace)))}/{pattern}"


def _escaped(path: str) -> str:
    return re.sub(r"[*?[{\\]", r"[\g<0>]", path)


def glob_fault(pattern: str) -> str | None:
    """Syntax of other tools is refused, since a deny rule that matches nothing would go unnoticed."""
    bare = _BRACKETS.sub("?", pattern)
    if not pattern.strip():
        return "Must not be blank"
    if "[" in bare:
        return "Has a [ that is not closed"
    if sys.platform == "win32" and re.search(r"\\|^/(?!/[^/*?]+/[^/*?]+(/|$))|:(?!/)|^..+:", bare):
        return "Must have / between its names, and if it is absolute a drive or a share, as in C:/keys/**"
    if re.search(r"^!|[{\\]", bare):
        return "Has no meaning for a leading !, for { or for \\. Write several rules, or [{] for the character itself"
    if re.search(r"[^/]\*\*|\*\*[^/]", bare):
        return "** must be a whole name, as in **/*.pem"
    if re.search(r"[*?].*/\.\.(/|$)", bare):
        return "Must not have .. after a wildcard"
    if re.match(r"~[^/]|\$", bare):
        return "Must be absolute, under ~/ or relative to the workspace. Variables and ~user are not expanded"
    return None
