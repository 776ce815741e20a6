"""One life of a provider in one session. It is the adapter's `Host`, and sends all that it hears down one channel."""

import logging
import math
from collections import deque
from collections.abc import AsyncIterable, Awaitable, Callable, Hashable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import trio

from hostler import protocol as p
from hostler import sdk
from hostler.context import keep_transcript
from hostler.launch.folders import SessionFolders
from hostler.launch.launcher import Launcher
from hostler.launch.spec import LaunchSpec
from hostler.store import ProviderHistory, SessionRecord

from .messages import Launched, Message, ProviderEnded, Request, SteerAnswered, ToolCall, Wake, Withdrawn, WorkDone
from .start_watch import StartWatch

log = logging.getLogger(__name__)
T = TypeVar("T")

_SENT_DURING_A_START = (sdk.Continuation, sdk.KeepAlive, p.Notice, p.ProviderEvent)


class TranscriptRotated(sdk.ContinuationLost):
    pass


@dataclass
class _UnpromptedTurn:
    """Work that the provider began by itself. Its reports and requests wait here until its turn has started."""

    finished: Callable[[], Awaitable[None]]
    reports: list[sdk.Report] = field(default_factory=list)
    started: trio.Event = field(default_factory=trio.Event)


class LiveProvider:
    _conversation: sdk.Conversation
    _tasks: trio.Nursery
    _start_watch: StartWatch
    _steers: trio.MemorySendChannel[sdk.Prompt]

    def __init__(self, spec: LaunchSpec, launcher: Launcher, send: Callable[[Message], None]) -> None:
        self.spec = spec
        self.capabilities = spec.provider.capabilities
        self._launcher = launcher
        self._send = send
        self._scope = trio.CancelScope()
        self._work_scope: trio.CancelScope | None = None
        self._interrupt_seconds = 0.0
        self._unprompted: deque[_UnpromptedTurn] = deque()
        self._sandbox: Hashable = None
        """Sessions share an isolated runtime only if they would have the same sandbox and gateway."""
        self._shared_keys: list[Hashable] = []
        self._has_app_tools = False

    @property
    def is_closing(self) -> bool:
        return self._scope.cancel_called

    @property
    def has_unprompted_work(self) -> bool:
        return bool(self._unprompted) and not self.is_closing

    async def run(self, history: ProviderHistory) -> None:
        failure = None
        # The work is outside the provider's own block, so that it can still return as the CLI exits.
        async with sdk.background() as self._tasks:
            try:
                with self._scope:
                    await self._keep_open(history)
            except Exception as error:
                failure = None if self.is_closing else _as_provider_error(error, self.spec)
            self._scope.cancel()
        self._send(ProviderEnded(failure))

    def close(self) -> None:
        self._scope.cancel()

    def retire_shared_runtimes(self) -> None:
        for key in self._shared_keys:
            self._launcher.runtimes.retire(key)

    async def _keep_open(self, history: ProviderHistory) -> None:
        provider, session = self.spec.provider, self.spec.session
        async with (
            self._launcher.prepare(self.spec, history, self._call_tool) as prepared,
            sdk.background() as watchers,
        ):
            launch = prepared.launch
            self._has_app_tools = bool(launch.app_tools)
            self._send(Launched(prepared))
            await self._rotate_transcript(launch, session)
            if launch.isolated:
                self._sandbox = (session.state_id, launch.workspace, launch.context.roots, launch.api, self.spec.git)
            self._start_watch = StartWatch(watchers, provider.title, launch.handshake_seconds, self._send)
            launch = replace(launch, spawn=self._start_watch.watching(launch.spawn))
            self._start_watch.starting(None)
            async with provider.open(launch, self) as self._conversation:
                self._start_watch.started()
                self.capabilities = self._conversation.capabilities or provider.capabilities
                started = p.ProviderStarted(
                    provider=provider.name,
                    model=self._conversation.model or launch.model,
                    resumed=bool(launch.resume or launch.fork),
                    commands=list(self._conversation.commands) or None,
                    models=list(self._conversation.models) or None,
                    efforts=None if self._conversation.efforts is None else list(self._conversation.efforts),
                    capabilities=self._conversation.capabilities,
                )
                self._send(started)
                self.emit(*prepared.notices)
                await trio.sleep_forever()

    async def _rotate_transcript(self, launch: sdk.Launch[Any], session: SessionRecord) -> None:
        provider, folder = self.spec.provider, SessionFolders(self.spec.home, self.spec.agent, session).records
        if launch.resume and provider.capabilities.rotation and (transcript := provider.transcript_to_rotate(launch)):
            with launch.open(transcript) as file:
                kept = await trio.to_thread.run_sync(keep_transcript, folder, session.session_id, transcript.name, file)
            raise TranscriptRotated(f"The transcript had grown too large, and is archived as {kept}")

    # What the runner asks for. Each call returns at once, and its outcome comes down the channel.

    def command(self, name: str | None) -> p.SlashCommand | None:
        commands = self._conversation.commands if self.capabilities.slash_commands else ()
        return next((command for command in commands if command.name == name), None)

    def start_prompt(self, prompt: sdk.Prompt) -> None:
        self._start_work(partial(self._conversation.run, prompt))

    def start_compaction(self, instructions: str) -> None:
        self._start_work(partial(self._conversation.compact, instructions))

    def start_unprompted_work(self) -> None:
        turn = self._unprompted.popleft()
        for report in turn.reports:
            self._send(report)
        turn.started.set()
        self._start_work(turn.finished)

    def steer(self, prompt: sdk.Prompt) -> None:
        """The provider takes steers in order, until it refuses one."""
        if self._work_scope and self.capabilities.steering:
            self._steers.send_nowait(prompt)

    def interrupt(self, seconds: float) -> None:
        """A provider that is not at rest in time is closed, which ends its commands too."""
        self._interrupt_seconds = seconds
        if self._work_scope:
            self._work_scope.cancel()

    def _start_work(self, work: Callable[[], Awaitable[None]]) -> None:
        if not self.is_closing:
            self._work_scope = trio.CancelScope()
            self._steers, steers = trio.open_memory_channel[sdk.Prompt](math.inf)
            self._tasks.start_soon(self._work, work, steers, self._work_scope)

    async def _work(
        self, work: Callable[[], Awaitable[None]], steers: AsyncIterable[sdk.Prompt], scope: trio.CancelScope
    ) -> None:
        failure, answered, steering = None, False, trio.Lock()
        taken: list[sdk.Prompt] = []

        async def pass_on_steers() -> None:
            async for prompt in steers:
                if answered:
                    return
                # `async with` would yield first, and let an approval's answer that was sent later overtake the steer.
                steering.acquire_nowait()
                try:
                    if not await self._conversation.steer(prompt):
                        return
                    taken.append(prompt)
                finally:
                    steering.release()

        try:
            with scope:
                async with sdk.background() as tasks:
                    tasks.start_soon(pass_on_steers)
                    await work()
                    answered = True
                    if steering.locked():
                        await steering.acquire()
            if not answered:
                await self._come_to_rest()
            for prompt in taken if answered else ():
                self._send(SteerAnswered(prompt, delivered=not self._conversation.reports_delivery))
        except Exception as error:
            failure = _as_provider_error(error, self.spec)
            if not isinstance(error, sdk.ProviderError) or failure.error.kind in ("protocol", "provider_exited"):
                # Nothing is known of the provider's state now.
                self._scope.cancel()
        self._work_scope = None
        self._start_watch.started()
        self._send(WorkDone(failure))

    async def _come_to_rest(self) -> None:
        try:
            with trio.fail_after(self._interrupt_seconds):
                await self._conversation.interrupt()
        except Exception as error:
            log.info("Closing %s, which failed to interrupt: %r", self.spec.provider.name, error)
            self._scope.cancel()

    # What the adapter calls: `sdk.Host`.

    def emit(self, *reports: sdk.Report) -> None:
        for report in reports:
            if isinstance(report, sdk.Starting):
                self._start_watch.starting(report.waiting_for)
                continue
            if self._work_scope and not isinstance(report, _SENT_DURING_A_START):
                self._start_watch.started()
            if self._unprompted and not isinstance(report, sdk.KeepAlive | sdk.Continuation | sdk.Delivered):
                self._unprompted[-1].reports.append(report)
            else:
                self._send(report)

    async def ask(self, ask: sdk.Ask) -> sdk.Answer:
        if ask.kind == "mcp" and ask.server == p.APP_SERVER and self._has_app_tools:
            await trio.lowlevel.checkpoint()
            return sdk.Answer("allow")  # The rules are applied when the call itself comes.
        await self._send_and_wait(request := Request(ask))
        return request.answer

    async def _call_tool(self, name: str, input: dict[str, Any]) -> p.ToolResolved:
        await self._send_and_wait(call := ToolCall(name, input))
        return call.answer

    async def _send_and_wait(self, request: Request | ToolCall) -> None:
        if self._unprompted:
            await self._unprompted[-1].started.wait()
        self._send(request)
        try:
            await request.answered.wait()
        except trio.Cancelled:
            self._send(Withdrawn(request))
            raise

    def begin_turn(self, finished: Callable[[], Awaitable[None]]) -> None:
        self._unprompted.append(_UnpromptedTurn(finished))
        self._send(Wake())

    def share(
        self, key: Hashable, start: Callable[[], AbstractAsyncContextManager[T]]
    ) -> AbstractAsyncContextManager[T]:
        key = (self.spec.provider.name, repr(self.spec.isolation), self._sandbox, key)
        self._shared_keys.append(key)
        return self._launcher.runtimes.share(key, start)


def _as_provider_error(error: Exception, spec: LaunchSpec) -> sdk.ProviderError:
    """Whatever goes wrong in an adapter costs one turn, and no traceback reaches a client."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, sdk.ProviderError):
        return error
    if isinstance(error, p.HostlerError | OSError):
        return sdk.ProviderError("other", str(error))
    log.error("The %s adapter failed.", spec.provider.name, exc_info=error)
    message = f"The {spec.provider.title} adapter failed with {type(error).__name__}. The server's log has the details."
    return sdk.ProviderError("protocol", message)
