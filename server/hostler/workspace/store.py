"""A session's private git directory, and what is kept beside it that a git tree cannot hold."""

import fcntl
import hashlib
import os
import zlib
from collections.abc import AsyncIterator, Container, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO

import trio

from hostler.workspace.git import join_records, run_git, sealed_environment, split_records

CONFIG = """\
[core]
repositoryFormatVersion = 0
compression = 0
fsync = none
quotePath = false
protectNTFS = false
# A turn's few changes then go to a small file, and the whole index is not rewritten.
splitIndex = true
[splitIndex]
sharedIndexExpire = now
"""
# info/attributes outranks every .gitattributes, so bytes are stored as they are and diffed by their content.
ATTRIBUTES = "* -text -crlf !eol -ident !filter !working-tree-encoding !diff\n"


def covers(listed: Container[bytes], path: bytes) -> bool:
    """Whether `path` is listed, or lies in a listed folder. Folders are listed with a trailing slash."""
    if path in listed:
        return True
    while path := path.rpartition(b"/")[0]:
        if path + b"/" in listed:
            return True
    return False


def write_atomically(path: Path, data: bytes) -> None:
    draft = path.with_name(path.name + ".new")
    draft.write_bytes(data)
    draft.replace(path)


class Store:
    """Paths here are bytes, relative to the top of the repository whose ignore rules govern the workspace."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[int]:
        """Keep out other writers, in any process. A child that inherits the descriptor holds the lock too."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / "lock").open("ab") as file:
            while True:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    await trio.sleep(0.01)
            (self.path / "index.lock").unlink(missing_ok=True)  # Whoever made it is dead.
            yield file.fileno()

    def create(self) -> None:
        for folder in ("objects", "refs", "info", "unseen"):
            (self.path / folder).mkdir(exist_ok=True)
        (self.path / "config").write_text(CONFIG)
        (self.path / "info/attributes").write_text(ATTRIBUTES)
        self.forget_index()

    def exists(self) -> bool:
        return (self.path / "prefix").exists()

    def prefix(self) -> bytes:
        """The way from the top to the workspace: empty, or ending in a slash."""
        return (self.path / "prefix").read_bytes()

    def finish_creating(self, prefix: bytes) -> None:
        write_atomically(self.path / "prefix", prefix)

    def forget_index(self) -> None:
        """Start the next snapshot from nothing. Earlier snapshots stay readable."""
        for part in self.path.glob("*index*"):
            part.unlink()
        write_atomically(self.path / "HEAD", b"ref: refs/heads/unborn\n")

    def files_at_most(self) -> int:
        """A bound on the files in the index, from the headers of its parts."""
        count = 0
        for part in self.path.glob("*index*"):
            with part.open("rb") as file:
                count += int.from_bytes(file.read(12)[8:])
        return count

    def head(self) -> bytes:
        return (self.path / "HEAD").read_bytes()

    def set_head(self, tree: str) -> None:
        """Commit `tree`, or `git status` would list every file as staged. Done here to save a process."""
        body = f"tree {tree}\nauthor hostler <> 0 +0000\ncommitter hostler <> 0 +0000\n\n".encode()
        commit = b"commit %d\0%s" % (len(body), body)
        name = hashlib.sha1(commit, usedforsecurity=False).hexdigest()
        folder = self.path / "objects" / name[:2]
        folder.mkdir(exist_ok=True)
        write_atomically(folder / name[2:], zlib.compress(commit))
        write_atomically(self.path / "HEAD", f"{name}\n".encode())

    def unseen(self, tree: str) -> set[bytes]:
        """What existed but was left out, at any time that the workspace matched `tree`."""
        try:
            return set(split_records((self.path / "unseen" / tree).read_bytes()))
        except FileNotFoundError:
            return set()

    def add_unseen(self, tree: str, paths: set[bytes]) -> None:
        if not paths <= (known := self.unseen(tree)):
            write_atomically(self.path / "unseen" / tree, join_records(known | paths))

    def permissions(self) -> dict[bytes, int]:
        """Each file's permissions when it was last stored. git keeps only the executable bit."""
        records = (record.partition(b" ") for record in split_records((self.path / "permissions").read_bytes()))
        return {path: int(mode, 8) for mode, _, path in records if path}

    def add_permissions(self, files: Mapping[bytes, os.stat_result]) -> None:
        records = (b"%o %s" % (info.st_mode & 0o777, path) for path, info in files.items())
        with (self.path / "permissions").open("ab") as log:
            log.write(b"\0" + join_records(records))  # The first NUL ends a record that a crash cut short.

    async def read(
        self, *args: str | bytes, stdin: bytes = b"", into: IO[bytes] | None = None, limit: int | None = None
    ) -> bytes:
        """Run git on the objects alone. They never change, so this needs no lock."""
        env = sealed_environment() | {"GIT_DIR": ".", "GIT_INDEX_FILE": "no-index"}
        return await run_git("--bare", *args, cwd=self.path, env=env, stdin=stdin, into=into, limit=limit)
