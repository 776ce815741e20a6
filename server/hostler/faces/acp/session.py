"""One session that the client has open."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import trio

from hostler import protocol as p

from ..editor import Answer, Editor, Json, Option, answer_by_choosing
from . import forms, modes
from .models import ModelPicker
from .requests import Initialize
from .translate import Translator, commands_update

_OPTION_KINDS = {"allow": "allow_once", "allow_session": "allow_always", "deny": "reject_once"}
_MODEL_LIST_SECONDS = 15


@dataclass
class _Prompt:
    turn_id: str = ""
    end: p.TurnCompleted = field(default_factory=lambda: p.TurnCompleted(status="interrupted"))
    ended: trio.Event = field(default_factory=trio.Event)
    cancelled: bool = False
    echo_skipped: bool = False
    """A turn's first event repeats the prompt, which the client already shows."""


class OpenSession:
    def __init__(self, editor: Editor, session: p.Session, picker: ModelPicker, client: Initialize) -> None:
        self.id = session.session_id
        self._editor = editor
        self._api = editor.api
        self._session = session
        self._picker = picker
        self._client = client
        self._translator = Translator(Path(session.worktree or session.workspace))
        self._in_order = trio.StrictFIFOLock()
        """Prompts, cancels and changes of options take effect in the order received."""
        self._prompts: list[_Prompt] = []
        self._listing_commands = trio.StrictFIFOLock()
        """An older list must not overtake a newer one."""
        self._sent_options: list[Json] = []
        self._known_title = session.title
        self._open = True

    async def first_options(self) -> Json:
        """Some clients refuse a model that is not in the first list, so this waits for the CLIs to name theirs."""
        with trio.move_on_after(_MODEL_LIST_SECONDS):
            await self._picker.complete.wait()
        return {"configOptions": self.config_options(), "modes": modes.state(self._session)}

    def config_options(self) -> list[Json]:
        session = self._reread()
        self._sent_options = [self._picker.config_option(session), modes.config_option(session)]
        return self._sent_options

    async def resume(self, *, replay: bool) -> None:
        """Reads the journal to its end, and follows the session from there."""
        seq, has_more = 0, True
        while has_more:
            await trio.lowlevel.checkpoint()
            await self._editor.connection.has_room()
            params = p.EventsReadParams(session_id=self.id, after_seq=seq, deltas=False)
            serialized = await self._api.events.read(params)
            page = p.EventsReadResult.model_validate_json(serialized.text, context=p.AS_CLIENT)
            for entry in page.events:
                seq = entry.seq
                if not _is_users_switch(entry):
                    # Without a replay the translator must still learn which messages and tools are open.
                    for update in self._translator.updates(entry):
                        if replay:
                            self._send(update)
            has_more = page.has_more
        await self._api.sessions.resume(p.SessionResumeParams(session_id=self.id, after_seq=seq))

    async def send_present_state(self) -> None:
        """The slash commands, the open approvals, and models that were listed late."""
        await self._send_commands()
        with suppress(p.HostlerError):
            for request in (await self._editor.read(self.id)).pending_approvals:
                self._ask(request)
        await self._picker.complete.wait()
        self._send_changed_options()

    async def _send_commands(self) -> None:
        async with self._listing_commands:
            with suppress(p.HostlerError):
                listed = await self._api.turns.commands(p.SessionParams(session_id=self.id))
                self._send(commands_update(listed.commands))

    async def prompt(self, input: list[p.Input]) -> p.TurnCompleted:
        prompt = _Prompt()
        self._prompts.append(prompt)
        try:
            async with self._in_order:
                prompt.turn_id = await self._editor.start_turn(self.id, input)
            if self._known_title is None:
                self._known_title = self._reread().title
                self._send({"sessionUpdate": "session_info_update", "title": self._known_title})
            await prompt.ended.wait()
        except trio.Cancelled:  # By `$/cancel_request`.
            if prompt.turn_id:
                self._editor.connection.tasks.start_soon(self._interrupt, prompt.turn_id)
            raise
        finally:
            self._prompts.remove(prompt)
        # ACP promises this answer to a cancel, even one that came too late to stop the turn.
        return p.TurnCompleted(status="interrupted") if prompt.cancelled else prompt.end

    async def _interrupt(self, turn_id: str) -> None:
        with suppress(p.HostlerError):
            await self._editor.interrupt(self.id, turn_id)

    async def cancel(self) -> None:
        for prompt in self._prompts:
            prompt.cancelled = True
        try:
            async with self._in_order:
                await self._editor.interrupt(self.id)
        except p.HostlerError:
            self.abandon_turns()

    async def switch(self, choice: str) -> None:
        async with self._in_order:
            await self._editor.switch(self.id, choice)

    async def set_mode(self, mode: str) -> None:
        async with self._in_order:
            patch = modes.patch_for(self._reread(), mode)
            await self._api.sessions.update(p.SessionUpdateParams(session_id=self.id, patch=patch))
        # A client may show either form of the mode, whichever it has set.
        self._send({"sessionUpdate": "current_mode_update", "currentModeId": modes.current(self._reread())})
        self._send_changed_options()

    def abandon_turns(self) -> None:
        for prompt in self._prompts:
            prompt.ended.set()

    def close(self) -> None:
        self._open = False
        self.abandon_turns()

    def on_event(self, entry: p.SessionEvent) -> None:
        prompt = next((each for each in self._prompts if each.turn_id == entry.turn_id), None)
        if prompt and not prompt.echo_skipped:
            prompt.echo_skipped = True
        else:
            self._show(entry)
        match event := entry.event:
            case p.ProviderStarted():
                self._editor.connection.tasks.start_soon(self._send_commands)
            case p.ApprovalRequested():
                self._ask(event)
            case p.Notice(code="provider_switched"):
                self._send_changed_options()
            case p.TurnCompleted() if prompt:
                prompt.end = event
                prompt.ended.set()

    def _show(self, entry: p.SessionEvent) -> None:
        if entry.event.type == "notice" and self._client.shows_notices:
            severity = "info" if _is_users_switch(entry) else "warning"
            title = entry.event.message or entry.event.code
            detail = {"description": entry.event.detail} if entry.event.detail else {}
            self._send({"sessionUpdate": "notice", "severity": severity, "title": title, **detail})
        elif not _is_users_switch(entry):
            for update in self._translator.updates(entry):
                self._send(update)

    def _ask(self, request: p.ApprovalRequested) -> None:
        if self._open:
            self._editor.ask(self.id, request.approval_id, partial(self._get_answer, request))

    async def _get_answer(self, request: p.ApprovalRequested) -> Answer:
        if not (request.questions and self._client.shows_forms):
            return await answer_by_choosing(request, partial(self._choose, request))
        form = {"mode": "form", "message": request.title, "requestedSchema": forms.schema_of(request.questions)}
        match await self._request("elicitation/create", form):
            case {"action": "accept", "content": dict(content)}:
                if answers := forms.answers_in(content, request.questions):
                    return Answer("allow", answers=answers)
        return Answer("deny")

    async def _choose(self, request: p.ApprovalRequested, title: str, options: list[Option]) -> Option | None:
        by_id = {f"option_{n}" if request.questions else option.decision: option for n, option in enumerate(options)}
        params = {
            "toolCall": self._translator.tool_call(request) | {"title": title},
            "options": [
                {"optionId": id, "name": option.label, "kind": _OPTION_KINDS[option.decision]}
                for id, option in by_id.items()
            ],
        }
        match await self._request("session/request_permission", params):
            case {"outcome": {"outcome": "selected", "optionId": str(id)}}:
                return by_id.get(id)
        return None

    async def _request(self, method: str, params: Json) -> Any:
        """A request is withdrawn when its approval is resolved elsewhere, so that the client closes its dialog."""
        peer = self._editor.connection.peer
        return await peer.request(
            method,
            {"sessionId": self.id, **params},
            on_cancel=lambda request_id: peer.notify("$/cancel_request", {"requestId": request_id}),
        )

    def _send_changed_options(self) -> None:
        before = self._sent_options
        if self.config_options() != before:
            self._send({"sessionUpdate": "config_option_update", "configOptions": self._sent_options})

    def _reread(self) -> p.Session:
        with suppress(p.HostlerError):
            self._session = self._api.editors.session(self.id)
        return self._session

    def _send(self, update: Json) -> None:
        if self._open:
            self._editor.connection.notify("session/update", {"sessionId": self.id, "update": update})


def _is_users_switch(entry: p.SessionEvent) -> bool:
    """The picker already shows such a switch, so it needs no message. A fallback's notice belongs to a turn."""
    return entry.event.type == "notice" and entry.event.code == "provider_switched" and entry.turn_id is None
