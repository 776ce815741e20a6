"""Tells which events of a CLI's transcript the journal lacks.

They are told from hostler's own turns by time. Each of hostler's turns begins by looking for them, so all that began
after the end of the journal's last turn are new.
"""

import math
import time
from collections import Counter
from datetime import datetime

from hostler import protocol as p
from hostler import sdk
from hostler.launch.secrets import OF_ALL_SESSIONS
from hostler.store import SessionRecord, Store, TurnRecord
from hostler.text import text_of

_COUNTED = ("message_completed", "tool_started")
_ROUNDING_SECONDS = 0.002


class Unseen:
    """Make it while no turn runs. Each reading of a transcript needs a copy of its own."""

    def __init__(self, store: Store, session: SessionRecord) -> None:
        self.ended_at: float | None = None
        """The end of the journal's last turn."""
        self.read_after: float | None = None
        self._began_at = 0.0
        self._own_prompts = math.inf
        """How many of the prompts between the last turn's start and its end are hostler's."""
        self._last_prompt: str | None = None
        """If the last turn was imported. The CLI may have been in the middle of it."""
        self._journalled = Counter[str]()
        self._is_in_last_turn = False
        last = store.turns.last_started(session)
        self._is_new = last is None
        if last and last.start_seq and last.end_seq:
            start, end = store.entry(session, last.start_seq), store.entry(session, last.end_seq)
            self._began_at = datetime.fromisoformat(start.time).timestamp()
            self.read_after = self.ended_at = datetime.fromisoformat(end.time).timestamp()
            if start.event_as(p.TurnStarted).imported:
                self.read_after -= _ROUNDING_SECONDS
                self._count_last_import(store, session)
            elif end.event_as(p.TurnCompleted).status == "interrupted":
                # After a crash its end bears the time of the recovery, and the user may have gone on before that.
                self.read_after = self._began_at
                self._own_prompts = _prompts_of(store, session, last)

    def has(self, event: sdk.PastEvent) -> bool:
        """Give it each event of the transcript, in order."""
        if isinstance(event, sdk.PastPrompt):
            self._is_new = self._is_new_prompt(event)
            self._is_in_last_turn = not self._is_new and self._is_last_prompt(event)
        elif self._is_in_last_turn and event.type in _COUNTED and (event.type != "message_completed" or event.text):
            self._journalled[event.type] -= 1
            self._is_new = self._journalled[event.type] < 0
        return self._is_new

    def _is_new_prompt(self, prompt: sdk.PastPrompt) -> bool:
        if self.ended_at is None:
            return True
        # The journal's times are rounded, and one in the future would be new again at every turn.
        if not 0 < (began_at := prompt.time or 0) <= time.time():
            return False
        if p.timestamp(began_at) > p.timestamp(self.ended_at):
            return True
        if p.timestamp(began_at) <= p.timestamp(self._began_at):
            return False
        self._own_prompts -= 1
        return self._own_prompts < 0

    def _is_last_prompt(self, prompt: sdk.PastPrompt) -> bool:
        is_of_that_time = abs((prompt.time or 0) - self._began_at) < _ROUNDING_SECONDS
        return is_of_that_time and OF_ALL_SESSIONS.mask(prompt.text) == self._last_prompt

    def _count_last_import(self, store: Store, session: SessionRecord) -> None:
        """It goes back over the turns with no prompt, which continue an earlier one."""
        for turn in store.turns.started_after(session, 0):
            if turn.is_apply:
                continue
            if not store.event(session, turn.start_seq or 0, p.TurnStarted).imported:
                return
            entries = store.mailbox.entries(session.key, turn.first_seq, turn.end_seq or 0, _COUNTED)
            self._journalled.update(entry.type for entry in entries)
            if turn.first_seq != turn.start_seq:
                prompt = store.event(session, turn.first_seq, p.UserMessage)
                self._last_prompt = OF_ALL_SESSIONS.mask(text_of(prompt.input))
                return


def _prompts_of(store: Store, session: SessionRecord, turn: TurnRecord) -> int:
    """The most that its provider can have been given: the prompt, the steers and the corrections."""
    events = store.events_of(session, turn, "user_message", "notice")
    return sum(event.type != "notice" or event.code == "output_rejected" for event in events)
