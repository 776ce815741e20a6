"""Finding the ignore rules that lie outside the workspace's own .gitignore files. The user's .git is only read."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hostler.workspace.errors import GitFailed
from hostler.workspace.git import run_git


@dataclass(frozen=True)
class UserRepository:
    index: Path
    exclude: Path

    @classmethod
    def at(cls, top: Path) -> "UserRepository":
        own = shared = top / ".git"
        if own.is_file():  # A linked worktree or a submodule.
            own = shared = top / os.fsdecode(read_or_empty(own).removeprefix(b"gitdir:").strip())
            shared = own / os.fsdecode(read_or_empty(own / "commondir").strip())
        return cls(index=own / "index", exclude=shared / "info/exclude")


def read_or_empty(path: Path) -> bytes:
    with suppress(OSError, ValueError):
        if path.is_file():
            return path.read_bytes()
    return b""


def is_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git") and not folder.is_symlink()


def repository_top(workspace: Path) -> Path:
    """git passes over an empty `.git` folder."""
    tops = filter(is_repository, (workspace, *workspace.parents))
    return next((top for top in tops if (top / ".git").is_file() or os.path.lexists(top / ".git/HEAD")), workspace)


async def global_ignore_file(workspace: Path) -> Path:
    # The one command that sees the user's configuration. It only prints a value.
    config_files = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or name in config_files}
    try:
        value = await run_git("config", "--path", "--get", "core.excludesFile", cwd=workspace, env=env)
    except GitFailed:
        return Path(env.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git/ignore"
    return repository_top(workspace) / os.fsdecode(value.removesuffix(b"\n"))


def literal_pattern(path: bytes) -> bytes:
    """An ignore rule for exactly this path."""
    return b"/" + re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", path).replace(b"\n", b"?")
