"""What a provider's reports do to the journal and to the running turn."""

import trio

from hostler import protocol as p
from hostler import sdk

from .items import ItemEvent, Items
from .journal_writer import JournalWriter
from .prompter import Prompter
from .provider_slot import ProviderSlot
from .truncate import cut_payload
from .turn import Turn


class Reports:
    """Only the runner's task calls it."""

    def __init__(self, provider: ProviderSlot, prompter: Prompter, journal: JournalWriter, items: Items) -> None:
        self._provider = provider
        self._prompter = prompter
        self._journal = journal
        self._items = items

    def take(self, turn: Turn | None, report: sdk.Report) -> None:
        turn_id = turn.id if turn else None
        if isinstance(report, p.ProviderEvent):
            self._journal.add(turn_id, report.model_copy(update={"payload": cut_payload(report.payload)}))
        elif isinstance(report, p.LimitsUpdated):
            self._provider.limits_updated(report)
        elif isinstance(report, p.Notice | p.FileMade):
            self._journal.add(turn_id, report)
            if turn and report.type == "notice" and report.code == "prompt_blocked":
                self._prompter.resolve_prompt(turn, delivered=False)
        elif isinstance(report, ItemEvent):
            self.take_item_event(turn, report)
        elif turn is None or turn.attempt is None:
            return
        elif isinstance(report, sdk.Delivered):
            self._prompter.resolve_steer(turn, report.prompt, delivered=True)
        elif isinstance(report, sdk.Retry):
            self._journal.add(turn_id, p.Notice(code="retrying", message=report.message))
            turn.attempt.retries.retrying(report, trio.current_time())
        elif isinstance(report, sdk.Checkpoint):
            turn.attempt.checkpoint = report.mark
        elif isinstance(report, p.Usage):
            turn.usage = report.plus(turn.usage)
        elif isinstance(report, p.PlanUpdated):
            self._prompter.model_answers(turn, turn.attempt)
            self._journal.add(turn_id, report)
        elif isinstance(report, sdk.Progress):
            self._prompter.model_answers(turn, turn.attempt)

    def take_item_event(self, turn: Turn | None, event: ItemEvent) -> None:
        if turn and turn.attempt:
            self._prompter.model_answers(turn, turn.attempt)
            self._items.take(turn.id, event)
            if isinstance(event, p.ToolStarted):
                turn.limits.count_tool_call(self._items.public_id(event.item_id))
        elif isinstance(event, p.ToolOutput):
            self._items.take_output(event)
