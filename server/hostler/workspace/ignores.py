"""What a workspace's repositories ignore and track."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from hostler.platform.paths import decode_names, fold
from hostler.platform.repository import is_repository, repository_root

from .entries import join, parents
from .errors import GitFailed
from .git import join_records, run_git, user_environment
from .user_repository import UserRepository, read_or_empty


class IgnoreRules:
    """The rules of one workspace. A nested repository or submodule has its own, and the outer ones do not reach it."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._global_ignore = _global_ignore_file(workspace)
        self._repositories: dict[str, UserRepository] = {}
        self._tracked: dict[str, tuple[object, set[str]]] = {}
        self._outer_rules: object = None
        self.top, self._prefix = workspace, ""

    def refresh(self) -> None:
        """Forgets which folders are repositories. Call it before each snapshot."""
        top = repository_root(self._workspace) or self._workspace
        repository = UserRepository(top, self._global_ignore)
        above = [folder for folder in self._workspace.parents if folder.is_relative_to(top)]
        rules = (
            top == self._workspace,
            repository.excludes(),
            [read_or_empty(folder / ".gitignore") for folder in above],
        )
        if rules != self._outer_rules:
            way = self._workspace.relative_to(top).as_posix()
            # A workspace that the repository around it ignores is taken as a project of its own.
            is_own_top = not above or repository.ignored([way])
            self.top, self._prefix = (self._workspace, "") if is_own_top else (top, way + "/")
            self._outer_rules = rules
        self._repositories = {"": repository if self.top == top else UserRepository(self.top, self._global_ignore)}

    def fingerprint(self, nested: list[str], gitignores: list[object]) -> str:
        """Changes whenever `ignored` or `tracked` may give another answer. `nested` are folders with a `.git`."""
        facts: list[object] = [self._outer_rules, gitignores]
        for folder in ("", *nested):
            repository = self.repository(folder)
            facts += [folder, repository.excludes(), sorted(self._tracked_in(repository, gitignores))]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def as_excludes(self) -> bytes:
        """The rules from outside the workspace, for a repository whose top is a copy of the workspace."""
        files = [(self.top, self.repository("").excludes())]
        above = [folder for folder in reversed(self._workspace.parents) if folder.is_relative_to(self.top)]
        files += [(folder, read_or_empty(folder / ".gitignore")) for folder in above]
        rules = (
            _from_below(rule, self._workspace.relative_to(folder).parts)
            for folder, text in files
            for rule in decode_names(text).splitlines()
        )
        return join_records(filter(None, rules), "\n")

    def heads(self, nested: list[str]) -> dict[str, str]:
        return {folder: self.repository(folder).head() for folder in ("", *nested)}

    def ignored(self, paths: Iterable[str]) -> set[str]:
        by_repository: dict[UserRepository, list[str]] = {}
        for path in paths:
            by_repository.setdefault(self.repository(path.rpartition("/")[0]), []).append(path)
        found: set[str] = set()
        for repository, inside in by_repository.items():
            start = len(self._way_to(repository))
            given = {(self._prefix + path)[start:]: path for path in inside}
            found.update(given[path] for path in repository.ignored(given))
        return found

    def is_tracked(self, path: str) -> bool:
        """For an ignored path: whether git tracks it, or something below it."""
        repository = self.repository(path.rpartition("/")[0])
        return (fold(path) if repository.ignores_case else path) in self._tracked_in(repository, None)

    def repository(self, folder: str) -> UserRepository:
        if folder not in self._repositories:
            if is_repository(self._workspace / folder):
                self._repositories[folder] = UserRepository(self._workspace / folder, self._global_ignore)
            else:
                self._repositories[folder] = self.repository(folder.rpartition("/")[0])
        return self._repositories[folder]

    def _way_to(self, repository: UserRepository) -> str:
        return "" if repository.top == self.top else f"{repository.top.relative_to(self.top).as_posix()}/"

    def _tracked_in(self, repository: UserRepository, gitignores: list[object] | None) -> set[str]:
        """With `gitignores`, git is asked again if the index or a rule has changed. Without, any answer will do."""
        way = self._way_to(repository)
        sources = gitignores is not None and (
            repository.index_stamp(),
            repository.excludes(),
            self._outer_rules,
            gitignores,
        )
        if way not in self._tracked or (sources and sources != self._tracked[way][0]):
            paths = [join(way[:-1], path) for path in repository.tracked_though_ignored()]
            inside = [path.removeprefix(self._prefix) for path in paths if path.startswith(self._prefix)]
            if inside and repository.ignores_case:
                inside = list(map(fold, inside))
            self._tracked[way] = sources, {place for path in inside for place in (path, *parents(path))}
        return self._tracked[way][1]


def _from_below(rule: str, way: Sequence[str]) -> str | None:
    """A rule as it reads from the folder at the end of `way`. None if it concerns nothing there."""
    pattern = rule.removeprefix("!")
    if rule.startswith("#") or "/" not in pattern.rstrip("/ "):
        return rule
    names = pattern.removeprefix("/").split("/")
    for name in way:
        if names[0] == "**":
            break
        if not (fnmatchcase(name, names.pop(0)) and any(names)):
            return None
    return rule.removesuffix(pattern) + "/" + "/".join(names)


def _global_ignore_file(workspace: Path) -> Path:
    env = user_environment()  # This is the one command of a snapshot that sees it, and it only prints a value.
    try:
        value = run_git("config", "--path", "--get", "core.excludesFile", cwd=workspace, env=env)
    except GitFailed:
        home = env.get("HOME") or Path.home()  # Unlike Python, git goes by HOME on Windows too.
        return Path(env.get("XDG_CONFIG_HOME") or Path(home, ".config")) / "git/ignore"
    return Path(os.fsdecode(value.removesuffix(b"\n")))
