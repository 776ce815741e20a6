"""From the steps that were logged during a turn to its changes, and to those of others."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from hostler.platform.paths import slashed

from .entries import Change, Move, Step, TurnChanges, display, lies_in, same
from .manifest import Folders
from .ownership import Claim, Claims
from .secrets import ignored_or_copied

NOT_COVERED = "The snapshots leave this out, because it is ignored, private or unreadable."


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
    changes.withheld = ignored_or_copied(changes.files, by_path, folders) if changes.files else []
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
