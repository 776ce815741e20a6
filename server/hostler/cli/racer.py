"""One provider's part in a race: its turn in a worktree, then its check."""

import math
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import trio

from hostler import protocol as p
from hostler.client import Client

from .connection import REFUSALS
from .progress import Progress
from .screen import one_line


@dataclass
class Check:
    command: str
    seconds: float = math.inf
    lock: trio.Lock = field(default_factory=trio.Lock)
    """Checks run one at a time, because two runs of a test suite may want the same port or database."""


class Racer:
    def __init__(self, provider: str, model: str | None) -> None:
        self.provider, self.model = provider, model
        self.fallback: str | None = None
        """The provider that took the turn over, if the agent has fallbacks."""
        self.session: p.Session | None = None
        """As it was when its turn ended. One that is used after that is not discarded."""
        self.progress = Progress("")
        self.error: str | None = None
        """Why it did not start, or why its work cannot be read."""
        self.checked: p.SessionCheckResult | None = None
        self.check_problem: str | None = None
        self.diff: p.SessionDiffResult | None = None
        self.is_done = False
        self.doing = "starting"
        self.notices: deque[p.Notice] = deque()
        self.send_event, self._events = trio.open_memory_channel[p.SessionEvent | None](math.inf)
        """None says that the session was deleted."""
        self.step = trio.CancelScope()
        """Around its set-up or its check, which no turn/interrupt reaches."""

    def enter(self, session: p.Session) -> None:
        self.session, self.progress = session, Progress(session.session_id)

    async def run(self, client: Client, check: Check | None) -> None:
        """Its own failure is recorded and not raised, so the others go on."""
        try:
            await self.progress.follow(client, self._receive, self._note)
            self.session = (await client.session_read(session_id=self.progress.session_id)).session
            if check and self.outcome == "completed" and not (self.checked or self.check_problem):
                await self._check(client, check)
            self.diff = await client.session_diff(session_id=self.progress.session_id)
        except REFUSALS as error:
            self.error = error.message
        self.is_done = True

    @property
    def label(self) -> str:
        chosen = f"{self.provider}:{self.model}" if self.model else self.provider
        return f"{chosen}, then {self.fallback}" if self.fallback else chosen

    @property
    def has_started(self) -> bool:
        return bool(self.session and not self.error)

    @property
    def end(self) -> p.TurnCompleted | None:
        return self.progress.turn.end if self.progress.turn else None

    @property
    def outcome(self) -> str:
        if self.end:
            return self.end.status
        return "failed" if self.progress.turn else "not_started"

    @property
    def seconds(self) -> float | None:
        turn = self.progress.turn
        if turn is None or turn.started is None:
            return None
        return max(0, ((turn.ended or datetime.now(UTC)) - turn.started).total_seconds())

    @property
    def problem(self) -> str | None:
        return self.error or (self.end.error.message if self.end and self.end.error else None)

    @property
    def succeeded(self) -> bool:
        passed = self.checked.exit_code == 0 if self.checked else not self.check_problem
        return self.outcome == "completed" and passed and not self.error

    def to_wire(self) -> dict[str, Any]:
        turn, diff = self.progress.turn, self.diff
        check = self.checked.to_wire() if self.checked else self.check_problem and {"error": self.check_problem}
        fields = {
            "provider": self.provider,
            "model": self.model,
            "fallback": self.fallback,
            "session_id": self.session and self.session.session_id,
            "outcome": self.outcome,
            "error": self.problem,
            "answer": turn and turn.answer,
            "check": check,
            "paths": diff and [change.path for change in diff.changes],
            "added_lines": diff and diff.added_lines,
            "removed_lines": diff and diff.removed_lines,
            "seconds": self.seconds,
            "usage": self.end and self.end.usage and self.end.usage.to_wire(),
        }
        return {name: value for name, value in fields.items() if value is not None}

    async def _check(self, client: Client, check: Check) -> None:
        self.doing = "waits for its check"
        async with check.lock:
            self.doing = f"checking: {one_line(check.command)}"
            with trio.move_on_after(check.seconds) as limit, trio.CancelScope() as self.step:
                try:
                    self.checked = await client.session_check(
                        session_id=self.progress.session_id, command=check.command
                    )
                except REFUSALS as error:
                    self.check_problem = error.message
            if limit.cancelled_caught:
                self.check_problem = f"It ran for over {check.seconds:g} s."
            elif self.step.cancelled_caught:
                self.check_problem = "It was interrupted."

    async def _receive(self) -> p.SessionEvent:
        if entry := await self._events.receive():
            return entry
        raise p.HostlerError("not_found", "The session was deleted from elsewhere.")

    def _note(self, entry: p.SessionEvent) -> None:
        match event := entry.event:
            case p.ProviderStarted() if event.provider != self.provider:
                self.fallback = event.provider
            case p.TurnStarted() | p.ToolCompleted():
                self.doing = "working"
            case p.ReasoningDelta():
                self.doing = "thinking"
            case p.MessageDelta():
                self.doing = "writing"
            case p.ToolStarted():
                self.doing = one_line(f"$ {event.title}" if event.kind == "command" else event.title)
            case p.Notice():
                self.notices.append(event)
