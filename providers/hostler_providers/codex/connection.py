"""A running `codex app-server`."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from hostler import __version__
from hostler import protocol as p
from hostler.sdk import Child, Frame, Peer, ProviderError, RpcError, background, parse_frame

from .failures import refusal
from .frames import UNWANTED, Json
from .replies import GoalReply

F = TypeVar("F", bound=Frame)

_GOAL_PAUSED = (
    "Codex's goal is paused, so Codex starts no more turns for it. `/goal resume` in its terminal UI goes on."
)


class Connection(Peer):
    async def call(self, method: str, /, **params: Any) -> object:
        """Raises ProviderError if Codex refuses."""
        try:
            return await self.request(method, params)
        except RpcError as error:
            raise refusal(error) from None

    async def query(self, reply: type[F], method: str, /, **params: Any) -> F:
        """A `call` whose result is read."""
        if (result := parse_frame(reply, await self.call(method, **params))) is None:
            raise ProviderError("protocol", f"Codex answered {method} in a form that hostler does not know.")
        return result

    async def inject(self, thread_id: str, role: str, text: str) -> None:
        """Adds a message to the thread's history, and starts no turn."""
        message = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
        await self.call("thread/inject_items", threadId=thread_id, items=[message])

    async def pause_goal(self, thread_id: str) -> list[p.Notice]:
        """An active goal starts turns by itself: after each turn, even an interrupted one, and on a resume."""
        try:
            goal = (await self.query(GoalReply, "thread/goal/get", threadId=thread_id)).goal
        except ProviderError:  # Goals are turned off, or the thread is ephemeral or lost.
            return []
        if not goal or goal.status != "active":
            return []
        await self.call("thread/goal/set", threadId=thread_id, status="paused")
        return [p.Notice(code="goal_paused", message=_GOAL_PAUSED)]

    @asynccontextmanager
    async def serving(self, child: Child, on_frame: Callable[[Json], None]) -> AsyncIterator[None]:
        """Shakes hands and reads, until the block ends or Codex does."""

        async def read() -> None:
            while True:
                frame = await child.receive()
                if not self.settle(frame):
                    on_frame(frame)

        async with background() as tasks:
            tasks.start_soon(read)
            await self.call(
                "initialize",
                clientInfo={"name": "hostler", "version": __version__},
                # Permission profiles and the ending of commands are in the experimental API.
                capabilities={"experimentalApi": True, "optOutNotificationMethods": UNWANTED},
            )
            self.notify("initialized")
            yield
