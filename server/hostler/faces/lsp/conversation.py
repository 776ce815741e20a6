"""A folder's session, with its turns as progress, questions and answers."""

from dataclasses import dataclass, field
from functools import partial

from lsprotocol.types import MessageType

from hostler import protocol as p
from hostler.api import tool_input_of

from ..editor import Editor, Json, Option, Steers, answer_by_choosing, quoted, with_detail
from .window import Progress, Window, one_line

_SHOWN_DIFF_LINES = 30
_CONFIRMED_BY_COMMANDS = ("provider_switched", "turn_reverted", "turn_reapplied")


@dataclass
class _Turn:
    progress: Progress
    paragraphs: list[str] = field(default_factory=list)


class Conversation:
    """Turns that another client starts are left to that client, until one of ours waits behind their approval."""

    def __init__(self, editor: Editor, window: Window, session_id: str) -> None:
        self.id = session_id
        self.turns: dict[str, _Turn] = {}
        self._editor = editor
        self._window = window
        self._foreign: set[str] = set()
        self._steers = Steers()
        # Each document gets a file of its own here, because editors do not reload one that they have open.
        self._shown = editor.api.editors.documents_folder(session_id)

    async def prompt(self, input: list[p.Input]) -> str:
        ahead = (await self._editor.read(self.id)).pending_approvals
        turn_id = await self._editor.start_turn(self.id, input)
        self._follow(turn_id)
        for request in ahead:
            self.ask(request)
        return turn_id

    def ask(self, request: p.ApprovalRequested) -> None:
        get_answer = partial(answer_by_choosing, request, partial(self._choose, request))
        self._editor.ask(self.id, request.approval_id, get_answer)

    def show(self, name: str, markdown: str) -> None:
        self._editor.connection.tasks.start_soon(self._window.show, self._shown / name, markdown)

    def on_event(self, entry: p.SessionEvent) -> None:
        event, turn_id = entry.event, entry.turn_id
        if warning := self._steers.warning_after(entry):
            self._window.say(warning, MessageType.Warning)
        if turn_id is None:
            if event.type == "approval_requested":
                self.ask(event)
            elif event.type == "notice" and event.code not in _CONFIRMED_BY_COMMANDS:
                self._window.say(with_detail(event), MessageType.Warning)
        elif turn_id in self.turns:
            self._advance(turn_id, entry)
        elif event.type == "user_message":
            self._foreign.add(turn_id)
        elif event.type == "turn_completed":
            self._foreign.discard(turn_id)
        elif event.type == "turn_started" and turn_id not in self._foreign:
            self._follow(turn_id)
        elif event.type == "approval_requested" and self.turns:
            # Our turns are queued behind this approval, and the client that should answer it may have gone.
            self.ask(event)

    def abandon_turns(self) -> None:
        while self.turns:
            _, turn = self.turns.popitem()
            turn.progress.end("Interrupted")
            self._window.say("Interrupted.")

    def _follow(self, turn_id: str) -> None:
        self.turns[turn_id] = _Turn(Progress(self._window, turn_id, "Working", cancellable=True))

    def _advance(self, turn_id: str, entry: p.SessionEvent) -> None:
        turn = self.turns[turn_id]
        match event := entry.event:
            case p.ReasoningDelta():
                turn.progress.report("Thinking")
            case p.MessageDelta():
                turn.progress.report("Writing")
            case p.ToolStarted():
                turn.progress.report(one_line(event.title))
            case p.ApprovalRequested():
                turn.progress.report(f"Waiting for you: {one_line(event.title)}")
                self.ask(event)
            case p.ApprovalResolved():
                turn.progress.report("Working")
            case p.MessageCompleted():
                turn.paragraphs.append(event.text)
            case p.PermissionDecided(decision="deny"):
                turn.paragraphs.append(quoted(f"Refused by the permissions: {event.title}"))
            case p.FileMade():
                turn.paragraphs.append(f"Made {event.path}")
            case p.Notice() if event.code in ("retrying", "provider_starting"):
                turn.progress.report(one_line(event.message))
            case p.Notice():
                turn.paragraphs.append(quoted(with_detail(event)))
            case p.TurnCompleted():
                del self.turns[turn_id]
                self._finish(turn, event, f"answer-{entry.seq}.md")

    def _finish(self, turn: _Turn, end: p.TurnCompleted, name: str) -> None:
        turn.progress.end(end.status.capitalize())
        paragraphs = turn.paragraphs
        if end.changed_paths:
            paragraphs.append("\n".join(["Changed files:", *(f"- {path}" for path in end.changed_paths)]))
        if end.error:
            self._window.say(f"{with_detail(end.error)}\n{end.error.stderr_tail or ''}".strip(), MessageType.Error)
        elif not paragraphs:
            self._window.say("The turn ended with no answer." if end.status == "completed" else "Interrupted.")
        if paragraphs and not self._editor.connection.client_left:
            if end.status != "completed":
                paragraphs.append(quoted(end.error.message if end.error else "Interrupted."))
            self.show(name, "\n\n".join(paragraphs))

    async def _choose(self, request: p.ApprovalRequested, title: str, options: list[Option]) -> Option | None:
        command = request.command if request.command and request.command not in title else None
        parts = [title, command, request.detail, tool_input_of(request)]
        for change in request.changes or ():
            lines = change.diff.removesuffix("\n").split("\n")
            if (more := len(lines) - _SHOWN_DIFF_LINES) > 0:
                lines[_SHOWN_DIFF_LINES:] = [f"({more} more lines)"]
            parts.append("\n".join([f"{change.kind} {change.path}", *lines]))
        message, labels = "\n".join(filter(None, parts)), [option.label for option in options]
        index = await self._window.choose(message, labels, self._shown / f"{request.approval_id}.md")
        return None if index is None else options[index]


class Conversations:
    """The session of each folder. A bookmark in the home keeps it across restarts, for these settings."""

    def __init__(self, editor: Editor, window: Window, settings: Json) -> None:
        self.by_id: dict[str, Conversation] = {}
        self.settings = settings
        self._editor = editor
        self._window = window
        self._by_folder: dict[str, str] = {}

    async def find(self, folder: str) -> Conversation | None:
        editors = self._editor.api.editors
        session_id = self._by_folder.get(folder) or editors.bookmarked(folder, self.settings)
        if session_id is None or not editors.exists(session_id):
            return None
        return self.by_id[session_id] if folder in self._by_folder else await self.resume(folder, session_id)

    async def get(self, folder: str) -> Conversation:
        return await self.find(folder) or await self.begin(folder)

    async def begin(self, folder: str) -> Conversation:
        session = await self._editor.api.editors.spawn(folder, self.settings)
        return self._keep(folder, session.session_id)

    async def resume(self, folder: str, session_id: str) -> Conversation:
        await self._editor.api.events.subscribe(p.EventsSubscribeParams(session_id=session_id))
        conversation = self._keep(folder, session_id)
        for request in (await self._editor.read(session_id)).pending_approvals:
            conversation.ask(request)
        return conversation

    def _keep(self, folder: str, session_id: str) -> Conversation:
        self._by_folder[folder] = session_id
        try:
            self._editor.api.editors.bookmark(folder, self.settings, session_id)
        except OSError as error:
            self._window.say(f"This session will not be resumed after a restart: {error}", MessageType.Warning)
        if session_id not in self.by_id:
            conversation = Conversation(self._editor, self._window, session_id)
            self._editor.listeners[session_id] = self.by_id[session_id] = conversation
        return self.by_id[session_id]
