"""The one task that runs a session: it takes turns off the queue and owns the provider."""

import math
import time
from contextlib import suppress

import trio

from hostler import protocol as p
from hostler import sdk
from hostler.store import SessionRecord, TurnRecord

from .approvals import Approvals
from .changes import ChangeTracker
from .exchanges import archive_turn, call_hook
from .home import Home
from .intake import new_turn_id
from .link import Link
from .plans import Plan, current_plan
from .prompts import is_clear
from .recorder import Recorder
from .turn import Turn

_HURRIED_SECONDS = 1.5


class Runner:
    """Whoever makes one holds the session's lock."""

    def __init__(self, home: Home, session: SessionRecord) -> None:
        self.home = home
        self.session = session
        self.recorder = Recorder(home.store, session)
        self.approvals = Approvals(home.store, session, self.recorder, self.wake)
        self.interrupt_seconds = 10.0
        self._store = home.store
        self._changes = ChangeTracker(home, session.session_id, self.record)
        self._link: Link | None = None
        self._turn: Turn | None = None
        self._status: p.SessionStatus = "stopped"
        self._woken = trio.Event()
        self._rewarm = True
        self._stopping = False
        self._preparing = trio.CancelScope()

    @property
    def _turn_id(self) -> str | None:
        return self._turn.id if self._turn else None

    async def run(self) -> None:
        async with sdk.background() as self._tasks:
            self._tasks.start_soon(self.recorder.keep_flushing)
            self._tasks.start_soon(self._take_commands)
            try:
                await self._serve()
            finally:
                await self._close_link()
        self._set_status("stopped")
        self.recorder.flush()

    def stop(self, *, exiting: bool = False) -> None:
        """Ends the running turn. Queued ones stay for the next runner."""
        self._stopping = True
        self._preparing.cancel()
        if exiting:
            self.interrupt_seconds = _HURRIED_SECONDS
            self._changes.hurry(_HURRIED_SECONDS)
            with suppress(p.HostlerError), self._store.atomic():
                # A prompt that was about to start is, to its sender, the running turn.
                for about_to_start in [] if self._turn_id else self._store.turns.queued(self.session)[:1]:
                    self._store.record(self.session, about_to_start.turn_id, p.TurnCompleted(status="interrupted"))
        if self._turn:
            self._turn.interrupt()
        self.wake()

    def record(self, event: p.Event) -> None:
        self.recorder.add(self._turn_id, event)

    def wake(self) -> None:
        self._woken.set()
        if self._turn_id:
            self._set_status("running")

    async def link_for(self, plan: Plan) -> Link:
        link = await self._start_link(plan)
        with link.depended_on():
            await link.ready.wait()
        return link

    def follow(self, plan: Plan, reason: str = "") -> None:
        """Brings the session's record in line with what is about to run."""
        session = self._store.sessions.get(self.session.session_id)
        fields = {"provider": plan.provider.name, "model": plan.choice.model, "workspace": str(plan.workspace)}
        if reason or session.provider != plan.provider.name or session.fallback != plan.fallback:
            self.record(p.Notice(code="provider_switched", message=f"Going on with {plan.label}. {reason}".strip()))
        if {**vars(session), **fields, "fallback": plan.fallback} != vars(session):
            self._store.sessions.update(session, **fields, fallback=plan.fallback)

    async def _serve(self) -> None:
        self._set_status("starting")
        idle_since = trio.current_time()
        while not self._stopping:
            self._woken = trio.Event()
            link = self._link
            if self._has_own_work():
                await self._run_turn(None)
            elif queued := self._store.turns.queued(self.session):
                await self._run_turn(queued[0])
            elif self._rewarm:
                await self._warm()
            elif link and link.ended.is_set():
                self._report_loss(link)
            else:
                self._set_status("starting" if link and not link.ready.is_set() else "idle")
                may_stop = link and link.ready.is_set() and not link.keep_alive and not self.approvals.pending
                with trio.move_on_at(idle_since + self.home.timeouts.idle if may_stop else math.inf) as idle:
                    await self._woken.wait()
                if idle.cancelled_caught:
                    await self._close_link()
            idle_since = trio.current_time()

    def _has_own_work(self) -> bool:
        return bool(self._link and self._link.own_work and not self._link.ended.is_set())

    async def _take_commands(self) -> None:
        while True:
            bell = self._store.mailbox.command_bell(self.session.key)
            # In a store that has replaced a damaged one, the key may be another session's.
            self._store.sessions.get(self.session.session_id)
            self._obey()
            await bell.wait()

    def _obey(self) -> None:
        for command in self._store.mailbox.take_commands(self.session.key):
            turn = self._turn if self._turn_id == command.turn_id else None
            if command.type == "stop":
                self.stop()
            elif command.type == "answer":
                self.approvals.settle(self._store.entry(self.session, command.seq).event)
            elif command.type == "interrupt" and turn:
                turn.interrupt()
            elif command.type == "steer" and turn:
                turn.steers.add(self._store.entry(self.session, command.seq).event.input)
            elif command.type == "switch":
                self._rewarm = True
            self.wake()

    def _set_status(self, status: p.SessionStatus) -> None:
        if (status := "waiting" if self.approvals.pending else status) != self._status:
            self._status = status
            self.recorder.add(None, p.StatusChanged(status=status))

    def _plan(self) -> Plan:
        return current_plan(self.home, self._store.sessions.get(self.session.session_id))

    async def _warm(self) -> None:
        self._rewarm = False
        try:
            plan = self._plan()
        except p.HostlerError as error:
            self.record(p.Notice(code="provider_failed", message=error.message))
            return
        self.follow(plan)
        await self._start_link(plan)
        self._tasks.start_soon(self._changes.snapshot, plan.workspace)

    async def _start_link(self, plan: Plan) -> Link:
        if not self._link or self._link.plan != plan or self._link.scope.cancel_called or self._link.ended.is_set():
            await self._close_link()
            self._link = Link(self, plan)
            self._tasks.start_soon(self._link.hold)
        return self._link

    async def _close_link(self) -> None:
        link, self._link = self._link, None
        if link:
            await link.close()

    def _report_loss(self, link: Link) -> None:
        self._link = None
        if isinstance(link.failure, sdk.ProviderError):
            error = link.failure.error
            message = f"{error.message}\n{error.stderr_tail or ''}".strip()
            self.record(p.Notice(code="provider_failed", message=message))

    async def _run_turn(self, queued: TurnRecord | None) -> None:
        self._rewarm = False
        input: list[p.Input] = self._store.entry(self.session, queued.first_seq).event.input if queued else []
        try:
            plan = self._link.plan if self._link and not queued else self._plan()
        except p.HostlerError as error:
            if not queued or error.data.type == "storage":
                raise
            return self._refuse(queued, error)
        before = None
        with trio.CancelScope() as self._preparing:
            before = await self._changes.snapshot(plan.workspace)
        # During the snapshot the provider may have begun work, which goes first, or have died in it.
        if self._stopping or self._has_own_work() != (queued is None):
            return None
        if turn := self._begin(queued, plan, input, before):
            await (self._clear(turn) if is_clear(input) else self._work(turn, before))
        return None

    def _refuse(self, queued: TurnRecord, error: p.HostlerError) -> None:
        with self._store.atomic():
            if self._store.turns.get(self.session, queued.turn_id).state == "queued":
                failure = p.TurnError(kind="other", message=error.message)
                self._store.record(self.session, queued.turn_id, p.TurnCompleted(status="failed", error=failure))

    def _begin(self, queued: TurnRecord | None, plan: Plan, input: list[p.Input], before: str | None) -> Turn | None:
        with self._store.atomic():
            self._obey()
            # The prompt may have been interrupted, or the session switched, during the snapshot.
            if self._stopping or (queued and self._rewarm):
                return None
            if queued and self._store.turns.get(self.session, queued.turn_id).state != "queued":
                return None
            turn_id = queued.turn_id if queued else new_turn_id()
            if not queued:
                self.recorder.flush()
                first_seq = self._store.mailbox.last_seq(self.session.key) + 1
                self._store.turns.add(session=self.session.key, turn_id=turn_id, state="queued", first_seq=first_seq)
            self._turn = Turn(self, turn_id, plan, input)
            self.record(p.TurnStarted(provider=plan.provider.name))
            self._set_status("running")
            if queued:
                self.follow(plan)
            self.recorder.flush()
            capabilities = self._link.capabilities if self._link and self._link.plan == plan else None
            self._store.turns.update(
                self.session,
                turn_id,
                steerable=(capabilities or plan.provider.capabilities).steering and not is_clear(input),
                workspace=str(plan.workspace),
                started_at=time.time(),
                snapshot_owner=self.session.session_id,
                tree_before=before,
            )
        return self._turn

    async def _work(self, turn: Turn, before: str | None) -> None:
        while True:
            await turn.work()
            after, changed = await self._changes.since(before, turn.plan.workspace)
            with self._store.atomic():
                self._obey()
                if turn.status == "completed" and turn.steers.waiting:
                    continue
                self._store.turns.update(self.session, turn.id, tree_after=after)
                self._end(turn, changed)
            break
        if turn.error and self._link and self._link.ended.is_set():
            self._link = None
        exchange = archive_turn(self._store, self.session, turn.id, turn.plan.agent, turn.plan.provider.name)
        if turn.plan.provider.capabilities.exchange_hook:
            self.home.tasks.start_soon(call_hook, turn.plan, exchange)

    async def _clear(self, turn: Turn) -> None:
        await self._close_link()
        provider, agent = turn.plan.provider, self.home.agents.read(self.session.agent_id)
        with self._store.atomic():
            continuation = self._store.sessions.slot(self.session, provider.name).continuation
            if continuation and provider.name == agent.config.provider:
                with suppress(p.HostlerError):
                    own = self.home.agents.resolve(agent.config, None).config
                    old, new = (one.model_dump(mode="json") for one in (own, provider.cleared(own, continuation)))
                    if changed := {name: value for name, value in new.items() if value != old[name]}:
                        self.home.agents.update(agent.agent_id, {"provider_config": changed})
            self._store.sessions.drop_continuation(self.session, provider.name)
            self._store.turns.update(self.session, turn.id, cleared=True, tree_before="", tree_after="")
            self.record(p.Notice(code="context_cleared", message=f"{provider.title} begins a new conversation."))
            self._end(turn, [])
        self._rewarm = True

    def _end(self, turn: Turn, changed: list[str]) -> None:
        self.approvals.cancel_all(turn.id)
        if turn.attempt:
            link, name = turn.attempt.link, turn.plan.provider.name
            link.items.close_all("completed")
            link.listener = None
            self._store.sessions.update_slot(self.session, name, standing="known")
            if turn.knows_all:
                start_seq = self._store.turns.get(self.session, turn.id).start_seq
                self._store.sessions.update_slot(self.session, name, seen=start_seq)
                marks = {"continuation": link.continuation, "checkpoint": turn.checkpoint}
                self._store.turns.update(self.session, turn.id, provider=name, **marks)
        self.record(
            p.TurnCompleted(status=turn.status, usage=turn.usage, error=turn.error, changed_paths=changed or None)
        )
        self._turn = None
        if not self._stopping and not self._store.turns.queued(self.session):
            self._set_status("idle")
        self.recorder.flush()
