"""Lists the conversations of a CLI that keeps a file for each."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from hostler.protocol import HostlerError, Problem

from .transcripts import Transcript, TranscriptPage

_PAGE_SIZE = 50
_CURSOR = re.compile(r"(-?\d{1,20}) (.+)", re.DOTALL)


def entries_of(folder: Path | str) -> list[os.DirEntry[str]]:
    """Empty if there is no such folder."""
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError):
        return []


def page_of_files(
    files: Iterable[os.DirEntry[str]], cursor: str | None, describe: Callable[[Path], Transcript | None]
) -> TranscriptPage:
    """The files that changed last come first, and only those of the page are opened. It blocks.

    A file is left out if `describe` returns None or raises OSError.
    """
    keys = []
    for file in files:
        with suppress(OSError):
            keys.append((file.stat().st_mtime_ns, file.name, file.path))
    if cursor is not None:
        if not (parts := _CURSOR.fullmatch(cursor)):
            raise HostlerError.invalid_config([Problem(path="/cursor", message="Must be a next_cursor")])
        last = (int(parts[1]), parts[2])
        keys = [key for key in keys if key[:2] < last]
    transcripts: list[Transcript] = []
    for modified_at, name, path in sorted(keys, reverse=True):
        with suppress(OSError):
            if transcript := describe(Path(path)):
                if len(transcripts) == _PAGE_SIZE:
                    return TranscriptPage(transcripts, cursor)
                transcripts.append(transcript)
                cursor = f"{modified_at} {name}"
    return TranscriptPage(transcripts)
