"""Joins the translator to an agent's process."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, ClassVar, Self

import trio
from hostler.sdk import (
    METHOD_NOT_FOUND,
    Ask,
    Child,
    Continuation,
    Conversation,
    Host,
    KeepAlive,
    Launch,
    Peer,
    Prompt,
    ProviderError,
    RpcError,
    background,
)

from .briefing import Briefing
from .failures import failure
from .handshake import shake_hands
from .launch import CAPABILITIES
from .permissions import CANCELLED, is_granted, option
from .tools import Tool
from .translate import Translator
from .values import Json, at, object_at

_ALWAYS = "This agent offers no way to allow it once. Allowing it also allows the like from now on."


class AcpConversation(Conversation):
    declared = CAPABILITIES
    login_hint = ""
    commands_wait: ClassVar[float] = 0.5
    """Seconds to wait for the slash commands, which an agent lists after the handshake or never."""

    def __init__(self, launch: Launch[Any], host: Host, translator: Translator, child: Child, tasks: trio.Nursery):
        self._launch, self._host, self._translator, self._child, self._tasks = launch, host, translator, child, tasks
        self._peer = Peer(child.send)
        self._commands_listed = trio.Event()
        self._answered = trio.Event()
        self._failure: ProviderError | None = None
        self._asking: dict[str, trio.CancelScope] = {}
        self._silent_since = trio.current_time()

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        argv: Sequence[str],
        launch: Launch[Any],
        host: Host,
        translator: Translator,
        choices: Mapping[str, str | None],
    ) -> AsyncIterator[Self]:
        """`choices` has the mode, model and effort to select over ACP."""
        async with launch.spawn(argv, env=launch.env, cwd=launch.workspace) as child, background() as tasks:
            conversation = cls(launch, host, translator, child, tasks)
            tasks.start_soon(conversation._read)
            await conversation._start(choices)
            yield conversation

    async def _start(self, choices: Mapping[str, str | None]) -> None:
        launch = self._launch
        session = await shake_hands(self._peer, launch, self._host, choices, self.login_hint)
        with trio.move_on_after(self.commands_wait):
            await self._commands_listed.wait()
        self._translator.session_id, self._translator.phase = session.id, "idle"
        self._session = {"sessionId": session.id}
        self._login_hint = self.login_hint or session.offer.login_hint
        document = launch.context.document if self.declared.memory == "prompt" else ""
        self._briefing = Briefing(document, launch.scratch, resumed=bool(launch.resume))
        self.model, self.commands = session.model, self._translator.commands or ()
        offered = {
            "resume": session.offer.resume_method is not None,
            "images": session.offer.has("promptCapabilities", "image"),
            "slash_commands": bool(self.commands),
            "effort": session.takes_effort and self.declared.effort,
        }
        if (capabilities := self.declared.model_copy(update=offered)) != self.declared:
            self.capabilities = capabilities
        self._host.emit(Continuation(session.id), KeepAlive(not capabilities.resume))

    async def fail_on_silence(self, seconds: float) -> None:
        """ACP has no word for a retry, so an agent may wait out a rate limit of hours and say nothing."""
        while True:
            since = self._silent_since
            await trio.sleep_until(since + seconds)
            if self._silent_since != since:
                continue
            if self._translator.awaits_model and not self._asking:
                message = (
                    f"The agent said nothing for {seconds:g} s. It may be waiting out a rate limit. "
                    "For a slow model, raise provider_config.silence_seconds."
                )
                raise ProviderError("overloaded", message, stderr_tail=self._child.stderr_tail)
            self._silent_since = trio.current_time()

    async def run(self, prompt: Prompt) -> None:
        if prompt.images and not (self.capabilities or self.declared).images:
            raise ProviderError("other", "This agent takes no images.")
        names = {f"/{command.name}" for command in self._translator.commands or ()}
        is_command = not names.isdisjoint(prompt.text.split(maxsplit=1)[:1])
        if is_command:
            self._briefing.hold(prompt.preamble)
        texts = [prompt.text] if is_command else [self._briefing.text(prompt.preamble), prompt.text]
        blocks = [{"type": "text", "text": text} for text in texts if text]
        blocks += [{"type": "image", "mimeType": image.media_type, "data": image.data} for image in prompt.images]
        self._translator.begin()
        self._answered, self._failure, self._silent_since = trio.Event(), None, trio.current_time()
        # The request outlives a cancelled `run`: its answer says when the agent is ready again.
        self._tasks.start_soon(self._prompt, blocks)
        try:
            await self._answered.wait()
        finally:
            self._cancel()
        if self._failure:
            raise self._failure
        if not is_command:
            self._briefing.delivered()

    async def interrupt(self) -> None:
        if self._translator.phase != "idle":
            await self._answered.wait()

    async def _prompt(self, blocks: list[dict[str, str]]) -> None:
        result, refused = None, None
        try:
            if self._translator.phase == "turn":
                result = await self._peer.request("session/prompt", {**self._session, "prompt": blocks})
        except RpcError as error:
            refused = failure(error, self._login_hint)
        wanted = self._translator.phase == "turn"
        reports, stopped = self._translator.end(object_at(result))
        if wanted:
            self._host.emit(*reports)
        self._failure = refused or stopped
        self._answered.set()

    def _cancel(self) -> None:
        """Stops the turn if it still runs. An agent waits for the answers to its open requests even then."""
        if self._translator.phase == "turn":
            self._translator.phase = "muted"
            self._peer.notify("session/cancel", self._session)
        for scope in self._asking.values():
            scope.cancel()

    async def _read(self) -> None:
        while True:
            frame = await self._child.receive()
            self._silent_since = trio.current_time()
            if frame.get("id") is not None and self._peer.settle(frame):
                continue
            match frame.get("method"):
                case "session/request_permission" if "id" in frame:
                    self._permission(frame)
                case "$/cancel_request":
                    if scope := self._asking.get(repr(at(frame, "params", "requestId"))):
                        scope.cancel()
                case method:
                    if method and "id" in frame:
                        self._peer.refuse(frame["id"], RpcError(METHOD_NOT_FOUND, f"Method not found: {method}"))
                    # OpenCode repeats each allowed edit as a request to write it, though hostler never offers that.
                    if method != "fs/write_text_file":
                        self._notified(frame)

    def _notified(self, frame: Json) -> None:
        if reports := self._translator.feed(frame):
            self._host.emit(*reports)
        if self._translator.commands is not None:
            self._commands_listed.set()

    def _permission(self, request: Json) -> None:
        if self._translator.phase != "turn":
            self._peer.respond(request["id"], CANCELLED)
            return
        reports, ask, tool = self._translator.permission(request)
        self._host.emit(*reports)
        once = option(request, "allow_once")
        if once and is_granted(tool, self._launch.context):
            self._peer.respond(request["id"], once)
            return
        if not once and option(request, "allow_always"):
            ask = replace(ask, detail="\n\n".join(filter(None, (ask.detail, _ALWAYS))))
        self._asking[repr(request["id"])] = scope = trio.CancelScope()
        self._tasks.start_soon(self._ask, request, ask, tool, scope)

    async def _ask(self, request: Json, ask: Ask, tool: Tool, scope: trio.CancelScope) -> None:
        reply = None
        with scope:
            answer = await self._host.ask(ask)
            if answer.decision == "cancelled":
                self._cancel()  # First, or the agent takes the answer for a refusal and calls its model again.
            else:
                tool.denied = answer.decision == "deny"
                reply = option(request, *(["reject_once"] if tool.denied else ["allow_once", "allow_always"]))
        self._asking.pop(repr(request["id"]), None)
        self._silent_since = trio.current_time()
        self._peer.respond(request["id"], reply or CANCELLED)
