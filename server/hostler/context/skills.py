"""Finds the skills of the include roots, and links the chosen ones into one folder."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hostler.protocol import ContextOmission
from hostler.sdk import Skill

from .files import Reader
from .roots import Root, omission, printable

_HEAD_BYTES = 32 * 1024
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_DESCRIPTION = re.compile(r"^description[ \t]*:(.*(?:\n(?:[ \t].*)?)*)$", re.MULTILINE | re.IGNORECASE)
_BLOCK_MARK = re.compile(r"^[|>][-+\d]*[ \t]*(?:#.*)?\n")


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
    head = reader.read(reader.resolve("SKILL.md", folder), _HEAD_BYTES, whole=False)
    if not (front_matter := _FRONT_MATTER.match(head)):
        raise OSError(0, "It has no front matter. Start it with a name and a description between two `---` lines")
    if not (description := _description(front_matter[1])):
        raise OSError(0, "Its front matter has no description")
    return Skill(name, description, Path(folder))


def _description(front_matter: str) -> str:
    """Only this one value is read. Many skills in use are not valid YAML: they have a bare `: ` in the description."""
    if not (found := _DESCRIPTION.search(front_matter)):
        return ""
    value = (
        _BLOCK_MARK.sub("", found[1].strip(" \t"))
        if found[1].lstrip(" \t")[:1] in "|>"
        else _unquoted(found[1].strip())
    )
    return " ".join(value.split())


def _unquoted(value: str) -> str:
    quote, inner = value[:1], value[1:-1]
    if quote not in ("'", '"'):
        return value
    if value.endswith(quote) and quote not in inner and "\\" not in inner:
        return inner
    import yaml

    with suppress(yaml.YAMLError, RecursionError, ValueError):
        if isinstance(text := yaml.load(value, yaml.BaseLoader), str):
            return printable(text).replace("\0", "")
    return value


def link_skills(folder: Path, skills: Sequence[Skill]) -> None:
    """Leaves in `folder` a link to each skill and no other. Other sessions may be doing the same."""
    folder.mkdir(parents=True, exist_ok=True)
    missing = {skill.name: str(skill.folder) for skill in skills}
    with os.scandir(folder) as entries:
        links = [entry for entry in entries if entry.is_symlink()]
    for link in links:
        with suppress(FileNotFoundError):
            if link.name not in missing:
                os.unlink(link)  # noqa: PTH108
            elif os.readlink(link) == missing[link.name]:  # noqa: PTH115
                del missing[link.name]
    for name, target in missing.items():
        try:
            os.symlink(target, f"{folder}/{name}")  # noqa: PTH211
        except FileExistsError:
            draft = folder.with_name(f".{os.urandom(8).hex()}")
            draft.symlink_to(target)
            draft.replace(folder / name)
