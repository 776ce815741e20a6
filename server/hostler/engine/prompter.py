"""Chooses what a ready provider is given next in a turn: the prompt and its handoff, a steer or a compaction."""

from dataclasses import replace

from hostler import protocol as p
from hostler import sdk
from hostler.history import transitions
from hostler.history.handoff import Handoffs
from hostler.launch.prompts import prompt_of
from hostler.launch.secrets import OF_ALL_SESSIONS
from hostler.launch.skills import with_skill
from hostler.store import SessionRecord, Store
from hostler.text import compact_instructions

from . import compaction, typed_answers
from .items import Items
from .journal_writer import JournalWriter
from .live_provider import LiveProvider
from .provider_slot import ProviderSlot
from .steers import Steer
from .turn import Attempt, Turn


class Prompter:
    """Only the runner's task calls it."""

    def __init__(
        self, store: Store, session: SessionRecord, provider: ProviderSlot, journal: JournalWriter, items: Items
    ) -> None:
        self.handoffs = Handoffs(store, session, OF_ALL_SESSIONS.mask)
        self._store = store
        self._session = session
        self._provider = provider
        self._journal = journal
        self._items = items

    @property
    def _live(self) -> LiveProvider:
        assert self._provider.live
        return self._provider.live

    async def give_next_work(self, turn: Turn, attempt: Attempt) -> None:
        """Work that the provider began by itself goes first, then the prompt, then each steer that it did not take."""
        try:
            if self._provider.has_unprompted_work:
                self.start_work(turn, attempt, None)
            elif attempt.correction:
                self.start_work(turn, attempt, attempt.correction)
                attempt.correction = None
            elif attempt.has_prompt:
                steer = turn.steers.waiting[0]
                self.start_work(turn, attempt, self._prompt_of(steer.input, turn), steer)
            elif (instructions := compact_instructions(turn.input)) is not None:
                await self._start_compaction(turn, attempt, instructions)
            else:
                prompt = typed_answers.asking_for(turn.output_schema, self._prompt_of(turn.input_so_far, turn))
                self.start_work(turn, attempt, await self._first_prompt(turn, attempt, prompt), turn.steers.opening)
        except p.HostlerError as refusal:
            if refusal.data.type == "storage":
                raise
            turn.failure = sdk.ProviderError("other", refusal.message)

    def _prompt_of(self, input: list[p.Input], turn: Turn) -> sdk.Prompt:
        prompt = prompt_of(input, turn.spec)
        return prompt if self._live.command(prompt.command) else with_skill(prompt, turn.spec)

    async def _start_compaction(self, turn: Turn, attempt: Attempt, instructions: str) -> None:
        history = self._store.histories.get(self._session, turn.spec.provider.name)
        has_conversation, missed = history.state != "new" or history.fork_of, self.handoffs.missed_by(turn.spec)
        if not (has_conversation or missed):
            turn.failure = sdk.ProviderError("other", compaction.NOTHING_TO_COMPACT)
        elif has_conversation and self._live.capabilities.native_compact:
            attempt.has_prompt, attempt.is_busy, attempt.knows_all = True, True, not missed
            self._live.start_compaction(instructions)
        elif has_conversation and self._live.command("compact"):
            self.start_work(turn, attempt, await self._first_prompt(turn, attempt, prompt_of(turn.input, turn.spec)))
        else:
            attempt.is_summary = True
            prompt = compaction.summary_prompt(instructions)
            self.start_work(turn, attempt, await self._first_prompt(turn, attempt, prompt))

    async def _first_prompt(self, turn: Turn, attempt: Attempt, prompt: sdk.Prompt) -> sdk.Prompt:
        history = self._store.histories.get(self._session, turn.spec.provider.name)
        if transitions.prompted(history) != history:
            async with self._journal.transaction():
                self._store.histories.apply(self._session, turn.spec.provider.name, transitions.prompted)
        # The handoff is read from the store, and tells of this turn's earlier attempts too.
        await self._journal.commit()
        command = self._live.command(prompt.command)
        is_command = command is not None and not command.is_skill  # A skill always reaches the model.
        prompt, attempt.knows_all = self.handoffs.add_to(prompt, turn.spec, is_command=is_command)
        attempt.has_prompt = True
        return prompt

    def start_work(self, turn: Turn, attempt: Attempt, prompt: sdk.Prompt | None, steer: Steer | None = None) -> None:
        """`steer` is the one that `prompt` holds, if any."""
        attempt.is_busy = True
        turn.steers.withdraw_offers()
        turn.steers.as_prompt = steer
        attempt.retries.answering()
        self._items.last_message = ""
        if prompt:
            prompt = replace(prompt, output_schema=turn.output_schema)
            if steer:
                steer.offer = prompt
            self._live.start_prompt(prompt)
        else:
            self._live.start_unprompted_work()
        self.offer_steers(turn)

    def offer_steers(self, turn: Turn) -> None:
        if not (turn.attempt and turn.attempt.is_busy):
            return
        for steer in (steer for steer in turn.steers.waiting if steer.offer is None):
            try:
                steer.offer = self._prompt_of(steer.input, turn)
            except p.HostlerError:
                return  # The turn fails with the reason once the work in hand is done.
            self._live.steer(steer.offer)

    def resolve_steer(self, turn: Turn, prompt: sdk.Prompt, *, delivered: bool) -> None:
        if steer := turn.steers.offered_as(prompt):
            self._journal.add(turn.id, turn.steers.resolve(steer, delivered=delivered))

    def resolve_prompt(self, turn: Turn, *, delivered: bool) -> None:
        """If the prompt of the provider's present work is a steer that still waits."""
        if steer := turn.steers.as_prompt:
            self._journal.add(turn.id, turn.steers.resolve(steer, delivered=delivered))

    def model_answers(self, turn: Turn, attempt: Attempt) -> None:
        attempt.retries.answering()
        self.resolve_prompt(turn, delivered=True)

    def work_ended(self, turn: Turn) -> None:
        """After an interrupt the request may have been under way, and the next handoff repeats the prompt."""
        if turn.failure:
            turn.steers.as_prompt = None  # It waits on, for a fallback or the turn's end.
        else:
            self.resolve_prompt(turn, delivered=True)
