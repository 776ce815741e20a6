"""One Codex thread, joined to its process."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import trio
from hostler.sdk import (
    METHOD_NOT_FOUND,
    Answer,
    Ask,
    Checkpoint,
    Conversation,
    Delivered,
    Host,
    Launch,
    OpenRequests,
    Prompt,
    ProviderError,
    RpcError,
    all_inside,
    ignored,
)

from . import items, tools
from .commands import commands_of, input_of, list_skills, texts_of
from .config import CodexConfig
from .connection import Connection
from .frames import Json
from .mcp_start import McpStart
from .replies import BackgroundCommands, ModelPage, Skill
from .requests import answer_as_message
from .strict_schemas import is_strict
from .translate import (
    Asked,
    AskedInPassing,
    McpStartEnded,
    MessageRead,
    Signal,
    Translator,
    TurnBegan,
    TurnEnded,
    Unanswerable,
    Withdrawn,
)


@dataclass
class _Turn:
    id: str | None = None
    began: trio.Event = field(default_factory=trio.Event)
    ended: trio.Event = field(default_factory=trio.Event)
    error: ProviderError | None = None
    questions: list[trio.CancelScope] = field(default_factory=list)
    unread: list[Prompt] = field(default_factory=list)
    """The prompt and the steers that Codex has not yet put into the conversation."""


class CodexConversation(Conversation):
    reports_delivery = True

    def __init__(
        self, launch: Launch[CodexConfig], codex: Connection, host: Host, tasks: trio.Nursery, translator: Translator
    ) -> None:
        self.instructions_digest = ""
        """Of the instructions that the thread has now. A fork from a checkpoint needs to know them."""
        self.unasked_folder: Path | None = None
        """Where an edit needs no approval, under a policy by which Codex asks for all of them."""
        self._skills: dict[str, Skill] = {}
        self.mcp_start = McpStart(host, launch.handshake_seconds)
        self._launch = launch
        self._codex = codex
        self._host = host
        self._tasks = tasks
        self._translator = translator
        self._turn: _Turn | None = None
        self._asking = OpenRequests[str](tasks)

    async def read_offer(self) -> None:
        """The thread's start has made Codex load both lists, so they come at once."""
        self._skills = await list_skills(self._codex, self._launch)
        self.commands = commands_of(self._skills)
        with suppress(ProviderError):
            for model in (await self._codex.query(ModelPage, "model/list", includeHidden=True)).data:
                if model.id == self.model:
                    self.efforts = [each.reasoning_effort for each in model.supported_reasoning_efforts]

    async def run(self, prompt: Prompt) -> None:
        await self.mcp_start.wait()
        params: Json = {"input": input_of(prompt, self._skills)}
        # Other servers than OpenAI's may hold tool calls to the schema too.
        has_endpoint = self._launch.api and not self._launch.api.implied
        if prompt.output_schema and is_strict(prompt.output_schema) and not has_endpoint:
            params["outputSchema"] = prompt.output_schema
        await self._run_turn(_Turn(unread=[prompt]), "turn/start", **params)

    async def compact(self, instructions: str) -> None:
        if instructions:
            self._host.emit(ignored("Codex takes no instructions for a compaction, so it compacts without them."))
        self._translator.is_compacting = True
        try:
            await self._run_turn(_Turn(), "thread/compact/start")
        finally:
            self._translator.is_compacting = False

    async def _run_turn(self, turn: _Turn, method: str, **params: object) -> None:
        self._turn = turn
        try:
            await self._codex.call(method, threadId=self._translator.thread_id, **params)
        except ProviderError:
            self._end(turn)
            raise
        await self._finish(turn)

    async def steer(self, prompt: Prompt) -> bool:
        if turn := self._turn:
            await turn.began.wait()
            turn.unread.append(prompt)
            with suppress(ProviderError):
                thread_id, input = self._translator.thread_id, input_of(prompt, self._skills)
                await self._codex.call("turn/steer", threadId=thread_id, expectedTurnId=turn.id, input=input)
                return True
        return False

    async def interrupt(self) -> None:
        translator = self._translator
        if turn := self._turn:
            await turn.began.wait()
        self._host.emit(*await self._codex.pause_goal(translator.thread_id))
        turn = self._turn  # The goal may have begun another meanwhile.
        threads = {translator.thread_id, *translator.turns}
        for thread_id, turn_id in list(translator.turns.items()):
            with suppress(ProviderError):  # It has ended meanwhile.
                await self._codex.call("turn/interrupt", threadId=thread_id, turnId=turn_id)
        if turn:
            await turn.ended.wait()
        # The model may have set a goal in the turn's last moment.
        self._host.emit(*await self._codex.pause_goal(translator.thread_id))
        for thread_id in threads:
            await self._end_commands(thread_id)
        self._host.emit(*translator.forget_turn())

    def on_frame(self, frame: Json) -> None:
        for output in self._translator.feed(frame):
            if isinstance(output, Signal):
                self._act_on(output)
            else:
                self._host.emit(output)

    async def _end_commands(self, thread_id: str) -> None:
        """An interrupt leaves commands running. Those that an earlier turn left in the background may stay."""
        running = await self._codex.query(BackgroundCommands, "thread/backgroundTerminals/list", threadId=thread_id)
        for command in running.data:
            if command.item_id not in self._translator.left_running:
                await self._codex.call(
                    "thread/backgroundTerminals/terminate", threadId=thread_id, processId=command.process_id
                )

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
            case MessageRead(texts) if self._turn:
                self._mark_read(self._turn, texts)
            case Asked():
                self._asking.start(str(signal.request_id), partial(self._ask, signal))
            case AskedInPassing(ask) if self._turn:
                self._turn.questions.append(scope := trio.CancelScope())
                self._tasks.start_soon(self._ask_in_passing, ask, scope)
            case McpStartEnded(server):
                self.mcp_start.ended(server)
            case Withdrawn(request_id):
                self._asking.withdraw(str(request_id))
            case Unanswerable(request_id):
                self._codex.refuse(request_id, RpcError(METHOD_NOT_FOUND, "hostler does not know this request."))

    def _mark_read(self, turn: _Turn, texts: list[str]) -> None:
        for index, prompt in enumerate(turn.unread):
            if texts == texts_of(prompt, self._skills):
                self._host.emit(Delivered(turn.unread.pop(index)))
                return

    def _end(self, turn: _Turn) -> None:
        self._turn = None
        turn.began.set()
        turn.ended.set()
        for question in turn.questions:
            question.cancel()

    async def _finish(self, turn: _Turn) -> None:
        await turn.ended.wait()
        if turn.error:
            raise turn.error

    async def _ask(self, asked: Asked) -> None:
        ask = asked.ask
        if isinstance(edit := asked.tool, items.FileChange):
            ask = await self._with_overwritten(ask, edit)
        answer = Answer("allow") if self._needs_no_approval(ask) else await self._host.ask(ask)
        if answer.decision == "deny" and ask.item_id:
            self._translator.denied.add(ask.item_id)
        if answer.decision == "deny" and answer.message:
            # The reply has no room for a message. An injected one follows the tool's result in the same model call.
            with suppress(ProviderError):
                await self._codex.inject(asked.thread_id, "user", f"I declined that: {answer.message}")
        self._codex.respond(asked.request_id, asked.reply(answer))

    async def _with_overwritten(self, ask: Ask, edit: items.FileChange) -> Ask:
        def read_and_compare() -> tuple[tools.Overwritten, Ask]:
            overwritten = _existing_texts(self._launch, tools.new_paths(edit))
            return overwritten, replace(ask, changes=tools.changes_of(edit, overwritten))

        overwritten, shown = await trio.to_thread.run_sync(read_and_compare, abandon_on_cancel=True)
        self._translator.overwritten[edit.id] = overwritten
        return shown

    async def _ask_in_passing(self, ask: Ask, scope: trio.CancelScope) -> None:
        text = None
        with scope:
            text = answer_as_message(ask, await self._host.ask(ask))
        if text and not await self.steer(Prompt(text)):
            with suppress(ProviderError):  # The turn has just ended, so the next one gets it.
                await self._codex.inject(self._translator.thread_id, "user", text)

    def _needs_no_approval(self, ask: Ask) -> bool:
        paths = [change.path for change in ask.changes or ()]
        return all_inside(paths, [self.unasked_folder] if self.unasked_folder else [])


def _existing_texts(launch: Launch[CodexConfig], paths: list[str]) -> tools.Overwritten:
    texts: dict[str, str | None] = {}
    for path in paths:
        try:
            if (text := launch.text_before_edit(launch.workspace / path)) is not None:
                texts[path] = text
        except (OSError, ValueError):
            texts[path] = None
    return texts
