"""The files that a CLI's own settings keep from its model, which an app's tools must then not show it either."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Generic, TypeVar

from hostler.platform.paths import fold
from hostler.platform.repository import repository_root

from .config import Config

C = TypeVar("C", bound=Config)

ReadGuard = Callable[[Path], bool]
"""Whether the CLI would refuse to read this file, or ask first. In doubt it says so."""


@dataclass(frozen=True, kw_only=True)
class GuardQuery(Generic[C]):
    config: C
    custom_args: Sequence[str]
    env: Mapping[str, str]
    workspace: Path

    @property
    def project_folders(self) -> list[Path]:
        """The workspace, and the folders above it in its repository."""
        top = repository_root(self.workspace) or self.workspace
        return [folder for folder in (self.workspace, *self.workspace.parents) if folder.is_relative_to(top)]


def guard_of(patterns: Iterable[tuple[Path, str]]) -> ReadGuard:
    """Each pattern is as a line of a `.gitignore` in its folder. Letter case and exceptions (`!`) are ignored."""
    globs = [_glob(folder, pattern) for folder, pattern in patterns if pattern.strip() and pattern[0] not in "!#"]
    return lambda file: any(_covers(glob, [fold(name) for name in file.parts]) for glob in globs)


def _glob(folder: Path, pattern: str) -> list[str]:
    pattern = re.sub(r"\\(.)", lambda escape: _literal(escape[1]), pattern.strip()).rstrip("/")
    names = [name for name in (pattern if "/" in pattern else f"**/{pattern}").split("/") if name not in ("", ".")]
    # A file is compared by its real path, and a rule may name it through a symlink or `..`.
    plain = next((at for at, name in enumerate(names) if re.search(r"[*?[]", name)), len(names))
    start = Path(os.path.realpath(folder.joinpath(*names[:plain])))
    return [fold(name) for name in (*map(_literal, start.parts), *names[plain:])]


def _literal(text: str) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", text)


def _covers(glob: list[str], names: list[str]) -> bool:
    """Whether it matches the file or one of its folders."""
    matched = {0}
    for part in glob:
        if part == "**":
            matched = set(range(min(matched), len(names) + 1))
        elif not (matched := {at + 1 for at in matched if at < len(names) and fnmatchcase(names[at], part)}):
            return False
    return True
