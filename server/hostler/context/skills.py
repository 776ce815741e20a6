"""Finds and reads the skills of the include roots."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hostler.platform.files import WritableFolders
from hostler.protocol import ContextOmission
from hostler.sdk import Skill

from .files import MAX_FILE_BYTES, as_text, printable, read
from .front_matter import FrontMatter
from .roots import Root, miscased, omission

_HEAD_BYTES = 32 * 1024


@dataclass(frozen=True)
class RepairedSkill(Skill):
    """A skill whose SKILL.md some CLI would silently skip, or would load under another name."""

    text: str
    """The SKILL.md to give in its place."""


def find_skills(
    roots: Sequence[Root],
    selection: Sequence[str] | None,
    writable: WritableFolders,
    faults: list[ContextOmission],
    unselected: list[ContextOmission],
) -> list[Skill]:
    """The last valid skill of each name among the roots, sorted by name."""
    chosen = None if selection is None else set(selection)
    winners: dict[str, Skill] = {}
    for root in reversed(roots):
        try:
            skills_dir = writable.resolve(root.real / ".agents/skills")
            with os.scandir(skills_dir) as entries:
                names = [e.name for e in entries if e.name[0] != "." and not e.is_file(follow_symlinks=False)]
        except FileNotFoundError:
            continue
        except OSError as error:
            faults.append(omission("Skills", root.path / ".agents/skills", error))
            continue
        for name in sorted(names):
            title, path = printable(f"Skill {name}"), printable(os.sep.join((str(skills_dir), name, "SKILL.md")))  # noqa: PTH118
            if chosen is not None and name not in chosen:
                unselected.append(ContextOmission(title=title, path=path, reason="It is not among the agent's skills."))
            elif name in winners:
                reason = f"The one in {winners[name].folder} takes its place."
                unselected.append(ContextOmission(title=title, path=path, reason=reason))
            else:
                try:
                    winners[name] = _read_skill(skills_dir / name, writable)
                except FileNotFoundError as error:
                    faults += miscased(title, Path(path)) or [omission(title, path, error)]
                except OSError as error:
                    faults.append(omission(title, path, error))
    for name in sorted((chosen or set()) - winners.keys()):
        faults.append(
            ContextOmission(title=f"Skill {name}", reason="No include root holds a usable skill of this name.")
        )
    return [winners[name] for name in sorted(winners)]


def _read_skill(path: Path, writable: WritableFolders) -> Skill:
    name, folder = path.name, writable.resolve(path)
    if printable(f"{name}{folder}") != f"{name}{folder}":
        raise OSError(0, "Its path is not UTF-8")
    file = folder / "SKILL.md"
    head = read(file, writable, _HEAD_BYTES, whole=False)
    try:
        front_matter = FrontMatter(as_text(head))
    except ValueError as error:
        raise OSError(0, str(error)) from None
    if head.startswith((b"---\n", b"---\r\n")) and front_matter.is_valid(name):
        return Skill(name, front_matter.description, folder)
    repaired = front_matter.repair(as_text(read(file, writable, MAX_FILE_BYTES)), name)
    return RepairedSkill(name, front_matter.description, folder, repaired)
