"""One of the user's repositories. Its `.git` is only read, and git never obeys its configuration."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from hostler.platform.files import link_or_copy, open_real
from hostler.platform.paths import ignores_case

from .entries import stamp
from .errors import GitFailed
from .git import create_git_dir, join_records, run_git, scratch_folder, sealed_environment, split_records

SHA256_CONFIG = "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"


def read_or_empty(path: Path) -> bytes:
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
        if link := read_or_empty(self.own):  # A linked worktree or a submodule.
            self.own = top / os.fsdecode(link.removeprefix(b"gitdir:").strip())
            self.shared = self.own / os.fsdecode(read_or_empty(self.own / "commondir").strip())

    @cached_property
    def ignores_case(self) -> bool:
        return ignores_case(self.top)

    def excludes(self) -> bytes:
        return read_or_empty(self._global_ignore) + b"\n" + read_or_empty(self.shared / "info/exclude")

    def is_sha256(self) -> bool:
        return bool(re.search(rb'(?i)objectformat\s*=\s*"?sha256', read_or_empty(self.shared / "config")))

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
        head = read_or_empty(self.own / "HEAD").strip()
        branch = head.removeprefix(b"ref: ")
        commit = read_or_empty(self.shared / os.fsdecode(branch)).strip()
        if not commit:
            packed, found, _ = read_or_empty(self.shared / "packed-refs").partition(b" %s\n" % branch)
            commit = packed.rpartition(b"\n")[2] if found else read_or_empty(self.own / "reftable/tables.list")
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
        with scratch_folder() as git_dir:
            config = f"[core]\nlongPaths = true\nignoreCase = {self.ignores_case}\n"
            create_git_dir(git_dir, config + (SHA256_CONFIG if self.is_sha256() else ""))
            (git_dir / "info/exclude").write_bytes(self.excludes())
            for part in () if "--no-index" in args else filter(Path.is_file, self.own.glob("*index*")):
                link_or_copy(git_dir / part.name, part)
            env = sealed_environment(git_dir) | {"GIT_WORK_TREE": str(self.top)}
            return split_records(run_git(*args, cwd=self.top, env=env, stdin=stdin, ok=1))
