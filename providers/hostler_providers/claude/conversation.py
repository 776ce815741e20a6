"""Joins the translator to a running Claude Code."""

import uuid
from contextlib import suppress
from dataclasses import replace
from functools import partial

import trio
from hostler import protocol as p
from hostler.sdk import (
    Child,
    ContinuationLost,
    Conversation,
    Delivered,
    Host,
    Launch,
    OpenRequests,
    Prompt,
    ProviderError,
    form_result,
)

from . import approvals
from .config import ClaudeConfig
from .control import (
    ControlCancelRequest,
    ControlRequest,
    ControlResponse,
    HookInput,
    InitializeReply,
    Response,
    UsageReply,
)
from .disk import SavedModel
from .failures import is_lost, reason_of
from .frames import Json, Result
from .gate import Gate
from .launch import user_message
from .steers import UnreadSteers
from .translate import Translator
from .turns import Began, Ended, ModelChosen, SteerRead


class _Pending:
    """The end of a turn, or the reply to a control request."""

    def __init__(self) -> None:
        self.done = trio.Event()
        self.reply: Json = {}
        self._failure: ProviderError | None = None

    def settle(self, failure: ProviderError | None) -> None:
        self._failure = failure
        self.done.set()

    async def wait(self) -> None:
        await self.done.wait()
        if self._failure:
            raise self._failure


class ClaudeConversation(Conversation):
    reports_delivery = True

    def __init__(self, launch: Launch[ClaudeConfig], host: Host, child: Child, tasks: trio.Nursery) -> None:
        self._launch, self._host, self._child, self._tasks = launch, host, child, tasks
        self.translator = Translator(
            api_name=f"the endpoint {launch.api.upstream or launch.api.base_url}" if launch.api else "the model API",
            fast_mode=bool(launch.config.fast_mode),
            resumable="--no-session-persistence" not in launch.custom_args,
        )
        self.skill_names: dict[str, str] = {}
        """What Claude calls each of the agent's skills."""
        self._turns = self.translator.turns
        self._gate = Gate(launch, host, self.translator)
        self._turn = _Pending()
        self._reported = trio.lowlevel.ParkingLot()
        self._ready = False
        self._steers = UnreadSteers(launch)
        self._requests: dict[str, _Pending] = {}
        self._asking = OpenRequests[str](tasks)

    async def initialize(self, fields: Json) -> InitializeReply:
        self._tasks.start_soon(self._read)
        reply = InitializeReply.model_validate(await self.request("initialize", **fields))
        self._ready = True
        return reply

    async def run(self, prompt: Prompt) -> None:
        while self._turns.active:
            await self._turn.done.wait()
        self._turn = turn = _Pending()
        self._send(prompt, joins=False)
        await turn.wait()

    async def compact(self, instructions: str) -> None:
        before = self.translator.compactions
        await self.run(Prompt(f"/compact {instructions}".strip()))
        if self.translator.compactions == before:
            raise ProviderError("other", "Claude Code did not compact the conversation.")

    async def steer(self, prompt: Prompt) -> bool:
        turn = self._turn
        # A message that joins would overtake a prompt that still waits.
        while self._turns.waiting_prompt and not turn.done.is_set():
            await self._reported.park()
        if joins := self._turns.active and not turn.done.is_set():
            self._send(prompt, joins=True)
        return joins

    async def interrupt(self) -> None:
        if not self._turns.active:
            return
        turn, started = self._turn, self._turns.tasks
        self._turns.interrupted = True
        await self.request("interrupt", cancel_queued=True)
        await turn.done.wait()
        for task_id in started & self.translator.background_tasks:
            with suppress(ProviderError):  # It may have ended just now.
                await self.request("stop_task", task_id=task_id)

    def _send(self, prompt: Prompt, *, joins: bool) -> None:
        message_id = str(uuid.uuid4())
        self._turns.sent(message_id)
        self._steers.add(message_id, prompt, joins=joins)
        if prompt.command and (name := self.skill_names.get(prompt.command)):
            prompt = replace(prompt, text=f"/{name} {prompt.arguments}".strip())
        self._child.send(user_message(prompt, message_id, joins=joins))

    async def request(self, subtype: str, **fields: object) -> Json:
        """Sends a control request. Raises ProviderError if Claude refuses it."""
        request_id = str(uuid.uuid4())
        self._requests[request_id] = pending = _Pending()
        self._child.send(
            {"type": "control_request", "request_id": request_id, "request": {"subtype": subtype, **fields}}
        )
        await pending.wait()
        return pending.reply

    async def _read(self) -> None:
        while True:
            raw = await self._child.receive()
            match raw.get("type"):
                case "control_response":
                    self._settle_request(ControlResponse.model_validate(raw).response)
                case "control_request":
                    frame = ControlRequest.model_validate(raw)
                    self._asking.start(frame.request_id, partial(self._serve, frame, raw))
                case "control_cancel_request":
                    self._asking.withdraw(ControlCancelRequest.model_validate(raw).request_id)
                case "result" if not self._ready:
                    raise self._start_failure(Result.model_validate(raw))
                case _:
                    self._report(raw)

    def _start_failure(self, result: Result) -> ProviderError:
        if is_lost(result) and self._launch.source:
            return ContinuationLost("Claude Code no longer has the conversation.", reason_of(result))
        message = f"Claude Code did not start: {reason_of(result)}"
        return ProviderError("provider_exited", message, stderr_tail=self._child.stderr_tail)

    def _report(self, raw: Json) -> None:
        for output in self.translator.feed(raw):
            if isinstance(output, Began):
                self._turn = _Pending()
                self._host.begin_turn(self._turn.wait)
            elif isinstance(output, Ended):
                self._steers.clear()
                self._turn.settle(output.failure)
            elif isinstance(output, SteerRead):
                if steer := self._steers.pop(output.uuid):
                    self._host.emit(Delivered(steer))
            elif isinstance(output, ModelChosen):
                SavedModel(self._launch).choose(output.name)
            else:
                if isinstance(output, p.ToolCompleted):
                    self._gate.forget(output.item_id)
                self._host.emit(output)
                if isinstance(output, p.Usage) and self._launch.has_cost_limit and self._turns.active:
                    self._tasks.start_soon(self._report_cost)
        self._reported.unpark_all()

    async def _report_cost(self) -> None:
        with suppress(ProviderError):
            reply = UsageReply.model_validate(await self.request("get_usage", skip_behaviors=True))
            self._host.emit(*self.translator.meters.cost_so_far(reply.session.model_usage))

    def _settle_request(self, response: Response) -> None:
        if pending := self._requests.pop(response.request_id, None):
            pending.reply = response.response
            refusal = ProviderError("protocol", f"Claude Code refused a request: {response.error}")
            pending.settle(None if response.subtype == "success" else refusal)

    async def _serve(self, frame: ControlRequest, raw: Json) -> None:
        request = frame.request
        response: Json = {"subtype": "success", "request_id": frame.request_id}
        if request.subtype == "can_use_tool":
            response["response"] = await self._gate.can_use_tool(request)
        elif request.subtype == "hook_callback":
            response["response"] = await self._gate.before_tool(HookInput.model_validate(request.input))
        elif request.subtype == "elicitation":
            answer = await self._host.ask(approvals.elicitation_ask(request))
            response["response"] = form_result(request.requested_schema, answer)
        else:
            self._host.emit(p.ProviderEvent(provider="claude", payload=raw))
            response |= {"subtype": "error", "error": "hostler does not know this request."}
        self._child.send({"type": "control_response", "response": response})
