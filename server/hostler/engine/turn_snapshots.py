"""Takes the snapshots that show what a runner's turn changed: at its ends, around its commands, and now and then."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import trio
from trio.to_thread import run_sync as in_thread

from hostler import protocol as p
from hostler.agents import environment
from hostler.launch.spec import LaunchSpec
from hostler.platform.environment import home_in
from hostler.platform.witness import start_witness
from hostler.sdk import ProviderError
from hostler.store import Store, TurnSnapshot
from hostler.workspace.errors import SnapshotUnavailable
from hostler.workspace.ownership import Activity
from hostler.workspace.shadow import DOT_ENTRIES, ShadowRepo
from hostler.workspace.worktree import Worktree
from hostler.workspace.worktree_folder import checkout_of

from .reverts import Reverts
from .snapshots import Snapshots

_SHORTEST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 2.0
_PAUSE_IN_SCANS = 20
_ANSWER_SECONDS = 5
_STATE_IN_HOME = {"darwin": ["Library"], "win32": ["AppData"]}


@dataclass
class _Turn:
    snapshot: TurnSnapshot
    activity: Activity
    repo: ShadowRepo
    woken: trio.Event = field(default_factory=trio.Event)
    is_scan_due: bool = False
    watching: trio.CancelScope = field(default_factory=trio.CancelScope)
    ended: TurnSnapshot | None = None


class TurnSnapshots:
    def __init__(self, store: Store, snapshots: Snapshots, reverts: Reverts, record: Callable[[p.Event], None]) -> None:
        self._store = store
        self._snapshots = snapshots
        self._reverts = reverts
        self._record = record
        self._repo: ShadowRepo | None = None
        """Held between turns, so that its manifest stays in memory."""
        self._checkout: ShadowRepo | None = None
        """That of the whole worktree, if the session works below its top."""
        self._prepared: _Turn | None = None
        self._turn: _Turn | None = None
        self._reported: str | None = None
        self._ending = trio.CancelScope()

    async def warm(self, spec: LaunchSpec) -> None:
        """Takes the first snapshot, which is slow, before the first prompt needs it."""
        self._repo = repo = self._snapshots.of_workspace(spec.workspace)
        try:
            async with repo.locked():
                await in_thread(repo.capture_without, private_paths(spec))
            self._snapshots.tidy_soon(repo)
        except SnapshotUnavailable as error:
            self._report(str(error))

    async def begin(self, turn_id: str, spec: LaunchSpec) -> None:
        """Before the prompt goes out. The turn may yet be withdrawn, in which case `record_start` is not called."""
        self._repo = repo = self._snapshots.of_workspace(spec.workspace)
        if spec.session.worktree and (checkout := checkout_of(spec.session.worktree)) != spec.workspace:
            self._checkout = self._snapshots.of_workspace(checkout)
        reports_tools = spec.provider.capabilities.tools
        snapshot = TurnSnapshot(turn_id, repo.path.name, str(repo.workspace), time.time(), reports_tools=reports_tools)
        try:
            async with repo.locked():
                if spec.session.worktree and spec.isolation:  # The worktree may have been made without isolation.
                    Worktree(self._checkout or repo).note_isolated()
                await self._reverts.finish_pending(repo)
                snapshot = replace(snapshot, began_at=await in_thread(repo.begin_turn, turn_id, private_paths(spec)))
        except SnapshotUnavailable as error:
            snapshot = replace(snapshot, state="unavailable", problem=str(error))
            self._report(str(error))
        self._prepared = _Turn(snapshot, Activity(repo.workspace, snapshot.began_at, reports_tools=reports_tools), repo)

    def record_start(self, tasks: trio.Nursery) -> None:
        """Needs a transaction, as does `record_end`."""
        assert self._prepared
        self._turn, self._prepared = self._prepared, None
        self._store.snapshots.put(self._turn.snapshot)
        if self._turn.snapshot.state == "running":
            tasks.start_soon(self._watch, self._turn)

    def observe(self, event: p.Event) -> None:
        if turn := self._turn:
            turn.activity.add(time.time(), event)
            if event.type == "tool_started" or event.type == "tool_completed":
                is_command = event.item_id in turn.activity.commands and getattr(event, "kind", None) != "edit"
                turn.is_scan_due |= is_command
                turn.woken.set()

    async def before_answer(self) -> None:
        """Sets what was changed while an approval waited apart from what the approved tool is about to change."""
        if (turn := self._turn) and turn.snapshot.state == "running":
            asked_at = time.time()
            with trio.move_on_after(_ANSWER_SECONDS), suppress(SnapshotUnavailable):
                async with turn.repo.locked():
                    turn.activity.hold_answer(asked_at, await in_thread(turn.repo.capture))

    async def end(self) -> list[str]:
        """The files that the turn has changed. After a late steer the turn goes on, and this is called again."""
        turn = self._turn
        assert turn
        turn.activity.lifetime.end, changed_paths = time.time(), list[str]()
        problem = "The server was stopped before its last snapshot was done."
        turn.ended = replace(turn.snapshot, ended_at=time.time(), state="unavailable", problem=problem)
        with self._ending:
            turn.ended, changed_paths = await self._snapshots.end_turn(turn.snapshot, turn.activity)
            if self._checkout:  # Its last snapshot is what remains if the user deletes the worktree.
                with suppress(SnapshotUnavailable):
                    async with self._checkout.locked():
                        await in_thread(self._checkout.capture)
                self._snapshots.tidy_soon(self._checkout)
        self._ending, turn.activity.lifetime.end = trio.CancelScope(), math.inf
        self._report(turn.ended.problem)
        return changed_paths

    def record_end(self) -> None:
        turn, self._turn = self._turn, None
        assert turn and turn.ended
        self._store.snapshots.put(turn.ended)
        turn.watching.cancel()
        self._snapshots.tidy_soon(turn.repo)

    def hurry(self, seconds: float) -> None:
        """The server is exiting, and a turn with no diff is better than a long wait."""
        self._ending.relative_deadline = seconds

    def _report(self, problem: str | None) -> None:
        if problem and problem != self._reported:
            self._record(
                p.Notice(code="snapshot_skipped", message=f"{problem} Meanwhile turns have no diff or revert.")
            )
        self._reported = problem

    async def _watch(self, turn: _Turn) -> None:
        """Only a snapshot between two changes to one file can show that they have different authors."""
        heartbeat, witness = self._snapshots.heartbeat_file(turn.snapshot), None
        activity, woken_at = turn.activity, trio.current_time()
        try:
            with turn.watching:
                # The witness notes when this server dies. What changes after that is not the turn's doing.
                if not activity.reports_tools:
                    witness = await start_witness(heartbeat)
                while True:
                    pause = min(_SHORTEST_PAUSE_SECONDS + (trio.current_time() - woken_at) / 10, _LONGEST_PAUSE_SECONDS)
                    with trio.move_on_after(max(pause, _PAUSE_IN_SCANS * turn.repo.scan_seconds)) as paused:
                        await turn.woken.wait()
                        turn.woken, woken_at = trio.Event(), trio.current_time()
                    # Only now, so that a turn that ends at once is spared the cost of a process.
                    witness = witness or await start_witness(heartbeat)
                    if turn.is_scan_due or (paused.cancelled_caught and not activity.is_waiting):
                        turn.is_scan_due = False
                        with suppress(SnapshotUnavailable):
                            async with turn.repo.locked():
                                heartbeat.touch()
                                await in_thread(turn.repo.capture)
        finally:
            if witness and witness.stdin:
                with trio.CancelScope(shield=True):
                    if turn.watching.cancel_called:
                        witness.kill()
                    await witness.stdin.aclose()
                    await witness.wait()


def private_paths(spec: LaunchSpec) -> list[Path]:
    """Where hostler, the agent's CLI and the user's other programs keep their state and secrets."""
    env = environment(spec.agent.config)
    homes = [Path.home(), home_in(env)]
    paths = [spec.home]
    with suppress(ProviderError):
        for variable, default in spec.sandbox.state.items():
            folder = spec.workspace / (env.get(variable) or homes[1] / default)
            (homes if default == "." else paths).append(folder)
    hidden = [DOT_ENTRIES, *_STATE_IN_HOME.get(sys.platform, ())]
    return paths + [home / name for home in homes for name in hidden]
