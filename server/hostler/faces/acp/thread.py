"""One session that the client has open."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import trio

from hostler import protocol as p

from ..editor import Editor, Json, Option
from .models import Picker
from .translate import Translator, commands_update

_OPTION_KINDS = {"allow": "allow_once", "allow_session": "allow_always", "deny": "reject_once"}


@dataclass
class _Prompt:
    turn_id: str = ""
    end: p.TurnCompleted = field(default_factory=lambda: p.TurnCompleted(status="interrupted"))
    ended: trio.Event = field(default_factory=trio.Event)
    cancelled: bool = False
    journalled: bool = False


class Thread:
    def __init__(self, editor: Editor, session: p.Session, picker: Picker, shows_notices: bool) -> None:
        self.id = session.session_id
        self._editor = editor
        self._session = session
        self._picker = picker
        self._shows_notices = shows_notices
        self._translator = Translator(Path(session.workspace))
        self._prompts: list[_Prompt] = []
        self._commands: list[p.SlashCommand] | None = None
        self._options: list[Json] = []
        self._open = True

    def config_options(self) -> list[Json]:
        self._options = self._picker.config_options(self._reread())
        return self._options

    async def catch_up(self, *, replay: bool) -> None:
        """Reads the journal to its end and resumes the session from there."""
        native, seq = self._editor.native, 0
        while True:
            await self._editor.connection.has_room()
            params = p.EventsReadParams(session_id=self.id, after_seq=seq, deltas=False)
            page = p.EventsReadResult.model_validate_json((await native.events.read(params)).text, context=p.AS_CLIENT)
            for entry in page.events:
                seq = entry.seq
                if entry.event.type == "provider_started":
                    self._commands = entry.event.commands
                elif not _is_chatter(entry):
                    for update in self._translator.updates(entry):
                        if replay:
                            self._send(update)
            if not page.has_more:
                break
            await trio.lowlevel.checkpoint()
        await native.sessions.resume(p.SessionResumeParams(session_id=self.id, after_seq=seq))

    async def greet(self, reply_sent: trio.Event) -> None:
        """Tells what the client can take only once it has the session."""
        await reply_sent.wait()
        self._send(commands_update(self._commands))
        with suppress(p.HostlerError):
            for request in (await self._editor.read(self.id)).pending_approvals:
                self._ask(request)
        await self._picker.complete.wait()
        self._send_options()

    async def prompt(self, input: list[p.Input]) -> p.TurnCompleted:
        self._prompts.append(prompt := _Prompt())
        untitled = self._session.title is None
        try:
            started = await self._editor.native.turns.start(p.TurnStartParams(session_id=self.id, input=input))
            prompt.turn_id = started.turn_id
            if untitled:
                self._send({"sessionUpdate": "session_info_update", "title": self._reread().title})
            await prompt.ended.wait()
        finally:
            self._prompts.remove(prompt)
        # ACP promises this answer to a cancel, even one that came too late to stop the turn.
        return p.TurnCompleted(status="interrupted") if prompt.cancelled else prompt.end

    async def cancel(self) -> None:
        for prompt in self._prompts:
            prompt.cancelled = True
        try:
            await self._editor.native.turns.interrupt(p.TurnInterruptParams(session_id=self.id))
        except p.HostlerError:
            self.release()

    def release(self) -> None:
        for prompt in self._prompts:
            prompt.ended.set()

    def close(self) -> None:
        self._open = False
        self.release()

    def take(self, entry: p.SessionEvent) -> None:
        event, prompt = entry.event, next((each for each in self._prompts if each.turn_id == entry.turn_id), None)
        if prompt and not prompt.journalled:
            prompt.journalled = True
        elif event.type == "notice" and self._shows_notices:
            severity = "info" if _is_chatter(entry) else "warning"
            self._send({"sessionUpdate": "notice", "severity": severity, "title": event.message or event.code})
        elif not _is_chatter(entry):
            for update in self._translator.updates(entry):
                self._send(update)
        if event.type == "provider_started":
            self._commands = event.commands
        elif event.type == "approval_requested":
            self._ask(event)
        elif event.type == "notice" and event.code == "provider_switched":
            self._send_options()
        elif event.type == "turn_completed" and prompt:
            prompt.end = event
            prompt.ended.set()

    def _ask(self, request: p.ApprovalRequested) -> None:
        self._editor.ask(self.id, request, partial(self._choose, request))

    async def _choose(self, request: p.ApprovalRequested, title: str, options: list[Option]) -> Option | None:
        by_id = {f"option_{n}" if request.questions else option.decision: option for n, option in enumerate(options)}
        params = {
            "sessionId": self.id,
            "toolCall": self._translator.tool_call(request) | {"title": title},
            "options": [
                {"optionId": id, "name": option.label, "kind": _OPTION_KINDS[option.decision]}
                for id, option in by_id.items()
            ],
        }
        match await self._editor.connection.dispatcher.peer.request("session/request_permission", params):
            case {"outcome": {"outcome": "selected", "optionId": str(id)}}:
                return by_id.get(id)
        return None

    def _send_options(self) -> None:
        known = self._options
        if self.config_options() != known:
            self._send({"sessionUpdate": "config_option_update", "configOptions": self._options})

    def _reread(self) -> p.Session:
        with suppress(p.HostlerError):
            self._session = self._editor.host.store.describe(self._editor.host.store.sessions.get(self.id))
        return self._session

    def _send(self, update: Json) -> None:
        if self._open:
            self._editor.connection.notify("session/update", {"sessionId": self.id, "update": update})


def _is_chatter(entry: p.SessionEvent) -> bool:
    """The picker already shows a switch that the user made."""
    return entry.event.type == "notice" and entry.event.code == "provider_switched" and entry.turn_id is None
