"""One life of a provider in one session: starts it, holds it open, and is the host that it reports to."""

import logging
import math
from collections import deque
from collections.abc import Awaitable, Callable, Hashable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import trio

from hostler import protocol as p
from hostler import sdk
from hostler.context import keep_transcript
from hostler.isolation import Access
from hostler.sdk.process import started_children
from hostler.store import SessionRecord

from .approvals import CANCELLED, Approvals
from .bounds import cut_payload
from .home import Home
from .items import Items
from .launching import api_of, gateway_for, prepare
from .plans import Plan
from .recorder import Recorder
from .runtimes import Held

log = logging.getLogger(__name__)
T = TypeVar("T")


class Listener(Protocol):
    """The turn that a provider's reports belong to."""

    id: str
    ending: bool

    def take(self, link: "Link", report: sdk.Report) -> None: ...

    def progressed(self) -> None: ...


class Owner(Protocol):
    """The session's runner."""

    home: Home
    session: SessionRecord
    recorder: Recorder
    approvals: Approvals

    def record(self, event: p.Event) -> None: ...

    def wake(self) -> None: ...


@dataclass
class OwnWork:
    """Work that the provider began by itself. Its reports wait here until its turn has started."""

    finished: Callable[[], Awaitable[None]]
    reports: list[sdk.Report] = field(default_factory=list)
    taken_up: trio.Event = field(default_factory=trio.Event)


class Link(Held):
    conversation: sdk.Conversation

    def __init__(self, owner: Owner, plan: Plan) -> None:
        super().__init__()
        self.plan = plan
        self.items = Items(owner.recorder)
        self.listener: Listener | None = None
        self.own_work: deque[OwnWork] = deque()
        self.keep_alive = False
        self.continuation: str | None = None
        self._owner = owner
        self._sessions = owner.home.store.sessions
        self._name = plan.provider.name
        self._sandbox: Hashable = None
        """Sessions share an isolated runtime only if they would have the same sandbox and gateway."""

    @property
    def capabilities(self) -> p.Capabilities:
        return (self.ready.is_set() and self.conversation.capabilities) or self.plan.provider.capabilities

    async def hold(self) -> None:
        try:
            with self.scope:
                try:
                    await self._open()
                except sdk.ContinuationLost as lost:
                    if self.ready.is_set():
                        raise
                    self.lose(str(lost))
                    await self._open()
        except Exception as error:
            self.failure = as_provider_error(error, self.plan)
        finally:
            self.end()
            self._owner.approvals.cancel_all(None)
            self._owner.wake()

    def lose(self, reason: str, code: str = "context_lost") -> None:
        """Drops the continuation, so the next start is a fresh one with a handoff."""
        if self._sessions.slot(self._owner.session, self._name).standing == "known":
            message = f"{reason.rstrip('.')}. A new {self.plan.provider.title} conversation goes on from a handoff."
            self._owner.record(p.Notice(code=code, message=message))
        self._sessions.drop_continuation(self._owner.session, self._name)

    async def _open(self) -> None:
        api = await api_of(self.plan)
        async with gateway_for(self._owner.home, self.plan, api) as gateway:
            launch, notices = self._prepare(api, gateway)
            self._owner.recorder.secrets.learn(launch.env, api.key if api else None)
            if launch.isolated:
                self._sandbox = (launch.agent_id, launch.workspace, launch.context.roots, launch.api, self.plan.git)
            await self._converse(launch, notices)

    async def _converse(self, launch: sdk.Launch[Any], notices: list[p.Notice]) -> None:
        provider, seconds = self.plan.provider, self._owner.home.timeouts.handshake
        self.continuation = launch.resume
        children: list[sdk.Child] = []
        started_children.set(children)
        with trio.move_on_after(seconds) as handshake:
            async with provider.open(launch, self) as self.conversation:
                handshake.deadline = math.inf
                started = p.ProviderStarted(
                    provider=provider.name,
                    model=self.conversation.model or launch.model,
                    resumed=bool(launch.resume or launch.fork),
                    commands=list(self.conversation.commands) or None,
                    capabilities=self.conversation.capabilities,
                )
                self._owner.record(started)
                self.emit(*notices)
                self.ready.set()
                self._owner.wake()
                await trio.sleep_forever()
        message = f"{provider.title} did not answer its handshake in {seconds:g} s."
        raise sdk.ProviderError("protocol", message, stderr_tail=children[0].stderr_tail if children else None)

    def _prepare(self, api: sdk.Api | None, gateway: Access | None) -> tuple[sdk.Launch[Any], list[p.Notice]]:
        home, session, provider = self._owner.home, self._owner.session, self.plan.provider
        slot = self._sessions.slot(session, self._name)
        if slot.standing == "new":
            self._sessions.update_slot(session, self._name, continuation=None)
        elif not provider.capabilities.resume or not slot.continuation:
            self.lose(f"{provider.title} cannot resume a conversation")
        elif slot.cwd != str(self.plan.workspace):
            self.lose(f"The workspace was {slot.cwd} when the conversation began")
        launch, notices = prepare(home, session, self.plan, self._sessions.slot(session, self._name), api, gateway)
        if launch.resume and provider.capabilities.rotation and (transcript := provider.transcript_to_rotate(launch)):
            with launch.open(transcript) as file:
                kept = keep_transcript(Path(self.plan.agent.folder), transcript.name, file)
            self.lose(f"The transcript had grown too large, and is archived as {kept}", "context_rotated")
            return self._prepare(api, gateway)
        return launch, notices

    def emit(self, *reports: sdk.Report) -> None:
        for report in reports:
            if isinstance(report, sdk.KeepAlive):
                self.keep_alive = report.on
                self._owner.wake()
            elif isinstance(report, sdk.Continuation):
                self._save(report.id)
            elif self.own_work:
                self.own_work[-1].reports.append(report)
            else:
                self.deliver(report)

    def deliver(self, report: sdk.Report) -> None:
        if isinstance(report, p.ProviderEvent):
            self._owner.record(report.model_copy(update={"payload": cut_payload(report.payload)}))
        elif isinstance(report, p.Notice | p.LimitsUpdated | p.FileMade):
            self._owner.record(report)
        elif self.listener:
            self.listener.take(self, report)
        elif isinstance(report, p.ToolOutput):
            self.items.take_output(report)

    def _save(self, continuation: str) -> None:
        if continuation == self.continuation:
            return
        self.continuation = continuation
        fields: dict[str, Any] = {"continuation": continuation, "cwd": str(self.plan.workspace)}
        slot = self._sessions.slot(self._owner.session, self._name)
        if slot.fork_of and not slot.fork_checkpoint:
            # A second fork of the whole could take in later turns of the original, so this one has to be kept.
            fields |= {"standing": "known", "fork_of": None}
        self._sessions.update_slot(self._owner.session, self._name, **fields)

    async def ask(self, ask: sdk.Ask) -> sdk.Answer:
        if self.own_work:
            await self.own_work[-1].taken_up.wait()
        turn = self.listener
        if turn and turn.ending:
            return CANCELLED
        if turn:
            turn.progressed()
        item_id = ask.item_id and self.items.public_id(ask.item_id)
        answer = await self._owner.approvals.ask(ask, self._name, turn.id if turn else None, item_id)
        # A turn closes its approvals, but background work still waits for the answer.
        if answer is CANCELLED and ask.background and turn and not turn.ending:
            return await self.ask(ask)
        return answer

    def begin_turn(self, finished: Callable[[], Awaitable[None]]) -> None:
        self.own_work.append(OwnWork(finished))
        self._owner.wake()

    def share(
        self, key: Hashable, start: Callable[[], AbstractAsyncContextManager[T]]
    ) -> AbstractAsyncContextManager[T]:
        return self._owner.home.runtimes.share((self._name, repr(self.plan.isolation), self._sandbox, key), start)


def as_provider_error(error: Exception, plan: Plan) -> sdk.ProviderError:
    """Whatever goes wrong in an adapter costs one turn, and no traceback reaches a client."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, sdk.ProviderError):
        return error
    if isinstance(error, p.HostlerError | OSError):
        return sdk.ProviderError("other", str(error))
    log.error("The %s adapter failed.", plan.provider.name, exc_info=error)
    message = f"The {plan.provider.name} adapter failed with {type(error).__name__}. The server's log has the details."
    return sdk.ProviderError("protocol", message)
