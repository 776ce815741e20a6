"""How surely a change is a turn's own, from when it was made and what the turn was doing then."""

import math
import os
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from pathlib import Path

from hostler import protocol as p
from hostler.platform.files import CLOCK_LAG_SECONDS
from hostler.platform.paths import fold, ignores_case, meanings, real_path, slashed

from .entries import Step, parents

LATE_SECONDS = 0.5
"""How long a tool may have run before we hear of it, unless its event says when it began."""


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
