"""Finds git repositories without running git."""

import os
from pathlib import Path


def is_repository(folder: Path) -> bool:
    """Whether `folder` is the top of a work tree. An empty `.git` folder, which sandboxes leave behind, is not one."""
    git = folder / ".git"
    # In a linked worktree or a submodule, `.git` is a file. Unlike pathlib, os.path takes unreadable for absent.
    return os.path.isfile(git) or os.path.lexists(git / "HEAD")  # noqa: PTH113


def repository_root(path: Path) -> Path | None:
    """The top of the nearest repository that holds `path`."""
    return next(filter(is_repository, (path, *path.parents)), None)
