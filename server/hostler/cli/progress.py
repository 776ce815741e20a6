"""How far a session has come, for the commands that wait for its turns and take no prompts."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

from hostler import protocol as p
from hostler.client import Client

from .errors import Failure


@dataclass
class Turn:
    turn_id: str
    started: datetime | None = None
    ended: datetime | None = None
    end: p.TurnCompleted | None = None
    answer: str = ""
    refused_unasked: bool = False

    @property
    def exit_code(self) -> int:
        if self.end is None or self.end.status != "completed":
            return 1
        return 3 if self.refused_unasked else 0


class Progress:
    def __init__(self, session_id: str) -> None:
        self.session_id = session_id
        self.seq = 0
        self._prompted: dict[str, Turn] = {}
        self.open_turns: set[str] = set()
        self.pending: dict[str, p.ApprovalRequested] = {}

    @property
    def turn(self) -> Turn | None:
        """That of the newest prompt."""
        return next(reversed(self._prompted.values()), None)

    async def follow(
        self,
        client: Client,
        receive: Callable[[], Awaitable[p.SessionEvent]],
        on_event: Callable[[p.SessionEvent], None],
    ) -> None:
        """Returns when no turn runs or is queued. After `Disconnected` it can be called with a new client."""

        def take(entry: p.SessionEvent) -> None:
            if entry.seq > self.seq:
                self.take(entry)
                on_event(entry)

        if not self.seq:
            for entry in await recent_events(client, self.session_id):
                take(entry)
        if self.open_turns:
            # A resume, and not a subscription, so that turns still run if they were queued for a worker that died.
            await client.session_resume(session_id=self.session_id, after_seq=self.seq)
        while self.open_turns:
            take(await receive())

    def take(self, entry: p.SessionEvent) -> None:
        self.seq, event = entry.seq, entry.event
        if entry.turn_id is None:
            return
        if isinstance(event, p.UserMessage) and entry.turn_id not in self.open_turns:
            self._prompted[entry.turn_id] = Turn(entry.turn_id)
        self.open_turns.add(entry.turn_id)
        match event:
            case p.TurnCompleted():
                self.open_turns.remove(entry.turn_id)
            case p.ApprovalRequested():
                self.pending[event.approval_id] = event
            case p.ApprovalResolved():
                self.pending.pop(event.approval_id, None)
        if turn := self._prompted.get(entry.turn_id):
            match event:
                case p.TurnStarted(imported=True):  # Held in the CLI itself, before the prompt that brought it in.
                    del self._prompted[entry.turn_id]
                case p.TurnStarted():
                    turn.started = turn.started or datetime.fromisoformat(entry.time)
                case p.MessageCompleted():
                    turn.answer = event.text
                case p.Notice(code="calls_refused"):
                    turn.refused_unasked = True
                case p.TurnCompleted():
                    turn.end, turn.ended = event, datetime.fromisoformat(entry.time)


async def next_event(client: Client, session_id: str) -> p.SessionEvent:
    """The client must watch, or it never learns of a deletion."""
    while not (entry := event_of(await anext(client.notifications), session_id)):
        pass
    return entry


def event_of(notification: object, session_id: str) -> p.SessionEvent | None:
    match notification:
        case p.SessionEvent() as entry if entry.session_id == session_id:
            return entry
        case p.SessionChanged(session=None) as change if change.session_id == session_id:
            raise Failure("The session was deleted from elsewhere.")
    return None


async def recent_events(client: Client, session_id: str) -> list[p.SessionEvent]:
    """The end of the journal, with the whole of each turn that runs or is queued.

    Turns start in order, so it is enough to go back to a prompt whose turn has started.
    """
    newest_first: list[p.SessionEvent] = []
    started: set[str | None] = set()
    while True:
        before = newest_first[-1].seq if newest_first else None
        page = await client.events_read(session_id=session_id, before_seq=before, deltas=False, limit=300)
        is_enough = not page.has_more
        for entry in reversed(page.events):
            newest_first.append(entry)
            if isinstance(entry.event, p.TurnStarted) and not entry.event.imported:
                started.add(entry.turn_id)
            is_enough |= isinstance(entry.event, p.UserMessage) and entry.turn_id in started
        if is_enough:
            return newest_first[::-1]
