"""Reads another program's JSON Lines file in bounded memory, whatever its size and its faults."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from time import monotonic
from typing import Any, BinaryIO, TypeAlias, TypeVar

import trio

from hostler.platform.files import open_file
from hostler.protocol import MAX_NESTING, Notice
from hostler.rpc import decode

from .errors import ProviderError
from .transcripts import PastEvent, TakeEvent

T = TypeVar("T")
Row: TypeAlias = dict[str, Any]

MAX_ROW_BYTES = 16 * 1024 * 1024
_BLOCK_BYTES = 16 * 1024
_BATCH_SECONDS = 0.02


class JsonLines:
    """The rows of a file, each with its offset. Every method blocks, so use it in a thread or under `take_all`."""

    def __init__(self, file: BinaryIO, end: int | None = None) -> None:
        self._file = file
        self._last_skipped = -1
        self.skipped = 0
        """The rows that `rows` or its caller could not use."""
        self.skipped_backwards = 0
        status = os.fstat(file.fileno())
        self.size = status.st_size if end is None else min(max(end, 0), status.st_size)
        """As it was when the file was opened. What is added later is not read."""
        self.modified_at = status.st_mtime

    def rows(self, start: int = 0) -> Iterator[tuple[int, Row]]:
        """Oldest first, from the offset `start`. Lines that are too long or no JSON object are skipped."""
        while start < self.size:
            self._file.seek(start)
            line = self._file.readline(min(MAX_ROW_BYTES + 1, self.size - start))
            if not line:
                return
            end = start + len(line)
            if len(line) > MAX_ROW_BYTES:
                self.skip(start)
                while line and not line.endswith(b"\n"):
                    line = self._file.readline(_BLOCK_BYTES)
                    end += len(line)
            elif (row := _parse(line)) is not None:
                yield start, row
            elif not _is_blank(line):
                self.skip(start)
            start = end

    def rows_backwards(self, stop: int = 0) -> Iterator[tuple[int, Row]]:
        """Newest first, as far as the last row that begins at or after the offset `stop`."""
        for start, row in self._lines_backwards(stop):
            if row is None:
                self.skipped_backwards += 1
            else:
                yield start, row

    def start_after(self, after: float, time_of: Callable[[Row], float | None]) -> int:
        """The offset from which no row has a time up to `after`. It reads no further back than that."""
        start = self.size
        if self.modified_at > after:
            for offset, row in self._lines_backwards(0):
                if row is not None and (time := time_of(row)) is not None and time <= after:
                    break
                start = offset
        return start

    def read(self, start: int, end: int) -> bytes:
        self._file.seek(start)
        return self._file.read(end - start)

    def skip(self, offset: int) -> None:
        """Counts a row from `rows` that the caller cannot use. One that is read again is not counted again."""
        if offset > self._last_skipped:
            self._last_skipped = offset
            self.skipped += 1

    def notices(self) -> list[Notice]:
        return skipped_rows(self.skipped)

    def _lines_backwards(self, stop: int) -> Iterator[tuple[int, Row | None]]:
        """None for a line that is too long or no JSON object."""
        end = self.size
        for start in self._line_starts(stop):
            if end - start > MAX_ROW_BYTES:
                yield start, None
            elif not _is_blank(line := self.read(start, end)):
                yield start, _parse(line)
            end = start

    def _line_starts(self, stop: int) -> Iterator[int]:
        end, first = self.size, max(stop - 1, 0)
        while end > first:
            start = max(end - _BLOCK_BYTES, first)
            block = self.read(start, end)
            index = len(block)
            while (index := block.rfind(b"\n", 0, index)) >= 0:
                yield start + index + 1
            end = start
        if stop <= 0:
            yield 0


def _is_blank(line: bytes) -> bool:
    line = line.removeprefix(BOM_UTF8)
    return not line or line.isspace()


def _parse(line: bytes) -> Row | None:
    with suppress(ValueError):
        if isinstance(row := decode(line.removeprefix(BOM_UTF8), errors="replace", max_nesting=MAX_NESTING), dict):
            return row
    return None


def skipped_rows(count: int) -> list[Notice]:
    """One notice for all the rows that were skipped, if any."""
    rows = "1 row of the transcript was" if count == 1 else f"{count} rows of the transcript were"
    message = f"{rows} left out: cut short, over {MAX_ROW_BYTES // 2**20} MB, or in an unknown form."
    return [Notice(code="transcript_skipped", message=message)] if count else []


@contextmanager
def open_json_lines(path: Path, end: int | None = None) -> Iterator[JsonLines]:
    """The file up to the offset `end`. Raises OSError, also for a pipe or a device, which could block for ever."""
    with open_file(path) as file:
        yield JsonLines(file, end)


def seconds_of(timestamp: object) -> float | None:
    """An ISO 8601 time as seconds since 1970. None for anything else."""
    try:
        return datetime.fromisoformat(timestamp).timestamp() if isinstance(timestamp, str) else None
    except (ValueError, OverflowError):
        return None


async def off_loop(read: Callable[[], T]) -> T:
    """Runs a function that reads transcripts in a thread. Its OSError becomes a ProviderError."""
    try:
        return await trio.to_thread.run_sync(read)
    except OSError as error:
        raise ProviderError("other", f"Cannot read the transcript: {error}") from None


async def take_all(events: Generator[PastEvent, None, None], take: TakeEvent) -> None:
    """Runs a generator that blocks `off_loop`, a batch at a time."""

    def next_batch() -> tuple[list[PastEvent], bool]:
        batch, deadline = [], monotonic() + _BATCH_SECONDS
        for event in events:
            batch.append(event)
            if monotonic() > deadline:
                return batch, True
        return batch, False

    with closing(events):
        has_more = True
        while has_more:
            batch, has_more = await off_loop(next_batch)
            for event in batch:
                await take(event)
