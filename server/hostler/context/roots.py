"""The include roots: the folders that an agent's instructions and skills come from."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hostler.protocol import Agent, ContextOmission

from .files import Reader, printable


@dataclass(frozen=True)
class Root:
    title: str
    path: Path
    real: str
    included: bool
    """It is one of `include_directories`."""


def omission(title: str, path: Path | str, error: OSError) -> ContextOmission:
    return ContextOmission(title=title, path=printable(str(path)), reason=f"{error.strerror}.")


def miscased(title: str, missing: Path) -> list[ContextOmission]:
    """A name that works on macOS, and would be passed over in silence here."""
    with suppress(OSError):
        for path in missing.parent.iterdir():
            if path.name != missing.name and path.name.casefold() == missing.name.casefold():
                return [omission(title, path, OSError(0, f"Its letter case differs. Rename it to {missing.name}"))]
    return []


def find_roots(home: Path, agent: Agent, reader: Reader, faults: list[ContextOmission]) -> list[Root]:
    """Those that exist, most general first."""
    config = agent.config
    wanted = [("Common instructions", home / "common", False)]
    if config.agent_class:
        wanted.append(
            (f"Instructions for the class {config.agent_class}", home / "classes" / config.agent_class, False)
        )
    wanted.append(("Instructions for this agent", Path(agent.folder), False))
    wanted += [(f"Instructions from {path}", Path(path), True) for path in config.include_directories or ()]

    roots: dict[str, Root] = {}
    for title, path, included in wanted:
        try:
            real = reader.resolve(str(path.absolute()))
            if not Path(real).is_dir():
                raise NotADirectoryError(0, "It is not a folder")
        except OSError as error:
            if included or not isinstance(error, FileNotFoundError):
                faults.append(omission(title, path, error))
            else:
                faults += miscased(title, path)
            continue
        roots[real] = Root(title, path, real, included)
    return list(roots.values())
