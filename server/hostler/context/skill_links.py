"""Puts the chosen skills into one folder for a CLI to load. Other sessions may be doing the same."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hostler.platform.files import is_link, link_or_copy, link_target, remove_tree
from hostler.sdk import Skill

from .files import temporary_name
from .skills import RepairedSkill


def link_skills(skills_dir: Path, skills: Sequence[Skill]) -> None:
    """A skill becomes a link. A repaired one becomes a folder with the new SKILL.md and links to its other files."""
    repaired = {skill.name: skill for skill in skills if isinstance(skill, RepairedSkill)}
    skills_dir.mkdir(parents=True, exist_ok=True)
    with os.scandir(skills_dir) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False) and entry.name not in repaired and not is_link(entry.path):
                _remove(Path(entry))
    _link(skills_dir, {skill.name: str(skill.folder) for skill in skills if skill.name not in repaired})
    for skill in repaired.values():
        _write_repaired(skills_dir, skill)


def _write_repaired(skills_dir: Path, skill: RepairedSkill) -> None:
    folder, text = skills_dir / skill.name, skill.text.encode()
    links = {path.name: path for path in skill.folder.glob("*") if path.name != "SKILL.md"}
    with suppress(OSError):
        present = {path.name: Path(link_target(path)) for path in folder.iterdir() if path.name != "SKILL.md"}
        if present == links and (folder / "SKILL.md").read_bytes() == text:
            return
    # Built under another name, because another session may turn `folder` into a link to the user's files.
    draft, old = (skills_dir.with_name(temporary_name()) for _ in range(2))
    try:
        draft.mkdir()
        (draft / "SKILL.md").write_bytes(text)
        for name, target in links.items():
            link_or_copy(draft / name, target)
        with suppress(FileNotFoundError):
            folder.rename(old)
        with suppress(OSError):  # Another session was quicker.
            draft.rename(folder)
    finally:
        for each in (draft, old):
            _remove(each)


def _link(folder: Path, targets: dict[str, str]) -> None:
    """Leaves these links in `folder`, and no other."""
    missing = dict(targets)
    with os.scandir(folder) as entries:
        links = [entry for entry in entries if entry.is_symlink() or is_link(entry.path)]
    for link in links:
        with suppress(FileNotFoundError, IsADirectoryError):
            if link.name not in missing:
                os.unlink(link)  # noqa: PTH108
            elif link_target(link.path) == missing[link.name]:
                del missing[link.name]
    for name, target in missing.items():
        try:
            link_or_copy(f"{folder}/{name}", target)
        except FileExistsError:
            draft = folder.with_name(temporary_name())
            link_or_copy(draft, target)
            try:
                draft.replace(folder / name)
            except PermissionError:  # Windows replaces no folder, nor a link to one.
                remove_tree(folder / name)
                draft.replace(folder / name)


def _remove(path: Path) -> None:
    with suppress(OSError):
        remove_tree(path)
