"""Joins the translator to a running Claude Code."""

import uuid
from contextlib import suppress

import trio
from hostler import protocol as p
from hostler.sdk import (
    Answer,
    Child,
    ContinuationLost,
    Conversation,
    Host,
    Launch,
    Prompt,
    ProviderError,
    all_inside,
    form_result,
    ignored,
)

from . import approvals
from .config import ClaudeConfig
from .disk import has_stale_model, text_before_edit
from .failures import is_lost, reason_of
from .frames import Frame, Json
from .launch import names_mode, user_message
from .tools import Call
from .translate import Translator
from .turns import Began, Ended


class _Pending:
    """The end of a turn, or the reply to a control request."""

    def __init__(self) -> None:
        self.done = trio.Event()
        self.reply = Frame()
        self._failure: ProviderError | None = None

    def settle(self, failure: ProviderError | None) -> None:
        self._failure = failure
        self.done.set()

    async def wait(self) -> None:
        await self.done.wait()
        if self._failure:
            raise self._failure


class ClaudeConversation(Conversation):
    def __init__(self, launch: Launch[ClaudeConfig], host: Host, child: Child, tasks: trio.Nursery) -> None:
        self._launch, self._host, self._child, self._tasks = launch, host, child, tasks
        self._translator = Translator(
            api_name=f"the endpoint {launch.api.upstream or launch.api.base_url}" if launch.api else "the model API",
            fast_mode=bool(launch.config.fast_mode),
            resumable="--no-session-persistence" not in launch.custom_args,
        )
        self._turns = self._translator.turns
        self._turn = _Pending()
        self._reported = trio.lowlevel.ParkingLot()
        self._ready = False
        self._requests: dict[str, _Pending] = {}
        self._asking: dict[str, trio.CancelScope] = {}

    async def start(self, initialize: Json) -> None:
        launch = self._launch
        self._tasks.start_soon(self._read)
        hello = await self._request("initialize", **initialize)
        self._ready = True
        self.commands = [
            p.SlashCommand(name=row.text("name"), description=row.text("description") or None)
            for row in hello.rows("commands")
            if not row.text("name").startswith("_")
        ]
        settings = await self._request("get_settings")
        if has_stale_model(launch):
            own = launch.env.get("ANTHROPIC_MODEL") or settings["effective"].text("model")
            await self._request("set_model", model=own or "default")
            settings = await self._request("get_settings")
        self.model = settings["applied"].text("model") or None
        mode, wanted = hello.text("current_permission_mode"), launch.config.permission_mode
        if not (names_mode(launch) or settings["effective"]["permissions"].text("defaultMode")):
            if mode != "default":  # Claude's own default can be to let a model approve.
                await self._request("set_permission_mode", mode="default")
        elif wanted and mode != wanted.replace("manual", "default"):
            message = f"Claude Code runs in the permission mode {mode}, not {wanted}."
            if mode != "default" or wanted in ("plan", "dontAsk"):
                raise ProviderError("other", f"{message} Check custom_args and your Claude settings.")
            self._host.emit(ignored(message))
        if launch.effort and (effort := settings["applied"].text("effort")) != launch.effort:
            message = f"effort {launch.effort} is not used: {self.model} runs with {effort or 'no effort level'}."
            self._host.emit(ignored(message))

    async def run(self, prompt: Prompt) -> None:
        while self._turns.active:
            await self._turn.done.wait()
        self._turn = turn = _Pending()
        self._send(prompt, joins=False)
        await turn.wait()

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
        await self._request("interrupt", cancel_queued=True)
        await turn.done.wait()
        for task_id in started & self._translator.background_tasks:
            with suppress(ProviderError):  # It may have ended just now.
                await self._request("stop_task", task_id=task_id)

    def _send(self, prompt: Prompt, *, joins: bool) -> None:
        message_id = str(uuid.uuid4())
        self._turns.sent(message_id)
        self._child.send(user_message(prompt, message_id, joins=joins))

    async def _request(self, subtype: str, **fields: object) -> Frame:
        request_id = str(uuid.uuid4())
        self._requests[request_id] = pending = _Pending()
        self._child.send(
            {"type": "control_request", "request_id": request_id, "request": {"subtype": subtype, **fields}}
        )
        await pending.wait()
        return pending.reply

    async def _read(self) -> None:
        while True:
            frame = Frame(await self._child.receive())
            match frame.text("type"):
                case "control_response":
                    self._settle_request(frame["response"])
                case "control_request":
                    self._asking[frame.text("request_id")] = scope = trio.CancelScope()
                    self._tasks.start_soon(self._serve, frame, scope)
                case "control_cancel_request":
                    if withdrawn := self._asking.get(frame.text("request_id")):
                        withdrawn.cancel()
                case "result" if not self._ready:
                    if is_lost(frame) and self._launch.source:
                        raise ContinuationLost(reason_of(frame))
                    message = f"Claude Code did not start: {reason_of(frame)}"
                    raise ProviderError("provider_exited", message, stderr_tail=self._child.stderr_tail)
                case _:
                    self._report(frame)

    def _report(self, frame: Frame) -> None:
        for output in self._translator.feed(frame.raw):
            if isinstance(output, Began):
                self._turn = _Pending()
                self._host.begin_turn(self._turn.wait)
            elif isinstance(output, Ended):
                self._turn.settle(output.failure)
            else:
                self._host.emit(output)
        self._reported.unpark_all()

    def _settle_request(self, response: Frame) -> None:
        if pending := self._requests.pop(response.text("request_id"), None):
            pending.reply = response["response"]
            refusal = ProviderError("protocol", f"Claude Code refused a request: {response.text('error')}")
            pending.settle(None if response.text("subtype") == "success" else refusal)

    async def _serve(self, frame: Frame, scope: trio.CancelScope) -> None:
        request_id, request = frame.text("request_id"), frame["request"]
        with scope:
            response: Json = {"subtype": "success", "request_id": request_id}
            if request.text("subtype") == "can_use_tool":
                call = Call(request.text("tool_name"), request["input"])
                response["response"] = approvals.tool_reply(call, await self._decide(call, request))
            elif request.text("subtype") == "elicitation":
                answer = await self._host.ask(approvals.elicitation_ask(request))
                response["response"] = form_result(request["requested_schema"].raw, answer)
            else:
                self._host.emit(p.ProviderEvent(provider="claude", payload=frame.raw))
                response |= {"subtype": "error", "error": "hostler does not know this request."}
            self._child.send({"type": "control_response", "response": response})
        self._asking.pop(request_id, None)

    async def _decide(self, call: Call, request: Frame) -> Answer:
        change = None
        if call.kind == "edit":
            path = self._launch.workspace / call.subject
            if self._translator.permission_mode == "plan":
                # Claude turns plan mode's ban into a question, for the memory too.
                if not all_inside([str(path)], [self._launch.context.memory_dir]):
                    return approvals.PLAN_MODE_DENIAL
                if request.text("decision_reason_type") == "mode":
                    return Answer("allow")
            with suppress(OSError, ValueError):
                change = await trio.to_thread.run_sync(
                    lambda: call.change(text_before_edit(self._launch, path)), abandon_on_cancel=True
                )
        return await self._host.ask(approvals.tool_ask(call, request, change))
