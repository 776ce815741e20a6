"""The `serve` transport: a conversation on a runtime that the agent's sessions share."""

import math
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

import trio
from hostler import protocol as p
from hostler.sdk import (
    Answer,
    Continuation,
    Conversation,
    Delivered,
    Host,
    Launch,
    OpenRequests,
    Prompt,
    ProviderError,
    Skill,
    Starting,
    background,
    ignored,
)

from .calls import Calls
from .commands import listed, shell_requests
from .config import OpenCodeConfig
from .frames import HeldCall, Json, PermissionAsked, Request, RequestSettled
from .launch import Setup
from .parts import Parts, item_id
from .permissions import is_denied
from .readiness import choose_agent, default_model, model_details, wait_for_tools
from .replies import Agent, Command, ModelDetails, Session
from .runtime import NotFound, Runtime, start_runtime
from .sessions import compaction_mark, gave_no_answer, lost, open_session, remove_unread_steers, unread_steers
from .summaries import Compaction
from .translate import ServeTranslator

_QUIET_SECONDS = 3
"""How long an event that is due at once may take."""


@asynccontextmanager
async def open_served(
    launch: Launch[OpenCodeConfig], setup: Setup, host: Host, capabilities: p.Capabilities
) -> AsyncIterator[Conversation]:
    # A runtime reads the instruction files at each turn, and all else once.
    key = (
        "opencode",
        launch.agent_id,
        launch.workspace,
        launch.isolated,
        tuple(setup.serve_argv(setup.port)),
        frozenset(setup.env.items()),
        tuple((skill, _last_edit(skill)) for skill in launch.context.skills),
        setup.user.digest,
    )
    async with host.share(key, lambda: start_runtime(launch, setup)) as runtime, background() as tasks:
        if setup.port not in (0, runtime.port):
            message = f"Port {setup.port} is in use, so OpenCode listens on {runtime.port}."
            host.emit(ignored(message))
        # The first request makes OpenCode load the workspace's config and plug-ins.
        host.emit(Starting(setup.waits_for_plugins or "OpenCode to load its config"))
        agents = {agent.name: agent for agent in await runtime.get("/agent", list[Agent])}
        if launch.must_ask:
            await runtime.gate.check_ready()
        agent = choose_agent(agents, setup.agent)
        model = setup.model or await default_model(runtime, agent)
        details = await model_details(runtime, model) if model else ModelDetails()
        mcp_servers = await wait_for_tools(runtime, setup, host)
        session = await open_session(runtime, launch, setup)
        parts = Parts(Calls(launch.workspace, mcp_servers), details.context_window or None)
        translator = ServeTranslator(session.id, parts, forked=bool(launch.fork), endpoint=setup.endpoint)
        conversation = ServedConversation(launch, setup, host, runtime, tasks, translator, agents, agent.name)
        conversation.model = model
        conversation.offer(await runtime.get("/command", list[Command]))
        if not (details.input_price or details.output_price):
            # OpenCode reports a cost of 0 for a model whose price it does not know.
            conversation.capabilities = capabilities.model_copy(update={"cost_limit": False})
        host.emit(Continuation(session.id), *runtime.warnings)
        runtime.listeners.append(conversation.receive)
        try:
            yield conversation
        finally:
            # The runtime may live on, and would go on with the turn.
            if (translator.state != "over" or translator.compaction) and not runtime.stopped:
                with trio.move_on_after(_QUIET_SECONDS, shield=True), suppress(ProviderError):
                    await conversation.interrupt()
            runtime.listeners.remove(conversation.receive)


def _last_edit(skill: Skill) -> int | None:
    with suppress(OSError):
        return (skill.folder / "SKILL.md").stat().st_mtime_ns
    return None


def _message_id() -> str:
    """In OpenCode's own format, which sorts by time."""
    return f"msg_{(time.time_ns() // 10**6 << 12) % 2**48:012x}{secrets.token_hex(7)}"


def _images(prompt: Prompt) -> list[dict[str, str]]:
    return [
        {"type": "file", "mime": image.media_type, "url": f"data:{image.media_type};base64,{image.data}"}
        for image in prompt.images
    ]


class ServedConversation(Conversation):
    reports_delivery = True

    def __init__(
        self,
        launch: Launch[OpenCodeConfig],
        setup: Setup,
        host: Host,
        runtime: Runtime,
        tasks: trio.Nursery,
        translator: ServeTranslator,
        agents: dict[str, Agent],
        agent: str,
    ) -> None:
        self._launch, self._setup, self._host = launch, setup, host
        self._runtime, self._tasks, self._turn = runtime, tasks, translator
        self._agents, self._agent = agents, agent
        self._path = f"/session/{translator.session_id}"
        self._just_resumed = bool(launch.resume)
        self._running = False
        self._requests = OpenRequests[str](tasks)
        self._unsettled: dict[str, Request] = {}
        """The requests that OpenCode still has open."""
        self._passed: set[str] = set()
        """The calls that the gate has let go in this turn."""
        self._commands: dict[str, Command] = {}
        self._steers: dict[str, Prompt] = {}
        """Those that the model has not been given, by message id."""
        self._changed = trio.Event()

    def offer(self, commands: list[Command]) -> None:
        self._commands = {command.name: command for command in commands}
        self.commands = [listed(command) for command in commands]

    async def run(self, prompt: Prompt) -> None:
        turn = self._turn
        turn.new_turn()
        self._passed.clear()
        self._running = True
        try:
            await self._send(prompt, _message_id())
            self._host.emit(Delivered(prompt))
            await self._wait_for_end()
        except ProviderError:
            if not turn.busy:
                with suppress(ProviderError):  # If OpenCode is gone, the next start removes them.
                    await self._remove_unread_steers()
            raise
        finally:
            self._running = False
        await self._remove_unread_steers()
        if turn.error:
            raise turn.error
        if self._just_resumed and not turn.parts.has_output:
            raise gave_no_answer()
        self._just_resumed = False
        self._host.emit(*turn.parts.end_turn())

    async def _wait_for_end(self) -> None:
        turn = self._turn
        resent: str | None = None
        while True:
            await self._until(lambda: turn.state != "working" or turn.summary_loop.error)
            if error := turn.summary_loop.error:
                await self.interrupt()
                raise error
            if turn.state == "over":
                return
            # A needless resend does no harm, so it comes soon. Only the wait after it must outlast a slow OpenCode.
            was_resent = turn.unanswered[-1:] == [resent]
            seconds = self._launch.handshake_seconds if was_resent else _QUIET_SECONDS
            if await self._until(lambda: turn.state != "unclear", seconds):
                continue
            if turn.error or not turn.unanswered or was_resent:
                raise turn.error or ProviderError("other", "OpenCode stopped without finishing its answer.")
            # The message was stored just as OpenCode's loop ended. Its id, sent again with no parts, restarts the loop.
            resent = turn.unanswered[-1]
            await self._post_message(resent, [])

    async def compact(self, instructions: str) -> None:
        turn = self._turn
        turn.new_turn()
        if instructions:
            self._host.emit(ignored("The words after /compact are ignored: OpenCode takes none for its summary."))
        provider_id, _, model_id = (self.model or "").partition("/")
        if not self.model:
            session = await self._runtime.get(self._path, Session)
            provider_id, model_id = session.provider_id, session.model_id
        compaction_mark(self._launch).touch()
        compaction = turn.compaction = Compaction(began_ms=time.time_ns() // 10**6)
        refusal: ProviderError | None = None

        async def summarise() -> None:
            nonlocal refusal
            try:
                await self._runtime.post(f"{self._path}/summarize", {"providerID": provider_id, "modelID": model_id})
            except ProviderError as error:
                refusal = error
            compaction.is_running = False
            self._changed.set()

        # The request outlives an interrupt, because its answer says when OpenCode is ready again.
        self._tasks.start_soon(summarise)
        await self._end_compaction(compaction)
        if refusal:
            raise lost(turn.session_id) if isinstance(refusal, NotFound) else refusal
        if not compaction.succeeded:
            raise turn.error or ProviderError("other", "The model gave no summary. The conversation is as it was.")

    async def _end_compaction(self, compaction: Compaction) -> None:
        turn = self._turn
        await self._until(lambda: not compaction.is_running)
        # The answer is `true` whatever has happened, and it can overtake the events that tell.
        await self._until(lambda: compaction.message_ids, _QUIET_SECONDS)
        if compaction.message_ids:
            await self._until(lambda: compaction.has_ended and not turn.busy, self._launch.handshake_seconds)
            await self._until(lambda: compaction.succeeded or turn.error, _QUIET_SECONDS)
        # Left in the session, a request that has failed would make OpenCode answer the next prompt with a summary.
        while compaction.message_ids and not compaction.succeeded:
            with suppress(NotFound):
                await self._runtime.request("DELETE", f"{self._path}/message/{compaction.message_ids[-1]}", bool)
            compaction.message_ids.pop()
        turn.compaction = None
        compaction_mark(self._launch).unlink(missing_ok=True)

    async def steer(self, prompt: Prompt) -> bool:
        if not self._running or self._turn.state != "working" or self._turn.error:
            return False
        if self._command_of(prompt):
            return False
        message_id = _message_id()
        self._steers[message_id] = prompt
        unread_steers(self._launch).mkdir(exist_ok=True)
        (unread_steers(self._launch) / message_id).touch()
        await self._send(prompt, message_id)
        return True

    async def _remove_unread_steers(self) -> None:
        if self._steers:
            # After an error, a steer may still be on its way, or may have begun OpenCode's loop again.
            await self._until(lambda: self._turn.stored, _QUIET_SECONDS)
            await self._until(lambda: not self._turn.busy)
            self._steers.clear()
            await remove_unread_steers(self._runtime, self._launch, self._turn.session_id)

    async def interrupt(self) -> None:
        turn = self._turn
        # An abort that comes before the loop has begun stops nothing. If it never begins, the host stops waiting.
        await self._until(lambda: turn.state == "over" or turn.stored)
        await self._until(lambda: turn.busy or turn.error or not turn.unanswered)
        if compaction := turn.compaction:
            await self._until(lambda: turn.busy or not compaction.is_running)
        await self._runtime.post(f"{self._path}/abort")
        # An abort leaves the requests open.
        self._requests.withdraw_all()
        for request in list(self._unsettled.values()):
            await self._reply(request, Answer("cancelled"))
        self._unsettled.clear()
        await self._until(lambda: not turn.busy)
        if compaction:
            await self._end_compaction(compaction)
        await self._remove_unread_steers()
        turn.unanswered.clear()
        await self._until(lambda: turn.state == "over", _QUIET_SECONDS)

    def receive(self, event: Json) -> None:
        for output in (*self._turn.feed(event), *self._runtime.gate.claim(self._turn.follows)):
            if isinstance(output, Request):
                self._unsettled[output.id] = output
                self._requests.start(output.id, partial(self._answer, output))
            elif isinstance(output, RequestSettled):
                self._unsettled.pop(output.request_id, None)
                self._requests.withdraw(output.request_id)
            else:
                self._host.emit(output)
        for message_id in [each for each in self._steers if each not in self._turn.unanswered]:
            (unread_steers(self._launch) / message_id).unlink(missing_ok=True)
            self._host.emit(Delivered(self._steers.pop(message_id)))
        self._changed.set()

    async def _until(self, condition: Callable[[], object], seconds: float = math.inf) -> bool:
        with trio.move_on_after(seconds):
            while not condition():
                if self._changed.is_set():
                    self._changed = trio.Event()
                await self._changed.wait()
        return bool(condition())

    def _command_of(self, prompt: Prompt) -> Command | None:
        command = self._commands.get(prompt.command or "")
        return None if command is None or command.is_skill else command

    async def _send(self, prompt: Prompt, message_id: str) -> None:
        if command := self._command_of(prompt):
            await self._send_command(command, prompt)
            return
        if skill := self._commands.get(prompt.command or ""):
            # As a command, a skill's text could run shell commands unasked.
            prompt = prompt.using_skill("OpenCode", skill.template)
        parts = [{"type": "text", "text": prompt.joined}] if prompt.joined else []
        await self._submit(message_id, partial(self._post_message, message_id, parts + _images(prompt)))

    async def _send_command(self, command: Command, prompt: Prompt) -> None:
        for ask in shell_requests(command, prompt) if self._launch.must_ask else ():
            if (await self._host.ask(ask)).decision != "allow":
                raise ProviderError("other", f"/{command.name} did not run, since this was not allowed: {ask.title}")
        if prompt.preamble:  # Among the arguments, its `@path` and !`command` would be acted on.
            parts = [{"type": "text", "text": prompt.preamble}]
            await self._post("message", self._message(_message_id(), parts) | {"noReply": True})
        message_id = _message_id()
        body = self._message(message_id, _images(prompt)) | {"command": command.name, "arguments": prompt.arguments}
        if self.model:
            body["model"] = self.model  # This request takes it as one string.
        # The answer comes at the turn's end, and the template's shell commands may take long.
        await self._submit(message_id, partial(self._post, "command", body), math.inf)

    async def _submit(self, message_id: str, post: Callable[[], Awaitable[None]], seconds: float = 0) -> None:
        """Returns when OpenCode has taken the message, by default within the time of a handshake."""
        turn, seconds = self._turn, seconds or self._launch.handshake_seconds
        turn.unanswered.append(message_id)
        is_answered, refusal = False, None

        async def post_and_wake() -> None:
            nonlocal is_answered, refusal
            try:
                await post()
            except ProviderError as error:
                refusal = error
                self._steers.pop(message_id, None)
                turn.unanswered = [each for each in turn.unanswered if each != message_id]
            is_answered = True
            self._changed.set()

        # The request outlives an interrupt. Cut off half-way, it might or might not start a turn.
        self._tasks.start_soon(post_and_wake)
        if not await self._until(lambda: is_answered or turn.stored, seconds):
            raise self._runtime.broken(f"it did not take the prompt in {seconds:g} s")
        if refusal:
            raise refusal

    async def _post_message(self, message_id: str, parts: list[dict[str, str]]) -> None:
        await self._post("prompt_async", self._message(message_id, parts))

    def _message(self, message_id: str, parts: list[dict[str, str]]) -> Json:
        body: Json = {"messageID": message_id, "agent": self._agent, "parts": parts}
        if self.model:
            provider_id, _, model_id = self.model.partition("/")
            body["model"] = {"providerID": provider_id, "modelID": model_id}
        if self._setup.variant:
            body["variant"] = self._setup.variant
        return body

    async def _post(self, action: str, body: Json) -> None:
        try:
            await self._runtime.post(f"{self._path}/{action}", body)
        except NotFound:
            raise lost(self._turn.session_id) from None

    async def _answer(self, request: Request) -> None:
        answer = await self._decide(request)
        # A reply that overtook the abort would let OpenCode go on to a steer. `interrupt` replies after it.
        if not (answer.decision == "cancelled" and self._steers):
            await self._reply(request, answer)

    async def _decide(self, request: Request) -> Answer:
        item = item_id(request.session_id, request.call_id) if request.call_id else None
        if isinstance(request, PermissionAsked):
            agent = self._agents.get(self._turn.agents.get(request.session_id) or self._agent)
            if agent and is_denied(request, agent.permission, self._setup.asking):
                return Answer("deny", f"The rules of the {agent.name} agent forbid this.")
            if self._setup.auto or item in self._passed:
                return Answer("allow")
        if item:
            # A request may overtake the call that it is about.
            await self._until(lambda: item in self._turn.parts.running, _QUIET_SECONDS)
        if not isinstance(request, HeldCall):
            return await self._host.ask(self._turn.ask(request))
        if not self._running:
            return Answer("deny", "The turn is over.")
        answer = await self._host.ask(self._turn.parts.held(request, item, self._launch.text_before_edit))
        if item and answer.decision == "allow":
            self._passed.add(item)
        return answer

    async def _reply(self, request: Request, answer: Answer) -> None:
        if isinstance(request, HeldCall):
            self._unsettled.pop(request.id, None)
            self._runtime.gate.answer(request.id, answer)
            return
        allowed = answer.decision == "allow"
        body: Json = {}
        if isinstance(request, PermissionAsked):
            path = f"/permission/{request.id}/reply"
            # Never `always`, which would reach the runtime's other sessions.
            body["reply"] = "once" if allowed else "reject"
            if answer.message and not allowed:
                body["message"] = answer.message
        elif allowed:
            path = f"/question/{request.id}/reply"
            body["answers"] = [answer.answers.get(each.id, []) for each in self._turn.ask(request).questions or ()]
        else:
            path = f"/question/{request.id}/reject"
        # Rejecting one request settles the session's others.
        with suppress(NotFound):
            await self._runtime.post(path, body)
