"""What is shown around the editor and has to be read: the status line, the commands and the files that complete."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import trio

from hostler import protocol as p
from hostler.client import Client

from .. import slash
from ..choices import Option
from ..screen import Span
from ..status import status_items
from .files import list_files

_OWN_COMMANDS = {usage.split()[0]: meaning for usage, meaning in slash.HELP.items()}
_CHANGE_STATUS = p.LimitsUpdated | p.TurnCompleted | p.ProviderStarted | p.Notice


class Surroundings:
    def __init__(self, session_id: str, folder: Path | None, changed: Callable[[], None]) -> None:
        """There is no `folder` if the session is on another machine."""
        self.status: Sequence[Span] = ()
        self.commands: Sequence[Option] = ()
        self.files: Sequence[str] = ()
        self._session_id = session_id
        self._folder = folder
        self._changed = changed
        self._has_old_commands = True
        self._is_stale = trio.Event()
        self._wants_files = trio.Event()

    def note(self, news: object) -> None:
        if isinstance(news, p.SessionEvent) and isinstance(news.event, _CHANGE_STATUS):
            self._has_old_commands |= isinstance(news.event, p.ProviderStarted | p.TurnCompleted)
            self._is_stale.set()
        elif isinstance(news, p.AgentChanged) or (
            isinstance(news, p.SessionChanged) and news.session_id == self._session_id
        ):
            self._is_stale.set()

    def want_files(self) -> None:
        """They are listed again for each `@`, and never before the first. Meanwhile the last list serves."""
        self._wants_files.set()

    async def read(self, client: Client) -> None:
        self.status = list(status_items(await client.session_status(session_id=self._session_id)))
        if self._has_old_commands:
            self._has_old_commands = False
            commands = dict(_OWN_COMMANDS)
            for command in (await client.session_commands(session_id=self._session_id)).commands:
                commands.setdefault(f"/{command.name}", command.description or "")
            self.commands = [Option(*command) for command in commands.items()]
        self._changed()

    async def keep_status(self, client: Client) -> None:
        while True:
            await self._is_stale.wait()
            self._is_stale = trio.Event()
            with suppress(p.HostlerError):  # The next prompt will name the cause.
                await self.read(client)

    async def keep_files(self) -> None:
        while self._folder:
            await self._wants_files.wait()
            self._wants_files = trio.Event()
            self.files = await list_files(self._folder)
            self._changed()
