"""Follows one session across servers. It hands out the events, runs the tool calls and answers the approvals."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskGroup

from hostler import protocol as p
from hostler.rpc import RpcError

from .callbacks import Answer, OnApproval, RunSync, Tool, answer_of
from .connection import Disconnected
from .inbox import Inbox

log = logging.getLogger(__name__)
R = TypeVar("R", bound=p.Model)

CALL_ERRORS = (p.HostlerError, RpcError, Disconnected)

_QUIET_SECONDS = 30
_NOBODY_TO_ASK = Answer("deny", "Nobody can be asked. Go on without this, or say what you need.")


class Follower:
    def __init__(
        self,
        session_id: str,
        after_seq: int,
        server: p.Methods,
        tasks: TaskGroup,
        tools: Sequence[Tool],
        on_approval: OnApproval | None,
        run_sync: RunSync,
    ) -> None:
        self.end_reason: Exception | None = None
        self._id = session_id
        self._last_seq = after_seq
        self._server = server
        self._tasks = tasks
        self._tools = {tool.spec.name: tool for tool in tools}
        self._on_approval = on_approval
        self._run_sync = run_sync
        self._readers: set[Inbox[p.SessionEvent]] = set()
        self._own_turns: set[str] = set()
        self._starting_turn = anyio.Lock()
        self._callbacks: dict[str, anyio.CancelScope] = {}
        """Those that are running, by the id of their tool call or approval."""

    async def attach(self, server: p.Methods) -> p.Session:
        """Goes on from the last event, on this server. The tools come first, because a queued turn may need them."""
        if self._tools:
            tools = [tool.spec.to_wire() for tool in self._tools.values()]
            await server.session_update(session_id=self._id, patch={"tools": tools})
        resumed = await server.session_resume(session_id=self._id, after_seq=self._last_seq)
        # With no `on_approval`, only this client's own turns are answered, and only an event names the turn.
        for request in resumed.pending_approvals if self._on_approval else ():
            self._start_callback(request.approval_id, partial(self._answer, request, None))
        return resumed.session

    def on_event(self, entry: p.SessionEvent, client_id: str | None) -> None:
        if entry.seq <= self._last_seq:
            return
        self._last_seq = entry.seq
        for reader in self._readers:
            reader.put(entry)
        match event := entry.event:
            case p.ToolRequested() if event.client_id == client_id:
                self._start_callback(event.call_id, partial(self._run_tool, event))
            case p.ApprovalRequested():
                self._start_callback(event.approval_id, partial(self._answer, event, entry.turn_id))
            case p.ToolResolved(call_id=id) | p.ApprovalResolved(approval_id=id) if id in self._callbacks:
                self._callbacks[id].cancel()
            case p.TurnCompleted() if entry.turn_id:
                self._own_turns.discard(entry.turn_id)

    def end(self, reason: Exception) -> None:
        self.end_reason = reason
        for reader in self._readers:
            reader.end(reason)
        for scope in self._callbacks.values():
            scope.cancel()

    async def turn(self, params: p.TurnStartParams) -> AsyncIterator[p.SessionEvent]:
        """Starts a turn and yields its events."""
        with self._reader() as reader:
            turn_id = await self._start_turn(params)
            while True:
                entry = await self._next(reader)
                if entry.turn_id == turn_id:
                    yield entry
                    if isinstance(entry.event, p.TurnCompleted):
                        return

    def interrupt_soon(self, params: p.TurnStartParams) -> None:
        async def interrupt() -> None:
            with suppress(*CALL_ERRORS):
                # The turn's id may never have arrived. The same idempotency key gives it again.
                await self._server.turn_interrupt(session_id=self._id, turn_id=await self._start_turn(params))

        if not self.end_reason:
            self._tasks.start_soon(interrupt)

    async def events(self, after_seq: int) -> AsyncIterator[p.SessionEvent]:
        with self._reader() as reader:
            has_more = True
            while has_more:
                params = p.EventsReadParams(session_id=self._id, after_seq=after_seq)
                page = await self._call_until_answered(p.Methods.events_read, params)
                for entry in page.events:
                    after_seq = entry.seq
                    yield entry
                has_more = page.has_more
            while True:
                entry = await self._next(reader)
                if entry.seq > after_seq:
                    yield entry

    @contextmanager
    def _reader(self) -> Iterator[Inbox[p.SessionEvent]]:
        if self.end_reason:
            raise self.end_reason
        reader = Inbox[p.SessionEvent]()
        self._readers.add(reader)
        try:
            yield reader
        finally:
            self._readers.remove(reader)

    async def _next(self, reader: Inbox[p.SessionEvent]) -> p.SessionEvent:
        while True:
            with anyio.move_on_after(_QUIET_SECONDS):
                return await anext(reader)
            # No event tells that another program has deleted the session. This call then raises.
            await self._call_until_answered(p.Methods.session_read, p.SessionParams(session_id=self._id))

    async def _start_turn(self, params: p.TurnStartParams) -> str:
        async with self._starting_turn:
            turn_id = (await self._call_until_answered(p.Methods.turn_start, params)).turn_id
            self._own_turns.add(turn_id)
        return turn_id

    async def _call_until_answered(self, method: p.Method[Any, Any, R], params: p.Model) -> R:
        """For a call that is safe to repeat on the next server."""
        while True:
            try:
                return await self._server.call(method, params)
            except Disconnected:
                if self.end_reason:
                    raise

    def _start_callback(self, id: str, callback: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            # A refused answer means that the call or the approval has ended in some other way.
            with self._callbacks[id], suppress(*CALL_ERRORS):
                await callback()
            del self._callbacks[id]

        if id not in self._callbacks:
            self._callbacks[id] = anyio.CancelScope()
            self._tasks.start_soon(run)

    async def _run_tool(self, request: p.ToolRequested) -> None:
        respond = partial(self._server.tool_respond, session_id=self._id, call_id=request.call_id)
        output = failure = None
        try:
            output = await self._tools[request.name].call(request.input, self._run_sync)
        except Exception as error:
            log.warning("The tool %s failed.", request.name, exc_info=True)
            failure = f"{type(error).__name__}: {error}"
        try:
            await respond(output=output, error=failure)
        except (p.HostlerError, RpcError) as refusal:  # Such as a text that is too large. The call is still open.
            await respond(error=refusal.message)

    async def _answer(self, request: p.ApprovalRequested, turn_id: str | None) -> None:
        if self._on_approval is None:
            async with self._starting_turn:  # The approval can arrive before its turn's id does.
                if turn_id not in self._own_turns:
                    return
            log.warning("Denied, since there is no on_approval and no permission covers it: %s", request.title)
            await self._respond(request, _NOBODY_TO_ASK)
            return
        try:
            await self._respond(request, await answer_of(self._on_approval, request, self._run_sync))
        except Exception:  # An answer that the server refuses leaves the approval open too.
            log.exception("on_approval failed, so this is denied: %s", request.title)
            await self._respond(request, Answer("deny"))

    async def _respond(self, request: p.ApprovalRequested, answer: Answer) -> None:
        params = p.ApprovalRespondParams(session_id=self._id, approval_id=request.approval_id, **vars(answer))
        try:
            await self._call_until_answered(p.Methods.approval_respond, params)
        except p.HostlerError as error:
            if error.data.type != "already_resolved":
                raise
