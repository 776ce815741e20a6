"""Giving a new checkout a `.git` of its own. After that hostler runs no git command in it."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from hostler.platform.paths import ignores_case

from .git import (
    config_text,
    create_git_dir,
    run_git,
    run_user_git,
    sealed_environment,
    settings_environment,
    split_records,
)
from .user_repository import UserRepository

# These hold no secret and name no program, so an isolated agent gets them too.
_PORTABLE = re.compile(
    r"user\.(name|email)|index\.sparse"
    r"|core\.(autocrlf|eol|filemode|symlinks|longpaths|ignorecase|precomposeunicode|sparsecheckout|sparsecheckoutcone)"
)
# These describe the place or the format of the user's own `.git`.
_NOT_COPIED = re.compile(
    r"core\.(worktree|bare|repositoryformatversion|fsmonitor)|include(if)?\..*|extensions\.(?!objectformat|partialclone).*"
)
_COPIED_FROM_OWN = ("index", "sharedindex.*", "info/sparse-checkout")
_COPIED_FROM_SHARED = ("shallow", "info/attributes")
_IDENTITY = [("user.name", "hostler"), ("user.email", "hostler@localhost")]


def clone(source: UserRepository, target: Path, *, isolated: bool) -> None:
    """With the same branch, refs and index. It borrows the user's objects, which a sandbox does not have."""
    git_dir, settings = target / ".git", list(_IDENTITY)
    for is_own, key, value in _settings(source.top):
        is_wanted = key == "extensions.objectformat" or not isolated
        if _PORTABLE.fullmatch(key) or (is_own and is_wanted and not _NOT_COPIED.fullmatch(key)):
            settings.append((key, value))
    listed = run_user_git("for-each-ref", "--format=%(objectname) %(refname)", top=source.top)
    refs = [line for line in listed.splitlines(keepends=True) if not line.endswith(b" refs/stash\n")]
    branch = run_user_git("symbolic-ref", "--quiet", "HEAD", top=source.top, ok=1)
    head = b"ref: " + branch if branch else run_user_git("rev-parse", "HEAD", top=source.top)
    _create(git_dir, settings, source.excludes())
    (git_dir / "HEAD").write_bytes(head)
    (git_dir / "packed-refs").write_bytes(b"".join(refs))
    for folder, patterns in ((source.own, _COPIED_FROM_OWN), (source.shared, _COPIED_FROM_SHARED)):
        for path in (path for pattern in patterns for path in folder.glob(pattern)):
            shutil.copyfile(path, git_dir / path.relative_to(folder))
    alternates = source.lend_objects(git_dir)
    if isolated:
        needed = ("--all", "--indexed-objects", "--missing=allow-any")
        run_git("pack-objects", "-q", *needed, ".git/objects/pack/pack", cwd=target, env=sealed_environment(git_dir))
        alternates.unlink()


def has_own_history(source: UserRepository) -> bool:
    """False if its `.git` leads to what may be another repository's history. An isolated agent could have made that."""
    pointer, own = source.top / ".git", source.own.resolve()
    if pointer.is_symlink() or os.path.lexists(source.shared / "objects/info/alternates"):
        return False
    if pointer.is_dir():
        return not os.path.lexists(pointer / "commondir")
    # The git folder of a linked worktree or a submodule names its work tree in turn.
    named = [own / value / ".git" for is_own, key, value in _settings(source.top) if is_own and key == "core.worktree"]
    named += [own / os.fsdecode(file.read_bytes()).strip() for file in own.glob("gitdir") if file.is_file()]
    return not own.is_relative_to(source.top) and pointer in map(Path.resolve, named)


def start_repository(source: Path, target: Path, excludes: bytes) -> None:
    """With one commit, of all that is in `target`, and with the user's identity as it is in the folder `source`."""
    git_dir = target / ".git"
    identity = [(key, value) for _, key, value in _settings(source) if key in dict(_IDENTITY)]
    _create(git_dir, [*_IDENTITY, *identity, ("core.ignorecase", str(ignores_case(target)).lower())], excludes)
    (git_dir / "HEAD").write_bytes(b"ref: refs/heads/main\n")
    # With that threshold all files go into one pack, which is far quicker than a file for each.
    settings = {"core.bigFileThreshold": "1", "core.compression": "1", "core.longPaths": "true"}
    settings |= {"gc.auto": "0", "maintenance.auto": "false"}
    env = sealed_environment(git_dir) | settings_environment(settings)
    run_git("add", "--all", "--force", "--ignore-errors", cwd=target, env=env, ok=1)
    run_git("commit", "--quiet", "--allow-empty", "--message=The workspace at the start", cwd=target, env=env)


def head_commit(top: Path, revision: str = "HEAD") -> str | None:
    found = run_user_git("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}", top=top, ok=1)
    return found.decode().strip() or None


def _settings(folder: Path) -> Iterator[tuple[bool, str, str]]:
    """Each setting that holds in the folder, after whether it is the repository's own."""
    fields = split_records(run_user_git("config", "--list", "--show-scope", "-z", top=folder))
    for scope, setting in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = setting.partition("\n")
        if scope != "command":
            yield scope in ("local", "worktree"), key, value if has_value else "true"


def _create(git_dir: Path, settings: list[tuple[str, str]], excludes: bytes) -> None:
    version = int(any(key.startswith("extensions.") for key, _ in settings))
    create_git_dir(git_dir, config_text([("core.repositoryformatversion", str(version)), *settings]))
    (git_dir / "hooks").mkdir()
    (git_dir / "info/exclude").write_bytes(excludes)
