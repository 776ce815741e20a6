"""Bringing the store's index up to date with the workspace, and naming the result."""

import os
import re
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import trio

from hostler.workspace import ignores
from hostler.workspace.errors import GitFailed, SnapshotUnavailable
from hostler.workspace.git import join_records, run_git, sealed_environment, split_records
from hostler.workspace.store import Store, covers
from hostler.workspace.watch import MAX_WATCHED, Stamp, Watch, stamps

MAX_FILES = 100_000
MAX_BYTES = 1 << 30  # Of the new and changed files in one snapshot, which in the first is all of them.
MAX_LISTING_SECONDS = 5  # git prints nothing until it has walked everything, so a vast folder shows only as time.
REFUSAL_SECONDS = 900

PACK_FROM = 100
PACK_SIZE = 8000  # git's check for duplicates within one pack takes quadratic time.
EMPTY_BLOB = b"e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


@dataclass
class Scan:
    """How the workspace differs from the index."""

    changed: set[bytes] = field(default_factory=set)
    deleted: set[bytes] = field(default_factory=set)
    ignored: set[bytes] = field(default_factory=set)
    repositories: set[bytes] = field(default_factory=set)
    new: int = 0
    staged: bool = False


@dataclass
class Refusal:
    """Repeated without another scan until it expires, or the rules or the files that caused it change."""

    message: str
    until: float
    rules: dict[Path, Stamp]
    causes: list[Path]

    def stands(self) -> bool:
        return (
            trio.current_time() < self.until
            and stamps(self.rules) == self.rules
            and all(map(os.path.lexists, self.causes))
        )


class Recorder:
    def __init__(self, store: Store, workspace: Path, exclude: Sequence[Path]) -> None:
        self._store = store
        self._workspace = self._top = workspace
        self._exclude = exclude
        self._prefix = b""
        self._lock = -1
        self._global_ignore: Path | None = None
        self._excluded: set[bytes] = set()
        self._tracked: set[bytes] = set()  # Ignored, but in the user's index.
        self._rules: dict[Path, Stamp] | None = None  # As they were when the index last agreed with them.
        self._tree = ""
        self._head = b""
        self._watch: Watch | None = None
        self._refusal: Refusal | None = None

    async def take(self) -> str:
        if self._refusal and self._refusal.stands():
            raise SnapshotUnavailable(self._refusal.message)
        if self._watch:
            tree = self._tree
            if await self._watch.unchanged():
                return tree
        self._watch = self._refusal = None
        async with self._store.locked() as self._lock:
            await self._open()
            with suppress(GitFailed):  # A file can vanish or shrink while git reads it.
                return await self._record()
            try:
                return await self._record()
            except GitFailed:  # A power cut can damage the index.
                self._store.forget_index()
                return await self._record()

    async def _git(
        self, *args: str | bytes, stdin: bytes = b"", index: Path | None = None, warnings: bytearray | None = None
    ) -> bytes:
        env = sealed_environment() | {"GIT_DIR": str(self._store.path), "GIT_WORK_TREE": str(self._top)}
        if index:
            env["GIT_INDEX_FILE"] = str(index)
        return await run_git(*args, cwd=self._top, env=env, stdin=stdin, inherit=(self._lock,), warnings=warnings)

    async def _open(self) -> None:
        self._workspace = self._workspace.resolve(strict=True)
        self._global_ignore = self._global_ignore or await ignores.global_ignore_file(self._workspace)
        if not self._store.exists():
            self._store.create()
            self._rules, self._tree = None, ""
            self._store.finish_creating(await self._choose_prefix())
        self._prefix = self._store.prefix()
        self._top = (self._workspace, *self._workspace.parents)[self._prefix.count(b"/")]
        private = (path.resolve() for path in (self._store.path, *self._exclude))
        self._excluded = {self._relative(path) + b"/" for path in private if self._workspace in path.parents}

    async def _choose_prefix(self) -> bytes:
        """Work from the top of the user's repository, for its rules, unless they ignore the workspace itself."""
        self._top = ignores.repository_top(self._workspace)
        if self._top == self._workspace:
            return b""
        self._copy_rules()
        try:
            await self._git("check-ignore", "--quiet", "--no-index", b"./" + self._relative(self._workspace))
        except GitFailed:
            return self._relative(self._workspace) + b"/"
        return b""

    def _relative(self, path: Path) -> bytes:
        return os.fsencode(path.relative_to(self._top))

    def _absolute(self, path: bytes) -> Path:
        return self._top / os.fsdecode(path)

    def _rule_stamps(self) -> dict[Path, Stamp]:
        user = ignores.UserRepository.at(self._top)
        folders = (self._workspace, *self._workspace.parents)[: self._prefix.count(b"/") + 1]
        files = [user.index, user.exclude, self._global_ignore, *(folder / ".gitignore" for folder in folders)]
        return stamps(filter(None, files))

    def _copy_rules(self) -> None:
        sources = filter(None, [self._global_ignore, ignores.UserRepository.at(self._top).exclude])
        rules = [ignores.read_or_empty(path).removeprefix(b"\xef\xbb\xbf") for path in sources]
        (self._store.path / "info/exclude").write_bytes(
            b"\n".join([*rules, *map(ignores.literal_pattern, self._excluded), b""])
        )

    async def _record(self) -> str:
        began = time.time_ns()
        rules = self._rule_stamps()
        known_rules, self._rules = self._rules, None
        known_tree, self._tree = self._tree, ""
        if rules != known_rules:
            self._copy_rules()
        scan = await self._scan()
        overdue: set[bytes] = set()
        if rules != known_rules or any(path.endswith(b".gitignore") for path in scan.changed | scan.deleted):
            self._tracked = await self._tracked_though_ignored()
            overdue = await self._ignored_in(None) - self._tracked if self._store.files_at_most() else set()
            # One that also changed stays for this snapshot, so that the change can be undone.
            if dropped := overdue - scan.changed - scan.deleted:
                await self._remove(dropped)
                overdue -= dropped
                scan = await self._scan()
        files = await self._measure(scan)
        await self._remove(scan.deleted)
        await self._add(files)
        tree = known_tree
        if files or scan.deleted or scan.staged or not tree or self._store.head() != self._head:
            tree = (await self._git("write-tree", "--missing-ok")).decode().strip()
            self._store.set_head(tree)
            self._head = self._store.head()  # Another process may move it.
        ignored = scan.ignored - files.keys()
        self._store.add_unseen(tree, ignored)
        self._tree = tree
        if not overdue:
            self._rules = rules
            if self._store.files_at_most() < MAX_WATCHED:
                others = rules | stamps([self._store.path / "HEAD"])
                self._watch = await trio.to_thread.run_sync(
                    Watch.start, self._top, self._prefix, ignored, others, began
                )
        return tree

    async def _scan(self) -> Scan:
        with trio.move_on_after(MAX_LISTING_SECONDS):
            scan = await self._status()
            entered: set[bytes] = set()
            while repositories := scan.repositories - entered:
                # git enters a nested repository only if the index has a path in it. This one then shows as deleted.
                seeds = (b"100644 %s\t%s.hostler-seed" % (EMPTY_BLOB, path) for path in repositories)
                await self._git("update-index", "--add", "--replace", "-z", "--index-info", stdin=join_records(seeds))
                entered |= repositories
                scan = await self._status()
            return scan
        raise self._refuse(f"listing its files took over {MAX_LISTING_SECONDS} seconds", [])

    async def _status(self) -> Scan:
        within = [b":(literal)" + self._prefix] if self._prefix else []
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
        warnings = bytearray()
        output = await self._git("status", *options, "--ignore-submodules=all", "--", *within, warnings=warnings)
        scan = await trio.to_thread.run_sync(self._parse_status, output)
        # Or, once such a folder could be read, its files would pass for new ones, which a revert deletes.
        scan.ignored.update(re.findall(rb"could not open directory '(.+/)': ", bytes(warnings)))
        return scan

    def _parse_status(self, output: bytes) -> Scan:
        scan = Scan(ignored=set(self._excluded))
        for record in split_records(output):
            staged, state, path = record[:1], record[1:2], record[3:]
            scan.staged |= staged not in b" ?!"
            if state == b"!" or (self._excluded and covers(self._excluded, path)):
                scan.ignored.add(path)
            elif path.endswith(b"/"):
                scan.repositories.add(path)
            elif state in b"DT" and ignores.is_repository(self._absolute(path)):
                scan.repositories.add(path + b"/")
            elif state == b"D":
                scan.deleted.add(path)
            elif state != b" ":
                scan.changed.add(path)
                scan.new += state == b"?"
        return scan

    async def _ignored_in(self, index: Path | None) -> set[bytes]:
        output = await self._git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard", index=index)
        return {path for path in split_records(output) if path.startswith(self._prefix)}

    async def _tracked_though_ignored(self) -> set[bytes]:
        index = ignores.UserRepository.at(self._top).index
        with suppress(GitFailed):  # Some indexes, such as a SHA-256 one, can be read only by their own repository.
            if index.is_file():
                return {path for path in await self._ignored_in(index) if not covers(self._excluded, path)}
        return set()

    async def _measure(self, scan: Scan) -> dict[bytes, os.stat_result]:
        """The files to store, if they are within the limits."""
        room = MAX_FILES - scan.new + len(scan.deleted)
        if self._store.files_at_most() > room and (await self._git("ls-files", "-z")).count(b"\0") > room:
            sample = sorted(scan.changed)[:: len(scan.changed) // 20 + 1]
            raise self._refuse(f"it has over {MAX_FILES:,} files", sample)
        files = await trio.to_thread.run_sync(self._storable, scan)
        if sum(info.st_size for info in files.values()) > MAX_BYTES:
            largest = max(files, key=lambda path: files[path].st_size)
            raise self._refuse(f"its new and changed files hold over {MAX_BYTES >> 20:,} MiB", [largest])
        return files

    def _storable(self, scan: Scan) -> dict[bytes, os.stat_result]:
        """Stat what changed. What cannot be stored is moved to the scan's deleted and ignored paths."""
        base = os.fsencode(self._top) + b"/"
        wanted = {path: self._absolute(path).parent for path in self._tracked if covers(scan.ignored, path)}
        reachable = [path for path, folder in wanted.items() if os.path.realpath(folder) == str(folder)]
        files = {}
        for path in (*scan.changed, *reachable):
            with suppress(OSError):
                info = os.lstat(base + path)
                if stat.S_ISLNK(info.st_mode) or (stat.S_ISREG(info.st_mode) and os.access(base + path, os.R_OK)):
                    files[path] = info
                    continue
                if stat.S_ISREG(info.st_mode):
                    scan.ignored.add(path)
            if path in scan.changed:
                scan.deleted.add(path)
        return files

    def _refuse(self, reason: str, causes: list[bytes]) -> SnapshotUnavailable:
        message = f"The workspace is too large for diffs and undo: {reason}. Files named in .gitignore do not count."
        rules = self._rule_stamps()
        del rules[ignores.UserRepository.at(self._top).index]
        paths = [self._absolute(path) for path in causes]
        self._refusal = Refusal(message, trio.current_time() + REFUSAL_SECONDS, rules, paths)
        return SnapshotUnavailable(message)

    async def _remove(self, paths: set[bytes]) -> None:
        if paths:
            # From the end of the index, so that git has less to move for each.
            records = join_records(sorted(paths, reverse=True))
            await self._git("update-index", "--force-remove", "-z", "--stdin", stdin=records)

    async def _add(self, files: dict[bytes, os.stat_result]) -> None:
        await trio.to_thread.run_sync(self._store.add_permissions, files)
        # With this threshold every file is streamed into a pack. Before 2.38 that could be a pack for each.
        packed = len(files) >= PACK_FROM and await self._git_version() >= (2, 38)
        command = ("-c", f"core.bigFileThreshold={0 if packed else '32m'}", "update-index", "--add", "--remove")
        options = ("--replace", *(["--split-index"] if packed else []), "-z", "--stdin")
        paths = sorted(files)
        for start in range(0, len(paths), PACK_SIZE):
            await self._git(*command, *options, stdin=join_records(paths[start : start + PACK_SIZE]))

    async def _git_version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(rb"\d+", await self._git("version"))[:2]))
