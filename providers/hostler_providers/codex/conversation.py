"""One Codex thread, joined to its process."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import trio
from hostler.sdk import (
    METHOD_NOT_FOUND,
    Answer,
    Ask,
    Checkpoint,
    Conversation,
    Host,
    Prompt,
    ProviderError,
    Retry,
    RpcError,
    all_inside,
)

from .connection import Connection
from .requests import answer_as_message
from .translate import Asked, AskedInPassing, Signal, Translator, TurnBegan, TurnEnded, Unanswerable, Withdrawn

# After a 429 Codex waits for as long as `retry-after` says, which may be hours, and does not tell us how long that is.
_RATE_LIMIT_PATIENCE_SECONDS = 5


@dataclass
class _Turn:
    id: str | None = None
    began: trio.Event = field(default_factory=trio.Event)
    ended: trio.Event = field(default_factory=trio.Event)
    error: ProviderError | None = None
    patience: trio.CancelScope = field(default_factory=trio.CancelScope)
    rate_limit: Retry | None = None
    questions: list[trio.CancelScope] = field(default_factory=list)


class CodexConversation(Conversation):
    def __init__(self, codex: Connection, host: Host, tasks: trio.Nursery, translator: Translator) -> None:
        self.instructions_digest = ""
        """Of the instructions that the thread has now. A fork from a checkpoint needs to know them."""
        self.unasked_folder: Path | None = None
        """Where an edit needs no approval, under a policy by which Codex asks for all of them."""
        self._codex = codex
        self._host = host
        self._tasks = tasks
        self._translator = translator
        self._turn: _Turn | None = None
        self._asking: dict[str, trio.CancelScope] = {}

    async def run(self, prompt: Prompt) -> None:
        turn = self._turn = _Turn()
        try:
            await self._codex.call("turn/start", threadId=self._translator.thread_id, input=_input(prompt))
        except ProviderError:
            self._end(turn)
            raise
        await self._finish(turn)

    async def steer(self, prompt: Prompt) -> bool:
        if turn := self._turn:
            await turn.began.wait()
            with suppress(ProviderError):
                thread_id = self._translator.thread_id
                await self._codex.call("turn/steer", threadId=thread_id, expectedTurnId=turn.id, input=_input(prompt))
                return True
        return False

    async def interrupt(self) -> None:
        translator = self._translator
        if turn := self._turn:
            await turn.began.wait()
        threads = {translator.thread_id, *translator.turns}
        for thread_id, turn_id in list(translator.turns.items()):
            with suppress(ProviderError):  # it has ended meanwhile
                await self._codex.call("turn/interrupt", threadId=thread_id, turnId=turn_id)
        if turn:
            await turn.ended.wait()
        # An interrupt leaves commands running. Those that an earlier turn left in the background may stay.
        for thread in threads:
            for command in (await self._codex.call("thread/backgroundTerminals/list", threadId=thread))["data"]:
                if command["itemId"] not in translator.left_running:
                    process_id = command["processId"]
                    await self._codex.call(
                        "thread/backgroundTerminals/terminate", threadId=thread, processId=process_id
                    )
        self._host.emit(*translator.forget_turn())

    def on_frame(self, frame: dict[str, Any]) -> None:
        turn = self._turn
        for output in self._translator.feed(frame):
            if turn and turn.rate_limit:  # Any output, such as `Answering`, shows that the wait is over.
                turn.rate_limit, turn.patience.deadline = None, math.inf
            if isinstance(output, Signal):
                self._act_on(output)
                continue
            if turn and isinstance(output, Retry) and output.kind == "rate_limit":
                turn.rate_limit = output
                turn.patience.deadline = trio.current_time() + _RATE_LIMIT_PATIENCE_SECONDS
            self._host.emit(output)

    def _act_on(self, signal: Signal) -> None:
        match signal:
            case TurnBegan(turn_id):
                if (turn := self._turn) is None:
                    turn = self._turn = unprompted = _Turn()
                    self._host.begin_turn(lambda: self._finish(unprompted))
                turn.id = turn_id
                turn.began.set()
            case TurnEnded(turn_id, error) if self._turn:
                if turn_id:
                    self._host.emit(Checkpoint(f"{turn_id} {self.instructions_digest}"))
                self._turn.error = error
                self._end(self._turn)
            case Asked():
                scope = self._asking[str(signal.request_id)] = trio.CancelScope()
                self._tasks.start_soon(self._ask, signal, scope)
            case AskedInPassing(ask) if self._turn:
                self._turn.questions.append(scope := trio.CancelScope())
                self._tasks.start_soon(self._ask_in_passing, ask, scope)
            case Withdrawn(request_id) if str(request_id) in self._asking:
                self._asking.pop(str(request_id)).cancel()
            case Unanswerable(request_id):
                self._codex.refuse(request_id, RpcError(METHOD_NOT_FOUND, "hostler does not know this request."))

    def _end(self, turn: _Turn) -> None:
        self._turn = None
        turn.began.set()
        turn.ended.set()
        for question in turn.questions:
            question.cancel()

    async def _finish(self, turn: _Turn) -> None:
        with turn.patience:
            await turn.ended.wait()
        if not turn.ended.is_set():
            reason = turn.rate_limit.message if turn.rate_limit else "429 Too Many Requests"
            await self.interrupt()
            raise ProviderError("rate_limit", f"The model's API has told Codex to wait: {reason}")
        if turn.error:
            raise turn.error

    async def _ask(self, asked: Asked, scope: trio.CancelScope) -> None:
        with scope:
            answer = Answer("allow") if self._needs_no_approval(asked.ask) else await self._host.ask(asked.ask)
            if answer.decision == "deny" and asked.ask.item_id:
                self._translator.denied.add(asked.ask.item_id)
            if answer.decision == "deny" and answer.message:
                # The reply has no room for it. An injected message follows the tool's result in the same model call.
                with suppress(ProviderError):
                    await self._codex.inject(asked.thread_id, "user", f"I declined that: {answer.message}")
            self._codex.respond(asked.request_id, asked.reply(answer))

    async def _ask_in_passing(self, ask: Ask, scope: trio.CancelScope) -> None:
        text = None
        with scope:
            text = answer_as_message(ask, await self._host.ask(ask))
        if text and not await self.steer(Prompt(text)):
            with suppress(ProviderError):  # The turn has just ended, so the next one gets it.
                await self._codex.inject(str(self._translator.thread_id), "user", text)

    def _needs_no_approval(self, ask: Ask) -> bool:
        paths = [change.path for change in ask.changes or ()]
        return all_inside(paths, [self.unasked_folder] if self.unasked_folder else [])


def _input(prompt: Prompt) -> list[dict[str, str]]:
    texts = [{"type": "text", "text": text} for text in (prompt.preamble, prompt.text) if text]
    return [*texts, *({"type": "image", "url": f"data:{each.media_type};base64,{each.data}"} for each in prompt.images)]
