"""Deciding which changes are a turn's own, from when they were made and what the turn was doing then."""

import math
import os
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from pathlib import Path

from hostler import protocol as p
from hostler.platform.files import CLOCK_LAG_SECONDS
from hostler.platform.paths import fold, ignores_case, meanings, real_path, slashed

from .entries import Change, Move, Step, TurnChanges, display, join, lies_in, parents, same
from .manifest import Folders

LATE_SECONDS = 0.5
"""How long a tool may have run before we hear of it, unless its event says when it began."""

NOT_COVERED = "The snapshots leave this out, because it is ignored, private or unreadable."


class Claim(IntEnum):
    """How surely a turn made a change. The stronger of two claims wins, and equal ones are a conflict."""

    NONE = 0
    UNREPORTED = 1
    """The provider reports no tools, so it may have done anything."""
    COMMAND = 2
    EDIT = 3


@dataclass
class _Span:
    start: float
    end: float = math.inf
    surely_from: float = math.inf
    """From this time on the tool is known to have run, even while the approvals of other tools waited."""


class _Spans:
    def __init__(self, spans: Iterable[_Span]) -> None:
        self.edges: list[float] = []
        """Starts and ends in turn, with overlapping spans merged."""
        for start, end in sorted((span.start, span.end) for span in spans if span.start < span.end):
            if self.edges and start <= self.edges[-1]:
                self.edges[-1] = max(self.edges[-1], end)
            else:
                self.edges += [start, end]

    def __contains__(self, time: float) -> bool:
        return bisect_right(self.edges, time) % 2 == 1

    def overlap(self, start: float, end: float) -> bool:
        return start in self or bisect_right(self.edges, start) != bisect_right(self.edges, end)


class Activity:
    """When a turn's tools ran and its approvals waited."""

    def __init__(self, workspace: Path, began_at: float, *, reports_tools: bool) -> None:
        self.workspace = workspace
        self.lifetime = _Span(began_at)
        self.reports_tools = reports_tools
        self.cut_short = False
        """The server died during the turn."""
        self.commands: dict[str, _Span] = {}
        """Every tool that may write, but for the edits that have named their files."""
        self.edits: list[tuple[str, _Span]] = []
        self.added: list[str] = []
        """The files that edits have created, as they named them."""
        self.waits: dict[str, _Span] = {}
        self._asking: dict[str, str | None] = {}
        """The tool of each approval that is waiting, if it names one."""
        self._subagents: set[str] = set()

    def add(self, time: float, event: p.Event) -> None:
        if event.type == "tool_started" and event.kind not in ("read", "search"):
            told = event.started_at and datetime.fromisoformat(event.started_at).timestamp()
            self.commands[event.item_id] = _Span(min(told, time) - CLOCK_LAG_SECONDS if told else time - LATE_SECONDS)
            if event.kind == "subagent":
                self._subagents.add(event.item_id)
        elif event.type == "tool_completed" and (span := self.commands.get(event.item_id)):
            span.end = time
            if self._ran_beside_an_approval(event):
                span.surely_from = max([span.start, *(wait.end for wait in self.waits.values() if wait.end < math.inf)])
            if event.status == "denied":
                del self.commands[event.item_id]
            elif event.status == "completed" and event.changes:
                del self.commands[event.item_id]
                self.edits += [(change.path, span) for change in event.changes]
                self.added += [change.path for change in event.changes if change.kind == "add"]
        elif event.type == "approval_requested":
            self.waits[event.approval_id] = _Span(time)
            self._asking[event.approval_id] = event.item_id
            span = self.commands.get(event.item_id or "")
            if span and time - span.start < 2 * LATE_SECONDS:
                span.start = time  # A tool that asks at once has not run yet.
        elif event.type == "approval_resolved" and (span := self.waits.get(event.approval_id)):
            span.end = min(span.end, time - CLOCK_LAG_SECONDS)
            self._asking.pop(event.approval_id, None)

    def _ran_beside_an_approval(self, event: p.ToolCompleted) -> bool:
        """Whether the tool ran to its end while only other tools waited. A subagent's own tools are reported too."""
        has_run = event.status == "completed" or event.exit_code is not None
        is_anothers = bool(self._asking) and {None, event.item_id}.isdisjoint(self._asking.values())
        return has_run and is_anothers and event.item_id not in self._subagents

    def hold_answer(self, start: float, end: float) -> None:
        """An approval has been answered, but until `end` the provider did not know."""
        asked_at = min((span.start for span in self.waits.values() if span.end == math.inf), default=start)
        # A quick answer must not reach back into the tool that ran before the question.
        self.waits[f"held at {start}"] = _Span(max(start - 2 * CLOCK_LAG_SECONDS, asked_at), end)

    @property
    def is_waiting(self) -> bool:
        return any(span.end == math.inf for span in self.waits.values())

    def busy_until(self) -> float:
        """After this time, only files that an edit named can be the turn's."""
        return max((span.end for span in self.commands.values()), default=0) if self.reports_tools else math.inf


class Claims:
    """An activity in the form that is quick to ask. Paths here are absolute, with `/` between their names."""

    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self._inside = f"{slashed(activity.workspace).rstrip('/')}/"
        self.waits = _Spans(list(activity.waits.values()))
        self.commands = _Spans(list(activity.commands.values()) if activity.reports_tools else [activity.lifetime])
        self._beside_waits = _Spans([_Span(span.surely_from, span.end) for span in list(activity.commands.values())])
        self._editing = _Spans(span for _, span in list(activity.edits))
        # An edit may name a file in another letter case, and one that it has deleted has no spelling left on the disk.
        self._key = fold if activity.edits and ignores_case(activity.workspace) else str
        self.edited: set[str] = set()
        self.made = {path for name in list(activity.added) if (path := _real_path(activity.workspace, name))}
        self._edits: dict[str, list[_Span]] = {}
        self._edited_in: dict[str, list[_Span]] = {}
        for name, span in list(activity.edits):
            if path := _real_path(activity.workspace, name):
                self.edited.add(path)
                key = self._key(slashed(path))
                self._edits.setdefault(key, []).append(span)
                for folder in parents(key):
                    self._edited_in.setdefault(folder, []).append(span)

    def edits_of(self, path: str) -> list[_Span]:
        return self._edits.get(self._key(path), [])

    def on(self, path: str, step: Step) -> Claim:
        lifetime, time = self._activity.lifetime, step.time
        if not lifetime.start <= time <= lifetime.end:
            return Claim.NONE
        is_waiting = time in self.waits
        # An edit of a neighbour may have moved the folder's timestamp, and then the change may be older.
        earliest = step.earliest if time in self._editing and not is_waiting else time
        edits = self.edits_of(path) or self._edited_in.get(self._key(path)) or []
        if any((span.surely_from if is_waiting else span.start) <= time and earliest <= span.end for span in edits):
            return Claim.EDIT
        if (self._beside_waits if is_waiting else self.commands).overlap(earliest, time) and path.startswith(
            self._inside
        ):
            return Claim.COMMAND if self._activity.reports_tools else Claim.UNREPORTED
        return Claim.NONE


def _real_path(workspace: Path, name: str) -> str | None:
    try:
        # The event's JSON has lost any byte that is not UTF-8, and a name may be anything that a model wrote.
        path = next(filter(None, meanings(name, str(workspace))), None)
        return real_path(path) if path and os.fsencode(name) else None
    except (OSError, ValueError):
        return None


def attribute(
    steps: Iterable[Step], workspace: Path, own: Claims, others: Sequence[Claims], folders: Folders
) -> TurnChanges:
    """Sorts the steps of one turn's time into its own changes and those of others. `folders` is the last snapshot."""
    by_path: dict[str, list[Step]] = {}
    for step in steps:
        by_path.setdefault(step.change.path, []).append(step)
    inside = f"{slashed(workspace).rstrip('/')}/"
    changes, net = TurnChanges(), []
    for path in sorted(by_path, key=os.fsencode):
        real = [step for step in by_path[path] if not same(step.change.old, step.change.new)]
        mine, theirs = _split(inside + path, real, own, others)
        if mine and not same(mine[0].change.old, mine[-1].change.new):
            net.append(Change(path, mine[0].change.old, mine[-1].change.new))
        if not all(step.change.is_folder for step in theirs):
            changes.outside.append(path)
    for change in _without_moves(net, changes):
        _classify(change, changes)
    changes.withheld = _withheld(changes.files, by_path, folders) if changes.files else []
    return changes


def _split(path: str, steps: list[Step], own: Claims, others: Sequence[Claims]) -> tuple[list[Step], list[Step]]:
    """The turn's steps and the others'. A step that may be either's is in both lists."""
    mine, theirs = [], []
    for step in steps:
        claim = Claim.NONE if step.disowned else own.on(path, step)
        rival = max((other.on(path, step) for other in others), default=Claim.NONE)
        if claim and claim >= rival:
            mine.append(step)
        if claim <= rival:
            theirs.append(step)
    if steps and not mine and (edits := own.edits_of(path)):
        # An edit named the file, so one of these steps holds it: the last before it ended, or else a later one.
        earlier = [step for step in steps if step.time <= edits[-1].end]
        if earlier and not earlier[-1].disowned and earlier[-1].time not in own.waits:
            return earlier[-1:], [step for step in steps if step is not earlier[-1]]
        return steps, steps
    return mine, theirs


def _without_moves(net: list[Change], changes: TurnChanges) -> list[Change]:
    """Takes out what only arrived by a move from outside the snapshot. Deleting that would delete the only copy."""
    origins = {change.old.inode: change for change in net if change.old and not change.old.covered}
    moved: set[str] = set()
    for change in net:
        origin = origins.get(change.new.inode) if change.new else None
        if origin is None or origin is change or not _is_move(origin, change):
            continue
        assert change.new
        moved |= {origin.path, change.path}
        if origin.new is None and change.old is None and change.new.blob != "":
            changes.moves.append(Move(origin.path, change.path, change.new.inode))
        else:
            changes.left[change.path] = f"The turn moved this here from {display(origin.path)}. Move it back by hand."
    return [change for change in net if not lies_in(change.path, moved)]


def _is_move(origin: Change, target: Change) -> bool:
    """A new file may get the inode of a deleted one, so more must agree."""
    assert origin.old and target.new
    if origin.old.is_folder != target.new.is_folder:
        return False
    same_name = origin.path.rpartition("/")[2] == target.path.rpartition("/")[2]
    return origin.old.mtime == target.new.mtime or (origin.old.is_folder and same_name)


def _classify(change: Change, changes: TurnChanges) -> None:
    path, old, new = change
    if (old and not old.covered) or (new and not new.covered):
        if old is None and new and new.is_folder:
            changes.left_folders.append(path)
        else:
            changes.left[path] = NOT_COVERED
        return
    # A path that went from file to folder, or back, is one change of each kind.
    for is_folder, listed in ((False, changes.files), (True, changes.folders)):
        old_side, new_side = (entry if entry and entry.is_folder == is_folder else None for entry in (old, new))
        if old_side or new_side:
            listed.append(Change(path, old_side, new_side))


def _withheld(files: list[Change], steps: dict[str, list[Step]], folders: Folders) -> list[str]:
    """The files that were ignored at any time in the turn, and those that were copied or moved from an ignored file."""
    paths, gone_names = set(), set()
    blobs = {
        entry.blob
        for folder, entries in folders.items()
        for name, entry in entries.items()
        if entry.ignored and entry.blob and entry.size and join(folder, name) not in steps
    }
    for path, path_steps in steps.items():
        for step in path_steps:
            old, new = step.change.old, step.change.new
            if any(entry and entry.ignored and not entry.is_folder for entry in (old, new)):
                paths.add(path)
            if old and old.ignored and old.blob and old.size:
                blobs.add(old.blob)
            if old and old.ignored and not old.is_folder and new is None:
                gone_names.add(path.rpartition("/")[2])

    def is_withheld(change: Change) -> bool:
        # The old side of an update is not compared, or a template such as .env.example could never be shown.
        versions = [step.change.new for step in steps[change.path]] if change.new else [change.old]
        may_have_moved = change.old is None and change.path.rpartition("/")[2] in gone_names
        return change.path in paths or may_have_moved or any(entry and entry.blob in blobs for entry in versions)

    return [change.path for change in files if is_withheld(change)]
