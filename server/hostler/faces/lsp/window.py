"""What the user sees, by whatever means the editor has."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import trio
from lsprotocol import types

from hostler.api import fenced
from hostler.rpc import RpcError
from hostler.rpc.errors import METHOD_NOT_FOUND

from ..connection import Connection
from .wire import unstructure


@dataclass
class Choice:
    """A question that waits among the code actions."""

    title: str
    labels: list[str]
    chosen: int | None = None
    made: trio.Event = field(default_factory=trio.Event)


class Window:
    def __init__(self, connection: Connection, capabilities: types.WindowClientCapabilities) -> None:
        self.connection = connection
        self.has_progress = bool(capabilities.work_done_progress)
        self.choices: dict[int, Choice] = {}
        self._has_documents = bool(capabilities.show_document and capabilities.show_document.support)
        self._numbers = count(1)

    def notify(self, method: str, params: object) -> None:
        self.connection.notify(method, unstructure(params))

    async def request(self, method: str, params: object) -> Any:
        return await self.connection.peer.request(method, unstructure(params))

    def say(self, message: str, type: types.MessageType = types.MessageType.Info) -> None:
        self.notify(types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(type, message))

    async def show(self, path: Path, markdown: str) -> None:
        """As a document at `path`, or failing that as a message."""
        if self._has_documents:
            with suppress(OSError, RpcError):
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.write_text(f"{markdown}\n", encoding="utf-8")
                params = types.ShowDocumentParams(path.as_uri(), take_focus=False)
                match await self.request(types.WINDOW_SHOW_DOCUMENT, params):
                    case {"success": True}:
                        return
        self.say(markdown)

    async def choose(self, message: str, labels: list[str], path: Path | None = None) -> int | None:
        """None is a dismissal. Raises RpcError if the editor fails. `path` is for a message too long for a menu."""
        actions = [types.MessageActionItem(label) for label in labels]
        try:
            params = types.ShowMessageRequestParams(types.MessageType.Info, message, actions)
            reply = await self.request(types.WINDOW_SHOW_MESSAGE_REQUEST, params)
        except RpcError as error:
            if error.code != METHOD_NOT_FOUND:
                raise
            return await self._choose_by_code_action(message, labels, path)
        match reply:
            case {"title": title} if title in labels:
                return labels.index(title)
        return None

    async def _choose_by_code_action(self, message: str, labels: list[str], path: Path | None) -> int | None:
        number = next(self._numbers)
        choice = self.choices[number] = Choice(one_line(message.partition("\n")[0]), labels)
        try:
            if path and choice.title != message:
                await self.show(path, fenced(message))
            self.say(f"hostler waits for a code action: {choice.title}", types.MessageType.Warning)
            await choice.made.wait()
        finally:
            del self.choices[number]
        return choice.chosen


class Progress:
    """Work-done progress. Nothing waits for the editor to accept its token."""

    def __init__(self, window: Window, token: str, message: str, *, cancellable: bool) -> None:
        self._window = window
        self._token = token
        self._cancellable = cancellable
        self._message = message
        self._shown = False
        self._ended = False
        if window.has_progress:
            window.connection.tasks.start_soon(self._begin)

    def report(self, message: str) -> None:
        if self._shown and message != self._message:
            self._send(types.WorkDoneProgressReport(message=message))
        self._message = message

    def end(self, message: str) -> None:
        self._message, self._ended = message, True
        if self._shown:
            self._send(types.WorkDoneProgressEnd(message=message))

    async def _begin(self) -> None:
        with suppress(RpcError):
            params = types.WorkDoneProgressCreateParams(self._token)
            await self._window.request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params)
            self._shown = True
            self._send(
                types.WorkDoneProgressBegin(title="hostler", cancellable=self._cancellable, message=self._message)
            )
            if self._ended:
                self.end(self._message)

    def _send(self, value: object) -> None:
        self._window.notify(types.PROGRESS, types.ProgressParams(self._token, unstructure(value)))


def one_line(text: str, width: int = 80) -> str:
    line = " ".join(text[: 10 * width].split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
