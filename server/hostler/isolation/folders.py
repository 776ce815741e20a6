"""Which folders an isolated agent cannot be given."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from hostler import protocol as p
from hostler.platform.files import follow


def private_folders(home: Path) -> dict[str, Path]:
    return {"your home folder": Path.home().resolve(), "hostler's home": home.resolve()}


def check_folders(home: Path, config: p.AgentConfig, cli: str | None) -> None:
    """Refuses folders that would undo the sandbox. `cli` is a program that hostler also runs outside it."""
    if problems := [p.Problem(path=path, message=message) for path, message in _faults(home, config, cli)]:
        raise p.HostlerError.invalid_config(problems)


def for_outside(env: Mapping[str, str], workspace: str) -> dict[str, str]:
    """An isolated agent's environment for a program that runs outside, less what names a place that it can write.

    A variable such as NODE_OPTIONS or LD_LIBRARY_PATH would have that program run the agent's code.
    """
    kept = (folder for folder in os.get_exec_path(env) if not _enters(folder, workspace))
    harmless = {
        name: value for name, value in env.items() if not any(_enters(path, workspace) for path in _paths_in(value))
    }
    return {**harmless, "PATH": os.pathsep.join(kept) or os.defpath}


def _paths_in(value: str) -> set[str]:
    """A space may be in a path or after it, so both readings count."""
    return {*re.findall(r"/[^:\"']*", value), *re.findall(r"/[^:\"'\s]*", value)}


def _faults(home: Path, config: p.AgentConfig, cli: str | None) -> Iterator[tuple[str, str]]:
    private = private_folders(home)
    places: list[tuple[str, str | Path | None]] = [
        *private.items(),
        # Whoever can change a program, or put another ahead of it, can run anything outside.
        *(("hostler's installation", path) for path in (__file__, sys.prefix)),
        ("bubblewrap", shutil.which("bwrap")),
        ("the provider's CLI", cli),
        *(("a folder on the server's PATH, as of an active virtual environment", each) for each in os.get_exec_path()),
        *(("a folder on the server's PYTHONPATH", each) for each in sys.path),
    ]
    for what, place in places:
        if place is not None and _enters(place, config.workspace):
            yield "/workspace", f"An isolated agent's workspace must not contain {what} ({Path(place).absolute()})."
            break
    else:
        if Path(config.workspace).resolve().is_relative_to(home.resolve()):
            yield "/workspace", f"An isolated agent's workspace must not be in hostler's home ({home})."
    for index, name in enumerate(config.include_directories or ()):
        for what, folder in private.items():
            if folder.is_relative_to(os.path.realpath(name)):
                yield f"/include_directories/{index}", f"An isolated agent must not be given {what} ({folder})."
                break


def _enters(path: str | Path, workspace: str) -> bool:
    """Whether the way to `path` enters the workspace, even if the rest of it is missing or links out again."""
    writable = Path(workspace).resolve()
    with suppress(OSError):
        return follow(Path(path), [writable]).end in (None, writable)
    return False
