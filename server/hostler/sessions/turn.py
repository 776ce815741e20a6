"""One turn, from its first provider to its last: handoffs, lost continuations and fallbacks."""

import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Protocol

import trio

from hostler import protocol as p
from hostler import sdk
from hostler.agents import Choice
from hostler.context import archive_path

from .attempt import Attempt, Steers
from .handoff import BUDGET_BYTES, handoff
from .link import Link, Owner
from .plans import Plan, make_plan, override_of
from .prompts import prompt_of

_WORTH_A_FALLBACK = ("rate_limit", "overloaded", "auth")
_FALLBACK_SECONDS = 15 * 60


class Runner(Owner, Protocol):
    interrupt_seconds: float

    async def link_for(self, plan: Plan) -> Link: ...

    def follow(self, plan: Plan, reason: str = "") -> None: ...


class Turn:
    def __init__(self, runner: Runner, turn_id: str, plan: Plan, input: list[p.Input]) -> None:
        """With no input it is the turn of work that the provider began by itself."""
        self.id = turn_id
        self.input = input
        self.plan = plan
        self.steers = Steers()
        self.status: p.TurnStatus = "completed"
        self.error: p.TurnError | None = None
        self.usage: p.Usage | None = None
        self.checkpoint: str | None = None
        self.ending = False
        self.attempt: Attempt | None = None
        self.knows_all = False
        """The provider has been told of every earlier turn."""
        self._runner = runner
        self._store = runner.home.store
        self._own_work = not input
        self._scope = trio.CancelScope()
        self._interrupted = False

    def interrupt(self) -> None:
        self._interrupted = self.ending = True
        self._scope.cancel()

    def take(self, link: Link, report: sdk.Report) -> None:
        assert self.attempt
        if isinstance(report, sdk.Retry):
            self._runner.record(p.Notice(code="retrying", message=report.message))
            self.attempt.retrying(report)
        elif isinstance(report, sdk.Progress):
            self.progressed()
        elif isinstance(report, sdk.Checkpoint):
            self.checkpoint = report.mark
        elif isinstance(report, p.Usage):
            self.usage = _added(self.usage, report)
        elif isinstance(report, p.PlanUpdated):
            self.progressed()
            self._runner.record(report)
        else:
            self.progressed()
            link.items.take(self.id, report)  # type: ignore[arg-type]  # the link has taken the other kinds

    def progressed(self) -> None:
        """The model has answered, so its retries are over."""
        assert self.attempt
        self.attempt.progressed()

    async def work(self) -> None:
        """Returns with `status` set. It is called again for a steer that came as the turn was ending."""
        with trio.CancelScope() as self._scope:
            if self._interrupted:
                self._scope.cancel()
            try:
                await trio.lowlevel.checkpoint_if_cancelled()
                await self._try_each_choice()
                return
            except sdk.ProviderError as failure:
                self.status, self.error = "failed", failure.error
        if self.status != "failed":
            self.status = "interrupted"
        await self._abandon()

    async def _abandon(self) -> None:
        if attempt := self.attempt:
            self.ending = True
            self._runner.approvals.cancel_all(self.id)
            with trio.CancelScope(shield=True):
                await attempt.interrupt(self._runner.interrupt_seconds)
            attempt.link.items.close_all("interrupted")
            attempt.link.listener, self.attempt, self.ending = None, None, self._interrupted

    async def _try_each_choice(self) -> None:
        failures: list[tuple[str, p.TurnError]] = []
        tried: list[Choice] = []
        while True:
            tried.append(self.plan.choice)
            try:
                return await self._try_with_healing()
            except sdk.ProviderError as failure:
                started = self.attempt is not None
                failures.append((self.plan.label, self._advised(failure.error) if started else failure.error))
                await self._abandon()
                # A fallback that cannot even start gives way to the next.
                worth = failure.error.kind in _WORTH_A_FALLBACK or (self.plan.fallback is not None and not started)
                if not worth or not self._fall_back(failures, tried):
                    failure.error = _summary(failures)
                    raise

    async def _try_with_healing(self) -> None:
        try:
            await self._try()
        except sdk.ContinuationLost as lost:
            if not self.attempt:
                raise
            link = self.attempt.link
            await self._abandon()
            await link.close()
            link.lose(str(lost))
            await self._try()

    async def _try(self) -> None:
        if not self.attempt:
            link = await self._runner.link_for(self.plan)
            self.attempt, self.checkpoint, link.listener = Attempt(link, self.steers), None, self
            if link.capabilities.steering != self.plan.provider.capabilities.steering:
                self._store.turns.update(self._runner.session, self.id, steerable=link.capabilities.steering)
            if self._own_work and link.own_work:
                self._own_work = False
                self.knows_all = not self._handoff(BUDGET_BYTES)
                await self.attempt.finish_own_work(only_one=True)
            else:
                await self.attempt.finish_own_work()
                await self.attempt.run(self._first_prompt(link))
        while self.steers.waiting:
            await self.attempt.finish_own_work()
            if self.steers.waiting:
                await self.attempt.run(self._prompt(self.steers.give()))

    def _prompt(self, input: list[p.Input]) -> sdk.Prompt:
        try:
            return prompt_of(input, self.plan)
        except p.HostlerError as error:
            raise sdk.ProviderError("other", error.message) from None

    def _first_prompt(self, link: Link) -> sdk.Prompt:
        """The prompt with each steer that an earlier attempt took, after what this provider has missed."""
        session, provider = self._runner.session, self.plan.provider
        self._runner.recorder.flush()
        prompt = self._prompt([*self.input, *self.steers.given] or [p.TextInput(text="Go on.")])
        room = (provider.max_prompt_chars or 2**62) - len(prompt.joined)
        missed = self._handoff(min(BUDGET_BYTES, room))
        word = prompt.text.split(maxsplit=1)[0] if prompt.text.startswith("/") else ""
        is_command = link.capabilities.slash_commands and any(word[1:] == c.name for c in link.conversation.commands)
        # The handoff waits for the next prompt if this one leaves no room, or may never reach the model.
        self.knows_all = not missed or (not is_command and len(missed) + 2 <= room)
        if self._store.sessions.slot(session, provider.name).standing == "new":
            self._store.sessions.update_slot(session, provider.name, standing="tried", fork_of=None)
        if missed and self.knows_all:
            return replace(prompt, preamble="\n\n".join(filter(None, (missed, prompt.preamble))))
        return prompt

    def _handoff(self, budget: int) -> str:
        session = self._runner.session
        slot = self._store.sessions.slot(session, self.plan.provider.name)
        archive = archive_path(Path(self.plan.agent.folder), session.session_id)
        return handoff(self._store, session, slot, archive, budget)

    def _advised(self, error: p.TurnError) -> p.TurnError:
        slot = self._store.sessions.slot(self._runner.session, self.plan.provider.name)
        if error.kind not in ("context_window", "other") or slot.standing != "known":
            return error
        advice = "If the conversation's history is the cause, send /clear to go on without it."
        return error.model_copy(update={"message": f"{error.message.rstrip('. ')}. {advice}"})

    def _fall_back(self, failures: list[tuple[str, p.TurnError]], tried: list[Choice]) -> bool:
        home, agent = self._runner.home, self.plan.agent
        session = self._store.sessions.get(self._runner.session.session_id)
        label, error = failures[-1]
        for index in range(
            0 if self.plan.fallback is None else self.plan.fallback + 1, len(agent.config.fallbacks or ())
        ):
            try:
                plan = make_plan(home, agent, None, session.isolation, index)
                if plan.choice in tried:
                    continue
                plan.check()
                prompt_of([*self.input, *self.steers.given], plan)
            except p.HostlerError as refusal:
                failures.append((f"fallback {index + 1}", p.TurnError(kind="other", message=refusal.message)))
                continue
            until = session.fallback_until
            if self.plan.fallback is None:
                # After a switch during this turn, the fallback is for this turn alone.
                until = _reset_time(error) if override_of(session) == self.plan.override else None
            self._store.sessions.update(session, fallback=index, fallback_until=until)
            self.plan = plan
            self._runner.follow(plan, f"{label} failed ({error.kind}): {error.message}")
            return True
        if self.plan.fallback is not None:
            # With every choice out, the next turn may as well begin at the first.
            self._store.sessions.update(session, fallback=None, fallback_until=None)
        return False


def _reset_time(error: p.TurnError) -> float:
    return datetime.fromisoformat(error.resets_at).timestamp() if error.resets_at else time.time() + _FALLBACK_SECONDS


def _summary(failures: list[tuple[str, p.TurnError]]) -> p.TurnError:
    if len(failures) == 1:
        return failures[0][1]
    causes = "".join(f"\n- {label}: {error.message}" for label, error in failures)
    return failures[0][1].model_copy(update={"message": f"Each provider that was tried failed:{causes}"})


def _added(total: p.Usage | None, more: p.Usage) -> p.Usage:
    if total is None:
        return more
    costs = [usage.cost_usd for usage in (total, more) if usage.cost_usd is not None]
    return p.Usage(
        input_tokens=total.input_tokens + more.input_tokens,
        cached_input_tokens=total.cached_input_tokens + more.cached_input_tokens,
        output_tokens=total.output_tokens + more.output_tokens,
        cost_usd=sum(costs) if costs else None,
    )
