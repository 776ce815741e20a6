"""The one task that runs a session, and the only writer of its turns' state.

Each state in `states.py` has a step here, which returns the move to make. A step that waits calls `_receive`, which
handles whatever the provider and the mailbox have sent.
"""

import math
from collections.abc import Awaitable, Callable
from functools import partial

import trio

from hostler import protocol as p
from hostler import sdk
from hostler.agents import Agents
from hostler.agents.session_settings import limits_of
from hostler.history.archive import archive_turn, call_hook
from hostler.json_schemas import SchemaChecker
from hostler.launch.launcher import Launcher
from hostler.launch.spec import LaunchSpec, LaunchSpecs
from hostler.store import SessionRecord, Store, TurnRecord
from hostler.text import is_clear, is_host_command

from . import compaction, fallbacks, typed_answers
from .approvals import Approvals
from .commands import new_turn_id
from .items import Items
from .journal_writer import JournalWriter
from .limits import LimitWatch
from .live_provider import LiveProvider
from .messages import (
    CANCELLED,
    Exit,
    Launched,
    Message,
    ProviderEnded,
    Request,
    SteerAnswered,
    ToolCall,
    Wake,
    Withdrawn,
    WorkDone,
)
from .past_turns import PastTurns, sources_of
from .prompter import Prompter
from .provider_slot import ProviderSlot
from .reports import Reports
from .reverts import Reverts
from .snapshots import Snapshots
from .states import HALTING, NEEDS_PROVIDER, Move, State, next_state
from .steers import Steer, Steers
from .tool_calls import ToolCalls
from .turn import Attempt, Turn
from .turn_records import TurnRecords
from .turn_snapshots import TurnSnapshots

_INTERRUPT_SECONDS = 10
_SECONDS_WHEN_EXITING = 1.5


class Runner:
    """Whoever makes one holds the session's lock."""

    _tasks: trio.Nursery

    def __init__(
        self,
        session: SessionRecord,
        store: Store,
        agents: Agents,
        specs: LaunchSpecs,
        launcher: Launcher,
        snapshots: Snapshots,
        reverts: Reverts,
        schemas: SchemaChecker,
        hooks: trio.Nursery,
        idle_seconds: float,
        in_worker: bool,
    ) -> None:
        self._session = session
        self._store = store
        self._agents = agents
        self._specs = specs
        self._schemas = schemas
        self._hooks = hooks
        self._idle_seconds = idle_seconds
        self._in_worker = in_worker
        sender, self._inbox = trio.open_memory_channel[Message](math.inf)
        self.send = sender.send_nowait
        self._snapshots = TurnSnapshots(store, snapshots, reverts, self._record)
        self._journal = JournalWriter(store, session, self._snapshots.observe)
        self._items = Items(self._journal)
        self._approvals = Approvals(store, agents, session, self._journal)
        self._tool_calls = ToolCalls(store, session, self._journal)
        self._records = TurnRecords(store, session, self._journal)
        self._provider = ProviderSlot(store, session, launcher, self._journal, self._record, self.send)
        self._prompter = Prompter(store, session, self._provider, self._journal, self._items)
        self._reports = Reports(self._provider, self._prompter, self._journal, self._items)
        self._state = State.IDLE
        self._turn: Turn | None = None
        self._status: p.SessionStatus = "stopped"
        self._last_active = trio.current_time()
        self._interrupt_seconds: float = _INTERRUPT_SECONDS
        self._transcript_notice: p.Notice | None = None
        self._should_warm = True
        self._should_stop = False
        self._should_move = False
        """`detached` has changed, so the session belongs in another process."""

    async def run(self) -> None:
        async with sdk.background() as self._tasks:
            self._tasks.start_soon(self._wake_on_commands)
            self._set_status("starting")
            while self._state is not State.STOPPED:
                self._state = next_state(self._state, await self._step())
            await self._close_provider()
        self._set_status("stopped")
        await self._journal.commit()

    async def _step(self) -> Move:
        if self._turn is None:
            return await (self._wait_for_turn() if self._state is State.IDLE else self._prepare())
        steps = {
            State.CLEARING: self._clear,
            State.CONNECTING: self._connect,
            State.WORKING: self._work,
            State.CHECKING: self._check_answer,
            State.COMPACTING: self._go_on_from_summary,
            State.RECOVERING: self._recover,
            State.INTERRUPTING: self._interrupt,
            State.FINISHING: self._finish,
        }
        return await steps[self._state](self._turn)

    # The steps

    async def _wait_for_turn(self) -> Move:
        self._last_active = trio.current_time()
        while not self._should_stop:
            provider = self._provider
            has_work = provider.has_unprompted_work or provider.keep_alive or bool(self._approvals.pending)
            if self._should_move and not has_work:
                break
            if provider.exposes_git and not provider.has_unprompted_work:
                await self._close_exposing_provider()
                continue
            if provider.has_unprompted_work or self._records.next_queued():
                return Move.TURN_DUE
            if self._should_warm:
                await self._warm()
                continue
            self._set_status("starting" if provider.live and not provider.is_ready else "idle")
            may_end = not has_work and (provider.is_ready or (self._in_worker and not provider.live))
            end_at = self._last_active + self._idle_seconds if may_end else math.inf
            if trio.current_time() < end_at:
                await self._receive(end_at)
            elif self._in_worker:
                break
            else:
                await self._close_provider()
        return Move.STOP

    async def _prepare(self) -> Move:
        upgrade = self._store.database.upgrade
        if self._in_worker and not self._provider.has_unprompted_work and upgrade.is_waiting():
            # A newer release waits to migrate the store. If it does, the transaction fails and ends this runner.
            await self._receive_during(upgrade.over, until_stop=True)
            async with self._journal.transaction():
                return Move.WITHDRAWN
        queued = None
        if not self._provider.has_unprompted_work:
            if (queued := self._records.next_queued()) is None:
                return Move.WITHDRAWN  # Another server has just interrupted it.
            self._should_warm = False
        try:
            turn = self._new_turn(queued)
        except p.HostlerError as refusal:
            if queued is None or refusal.data.type == "storage":
                raise
            async with self._journal.transaction():
                self._records.end_queued(queued.turn_id, p.TurnError(kind="other", message=refusal.message))
            return Move.WITHDRAWN
        if turn.input:
            await self._add_past_turns(turn.spec)
        if not is_clear(turn.input):
            await self._receive_during(partial(self._snapshots.begin, turn.id, turn.spec), until_stop=True)
        async with self._journal.transaction():
            self._apply_commands()
            if not self._is_still_due(turn):
                return Move.WITHDRAWN
            self._begin(turn)
        return Move.BEGAN_CLEAR if is_clear(turn.input) else Move.BEGAN

    async def _clear(self, turn: Turn) -> Move:
        await self._end_conversation(turn.spec)
        async with self._journal.transaction():
            self._records.cleared(turn)
            self._end(turn, [])
        self._should_warm = True
        return Move.ENDED

    async def _connect(self, turn: Turn) -> Move:
        is_unprompted = not turn.input and self._provider.has_unprompted_work and not turn.failed_choices
        is_new_process = not is_unprompted and not self._provider.serves(turn.spec)
        if is_new_process and not turn.is_interrupted:
            await self._start_provider(turn.spec)
            turn.failure = None  # The end of the provider that was replaced is no failure of this turn.
        while not (turn.is_interrupted or turn.failure or self._provider.is_ready):
            await self._receive()
        if turn.is_interrupted or turn.failure:
            return Move.INTERRUPTED if turn.is_interrupted else Move.FAILED
        if reason := turn.spec.why_unfit(self._live.capabilities):
            turn.failure = sdk.ProviderError("other", reason)
            return Move.FAILED
        if is_new_process and self._store.histories.get(self._session, turn.spec.provider.name).state == "new":
            turn.attempt = None  # A steer or a correction would mean nothing to a new conversation.
        if turn.attempt is None:
            turn.attempt = Attempt(has_prompt=is_unprompted)
            if is_unprompted:
                turn.attempt.knows_all = not self._prompter.handoffs.missed_by(turn.spec)
                self._prompter.start_work(turn, turn.attempt, None)
            steerable = bool(self._live.capabilities.steering)
            if steerable != bool(turn.spec.provider.capabilities.steering) and not is_host_command(turn.input):
                async with self._journal.transaction():
                    self._records.set_steerable(turn, steerable)
        return Move.PROVIDER_READY

    async def _work(self, turn: Turn) -> Move:
        attempt = turn.attempt
        assert attempt
        has_fallback = bool(turn.spec.agent.config.fallbacks)
        while not (turn.is_interrupted or turn.failure):
            if not attempt.is_busy:
                if attempt.has_prompt and not (attempt.correction or turn.steers.waiting):
                    if attempt.is_summary:
                        return Move.SUMMARISED
                    return Move.ANSWERED if turn.output_schema is None else Move.ANSWERED_FOR_SCHEMA
                await self._prompter.give_next_work(turn, attempt)
            elif trio.current_time() < (deadline := attempt.retries.deadline(has_fallback=has_fallback)):
                await self._receive(deadline)
            elif has_fallback and not (await self._next_fallback(turn))[0]:
                has_fallback = False
            else:
                turn.failure = attempt.retries.failure()
        return Move.INTERRUPTED if turn.is_interrupted else Move.FAILED

    async def _check_answer(self, turn: Turn) -> Move:
        assert turn.attempt and turn.output_schema is not None
        self._items.close_messages()
        turn.output, fault = await typed_answers.check(self._items.last_message, turn.output_schema, self._schemas)
        if fault is None:
            return Move.ANSWERED
        if turn.corrections == typed_answers.MAX_CORRECTIONS:
            turn.failure = sdk.ProviderError("invalid_output", f"The answer could not be used. {fault}")
            return Move.FAILED
        self._record(p.Notice(code="output_rejected", message=f"The answer could not be used. {fault}"))
        turn.corrections += 1
        turn.attempt.correction = typed_answers.correction(fault)
        return Move.TRY_AGAIN

    async def _go_on_from_summary(self, turn: Turn) -> Move:
        self._items.close_all("completed")
        if not self._items.last_message.strip():
            turn.failure = sdk.ProviderError("invalid_output", compaction.NO_SUMMARY)
            return Move.FAILED
        turn.attempt = None
        await self._end_conversation(turn.spec)
        async with self._journal.transaction():
            self._records.summarised(turn)
        self._should_warm = True
        return Move.ANSWERED

    async def _recover(self, turn: Turn) -> Move:
        failure, had_started, spec = turn.failure, turn.attempt is not None, turn.spec
        assert failure
        await self._halt(turn)
        turn.failure = None
        if had_started and isinstance(failure, sdk.ContinuationLost) and spec.choice not in turn.renewed_choices:
            turn.renewed_choices.append(spec.choice)
            await self._close_provider()
            await self._provider.lose_continuation(spec, failure)
            return Move.TRY_AGAIN
        error = failure.error
        if error.kind in ("auth", "rate_limit"):
            self._provider.retire()
        if had_started and self._store.histories.get(self._session, spec.provider.name).state == "known":
            error = fallbacks.with_advice_to_clear(error)
        turn.earlier_failures.append(fallbacks.Failure(spec.label, error))
        turn.failed_choices.append(spec.choice)
        # A fallback that cannot even start gives way to the next.
        could_not_start = spec.fallback is not None and not had_started and error.kind not in fallbacks.FINAL_KINDS
        if error.kind in fallbacks.FALLBACK_KINDS or could_not_start:
            fallback, skipped = await self._next_fallback(turn)
            turn.earlier_failures += skipped
            async with self._journal.transaction():
                self._records.record_fallback(turn, fallback, error)
            if fallback:
                turn.spec = fallback
                return Move.TRY_AGAIN
        turn.status, turn.error = "failed", fallbacks.summary(turn.earlier_failures)
        return Move.GAVE_UP

    async def _interrupt(self, turn: Turn) -> Move:
        await self._halt(turn)
        turn.status = "interrupted"
        return Move.HALTED

    async def _finish(self, turn: Turn) -> Move:
        changed_paths: list[str] = []

        async def snapshot() -> None:
            changed_paths.extend(await self._snapshots.end())

        if turn.spec.isolation:
            await self._receive_during(self._provider.check_git)
            if self._provider.exposes_git:
                await self._close_exposing_provider()
        await self._receive_during(snapshot)
        async with self._journal.transaction():
            self._apply_commands()
            if turn.status == "completed" and turn.steers.waiting:
                return Move.STEERED
            self._snapshots.record_end()
            self._end(turn, changed_paths)
        exchange = archive_turn(self._store, self._session, turn.id, turn.spec.agent, turn.spec.provider.name)
        if turn.spec.provider.capabilities.exchange_hook:
            self._hooks.start_soon(call_hook, turn.spec, exchange)
        return Move.ENDED

    # A turn's start and end

    def _new_turn(self, queued: TurnRecord | None) -> Turn:
        if queued is None:
            session = self._records.session()
            limits = limits_of(self._agents.read(session.agent_id).config, session)
            return Turn(new_turn_id(), [], self._live.spec, LimitWatch(limits))
        spec, prompt = self._current_spec(), self._store.event(self._session, queued.first_seq, p.UserMessage)
        steers = Steers(Steer(queued.first_seq, prompt.input) if prompt.steer else None)
        return Turn(queued.turn_id, prompt.input, spec, LimitWatch(spec.limits), prompt.output_schema, steers)

    def _is_still_due(self, turn: Turn) -> bool:
        """During the snapshot the provider may have begun work, which goes first, or the user may have acted."""
        if self._should_stop:
            return False
        if not turn.input:
            return self._provider.has_unprompted_work
        was_switched = self._should_warm
        return not self._provider.has_unprompted_work and not was_switched and self._records.is_queued(turn.id)

    def _begin(self, turn: Turn) -> None:
        self._turn = turn
        turn.limits.start(trio.current_time())
        provider = self._live if self._provider.serves(turn.spec) else turn.spec.provider
        self._records.begin(turn, steerable=provider.capabilities.steering and not is_host_command(turn.input))
        self._set_status("running")
        if turn.input:
            self._records.record_provider(turn.spec, turn.id)
        if not is_clear(turn.input):
            self._snapshots.record_start(self._tasks)

    def _end(self, turn: Turn, changed_paths: list[str]) -> None:
        unanswered = self._approvals.close_all(turn.id)
        self._tool_calls.cancel_all(turn.id)
        if turn.attempt:
            self._items.close_all("completed")
            self._records.answered(turn, turn.attempt)
        end = p.TurnCompleted(
            status=turn.status,
            usage=turn.usage,
            error=turn.error,
            output=turn.output if turn.status == "completed" else None,
            changed_paths=changed_paths or None,
        )
        self._record(end)
        self._turn = None
        for request in unanswered:
            # Background work outlives the turn, and still waits for its answer.
            if request.ask.background and self._provider.live and not turn.is_interrupted:
                self._on_request(request)
            else:
                request.reply(CANCELLED)
        if not self._should_stop and not self._records.next_queued():
            self._set_status("idle")

    # The provider

    @property
    def _live(self) -> LiveProvider:
        assert self._provider.live
        return self._provider.live

    def _current_spec(self) -> LaunchSpec:
        return self._specs.current(self._records.session())

    async def _warm(self) -> None:
        self._should_warm = False
        try:
            spec = self._current_spec()
        except p.HostlerError as error:
            self._record(p.Notice(code="provider_failed", message=error.message))
            return
        await self._add_past_turns(spec)
        async with self._journal.transaction():
            self._apply_commands()  # After another switch, recording `spec` would take that switch back.
            if self._should_stop or self._should_warm:
                return
            self._records.record_provider(spec, None)
        await self._start_provider(spec)
        self._tasks.start_soon(self._snapshots.warm, spec)

    async def _add_past_turns(self, spec: LaunchSpec) -> None:
        if not (sources := sources_of(self._store, self._agents, spec)):
            return
        await self._journal.commit()
        past = PastTurns(self._store, self._session, spec.agent)

        async def add() -> None:
            for source in sources:
                if (notice := await past.add_from(source)) and notice != self._transcript_notice:
                    self._transcript_notice = notice
                    self._record(notice)

        await self._receive_during(add, until_stop=True)
        if past.has_added:
            self._provider.retire()  # A running CLI has not read those turns.

    async def _end_conversation(self, spec: LaunchSpec) -> None:
        await self._close_provider()
        if continuation := self._store.histories.get(self._session, spec.provider.name).continuation:
            await self._agents.forget_conversation(self._session.agent_id, spec.provider, continuation)

    async def _start_provider(self, spec: LaunchSpec) -> None:
        if not self._provider.serves(spec):
            await self._close_provider()
            await self._provider.start(spec, self._tasks)

    async def _close_provider(self) -> None:
        while live := self._provider.live:
            live.close()
            await self._receive()

    async def _close_exposing_provider(self) -> None:
        """Until its sandbox has ended, a command left in the background could arm a new repository again."""
        self._provider.retire()
        await self._close_provider()

    async def _halt(self, turn: Turn) -> None:
        """Brings the provider to rest and ends its attempt."""
        if (attempt := turn.attempt) is None:
            return
        if attempt.is_busy:
            self._live.interrupt(self._interrupt_seconds)
        self._approvals.cancel_all(turn.id)
        self._tool_calls.cancel_all(turn.id)
        while attempt.is_busy or (self._provider.live and self._live.is_closing):
            await self._receive()
        self._items.close_all("interrupted")
        turn.attempt = None

    async def _next_fallback(self, turn: Turn) -> tuple[LaunchSpec | None, list[fallbacks.Failure]]:
        session = self._records.session()
        return await fallbacks.next_fallback(self._specs, session, turn.spec, turn.failed_choices, turn.input_so_far)

    # Messages

    async def _wake_on_commands(self) -> None:
        while True:
            posted = self._store.mailbox.next_command(self._session.key)
            # In a store that has replaced a damaged one, the key may be another session's.
            self._store.sessions.get(self._session.session_id)
            # The event is also set when a server ends, and its client may owe the answer to a tool call.
            if self._store.mailbox.has_commands(self._session.key) or self._tool_calls.pending:
                self.send(Wake())
            await posted.wait()

    async def _receive(self, deadline: float = math.inf) -> None:
        """Waits for a message, but not past `deadline`, and handles those that have come, up to the work's end."""
        if trio.current_time() >= self._journal.commit_at:
            await self._journal.commit()
        limited = self._turn if self._state in NEEDS_PROVIDER else None
        if limited and not limited.failure:
            deadline = min(deadline, limited.limits.deadline)
        message = None
        with trio.move_on_at(min(deadline, self._journal.commit_at)):
            message = await self._inbox.receive()
        # The deadline may have passed during the commit, with messages waiting that came in time.
        message = message or self._next_message()
        while message is not None:
            await self._handle(message)
            # What follows the work's end, such as the CLI's exit, does not change its outcome.
            message = None if isinstance(message, WorkDone) else self._next_message()
        if self._turn:
            self._set_status("running")
            self._check_limits(self._turn)

    def _next_message(self) -> Message | None:
        try:
            return self._inbox.receive_nowait()
        except trio.WouldBlock:
            return None

    def _check_limits(self, turn: Turn) -> None:
        now = trio.current_time()
        turn.limits.set_waiting(bool(self._approvals.pending), now)
        if self._state in NEEDS_PROVIDER and (limit := turn.limits.exceeded(turn.usage, now)):
            turn.failure = sdk.ProviderError("limit", f"The turn passed its limit of {limit}.")

    async def _receive_during(self, work: Callable[[], Awaitable[None]], *, until_stop: bool = False) -> None:
        done = trio.Event()

        async def work_and_wake() -> None:
            await work()
            done.set()
            self.send(Wake())

        async with sdk.background() as tasks:
            tasks.start_soon(work_and_wake)
            while not done.is_set() and not (until_stop and self._should_stop):
                await self._receive()

    async def _handle(self, message: Message) -> None:
        turn = self._turn
        match message:
            case p.MessageDelta() | p.ToolOutput() | p.ReasoningDelta():
                self._reports.take_item_event(turn, message)
                return
            case Wake():
                if self._store.mailbox.has_commands(self._session.key):
                    if self._approvals.pending:
                        await self._snapshots.before_answer()
                    async with self._journal.transaction():
                        self._apply_commands()
                self._tool_calls.fail_abandoned()
            case Exit():
                await self._on_exit()
            case Launched(prepared):
                self._journal.secrets.learn(prepared.launch.env, prepared.api_key, prepared.launch.mcp_servers)
                self._provider.launched(prepared.launch)
            case p.ProviderStarted():
                self._provider.started(message)
            case sdk.Continuation():
                await self._provider.save_continuation(message.id)
            case sdk.KeepAlive():
                self._provider.keep_alive = message.on
            case Request():
                self._on_request(message)
            case ToolCall():
                self._on_tool_call(message)
            case Withdrawn(request):
                self._approvals.withdraw(request)
                self._tool_calls.withdraw(request)
            case SteerAnswered(prompt, delivered):
                assert turn
                self._prompter.resolve_steer(turn, prompt, delivered=delivered)
            case WorkDone(failure):
                assert turn and turn.attempt
                turn.attempt.is_busy, turn.failure = False, turn.failure or failure
                self._prompter.work_ended(turn)
            case ProviderEnded(failure):
                await self._on_provider_end(failure)
            case _:
                self._reports.take(turn, message)
                return
        self._last_active = trio.current_time()

    def _apply_commands(self) -> None:
        for command in self._store.mailbox.take_commands(self._session.key):
            turn = self._turn if self._turn and self._turn.id == command.turn_id else None
            if command.type == "stop":
                self._stop()
            elif command.type == "switch":
                self._should_warm = True
                self._should_move = self._records.session().detached != self._in_worker
                self._warn_of_late_mode()
            elif command.type == "answer":
                resolved = self._store.event(self._session, command.seq, p.ApprovalResolved)
                self._snapshots.observe(resolved)
                self._approvals.settle(resolved)
            elif command.type == "rules" and self._provider.live:
                self._approvals.allow_covered(self._live.spec)
            elif command.type == "tool_answer":
                self._tool_calls.settle(self._store.event(self._session, command.seq, p.ToolResolved))
            elif command.type == "interrupt" and turn:
                turn.is_interrupted = True
            elif command.type == "steer" and turn:
                message = self._store.event(self._session, command.seq, p.UserMessage)
                turn.steers.waiting.append(Steer(command.seq, message.input))
                self._prompter.offer_steers(turn)

    def _warn_of_late_mode(self) -> None:
        turn = self._turn
        if turn and not turn.has_late_mode and (notice := self._approvals.late_mode_notice(turn.spec)):
            turn.has_late_mode = True
            self._record(notice)

    def _stop(self) -> None:
        """Ends the running turn. Queued turns stay for the next runner."""
        self._should_stop = True
        if self._turn:
            self._turn.is_interrupted = True

    async def _on_exit(self) -> None:
        self._stop()
        self._interrupt_seconds = _SECONDS_WHEN_EXITING
        self._snapshots.hurry(_SECONDS_WHEN_EXITING)
        # A prompt that was about to start is, to its sender, the running turn. A detached session's waits for a worker.
        if not self._turn and not self._records.session().detached and (queued := self._records.next_queued()):
            async with self._journal.transaction():
                self._records.end_queued(queued.turn_id)

    def _on_request(self, request: Request) -> None:
        turn, ask = self._turn if self._turn and self._turn.attempt else None, request.ask
        item_id = ask.item_id and self._items.public_id(ask.item_id)
        if turn and turn.attempt:
            self._prompter.model_answers(turn, turn.attempt)
            if item_id:
                turn.limits.count_tool_call(item_id)
            self._check_limits(turn)
        if turn and self._is_ending(turn):
            self._live.interrupt(self._interrupt_seconds)  # Before the answer, which would let it go on.
            request.reply(CANCELLED)
        else:
            self._approvals.ask(request, self._live.spec, turn.id if turn else None, item_id)

    def _on_tool_call(self, call: ToolCall) -> None:
        turn = self._turn if self._turn and self._turn.attempt else None
        turn_id = turn.id if turn else None
        if turn:
            self._check_limits(turn)
        if turn and self._is_ending(turn):
            call.reply(p.ToolResolved(call_id="", error="The turn is ending."))
        elif refusal := self._approvals.refusal_of(call, self._live.spec, turn_id):
            call.reply(p.ToolResolved(call_id="", error=refusal))
        else:
            self._tool_calls.request(call, turn_id)

    def _is_ending(self, turn: Turn) -> bool:
        return turn.is_interrupted or turn.failure is not None or self._state in HALTING

    async def _on_provider_end(self, failure: sdk.ProviderError | None) -> None:
        turn = self._turn
        self._approvals.cancel_all(None)
        await self._provider.ended(failure, self._tasks)
        if turn and turn.attempt:
            turn.attempt.is_busy = False
        if self._provider.live or failure is None or self._state in HALTING:
            return
        if turn and self._state in NEEDS_PROVIDER:
            turn.failure = turn.failure or failure
        else:
            error = failure.error
            self._record(
                p.Notice(code="provider_failed", message=error.message, detail=error.detail or error.stderr_tail)
            )

    def _record(self, event: p.Event) -> None:
        self._journal.add(self._turn.id if self._turn else None, event)

    def _set_status(self, status: p.SessionStatus) -> None:
        status = "waiting" if self._approvals.pending else status
        if status != self._status:
            self._status = status
            self._journal.add(None, p.StatusChanged(status=status))
