"""The contents of files, kept compressed in git's packs. No commit names them: `pack` is told what to keep."""

import hashlib
import io
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Protocol

import trio

from hostler.platform.files import remove_tree, sync

from .errors import SnapshotUnavailable
from .git import (
    create_git_dir,
    git_output,
    join_records,
    run_git,
    sealed_environment,
    settings_environment,
    split_records,
    start_git,
)

_CONFIG = """\
[core]
repositoryFormatVersion = 0
bare = true
longPaths = true
compression = 1
bigFileThreshold = 64m
[fastimport]
unpackLimit = 0
[pack]
threads = 1
windowMemory = 256m
"""
_CHUNK = 1 << 20
_MAX_PACKS = 100
_UNSYNCED_SECONDS = 300  # The kernel writes anything older to the disk by itself.


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


Store = Callable[[Readable, int], str]
"""Takes a file and its size, and returns its id."""


def chunks(file: Readable, size: int) -> Iterator[bytes]:
    """Exactly `size` bytes. A file that shrinks meanwhile is padded, and its new stamp has it read again later."""
    for start in range(0, size, _CHUNK):
        trio.from_thread.check_cancelled()
        length = min(_CHUNK, size - start)
        yield file.read(length).ljust(length, b"\0")


def blob_id(file: Readable, size: int, copy: Callable[[bytes], object] = len) -> str:
    digest = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    for chunk in chunks(file, size):
        digest.update(chunk)
        copy(chunk)
    return digest.hexdigest()


class Blobs:
    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir
        self._packs = git_dir / "objects/pack"

    def create(self) -> None:
        create_git_dir(self._git_dir, _CONFIG)

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        return run_git(*args, cwd=self._git_dir, env=sealed_environment(self._git_dir), stdin=stdin)

    @contextmanager
    def writing(self) -> Iterator[Store]:
        """Gives a function that stores a file of a given size and returns its id. git starts at the first call."""
        # No turn waits for the disk. A revert calls `sync` before it relies on a blob.
        env = sealed_environment(self._git_dir) | settings_environment({"core.fsync": "none"})
        pipe: IO[bytes] | None = None

        def store(file: Readable, size: int) -> str:
            nonlocal pipe
            if pipe is None:
                command = ("fast-import", "--quiet", "--depth=0")
                git = start_git(*command, cwd=self._git_dir, env=env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
                pipe = stack.enter_context(git).stdin
                assert pipe
            pipe.write(b"blob\ndata %d\n" % size)
            unwritten = size

            def write(chunk: bytes) -> None:
                nonlocal unwritten
                assert pipe
                unwritten -= pipe.write(chunk)

            try:
                return blob_id(file, size, write)
            except PermissionError:
                # On Windows a program can lock part of a file. git still waits for the rest.
                pipe.writelines(chunks(io.BytesIO(), unwritten))
                raise

        with ExitStack() as stack:
            yield store

    @contextmanager
    def reading(self, blobs: Iterable[str]) -> Iterator[Callable[[], Iterator[bytes]]]:
        """Gives a function that yields the content of the next of `blobs`, in chunks."""

        def read_next() -> Iterator[bytes]:
            header = output.readline().split()
            if len(header) != 3:
                raise SnapshotUnavailable("The snapshots have lost the content of a file.")
            yield from chunks(output, int(header[2]))
            output.readline()

        env, wanted = sealed_environment(self._git_dir), join_records(blobs, "\n")
        with git_output("cat-file", "--batch", cwd=self._git_dir, env=env, stdin=wanted, spool=self._git_dir) as output:
            yield read_next

    def copy_from(self, source: "Blobs", sizes: Mapping[str, int]) -> None:
        """Takes in those of the blobs, which are the keys of `sizes`, that it lacks."""
        if not (missing := list(sizes.keys() - self.sizes(sizes).keys())):
            return
        with (
            tempfile.TemporaryFile(dir=self._git_dir) as file,
            source.reading(missing) as read,
            self.writing() as store,
        ):
            for blob in missing:
                file.seek(0)
                file.writelines(read())
                file.seek(0)
                store(file, sizes[blob])

    def sizes(self, blobs: Iterable[str]) -> dict[str, int]:
        """Leaves out the blobs that are lost."""
        lines = self.git("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=join_records(blobs, "\n"))
        return {blob: int(size) for blob, size in map(str.split, split_records(lines, "\n")) if size.isdigit()}

    def stored(self) -> set[str]:
        if not self.packs():  # As when git is not installed.
            return set()
        return set(split_records(self.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)"), "\n"))

    def sync(self) -> None:
        for path in (*self._packs.glob("pack-*"), self._packs):
            if path.stat().st_mtime > time.time() - _UNSYNCED_SECONDS:
                sync(path)

    def packs(self) -> set[Path]:
        return set(self._packs.glob("pack-*.pack"))

    def is_untidy(self) -> bool:
        """Whether the packs are many, or have grown by a quarter of the largest."""
        *others, largest = sorted(pack.stat().st_size for pack in self.packs()) or [0]
        return len(others) >= _MAX_PACKS or sum(others) > max(largest // 4, 1 << 20)

    def pack(self, paths: Mapping[str, str]) -> set[Path]:
        """Copies the blobs that are the keys of `paths` to a new pack. Their paths tell git which ones are alike."""
        lines = [f"{blob} {paths[blob][-100:].replace(chr(10), ' ')}" for blob in self.sizes(paths)] if paths else []
        if not lines:
            return set()
        # git names a pack by its content, and on Windows cannot replace the equal one that it is reading.
        stem = f"pack-{os.urandom(4).hex()}"
        command = ("pack-objects", "-q", "--delta-base-offset", f"objects/pack/{stem}")
        names = split_records(self.git(*command, stdin=join_records(lines, "\n")), "\n")
        return {self._packs / f"{stem}-{name}.pack" for name in names}

    def remove_all_but(self, packs: set[Path]) -> None:
        """Also removes the trees that diffs have made, and what a killed git has left."""
        self.sync()  # On macOS, git's own sync stops at the drive's cache.
        names = {pack.stem for pack in packs}
        for path in (*self._packs.iterdir(), *self._git_dir.glob("fast_import_crash_*")):
            if path.stem not in names:
                remove_tree(path)
        for folder in self._git_dir.glob("objects/??"):
            remove_tree(folder)
