"""What was the user's when a sandbox started."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hostler.platform.files import open_real
from hostler.workspace.blobs import blob_id

from . import config
from .sources import Source, files_of, hooks_in, read_small, settings_of


@dataclass(frozen=True)
class Baseline:
    """It holds only what JSON can."""

    workspace: str
    home: str
    began: float
    places: list[str]
    mounts: dict[str, list[int]]
    """The device and inode of each path that is mounted read-only."""
    sources: dict[str, bool]
    """For the key of each source, whether it could be protected."""
    trusted: list[str]
    """The fingerprints of the user's own hooks and settings."""


def fingerprints(source: Source) -> Iterator[str]:
    if source.kind == "config":
        yield from (of_setting(source.path, setting) for setting in settings_of(source.path))
    elif source.kind in ("hooks", "hook", "program"):
        hooks = hooks_in(source.path) if source.kind == "hooks" else [source.path]
        for path in (path for hook in hooks for path in files_of(hook)):
            real = Path(os.path.realpath(path))
            with suppress(OSError), open_real(real) as file:
                if (text := read_small(file)) is not None:
                    yield of_program(real, text)


def of_setting(file: Path, setting: config.Setting) -> str:
    """A digest, since a URL can hold a token."""
    return hashlib.sha256(ascii((str(file), setting)).encode()).hexdigest()


def of_program(path: Path, text: bytes) -> str:
    """It is the same for a template's or a new worktree's copy. In another folder, a hook would find other parts."""
    return f"{blob_id(io.BytesIO(text), len(text))} {path.parent.name}/{path.name}"
