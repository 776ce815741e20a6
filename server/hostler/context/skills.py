"""Finds and reads the skills of the include roots."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hostler.protocol import ContextOmission
from hostler.sdk import Skill

from .files import MAX_FILE_BYTES, Reader, as_text, printable
from .front_matter import FrontMatter
from .roots import Root, miscased, omission

_HEAD_BYTES = 32 * 1024


@dataclass(frozen=True)
class MendedSkill(Skill):
    """One that some CLI would pass over in silence or know by another name, as it is saved."""

    text: str
    """The SKILL.md to give in its place."""


def find_skills(
    roots: Sequence[Root],
    selection: Sequence[str] | None,
    reader: Reader,
    faults: list[ContextOmission],
    passed_over: list[ContextOmission],
) -> list[Skill]:
    """The winner for each name, sorted. A broken skill does not hide a sound one of an earlier root."""
    chosen = None if selection is None else set(selection)
    winners: dict[str, Skill] = {}
    for root in reversed(roots):
        try:
            shelf = reader.resolve(".agents/skills", root.real)
            with os.scandir(shelf) as entries:
                names = [e.name for e in entries if e.name[0] != "." and not e.is_file(follow_symlinks=False)]
        except FileNotFoundError:
            continue
        except OSError as error:
            faults.append(omission("Skills", root.path / ".agents/skills", error))
            continue
        for name in sorted(names):
            title, path = printable(f"Skill {name}"), printable(f"{shelf}/{name}/SKILL.md")
            if chosen is not None and name not in chosen:
                passed_over.append(
                    ContextOmission(title=title, path=path, reason="It is not among the agent's skills.")
                )
            elif name in winners:
                reason = f"The one in {winners[name].folder} takes its place."
                passed_over.append(ContextOmission(title=title, path=path, reason=reason))
            else:
                try:
                    winners[name] = _read_skill(shelf, name, reader)
                except FileNotFoundError as error:
                    faults += miscased(title, Path(path)) or [omission(title, path, error)]
                except OSError as error:
                    faults.append(omission(title, path, error))
    for name in sorted((chosen or set()) - winners.keys()):
        faults.append(
            ContextOmission(title=f"Skill {name}", reason="No include root holds a usable skill of this name.")
        )
    return [winners[name] for name in sorted(winners)]


def _read_skill(shelf: str, name: str, reader: Reader) -> Skill:
    folder = reader.resolve(name, shelf)
    if printable(name + folder) != name + folder:
        raise OSError(0, "Its path is not UTF-8")
    file = reader.resolve("SKILL.md", folder)
    head = reader.read(file, _HEAD_BYTES, whole=False)
    try:
        front_matter = FrontMatter(as_text(head))
    except ValueError as error:
        raise OSError(0, str(error)) from None
    if head.startswith((b"---\n", b"---\r\n")) and front_matter.is_sound(name):
        return Skill(name, front_matter.description, Path(folder))
    mended = front_matter.mend(as_text(reader.read(file, MAX_FILE_BYTES)), name)
    return MendedSkill(name, front_matter.description, Path(folder), mended)
