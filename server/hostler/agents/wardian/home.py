"""The state file, and the Wardian home around it. Both are only ever read."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hostler.protocol import HostlerError, Problem

from .. import folders

MAX_STATE_BYTES = 32 * 1024 * 1024
MAX_ENTRIES = 20_000
_STATE_FILES = ("settings/state.json", "wardian_state.json")


def read_state(path: str | Path) -> tuple[list[Any], "WardianHome"]:
    """`path` is a state file, or a Wardian home that holds one."""
    try:
        file = Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 (lenient with an unknown ~user)
        file = next((file / name for name in _STATE_FILES if (file / name).is_file()), file)
        if not file.is_file():
            raise HostlerError(
                "not_found", f"{file} is not a file. Wardian keeps its agents in ~/.wardian/{_STATE_FILES[0]}."
            )
        if file.stat().st_size > MAX_STATE_BYTES:
            raise HostlerError("too_large", f"{file} is larger than {MAX_STATE_BYTES} bytes.")
        state = json.loads(file.read_bytes())
    except OSError as error:
        raise HostlerError("not_found", f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise _not_state(f"{path} is not JSON: {error}") from None
    if not isinstance(state, list):
        raise _not_state(f"{file} is not a Wardian state file, which is a JSON array of agents")
    if len(state) > MAX_ENTRIES:
        raise HostlerError("too_large", f"{file} has more than {MAX_ENTRIES} agents. Split it.")
    return state, WardianHome(file)


def _not_state(message: str) -> HostlerError:
    return HostlerError("invalid_config", f"{message}.", problems=[Problem(path="", message=message)])


class WardianHome:
    def __init__(self, state_file: Path) -> None:
        in_settings = state_file.parent.name == "settings"
        self.path = state_file.parent.parent if in_settings else state_file.parent
        # If the file is a copy kept elsewhere, the folders beside it are not Wardian's.
        self._has_roots = in_settings or state_file.name in _STATE_FILES

    def copy_root(self, root: str, home: Path) -> Iterator[str]:
        """Copies the instructions and each skill that `home` lacks in this root. Yields what went wrong."""
        if not self._has_roots:
            return
        wardian_root = self.path / root
        try:
            skills = sorted((wardian_root / ".agents/skills").iterdir())
        except FileNotFoundError:
            skills = []
        except OSError as error:
            skills = []
            yield f"The skills in {wardian_root} were not copied: {error.strerror}"
        for source in (wardian_root / "AGENTS.md", *skills):
            target = home / source.relative_to(self.path)
            if os.path.lexists(source) and not os.path.lexists(target):
                try:
                    _copy(source, target)
                except OSError as error:
                    yield f"{source} was not copied: {error.strerror or error}"


def _copy(source: Path, target: Path) -> None:
    # Wardian's skills are symlinks into its library, which the user may delete later.
    source = Path(os.path.realpath(source, strict=True))
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{os.urandom(8).hex()}")
    try:
        if source.is_file():
            shutil.copy(source, draft)
        elif source.is_dir() and not target.resolve().is_relative_to(source):
            folders.copy_tree(source, draft)
        else:
            raise OSError(0, "It is not a file or a folder that can be copied")
        draft.rename(target)
    finally:
        folders.remove(draft)
