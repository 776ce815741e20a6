"""Sets aside whatever an agent may have written that would make the user's git run a command.

Nothing shows who made a new repository, so each is judged by its content. A plain one stays as it is, and works.
"""

import itertools
import math
import os
import re
import stat
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hostler.platform.files import follow, open_folder, open_real
from hostler.platform.paths import within
from hostler.workspace.errors import GitFailed, SnapshotUnavailable
from hostler.workspace.git import config_text, create_git_dir, run_git, sealed_environment

from . import config
from .baseline import Baseline, of_program, of_setting
from .search import Search
from .sources import Source, Sources, files_of, hooks_in, places_above, pointed_to, read_small

# git goes on with what these hold, which can be a command.
_UNFINISHED = ("rebase-merge", "rebase-apply", "sequencer")
# git still reads remotes from the files in these.
_OLD_REMOTES = ("remotes", "branches")
_NETWORK_URL = re.compile(r"(https?|ssh|git)://\w.*|\w[\w.@-]*:(?!:|//).*")


class Disarming:
    """One pass over a workspace. What changed after `until` is not the agent's."""

    def __init__(self, baseline: Baseline, moved_in: set[tuple[Path, int]], until: float = math.inf) -> None:
        """`moved_in` goes from pass to pass, with the path and inode of each repository that the user moved in."""
        self.seconds = 0.0
        """The processor time that it took."""
        self.set_aside: list[str] = []
        self.armed: set[Path | None] = set()
        """The places whose git would have obeyed something that was set aside. None stands for all."""
        self.failures: list[str] = []
        self.is_outdated = False
        """The sandbox can write something that a new one would have read-only."""
        self._baseline = baseline
        self._moved_in = moved_in
        self._disarmed: set[Path] = set()
        self._workspace = Path(baseline.workspace)
        self._identities = list(baseline.mounts.values())
        self._places: list[Path] = []
        self._place: Path | None = None
        self._is_new = False
        self._since, self._until = 0.0, until

    def run(self, search: Search) -> None:
        began, sources, known = time.thread_time(), Sources(), set(self._baseline.places)
        with self._noting_failure():
            self._places = search.run(self._baseline.began)
        self._check(sources.of_user())
        above = places_above(self._workspace)
        for place in (*above, *self._places):
            is_new = place not in above and (str(place) not in known or self._is_writable(place))
            self.is_outdated |= is_new
            self._place, self._is_new = place, is_new
            self._since = self._baseline.began if is_new and self._was_moved_in(place) else 0
            self._check(sources.of(place))
        self.seconds = time.thread_time() - began

    def _check(self, sources: Iterable[Source]) -> None:
        with self._noting_failure():
            for source in sources:
                was_protected = self._baseline.sources.get(source.key)
                if source.kind == "submodule" or was_protected is False:
                    continue
                route = follow(source.path, partial=True)
                exposed = next((path for path in (*route.links, route.end) if path and self._is_writable(path)), None)
                if exposed:
                    self.is_outdated = True
                    # What the user's config has named since the start is the user's choice, whoever wrote it.
                    if self._is_new or was_protected:
                        count = len(self.set_aside)
                        with self._noting_failure():
                            self._disarm(source, exposed)
                        if len(self.set_aside) > count:
                            self._disarmed.add(exposed)
                    if exposed in self._disarmed:
                        self.armed.add(self._place)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, NotADirectoryError):
            self.is_outdated = True  # It is being changed, so the look after the sandbox's end must decide.
        except (OSError, SnapshotUnavailable) as error:
            self.failures.append(str(error))

    def _disarm(self, source: Source, path: Path) -> None:
        if not (status := _status(path)):
            return
        if stat.S_ISLNK(status.st_mode):
            self._set_aside(path)
        elif source.kind == "repository" and stat.S_ISDIR(status.st_mode):
            self._disarm_git_dir(path)
        elif source.kind == "repository":
            self._disarm_pointer(path)
        elif source.kind == "config":
            self._disarm_config(source, path)
        else:
            for program in hooks_in(path) if source.kind == "hooks" else [path]:
                with self._noting_failure():
                    self._disarm_program(program)

    def _disarm_git_dir(self, folder: Path) -> None:
        if folder == self._workspace:  # As a bare repository, all of it would have to be read-only.
            self._set_aside(folder / "HEAD")
            return
        self._disarm_pointer(folder / "commondir")
        remotes = (folder / name for name in _OLD_REMOTES if _has_entries(folder / name))
        for path in itertools.chain((folder / name for name in _UNFINISHED), _links_in(folder), remotes):
            self._set_aside(path)

    def _disarm_pointer(self, file: Path) -> None:
        text = _own_text(file)
        # An empty one names nothing, and git may be about to write it.
        if text is None or (text and not self._is_safe_repository(pointed_to(file))):
            self._set_aside(file)

    def _disarm_config(self, source: Source, file: Path) -> None:
        text = _own_text(file)
        settings = None if text is None else config.parse(text)
        kept = self._safe_settings(source.path, settings or ())
        if text is not None and ((settings is not None and len(kept) == len(settings)) or self._is_staged(file, text)):
            return
        if self._set_aside(file):
            with open_folder(file.parent) as folder:
                descriptor = folder.create(file.name, 0o600)
            with os.fdopen(descriptor, "wb") as rewritten:
                rewritten.write(os.fsencode(config_text(kept)))

    def _disarm_program(self, path: Path) -> None:
        if not all(map(self._is_users_program, files_of(path))):
            self._set_aside(path)

    def _is_users_program(self, file: Path) -> bool:
        text = _own_text(file)
        return text is not None and (of_program(file, text) in self._baseline.trusted or self._is_staged(file, text))

    def _set_aside(self, path: Path) -> bool:
        """Renames it, unless it is missing or its time shows that it is the user's."""
        if not ((status := _status(path)) and status.st_ctime <= self._until) or self._came_with_the_place(path):
            return False
        names = (f"{path.name:.50}{f'.{number}' if number > 1 else ''}.disarmed" for number in itertools.count(1))
        name = next(name for name in names if not _status(path.with_name(name)))
        with open_folder(path.parent) as folder:
            folder.grant_owner(stat.S_IRWXU)
            folder.rename(path.name, folder, name)
        self.set_aside.append(str(path.with_name(name).relative_to(self._workspace)))
        return True

    def _came_with_the_place(self, path: Path) -> bool:
        """Moving a folder leaves the times in it alone, so those of the folders on the way count too."""
        if not (self._place and self._since):
            return False
        way = (each for each in (path, *path.parents) if not self._place.is_relative_to(each))
        return all(status and status.st_ctime < self._since for status in map(_status, (path, *way)))

    def _safe_settings(self, file: Path, settings: Sequence[config.Setting]) -> list[config.Setting]:
        safe = {setting for setting in settings if self._is_safe_setting(file, setting)}
        # git takes the name of a remote that does not exist for a path.
        remotes = {".", *(found[1] for key, _ in safe if (found := re.fullmatch(r"remote\.(.*)\.url", key)))}
        safe |= {(key, value) for key, value in settings if config.REMOTE_NAME.fullmatch(key) and value in remotes}
        return [setting for setting in settings if setting in safe]

    def _is_safe_setting(self, file: Path, setting: config.Setting) -> bool:
        key, value = setting
        if config.INERT.fullmatch(key) or of_setting(file, setting) in self._baseline.trusted:
            return True
        if key == "core.worktree":  # As a submodule has it: the work tree points back here.
            pointer = Path(os.path.normpath(file.parent / value / ".git"))
            back = pointed_to(pointer) if pointer in self._places and value == os.path.normpath(value) else None
            return back is not None and Path(os.path.normpath(back)) == Path(os.path.normpath(file.parent))
        if not (config.REMOTE_URL.fullmatch(key) or config.REMOTE_NAME.fullmatch(key)):
            return False
        if (local := Path(value.removeprefix("file://"))).is_absolute() and "%" not in value:
            return self._is_safe_repository(local / ".git") or self._is_safe_repository(local)  # A push runs its hooks.
        return bool(_NETWORK_URL.fullmatch(value))

    def _is_safe_repository(self, folder: Path | None) -> bool:
        """Whether it is out of the agent's reach, or is disarmed in its own turn."""
        route = folder and follow(folder, partial=True)
        if not (route and route.end and _status(route.end)) or route.links:
            return False
        if route.end in self._places:
            return True
        return not (self._is_writable(route.end) or within(route.end, [Path(self._baseline.home)]))

    def _is_staged(self, file: Path, text: bytes) -> bool:
        """Whether the user's git has put it there, as a checkout does: an index that the agent cannot write has it."""
        if self._place and self._is_new:  # The user may have staged its parts above, when they were plain files.
            places = [self._place]
        else:
            places = [*places_above(self._workspace), *map(Path, self._baseline.places)]
        return any(self._is_staged_in(place, file, text) for place in places if file.is_relative_to(place.parent))

    def _is_staged_in(self, place: Path, file: Path, text: bytes) -> bool:
        index = Path(os.path.realpath((pointed_to(place) or place) / "index"))
        if self._is_writable(index) or not index.is_file():
            return False
        with tempfile.TemporaryDirectory() as stand_in, suppress(GitFailed):
            create_git_dir(Path(stand_in), "")
            env = sealed_environment(Path(stand_in)) | {"GIT_INDEX_FILE": str(index), "GIT_LITERAL_PATHSPECS": "1"}
            path = str(file.relative_to(place.parent))
            entry = run_git("ls-files", "--stage", "--", path, cwd=Path(stand_in), env=env)
            return entry.split()[1:2] == os.fsencode(of_program(file, text)).split()[:1]
        return False

    def _is_writable(self, real: Path) -> bool:
        """A mount goes with its file when that is moved, and is lost when the user replaces the file."""
        if not within(real, [self._workspace]):
            return False
        for path in (real, *real.parents):
            with suppress(OSError):
                status, mounted = path.lstat(), self._baseline.mounts.get(str(path))
                # A device's number can change when the machine restarts.
                if [status.st_dev, status.st_ino] in self._identities or (mounted and mounted[1] == status.st_ino):
                    return False
            if path == self._workspace:
                break
        return True

    def _was_moved_in(self, place: Path) -> bool:
        """A repository that is older than the sandbox, and was not in the workspace then, is the user's."""
        parts = [place / name for name in ("HEAD", "objects", "refs")] if os.path.isdir(place) else [place]  # noqa: PTH112
        if not (own := _status(place)):
            return False
        if all(status and status.st_ctime < self._baseline.began for status in map(_status, parts)):
            self._moved_in.add((place, own.st_ino))  # The user's next commit makes it look new.
        return (place, own.st_ino) in self._moved_in and self._is_writable(place)


def _status(real: Path) -> os.stat_result | None:
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError), open_folder(real.parent) as folder:
        return folder.lstat(real.name or ".")
    return None


def _has_entries(folder: Path) -> bool:
    with suppress(FileNotFoundError, NotADirectoryError):
        return any(folder.iterdir())
    return False


def _own_text(real: Path) -> bytes | None:
    """None unless it is a small file with one name. Through a hard link it could be written despite a later mount."""
    with suppress(OSError), open_real(real) as file:
        return read_small(file) if os.fstat(file.fileno()).st_nlink <= 1 else None
    return None


def _links_in(git_dir: Path) -> Iterator[Path]:
    pending = [git_dir]
    while pending:
        with suppress(FileNotFoundError), os.scandir(pending.pop()) as listing:
            for entry in list(listing):
                if entry.is_symlink() and not entry.name.endswith(".disarmed"):
                    yield Path(entry.path)
                elif entry.is_dir(follow_symlinks=False) and Path(entry.path) != git_dir / "objects":
                    pending.append(Path(entry.path))
