"""Finds commits that an agent has put aside, on another branch or in the stash. Its files do not show that work."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from hostler.platform.files import open_real
from hostler.platform.paths import decode_names

from .errors import GitFailed
from .git import create_git_dir, join_records, run_git, scratch_folder, sealed_environment, split_records
from .user_repository import SHA256_CONFIG

_MAX_BYTES = 64 << 20
_ID = re.compile(r"[0-9a-f]{40}([0-9a-f]{24})?")


def tips_of(git_dir: Path) -> dict[str, str]:
    """The commit of each ref, and of HEAD. They are read as plain files, since the `.git` is the agent's."""
    found = {name: id for id, _, name in (line.partition(" ") for line in _read(git_dir / "packed-refs").split("\n"))}
    for folder, _, names in os.walk(git_dir / "refs"):
        found |= {Path(folder, name).relative_to(git_dir).as_posix(): _read(Path(folder, name)) for name in names}
    head = _read(git_dir / "HEAD")
    found["HEAD"] = found.get(head.removeprefix("ref: "), head)
    return {name: id for name, id in found.items() if _ID.fullmatch(id)}


def side_branches(git_dir: Path, first_tips: Collection[str]) -> list[str]:
    """Those with a commit that is new, and is neither part of HEAD nor pushed."""
    tips = tips_of(git_dir)
    safe = {*first_tips, *(id for name, id in tips.items() if name == "HEAD" or name.startswith("refs/remotes/"))}
    own = {name: id for name, id in tips.items() if name.startswith(("refs/heads/", "refs/stash")) and id not in safe}
    if not own:
        return []
    with scratch_folder() as stand_in:
        create_git_dir(stand_in, SHA256_CONFIG if any(len(id) > 40 for id in own.values()) else "")
        env = sealed_environment(stand_in) | {"GIT_OBJECT_DIRECTORY": str(git_dir / "objects")}
        (stand_in / "shallow").write_bytes(join_records(_read(git_dir / "shallow").split(), "\n"))
        revisions = join_records([*own.values(), *(f"^{id}" for id in safe)], "\n")
        new = set(own.values())
        with suppress(GitFailed):  # In a damaged repository, any of them may be.
            listed = run_git("rev-list", "--ignore-missing", "--stdin", cwd=stand_in, env=env, stdin=revisions)
            new = set(split_records(listed, "\n"))
    return sorted(name.removeprefix("refs/").removeprefix("heads/") for name, id in own.items() if id in new)


def _read(path: Path) -> str:
    with suppress(OSError), open_real(path) as file:
        return decode_names(file.read(_MAX_BYTES)).strip()
    return ""
