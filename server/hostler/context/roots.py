"""The include roots: the folders that an agent's instructions and skills come from."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hostler.platform.files import WritableFolders
from hostler.protocol import Agent, ContextOmission

from .files import printable


@dataclass(frozen=True)
class Root:
    title: str
    path: Path
    real: Path
    included: bool
    """It is one of `include_directories`."""


def omission(title: str, path: Path | str, error: OSError) -> ContextOmission:
    return ContextOmission(title=title, path=printable(str(path)), reason=f"{error.strerror}.")


def miscased(title: str, missing: Path) -> list[ContextOmission]:
    """Reports a file whose name differs only in letter case. It would be found on macOS, but not on Linux."""
    with suppress(OSError):
        for path in missing.parent.iterdir():
            if path.name != missing.name and path.name.casefold() == missing.name.casefold():
                return [omission(title, path, OSError(0, f"Its letter case differs. Rename it to {missing.name}"))]
    return []


def find_roots(home: Path, agent: Agent, writable: WritableFolders, faults: list[ContextOmission]) -> list[Root]:
    """The roots that exist, most general first."""
    config = agent.config
    wanted = [("Common instructions", home / "common", False)]
    if config.agent_class:
        wanted.append(
            (f"Instructions for the class {config.agent_class}", home / "classes" / config.agent_class, False)
        )
    wanted.append(("Instructions for this agent", Path(agent.folder), False))
    wanted += [(f"Instructions from {path}", Path(path), True) for path in config.include_directories or ()]

    roots: dict[Path, Root] = {}
    for title, path, included in wanted:
        try:
            real = writable.resolve(path)
            if not real.is_dir():
                raise NotADirectoryError(0, "It is not a folder")
        except OSError as error:
            if included or not isinstance(error, FileNotFoundError):
                faults.append(omission(title, path, error))
            else:
                faults += miscased(title, path)
            continue
        roots[real] = Root(title, path, real, included)
    return list(roots.values())
