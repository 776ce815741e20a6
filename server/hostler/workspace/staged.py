"""The files of a repository that are byte for byte what its index names.

git writes those to a new checkout, and packs them for its snapshots, in half the time that copying and hashing takes.
"""

import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hostler.platform.files import Folder

from .blobs import Blobs
from .capture import MAX_BYTES
from .entries import Entry
from .errors import GitFailed
from .git import create_git_dir, join_records, run_git, scratch_folder, sealed_environment, split_records, start_git
from .user_repository import UserRepository

_CONFIG = "[core]\ncompression = 1\nfsync = none\nlongPaths = true\n[checkout]\nworkers = 0\n"
_UNFILTERED = ":(attr:!filter !ident !working-tree-encoding)"
_AS_STORED = b"* -text -filter -ident -working-tree-encoding\n"


@contextmanager
def staged_files(source: UserRepository | None, shadow: Path) -> Iterator["Staged"]:
    """The checkout is complete when the block ends. `shadow` is the git folder that gets the files' contents."""
    with scratch_folder(shadow) as stand_in, ExitStack() as processes:
        staged = Staged(stand_in, shadow, processes)
        if source:
            with suppress(GitFailed):  # An index that git cannot read here only means that every file is copied.
                staged.read_index(source)
        yield staged


class Staged:
    """git runs in a stand-in for the user's `.git`, which has their index and objects but none of their config."""

    def __init__(self, git_dir: Path, shadow: Path, processes: ExitStack) -> None:
        self.unchanged: dict[str, tuple[bool, str]] = {}
        """For each tracked file that git finds unchanged: whether it is executable, and its id."""
        self._git_dir = git_dir
        self._shadow = shadow
        self._processes = processes
        create_git_dir(git_dir, _CONFIG)

    def read_index(self, source: UserRepository) -> None:
        if source.is_sha256():  # The snapshots use other ids.
            return
        for file in (*source.own.glob("index"), *source.own.glob("sharedindex.*")):
            shutil.copy2(file, self._git_dir)  # With its timestamp, by which git knows what it cannot trust.
        for file in source.shared.glob("info/attributes"):
            shutil.copyfile(file, self._git_dir / "info/attributes")
        source.lend_objects(self._git_dir)

        def listed(*options: str) -> list[str]:
            env = sealed_environment(self._git_dir) | {"GIT_WORK_TREE": str(source.top)}
            return split_records(run_git("ls-files", "-z", *options, cwd=source.top, env=env))

        modified = set(listed("--modified"))
        for record in listed("-v", "--stage", "--", _UNFILTERED):
            facts, _, path = record.partition("\t")
            # Any other tag is of a conflict, or of a file that git has been told not to look at.
            if facts.startswith("H 100") and path not in modified:
                self.unchanged[path] = facts.startswith("H 100755"), facts[9:49]

    def check_out(self, root: Folder, paths: Iterable[str], target: Path) -> dict[str, Entry]:
        """Begins to write those of `paths` that would come out exactly as they are in the folder `root`."""
        candidates = {path: self.unchanged[path] for path in paths if path in self.unchanged}
        sizes = Blobs(self._git_dir).sizes(blob for _, blob in candidates.values()) if candidates else {}
        allowed = (self._git_dir / "refs").stat().st_mode & 0o777  # What the umask leaves.
        entries, room = {}, MAX_BYTES
        for path, (is_executable, blob) in candidates.items():
            mode = stat.S_IFREG | allowed & (0o777 if is_executable else 0o666)
            try:
                info = root.lstat(path)
            except OSError:
                continue
            # A file whose line ends git converts has another size than its blob.
            if info.st_mode == mode and info.st_size == sizes.get(blob) and info.st_size <= room:
                entries[path] = Entry(mode, size=info.st_size, blob=blob)
                room -= info.st_size
        if entries:
            (self._git_dir / "info/attributes").write_bytes(_AS_STORED)
            self._start(target, join_records(entries), "checkout-index", "-z", "--stdin")
            ids = join_records((blob for path, (_, blob) in candidates.items() if path in entries), "\n")
            self._start(target, ids, "pack-objects", "-q", "--window=0", str(self._shadow / "objects/pack/pack"))
        return entries

    def _start(self, target: Path, stdin: bytes, *args: str) -> None:
        source = self._processes.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        source.write(stdin)
        source.seek(0)
        env = sealed_environment(self._git_dir) | {"GIT_WORK_TREE": str(target)}
        self._processes.enter_context(start_git(*args, cwd=target, env=env, stdin=source, stdout=subprocess.DEVNULL))
