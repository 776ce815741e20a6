"""The `serve` transport: a conversation on a runtime that the agent's sessions share."""

import math
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import trio
from hostler import protocol as p
from hostler.sdk import (
    Answer,
    Continuation,
    Conversation,
    Host,
    Launch,
    Prompt,
    ProviderError,
    Retry,
    Skill,
    background,
    ignored,
)

from .config import OpenCodeConfig
from .errors import is_unreachable, unreachable
from .launch import Setup
from .parts import Parts
from .permissions import is_denied
from .runtime import NotFound, Runtime, start_runtime
from .sessions import lost, no_work, open_session
from .translate import Request, ServeTranslator, Settled
from .user_config import Json

_QUIET_SECONDS = 3
"""How long an event that is due at once may take."""


@asynccontextmanager
async def open_served(launch: Launch[OpenCodeConfig], setup: Setup, host: Host) -> AsyncIterator[Conversation]:
    # A runtime reads the instruction files at each turn, and all else once.
    key = (
        "opencode",
        launch.agent_id,
        launch.workspace,
        launch.isolated,
        tuple(setup.serve_argv(setup.port)),
        frozenset(setup.env.items()),
        tuple((skill, _last_edit(skill)) for skill in launch.context.skills),
        setup.users_settings,
    )
    async with host.share(key, lambda: start_runtime(launch, setup)) as runtime, background() as tasks:
        if setup.port not in (0, runtime.port):
            message = f"Port {setup.port} is in use, so OpenCode listens on {runtime.port}."
            host.emit(ignored(message))
        agents = {agent["name"]: agent for agent in await runtime.get("/agent")}
        # The default agent is listed first.
        agent = setup.agent or next(name for name in agents if _answers(agents[name]))
        if agent not in agents or not _answers(agents[agent]):
            known = ", ".join(name for name in agents if _answers(agents[name]))
            raise ProviderError("other", f"Unknown OpenCode agent: {agent}. Available: {known}.")
        model = setup.model or _name(agents[agent].get("model")) or (await runtime.get("/config")).get("model")
        window = await _context_window(runtime, model) if model else None
        session = await open_session(runtime, launch, setup)
        translator = ServeTranslator(session["id"], Parts(setup.mcp_servers, window), forked=bool(launch.fork))
        conversation = ServedConversation(launch, setup, host, runtime, tasks, translator, agents, agent)
        conversation.model = model
        host.emit(Continuation(session["id"]))
        if setup.mcp_servers:
            tasks.start_soon(_report_mcp_failures, runtime, host)
        runtime.listeners.append(conversation.receive)
        try:
            yield conversation
        finally:
            # The runtime may live on, and would go on with the turn.
            if translator.state != "over" and not runtime.stopped:
                with trio.move_on_after(_QUIET_SECONDS, shield=True), suppress(ProviderError):
                    await conversation.interrupt()
            runtime.listeners.remove(conversation.receive)


def _last_edit(skill: Skill) -> int | None:
    with suppress(OSError):
        return (skill.folder / "SKILL.md").stat().st_mtime_ns
    return None


def _answers(agent: Json) -> bool:
    return agent["mode"] != "subagent" and not agent.get("hidden")


def _name(model: Json | None) -> str | None:
    return f"{model['providerID']}/{model['modelID']}" if model else None


async def _context_window(runtime: Runtime, model: str) -> int | None:
    provider_id, _, model_id = model.partition("/")
    usable = {provider["id"]: provider["models"] for provider in (await runtime.get("/config/providers"))["providers"]}
    if provider_id not in usable:
        message = (
            f"Unknown model: {model}. OpenCode has no login or config for `{provider_id}`, "
            f"only for: {', '.join(usable) or 'none'}. Run `opencode auth login`, or choose another model."
        )
        raise ProviderError("other", message)
    if model_id not in usable[provider_id]:
        raise ProviderError("other", f"Unknown model: {model}. `opencode models {provider_id}` lists them.")
    return int(usable[provider_id][model_id]["limit"]["context"]) or None


async def _report_mcp_failures(runtime: Runtime, host: Host) -> None:
    for name, server in (await runtime.get("/mcp")).items():
        if server["status"] not in ("connected", "disabled"):
            message = f"The MCP server {name} is not available: {server.get('error') or server['status']}"
            host.emit(p.Notice(code="mcp_failed", message=message))


def _message_id() -> str:
    """In OpenCode's own format, which sorts by time."""
    return f"msg_{(time.time_ns() // 10**6 << 12) % 2**48:012x}{secrets.token_hex(7)}"


class ServedConversation(Conversation):
    def __init__(
        self,
        launch: Launch[OpenCodeConfig],
        setup: Setup,
        host: Host,
        runtime: Runtime,
        tasks: trio.Nursery,
        translator: ServeTranslator,
        agents: dict[str, Json],
        agent: str,
    ) -> None:
        self._launch, self._setup, self._host = launch, setup, host
        self._runtime, self._tasks, self._turn = runtime, tasks, translator
        self._agents, self._agent = agents, agent
        self._path = f"/session/{translator.session_id}"
        self._unproven = bool(launch.resume)
        self._running = False
        self._unreachable: ProviderError | None = None
        self._requests: dict[str, tuple[Request, trio.CancelScope]] = {}
        self._changed = trio.Event()

    async def run(self, prompt: Prompt) -> None:
        turn, reminded = self._turn, None
        turn.new_turn()
        self._running, self._unreachable = True, None
        try:
            await self._send(prompt)
            while True:
                await self._until(lambda: turn.state != "working" or self._unreachable or turn.loop.error)
                if error := self._unreachable or turn.loop.error:
                    await self.interrupt()
                    raise error
                if turn.state == "over":
                    break
                # A reminder too many does no harm. Giving up on a loop that is only slow to begin would.
                was_reminded = turn.unanswered[-1:] == [reminded]
                seconds = self._launch.handshake_seconds if was_reminded else _QUIET_SECONDS
                if await self._until(lambda: turn.state != "unclear", seconds):
                    continue
                if turn.error or not turn.unanswered or was_reminded:
                    raise turn.error or ProviderError("other", "OpenCode stopped without finishing its answer.")
                # It was stored just as OpenCode's loop ended. Sending its id again, with no parts, restarts the loop.
                await self._post_message(reminded := turn.unanswered[-1], [])
        finally:
            self._running = False
        if turn.error:
            raise turn.error
        if self._unproven and not turn.parts.worked:
            raise no_work()
        self._unproven = False

    async def steer(self, prompt: Prompt) -> bool:
        if not self._running or self._turn.state != "working" or self._turn.error:
            return False
        await self._send(prompt)
        return True

    async def interrupt(self) -> None:
        turn = self._turn
        # An abort that comes before the loop has begun stops nothing. If it never begins, the host stops waiting.
        await self._until(lambda: turn.state == "over" or turn.stored)
        await self._until(lambda: turn.busy or turn.error or not turn.unanswered)
        await self._runtime.post(f"{self._path}/abort")
        # An abort leaves the requests open.
        for request, scope in list(self._requests.values()):
            scope.cancel()
            await self._reply(request, Answer("cancelled"))
        self._requests.clear()
        await self._until(lambda: not turn.busy)
        turn.unanswered.clear()
        await self._until(lambda: turn.state == "over", _QUIET_SECONDS)

    def receive(self, event: Json) -> None:
        for output in self._turn.feed(event):
            if isinstance(output, Request):
                self._requests[output.id] = output, (scope := trio.CancelScope())
                self._tasks.start_soon(self._answer, output, scope)
            elif isinstance(output, Settled):
                if settled := self._requests.pop(output.id, None):
                    settled[1].cancel()
            elif isinstance(output, Retry) and self._launch.api and is_unreachable(output.message):
                self._unreachable = unreachable(self._launch.api.base_url, output.message)
            else:
                self._host.emit(output)
        self._changed.set()

    async def _until(self, condition: Callable[[], object], seconds: float = math.inf) -> bool:
        with trio.move_on_after(seconds):
            while not condition():
                if self._changed.is_set():
                    self._changed = trio.Event()
                await self._changed.wait()
        return bool(condition())

    async def _send(self, prompt: Prompt) -> None:
        parts = [{"type": "text", "text": prompt.joined}] if prompt.joined else []
        for image in prompt.images:
            url = f"data:{image.media_type};base64,{image.data}"
            parts.append({"type": "file", "mime": image.media_type, "url": url})
        self._turn.unanswered.append(message_id := _message_id())
        # Cancelled half-way, nobody would know whether the message is on its way.
        with trio.move_on_after(seconds := self._launch.handshake_seconds, shield=True):
            try:
                return await self._post_message(message_id, parts)
            except ProviderError:
                self._turn.unanswered.remove(message_id)
                raise
        raise self._runtime.broken(f"it did not take the prompt in {seconds:g} s")

    async def _post_message(self, message_id: str, parts: list[dict[str, str]]) -> None:
        body: Json = {"messageID": message_id, "agent": self._agent, "parts": parts}
        if self.model:
            provider_id, _, model_id = self.model.partition("/")
            body["model"] = {"providerID": provider_id, "modelID": model_id}
        if self._setup.variant:
            body["variant"] = self._setup.variant
        try:
            await self._runtime.post(f"{self._path}/prompt_async", body)
        except NotFound:
            raise lost(self._turn.session_id) from None

    async def _answer(self, request: Request, scope: trio.CancelScope) -> None:
        with scope:
            await self._reply(request, await self._decide(request))

    async def _decide(self, request: Request) -> Answer:
        if request.kind == "permission":
            agent = request.agent or self._agent
            if is_denied(request.properties, self._agents.get(agent, {}).get("permission", ()), self._setup.asking):
                return Answer("deny", f"The rules of the {agent} agent forbid this.")
            if self._setup.auto:
                return Answer("allow")
        if request.item_id:
            # A request may overtake the call that it is about.
            await self._until(lambda: request.item_id in self._turn.parts.running, _QUIET_SECONDS)
        return await self._host.ask(self._turn.ask(request))

    async def _reply(self, request: Request, answer: Answer) -> None:
        allowed, body = answer.decision == "allow", Json()
        if request.kind == "permission":
            # Never `always`, which would reach the runtime's other sessions.
            body = {"reply": "once" if allowed else "reject"}
            if answer.message and not allowed:
                body["message"] = answer.message
        elif allowed:
            questions = self._turn.ask(request).questions or ()
            body = {"answers": [answer.answers.get(question.id, []) for question in questions]}
        # Rejecting one request settles the session's others.
        with suppress(NotFound):
            await self._runtime.post(f"/{request.kind}/{request.id}/{'reply' if body else 'reject'}", body)
