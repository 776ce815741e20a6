"""Copies and removes the files that belong to an agent."""

import logging
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hostler.platform.files import Folder, is_link, open_regular, remove_tree
from hostler.platform.paths import real_path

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
    target.mkdir(parents=True, exist_ok=True)
    with Folder.at(source) as top, Folder.at(target) as target_top:
        paths = [""]
        for path in paths:
            with top.open(path, listable=True) as folder, target_top.open(path) as into:
                for name in folder.names():
                    if _copy_entry(folder, name, into, target / path / name) and folder.can_list(name):
                        paths.append(f"{path}/{name}".removeprefix("/"))


def _copy_entry(folder: Folder, name: str, into: Folder, copy: Path) -> bool:
    """Returns whether it is a folder, which is left empty."""
    status = folder.lstat(name)
    if stat.S_ISDIR(status.st_mode):
        copy.mkdir(exist_ok=True)
    elif stat.S_ISLNK(status.st_mode):
        into.make_link(name, folder.read_link(name), status.st_mode)
    elif stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_COPIED_BYTES:
        with open_regular(name, folder) as file:
            copy.write_bytes(file.read(status.st_size))
        copy.chmod(status.st_mode & 0o777)
    else:
        log.warning("%s is not copied: it is over 64 MiB, or not a regular file.", copy)
    return stat.S_ISDIR(status.st_mode)


def remove_agent_folder(folder: Path, workspaces: Iterable[str]) -> None:
    """Removes the folder, but for each of `workspaces` inside it: those hold the user's work."""
    if is_link(folder):
        folder.unlink()
        return
    real = Path(real_path(folder))
    # The imported workspace stays even if no agent works there any longer.
    kept = {IMPORTED_WORKSPACE}
    for workspace in map(Path, map(real_path, workspaces)):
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
