"""Joins the translator to an agent's process."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Self

import trio
from hostler import protocol as p
from hostler.sdk import (
    METHOD_NOT_FOUND,
    Answer,
    Ask,
    Child,
    Continuation,
    ContinuationLost,
    Conversation,
    Host,
    KeepAlive,
    Launch,
    OpenRequests,
    Peer,
    Prompt,
    ProviderError,
    Report,
    RpcError,
    background,
    ignored,
    parse_frame,
)

from . import offer, requests
from .briefing import Briefing
from .dialects import DIALECTS, UNKNOWN, Dialect
from .failures import failure, says_lost
from .frames import Envelope, FormRequest, Hello, Json, PermissionRequest, PromptResult, read
from .handshake import Handshake, Session
from .silence import Silence
from .translate import Translator

RequestId = int | str


class AcpConversation(Conversation):
    provider = "acp"
    declared = offer.CAPABILITIES
    login_hint = ""

    def __init__(self, launch: Launch[Any], host: Host, child: Child, tasks: trio.Nursery) -> None:
        self._launch, self._host, self._child, self._tasks = launch, host, child, tasks
        self._peer = Peer(child.send)
        self._translator = Translator(self.provider)  # The agent's own takes over once it has given its name.
        self._requests = OpenRequests[RequestId](tasks)
        self._silence = Silence(self._awaits_model)
        self._commands_listed = trio.Event()
        self._answered = trio.Event()
        self._failure: ProviderError | None = None

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        argv: Sequence[str],
        launch: Launch[Any],
        host: Host,
        choices: Mapping[str, str | None],
        own_mcp_servers: Sequence[str] = (),
    ) -> AsyncIterator[Self]:
        """`choices` has the mode, model and effort to select over ACP."""
        async with launch.spawn(argv, env=launch.env, cwd=launch.workspace) as child, background() as tasks:
            conversation = cls(launch, host, child, tasks)
            tasks.start_soon(conversation._read)
            try:
                await conversation._start(choices, own_mcp_servers)
            except RpcError as error:
                raise failure(error, conversation.login_hint) from None
            yield conversation

    def watch_silence(self, limit_seconds: float | None) -> None:
        if limit_seconds:
            self._tasks.start_soon(self._silence.fail_after, limit_seconds, lambda: self._child.stderr_tail)
        else:
            self._tasks.start_soon(self._silence.report_as_retry, self._host)

    async def run(self, prompt: Prompt) -> None:
        if prompt.images and not (self.capabilities or self.declared).images:
            raise ProviderError("other", "This agent takes no images.")
        is_command = any(command.name == prompt.command for command in self._translator.commands or ())
        if is_command:
            self._briefing.hold(prompt.preamble)
        texts = [prompt.text] if is_command else [self._briefing.text(prompt.preamble), prompt.text]
        blocks = [{"type": "text", "text": text} for text in texts if text]
        blocks += [{"type": "image", "mimeType": image.media_type, "data": image.data} for image in prompt.images]
        self._translator.begin(is_command=is_command)
        self._answered, self._failure = trio.Event(), None
        self._silence.reset()
        # The request outlives a cancelled `run`, because its answer says when the agent is ready again.
        self._tasks.start_soon(self._prompt, blocks)
        try:
            await self._answered.wait()
        finally:
            self._cancel()
        if self._failure:
            raise self._failure
        if not is_command:
            self._briefing.delivered()

    async def compact(self, instructions: str) -> None:
        command = self._translator.compact_command
        if command is None:
            raise ProviderError("other", "The agent no longer offers /compact.")
        if instructions and command.input is None:
            self._host.emit(ignored("The words after /compact are ignored: the agent's command takes none."))
            instructions = ""
        self._briefing.summarised()  # An agent that is interrupted may have finished its summary.
        await self.run(Prompt(f"/compact {instructions}".strip()))
        self._host.emit(p.Notice(code="context_compacted", message="The agent summarised the conversation."))

    async def interrupt(self) -> None:
        await self._answered.wait()
        can_resume = (self.capabilities or self.declared).resume
        if can_resume and any(tool.kind == "command" for tool in self._translator.running_tools):
            # codex-acp leaves the command running. The host stops it with the agent, and resumes for the next turn.
            raise ProviderError("other", "The agent did not end its command.")

    def _has_transcripts(self, hello: Hello) -> bool:
        return offer.has_transcripts(hello)

    def _dialect(self, hello: Hello) -> Dialect:
        return DIALECTS.get(hello.name, UNKNOWN)

    def _new_translator(self, dialect: Dialect) -> Translator:
        return dialect.translator(self.provider, resumed=bool(self._launch.resume))

    async def _usage_so_far(self) -> list[p.Usage]:
        """The usage of a turn that ended without one, for an agent that records it elsewhere."""
        return []

    async def _report(self, report: Report) -> None:
        """An agent's subclass may add what that agent records elsewhere. Later frames wait for it."""
        self._host.emit(report)

    async def _answer(self, ask: Ask) -> Answer:
        return await self._host.ask(ask)

    async def _start(self, choices: Mapping[str, str | None], own_mcp_servers: Sequence[str]) -> None:
        launch = self._launch
        self._mcp_servers = [*launch.mcp_servers, *own_mcp_servers]
        hello = read(Hello, await self._peer.request("initialize", offer.INITIALIZE))
        if hello.protocol_version != offer.PROTOCOL_VERSION:
            message = f"The agent speaks version {hello.protocol_version} of the Agent Client Protocol."
            raise ProviderError("protocol", f"{message} hostler speaks version {offer.PROTOCOL_VERSION}.")
        self.login_hint = self.login_hint or offer.login_hint(hello)
        dialect = self._dialect(hello)
        self._translator = self._new_translator(dialect)
        session = await Handshake(self._peer, launch, self._host, hello, dialect).open_session(choices, own_mcp_servers)
        with trio.move_on_after(dialect.commands_wait):
            await self._commands_listed.wait()

        self._session_id = self._translator.session_id = session.id
        self._translator.phase = "idle"
        self._answered.set()
        document = launch.context.document if self.declared.memory == "prompt" else ""
        self._briefing = Briefing(document, launch.scratch, resumed=bool(launch.resume))
        self.model, self.commands = session.model, self._translator.commands or ()
        self.models, self.efforts = session.models, session.efforts or None
        capabilities = self._capabilities(hello, session)
        self.capabilities = None if capabilities == self.declared else capabilities
        self._host.emit(Continuation(session.id), KeepAlive(not capabilities.resume))

    def _capabilities(self, hello: Hello, session: Session) -> p.Capabilities:
        offered = {
            "resume": offer.resume_method(hello) is not None,
            "images": offer.has(hello.images),
            "slash_commands": bool(self.commands),
            "native_compact": bool(self._translator.compact_command) and self.declared.native_compact,
            "transcripts": self._has_transcripts(hello),
            "effort": session.takes_effort and self.declared.effort,
        }
        return self.declared.model_copy(update=offered)

    def _awaits_model(self) -> bool:
        return self._translator.phase == "turn" and not (self._translator.running_tools or self._requests)

    async def _prompt(self, blocks: list[dict[str, str]]) -> None:
        result, refusal = None, None
        try:
            if self._translator.phase == "turn":
                params = {"sessionId": self._session_id, "prompt": blocks}
                result = read(PromptResult, await self._peer.request("session/prompt", params))
        except RpcError as error:
            refusal = self._refusal(error)
        reports, stop = self._translator.end(result)
        for report in reports:
            await self._report(report)
        if not (result and result.usage):
            self._host.emit(*await self._usage_so_far())
        self._failure = refusal or stop
        self._answered.set()

    def _refusal(self, error: RpcError) -> ProviderError:
        refusal = failure(error, self.login_hint)
        # codex-acp resumes a session whose history is gone, and finds that out at the first prompt.
        if self._launch.resume and says_lost(error) and self._session_id in refusal.error.message:
            return ContinuationLost("The agent no longer has the conversation.", self._session_id)
        return refusal

    def _cancel(self) -> None:
        """Stops the turn if it still runs. An agent waits for the replies to its open requests even then."""
        if self._translator.phase == "turn":
            self._translator.phase = "cancelling"
            self._peer.notify("session/cancel", {"sessionId": self._session_id})
        self._requests.withdraw_all()

    async def _read(self) -> None:
        while True:
            frame = await self._child.receive()
            self._silence.reset()
            envelope = read(Envelope, frame)
            if envelope.id is None:
                await self._notified(envelope, frame)
            elif not self._peer.settle(frame):
                self._requested(envelope.id, envelope.method, frame)

    async def _notified(self, envelope: Envelope, frame: Json) -> None:
        if envelope.method == "$/cancel_request" and envelope.withdrawn_id is not None:
            self._requests.withdraw(envelope.withdrawn_id)
            return
        for report in self._translator.feed(envelope.method, frame):
            await self._report(report)
        if self._translator.commands is not None:
            self._commands_listed.set()

    def _requested(self, request_id: RequestId, method: str, frame: Json) -> None:
        params = frame.get("params")
        if method == "session/request_permission":
            self._permission(request_id, read(PermissionRequest, params))
        elif method == "elicitation/create" and (form := parse_frame(FormRequest, params)):
            self._form(request_id, form)
        else:
            self._peer.refuse(request_id, RpcError(METHOD_NOT_FOUND, f"Method not found: {method}"))
            # OpenCode repeats each allowed edit as a request to write it, though hostler never offers that.
            if method != "fs/write_text_file":
                self._host.emit(p.ProviderEvent(provider=self.provider, payload=frame))

    def _permission(self, request_id: RequestId, request: PermissionRequest) -> None:
        if self._translator.phase != "turn":
            self._peer.respond(request_id, requests.PERMISSION_CANCELLED)
            return
        reports, ask, tool = self._translator.permission(
            request.tool_call, f"permission-{request_id}", self._existing_text
        )
        self._host.emit(*reports)
        if not self._launch.must_ask and (reply := requests.unasked_reply(request, tool, self._launch)):
            self._peer.respond(request_id, reply)
        else:
            self._ask(request_id, requests.permission(request, ask, tool), requests.PERMISSION_CANCELLED)

    def _existing_text(self, path: str) -> str | None:
        file = self._launch.workspace / path
        try:
            return self._launch.read_text(file) if file.is_file() else None
        except FileNotFoundError:
            return None
        except (OSError, ValueError):
            return "(content that cannot be shown)\n"

    def _form(self, request_id: RequestId, request: FormRequest) -> None:
        if self._translator.phase != "turn":
            self._peer.respond(request_id, requests.FORM_CANCELLED)
            return
        self._host.emit(*self._translator.start_tool(request.tool_call_id))
        running = (tool.item_id for tool in self._translator.running_tools)
        item_id = request.tool_call_id if request.tool_call_id in running else None
        self._ask(request_id, requests.form(request, item_id), requests.FORM_CANCELLED)

    def _ask(self, request_id: RequestId, request: requests.Request, cancelled: Json) -> None:
        async def answer() -> None:
            answer = await self._answer(request.ask)
            if answer.decision == "cancelled":
                self._cancel()  # Before the reply, or the agent takes that for a refusal and calls its model again.
            self._silence.reset()
            self._peer.respond(request_id, request.reply(answer))

        self._requests.start(request_id, answer, if_withdrawn=partial(self._peer.respond, request_id, cancelled))
