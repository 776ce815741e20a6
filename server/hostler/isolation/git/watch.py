"""Protects the user's git for as long as a sandbox runs."""

import logging
import math
import os
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple
from weakref import WeakValueDictionary

import trio
from trio.to_thread import run_sync as in_thread

from hostler import protocol as p
from hostler import sdk
from hostler.workspace.errors import SnapshotUnavailable

from .baseline import Baseline, fingerprints
from .disarm import Disarming
from .mounts import Mount, can_protect, open_mounts
from .records import Record, finish_abandoned, recorded
from .search import Search
from .sources import Sources, places_above

log = logging.getLogger(__name__)

_SHORTEST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 10
_PAUSE_IN_LOOKS = 30
# An agent that puts back what was set aside would have it in force between any two looks.
_MAX_DISARMINGS = 10
_CLOCK_TICK_SECONDS = 2
_RESTART = "The workspace's repositories have changed. The sandbox starts anew for the next turn, to protect them."


class Protection(NamedTuple):
    """What bubblewrap is started with."""

    options: list[str]
    descriptors: list[int]


@dataclass(eq=False)
class _Sandbox:
    baseline: Baseline
    record: Record
    is_outdated: bool = False
    disarmings: Counter[Path | None] = field(default_factory=Counter)
    """For each repository by itself, since a project's tests may make any number of them."""
    moved_in: set[tuple[Path, int]] = field(default_factory=set)
    looking: trio.Lock = field(default_factory=trio.Lock)


class GitWatch:
    """Watches the sandboxes that have one HOME and one workspace. A session and its forks may share such a sandbox."""

    _all: ClassVar[WeakValueDictionary[tuple[str, Path], "GitWatch"]] = WeakValueDictionary()

    def __init__(self, workspace: Path) -> None:
        self.listeners: set[Callable[[p.Notice], None]] = set()
        self._workspace = workspace
        self._search = Search(workspace)
        self._running: list[_Sandbox] = []

    @classmethod
    def of(cls, launch: sdk.Launch[Any]) -> "GitWatch":
        workspace = launch.workspace.resolve()
        return cls._all.setdefault((launch.env["HOME"], workspace), cls(workspace))

    @property
    def is_outdated(self) -> bool:
        """A sandbox can write what git obeys, and should be stopped as soon as it has no work."""
        return any(sandbox.is_outdated for sandbox in self._running)

    async def look(self) -> None:
        """Disarms now what the next look would."""
        for sandbox in list(self._running):
            await self._look(sandbox)

    @asynccontextmanager
    async def protecting(self, home: Path) -> AsyncIterator[Protection]:
        """The block runs one sandbox to its end. Raises ProviderError."""
        with ExitStack() as stack:
            try:
                for abandoned in await in_thread(finish_abandoned, home, self._workspace):
                    self._report(abandoned)
                baseline, mounts = await in_thread(self._survey, home.resolve(), stack)
            except (OSError, SnapshotUnavailable) as error:
                raise sdk.ProviderError("other", f"Cannot protect your git from the agent: {error}") from None
            options = [word for mount in mounts for word in mount.options]
            async with recorded(baseline) as record:
                self._running.append(sandbox := _Sandbox(baseline, record))
                try:
                    async with sdk.background() as tasks:
                        tasks.start_soon(self._keep_looking, sandbox)
                        yield Protection(options, [record.lock, *(mount.descriptor for mount in mounts)])
                finally:
                    self._running.remove(sandbox)
                    with trio.CancelScope(shield=True):
                        if not (await self._look(sandbox)).failures:
                            record.remove()

    def _survey(self, home: Path, stack: ExitStack) -> tuple[Baseline, list[Mount]]:
        began, workspace, sources = time.time() - _CLOCK_TICK_SECONDS, self._workspace, Sources()
        places = self._search.run(math.inf)
        found = [*sources.of_user()]
        found += [source for place in (*places_above(workspace), *places) for source in sources.of(place)]
        protectable = {source: can_protect(source, workspace) for source in found}
        mounts = open_mounts(workspace, filter(protectable.get, protectable), stack)
        statuses = {str(mount.path): os.fstat(mount.descriptor) for mount in mounts if mount.read_only}
        baseline = Baseline(
            workspace=str(workspace),
            home=str(home),
            began=began,
            places=[str(place) for place in places],
            mounts={path: [status.st_dev, status.st_ino] for path, status in statuses.items()},
            sources={source.key: is_protected for source, is_protected in protectable.items()},
            trusted=sorted({fingerprint for source in protectable for fingerprint in fingerprints(source)}),
        )
        return baseline, mounts

    async def _keep_looking(self, sandbox: _Sandbox) -> None:
        pause = _SHORTEST_PAUSE_SECONDS
        while max(sandbox.disarmings.values(), default=0) < _MAX_DISARMINGS:
            await trio.sleep(pause)
            if (look := await self._look(sandbox)).failures:
                break
            pause = min(max(_SHORTEST_PAUSE_SECONDS, _PAUSE_IN_LOOKS * look.seconds), _LONGEST_PAUSE_SECONDS)
        message = "The sandbox was stopped, because hostler could not keep your git from the agent's commands."
        raise sdk.ProviderError("other", f"{message} An agent that needs git's hooks or settings needs a worktree.")

    async def _look(self, sandbox: _Sandbox) -> Disarming:
        disarming = Disarming(sandbox.baseline, sandbox.moved_in)
        async with sandbox.looking:
            with suppress(OSError):
                sandbox.record.touch()
            try:
                await in_thread(disarming.run, self._search)
            finally:  # A look that is cancelled may have renamed files.
                self._report(disarming)
        sandbox.disarmings.update(disarming.armed)
        if (disarming.is_outdated or disarming.failures) and not sandbox.is_outdated and sandbox in self._running:
            sandbox.is_outdated = True
            self._notify("git_changed", _RESTART)
        return disarming

    def _report(self, disarming: Disarming) -> None:
        if names := disarming.set_aside:
            listed = ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
            message = f"These could have made your git run an isolated agent's command, so they were renamed: {listed}."
            self._notify("git_disarmed", f"{message} If one is yours, read it and give it its name back.")
        if failures := disarming.failures:
            message = f"Do not run git in a repository that the agent made. One could not be disarmed: {failures[0]}"
            self._notify("git_not_disarmed", message)

    def _notify(self, code: str, message: str) -> None:
        message = os.fsencode(message).decode(errors="replace")
        log.info("In %s: %r", self._workspace, message)
        for listener in self.listeners:
            listener(p.Notice(code=code, message=message))


def git_stamp(workspace: Path) -> int | None:
    """Changes when the workspace gets a repository, so that the very next turn has it read-only."""
    git = workspace / ".git"
    with suppress(OSError):
        if not git.is_dir() or any(git.iterdir()):
            return git.lstat().st_ino
    return None
