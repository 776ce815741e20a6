"""What the user's repositories ignore and track. Their `.git` is only read, and git never obeys its configuration."""

import hashlib
import os
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from hostler.platform.files import link_or_copy, open_real
from hostler.platform.paths import decode_names, fold, ignores_case
from hostler.platform.repository import is_repository, repository_root

from .entries import join, parents, stamp
from .errors import GitFailed
from .git import create_git_dir, join_records, run_git, sealed_environment, split_records, user_environment

SHA256_CONFIG = "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"


def _read(path: Path) -> bytes:
    """Empty if there is no such regular file."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with open_real(path.resolve()) as file:
                return file.read().removeprefix(b"\xef\xbb\xbf")
    return b""


def _stamp(path: Path) -> object:
    with suppress(OSError, ValueError):
        return stamp(path.stat())
    return None


class UserRepository:
    """The repository at `top`. A folder that is none still has its .gitignore files."""

    def __init__(self, top: Path, global_ignore: Path) -> None:
        self.top = top
        self._global_ignore = top / global_ignore
        self.own = self.shared = top / ".git"
        if link := _read(self.own):  # A linked worktree or a submodule.
            self.own = top / os.fsdecode(link.removeprefix(b"gitdir:").strip())
            self.shared = self.own / os.fsdecode(_read(self.own / "commondir").strip())

    @cached_property
    def ignores_case(self) -> bool:
        return ignores_case(self.top)

    def excludes(self) -> bytes:
        return _read(self._global_ignore) + b"\n" + _read(self.shared / "info/exclude")

    def is_sha256(self) -> bool:
        return bool(re.search(rb'(?i)objectformat\s*=\s*"?sha256', _read(self.shared / "config")))

    def lend_objects(self, git_dir: Path) -> Path:
        """Returns the file by which the other repository finds them."""
        alternates = git_dir / "objects/info/alternates"
        alternates.parent.mkdir()
        alternates.write_bytes(os.fsencode((self.shared.resolve() / "objects").as_posix()) + b"\n")
        return alternates

    def index_stamp(self) -> object:
        return _stamp(self.own / "index")

    def head(self) -> str:
        """The branch and its commit, in a form that is only good for comparing."""
        head = _read(self.own / "HEAD").strip()
        branch = head.removeprefix(b"ref: ")
        commit = _read(self.shared / os.fsdecode(branch)).strip()
        if not commit:
            packed, found, _ = _read(self.shared / "packed-refs").partition(b" %s\n" % branch)
            commit = packed.rpartition(b"\n")[2] if found else _read(self.own / "reftable/tables.list")
        return hashlib.sha256(head + commit).hexdigest()

    def ignored(self, paths: Iterable[str]) -> list[str]:
        """Those of `paths` that match an ignore rule, tracked or not. All paths here are relative to `top`."""
        # On macOS git composes each name before it matches rules, whichever Unicode form the disk has.
        forms = {path: unicodedata.normalize("NFC", path) if self.ignores_case else path for path in paths}
        records = join_records(f"./{path}" for path in {*forms, *forms.values()})
        matched = {path[2:] for path in self._git("check-ignore", "--no-index", "-z", "--stdin", stdin=records)}
        return [path for path, composed in forms.items() if path in matched or composed in matched]

    def tracked_though_ignored(self) -> list[str]:
        with suppress(GitFailed):  # A sparse index can be read only with its repository's objects.
            if self.index_stamp():
                return self._git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        return []

    def _git(self, *args: str, stdin: bytes = b"") -> list[str]:
        """Runs in a stand-in for `.git`, because an agent can make the real one's configuration start a program."""
        with tempfile.TemporaryDirectory() as temporary:
            git_dir = Path(temporary)
            config = f"[core]\nlongPaths = true\nignoreCase = {self.ignores_case}\n"
            create_git_dir(git_dir, config + (SHA256_CONFIG if self.is_sha256() else ""))
            (git_dir / "info/exclude").write_bytes(self.excludes())
            for part in () if "--no-index" in args else filter(Path.is_file, self.own.glob("*index*")):
                link_or_copy(git_dir / part.name, part)
            env = sealed_environment(git_dir) | {"GIT_WORK_TREE": str(self.top)}
            return split_records(run_git(*args, cwd=self.top, env=env, stdin=stdin, ok=1))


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
        rules = (top == self._workspace, repository.excludes(), [_read(folder / ".gitignore") for folder in above])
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
        files += [(folder, _read(folder / ".gitignore")) for folder in above]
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
