"""The commands of `workspace/executeCommand`, and the code actions that offer them."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any
from uuid import uuid4

import trio
from lsprotocol import types
from pydantic import ValidationError

from hostler import protocol as p
from hostler.api import is_clear
from hostler.rpc import RpcError

from ..editor import Editor, Json, choice_of
from ..errors import invalid_params, invalid_params_from
from .conversation import Conversation, Conversations
from .documents import Documents, touching
from .window import Progress, Window, one_line
from .wire import readable_diagnostics, structure, unstructure

ACTION_KINDS = ["quickfix", "source.hostler"]

_EXPLAIN = "Explain the attached code. Change no file."
_FIX = "Fix the attached diagnostics."
_DO_AS_SELECTED = "Do what the selected text of the attached file asks for."
_RECENT_SESSIONS = 10

_Undo = Callable[[p.TurnRevertParams], Awaitable[p.TurnRevertResult]]


class Arguments(p.Model):
    uri: str | None = None
    range: Json | None = None
    diagnostics: list[Json] | None = None
    prompt: str | None = None
    provider: str | None = None
    model: str | None = None
    session_id: str | None = None
    choice: tuple[int, int] | None = None


class Commands:
    def __init__(self, editor: Editor, window: Window, documents: Documents, conversations: Conversations) -> None:
        self._editor = editor
        self._window = window
        self._documents = documents
        self._conversations = conversations
        self._in_order = defaultdict[str, trio.StrictFIFOLock](trio.StrictFIFOLock)
        """By folder. Commands take effect in the order received, so two prompts cannot both begin a session."""
        # Each command's handler, and the field that a bare string argument stands for.
        self.table: dict[str, tuple[Callable[[str, Arguments], Awaitable[Json | None]], str]] = {
            "hostler.ask": (self._ask, "prompt"),
            "hostler.explain": (partial(self._ask_about, _EXPLAIN), "uri"),
            "hostler.fix": (partial(self._ask_about, _FIX), "uri"),
            "hostler.interrupt": (self._interrupt, "uri"),
            "hostler.switch": (self._switch, "provider"),
            "hostler.new": (self._new, "uri"),
            "hostler.resume": (self._resume, "session_id"),
            "hostler.revert": (partial(self._undo, editor.api.undo.revert, "Reverted"), "uri"),
            "hostler.redo": (partial(self._undo, editor.api.undo.reapply, "Reapplied"), "uri"),
            "hostler.choose": (self._choose, "choice"),
        }

    def actions(self, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
        """Editors ask at every move of the cursor, so this reads only memory."""
        for number, choice in self._window.choices.items():
            for index, label in enumerate(choice.labels):
                yield _action(f"{label}: {choice.title}", "choose", {"choice": [number, index]})
        for conversation in self._conversations.by_id.values():
            if conversation.turns:
                yield _action("Interrupt", "interrupt", {"session_id": conversation.id})
        here = {"uri": params.text_document.uri}
        diagnostics = touching(params.context.diagnostics, params.range)
        for diagnostic in diagnostics:
            about = here | {"range": unstructure(diagnostic.range), "diagnostics": [unstructure(diagnostic)]}
            action = _action(f"Fix: {one_line(diagnostic.message)}", "fix", about)
            action.kind, action.diagnostics = types.CodeActionKind.QuickFix, [diagnostic]
            yield action
        selected = params.range.start != params.range.end
        if not selected and params.context.trigger_kind == types.CodeActionTriggerKind.Automatic:
            return  # The editor would show its light bulb on every line.
        about = here | {"range": unstructure(params.range), "diagnostics": list(map(unstructure, diagnostics))}
        yield _action("Explain", "explain", about)
        if selected:
            yield _action("Do what the selection says", "ask", about | {"prompt": _DO_AS_SELECTED})
        yield _action("Revert the last turn", "revert", here)
        yield _action("Redo what was reverted", "redo", here)
        yield _action("Switch provider", "switch", here)
        yield _action("Start a new session", "new", here)
        yield _action("Resume a session", "resume", here)

    async def execute(self, params: types.ExecuteCommandParams) -> Json | None:
        if params.command not in self.table:
            raise invalid_params(f"Unknown command: {params.command:.100}. There are: {', '.join(self.table)}.")
        command, bare_field = self.table[params.command]
        raw: Any = {}
        match params.arguments:
            case [str(value)]:
                raw = {bare_field: value}
            case [dict(fields)]:
                raw = fields
            case [_, *_] if params.arguments != [[]]:  # Lua has one value for {} and [].
                raise invalid_params("A command takes one argument: an object or a string.")
        try:
            arguments = Arguments.model_validate(raw, extra="forbid")
        except ValidationError as error:
            raise invalid_params_from(error, raw) from None
        return await command(self._documents.folder_of(arguments.uri), arguments)

    async def _ask(self, folder: str, arguments: Arguments) -> Json:
        if not (arguments.prompt or "").strip():
            raise invalid_params("hostler.ask needs a prompt.")
        input: list[p.Input] = [p.TextInput(text=arguments.prompt or "")]
        # `/clear` is a command only if it has no attachment.
        if arguments.uri and not is_clear(input):
            range = None if arguments.range is None else structure(arguments.range, types.Range)
            if range and range.end < range.start:
                range = types.Range(range.end, range.start)
            diagnostics = readable_diagnostics(arguments.diagnostics or [])
            input += self._documents.attach(arguments.uri, range, touching(diagnostics, range))
        async with self._in_order[folder]:
            conversation = await self._conversations.get(folder)
            return {"session_id": conversation.id, "turn_id": await conversation.prompt(input)}

    async def _ask_about(self, prompt: str, folder: str, arguments: Arguments) -> Json:
        if not arguments.uri:
            raise invalid_params("This command needs a uri.")
        return await self._ask(folder, arguments.model_copy(update={"prompt": arguments.prompt or prompt}))

    async def _interrupt(self, folder: str, arguments: Arguments) -> None:
        async with self._in_order[folder]:
            if arguments.session_id:
                await self._editor.interrupt(arguments.session_id)
            elif conversation := await self._conversations.find(folder):
                await self._editor.interrupt(conversation.id)

    async def _new(self, folder: str, arguments: Arguments) -> Json:
        async with self._in_order[folder]:
            return self._confirm(await self._conversations.begin(folder), "Started a new session with")

    async def _switch(self, folder: str, arguments: Arguments) -> Json | None:
        async with self._in_order[folder]:
            conversation = await self._conversations.get(folder)
            session = self._editor.api.editors.session(conversation.id)
            if arguments.provider or arguments.model:
                choice = "/".join(filter(None, (arguments.provider or session.provider, arguments.model)))
                await self._editor.switch(conversation.id, choice)
                return self._confirm(conversation, "Going on with")
        titles = self._editor.api.editors.installed_providers(session.agent_id)
        offers = {title: Arguments(provider=name) for name, title in titles.items()}
        self._offer(f"Switch from {choice_of(session)} to", offers, partial(self._switch, folder))
        return None

    async def _resume(self, folder: str, arguments: Arguments) -> Json | None:
        if arguments.session_id:
            session = self._editor.api.editors.session_in(folder, arguments.session_id)
            async with self._in_order[folder]:
                conversation = await self._conversations.resume(folder, session.session_id)
            return self._confirm(conversation, "Resumed the session with")
        page = await self._editor.api.editors.sessions(folder, self._conversations.settings)
        sessions = [session for session in page.sessions if session.title][:_RECENT_SESSIONS]
        if not sessions:
            raise p.HostlerError("not_found", f"{folder} has no session to resume.")
        offers = {f"{one.title} ({one.session_id[:8]})": Arguments(session_id=one.session_id) for one in sessions}
        self._offer("Resume", offers, partial(self._resume, folder))
        return None

    async def _undo(self, apply: _Undo, verb: str, folder: str, arguments: Arguments) -> Json:
        """A revert or a redo. The server chooses the turn."""
        async with self._in_order[folder]:
            conversation = await self._conversations.find(folder)
            if conversation is None:
                raise p.HostlerError("not_found", "This folder has no session yet.")
            # The documented Neovim config reloads changed files on progress whose token begins like a turn's.
            token = f"turn_undo_{uuid4().hex[:8]}"
            progress = Progress(self._window, token, "Changing files", cancellable=False)
            try:
                result = await apply(p.TurnRevertParams(session_id=conversation.id))
            finally:
                progress.end("Done")
        summary = f"{verb} {one_line(', '.join(result.paths), 300) or 'no file'}."
        if result.not_reverted:
            left = [f"- {one.path}: {one.reason}" if one.path else f"- {one.reason}" for one in result.not_reverted]
            conversation.show(f"{token}.md", "\n".join([summary, "", "Left as it is:", *left]))
        else:
            self._window.say(summary)
        return result.to_wire()

    async def _choose(self, folder: str, arguments: Arguments) -> None:
        number, index = arguments.choice or (0, 0)
        if (choice := self._window.choices.get(number)) is None or not 0 <= index < len(choice.labels):
            raise p.HostlerError("already_resolved", "That question is no longer open.")
        choice.chosen = index
        choice.made.set()

    def _confirm(self, conversation: Conversation, words: str) -> Json:
        session = self._editor.api.editors.session(conversation.id)
        self._window.say(f"{words} {choice_of(session)}.")
        return {"session_id": conversation.id}

    def _offer(self, title: str, offers: dict[str, Arguments], then: Callable[[Arguments], Awaitable[object]]) -> None:
        """Asks in the background, because an editor may time a command out before its user has chosen."""

        async def offer() -> None:
            try:
                labels = list(offers)
                index = await self._window.choose(title, [*labels, "Cancel"])
                if index is not None and index < len(labels):
                    await then(offers[labels[index]])
            except (p.HostlerError, RpcError) as error:
                self._window.say(error.message, types.MessageType.Error)

        self._editor.connection.tasks.start_soon(offer)


def _action(title: str, command: str, arguments: Json) -> types.CodeAction:
    title = f"hostler: {title}"
    return types.CodeAction(
        title,
        kind=ACTION_KINDS[1],
        command=types.Command(title=title, command=f"hostler.{command}", arguments=[arguments]),
    )
