"""Copies and removes the files that belong to an agent."""

import logging
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hostler.platform.files import open_regular, remove_tree

log = logging.getLogger(__name__)

_MAX_COPIED_BYTES = 64 * 1024 * 1024
_CLONED = ("instructions.prepend.md", "AGENTS.md", ".agents", "memory")
IMPORTED_WORKSPACE = "workspace"
"""In its own folder, where an imported agent works if it came with no folder."""


def copy_identity(source: Path, target: Path) -> None:
    """Gives a clone the persona, instructions, skills and memory, but not the conversations."""
    for name in _CLONED:
        if (source / name).is_dir():
            copy_tree((source / name).resolve(), target / name)
        elif (source / name).is_file():
            shutil.copy(source / name, target / name)


def copy_tree(source: Path, target: Path) -> None:
    """Copies symlinks as symlinks and skips pipes, since an agent may have put them there."""
    for folder, folders, files, parent in os.fwalk(source):
        into = target / Path(folder).relative_to(source)
        into.mkdir(parents=True, exist_ok=True)
        for name in folders + files:
            status = os.stat(name, dir_fd=parent, follow_symlinks=False)
            if stat.S_ISLNK(status.st_mode):
                (into / name).symlink_to(os.readlink(name, dir_fd=parent))
            elif stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_COPIED_BYTES:
                with open_regular(name, parent) as file:
                    (into / name).write_bytes(file.read(status.st_size))
                (into / name).chmod(status.st_mode & 0o777)
            elif not stat.S_ISDIR(status.st_mode):
                log.warning("%s/%s is not copied: it is over 64 MiB, or not a regular file.", folder, name)


def remove_agent_folder(folder: Path, workspaces: Iterable[str]) -> None:
    """Removes the folder, but for each of `workspaces` inside it: those hold the user's work."""
    if folder.is_symlink():
        folder.unlink()
        return
    real = folder.resolve()
    # The imported workspace stays even if no agent works there any longer.
    kept = {IMPORTED_WORKSPACE}
    for workspace in map(Path, map(os.path.realpath, workspaces)):
        if workspace == real:
            kept |= {entry.name for entry in real.iterdir()} - {*_CLONED, "conversations"}
        elif workspace.is_relative_to(real):
            kept.add(workspace.relative_to(real).parts[0])
    for entry in real.glob("*"):
        if entry.name not in kept:
            remove(entry)
    for if_empty in (real / IMPORTED_WORKSPACE, real):
        with suppress(OSError):
            if_empty.rmdir()


def remove(path: Path) -> None:
    try:
        remove_tree(path)
    except OSError as error:
        log.warning("Some of %s could not be removed: %s", path, error)
