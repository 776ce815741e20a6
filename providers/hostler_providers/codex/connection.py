"""A running `codex app-server`."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from hostler import __version__
from hostler.sdk import Child, Peer, RpcError, background

from .failures import refusal
from .translate import UNWANTED


class Connection(Peer):
    async def call(self, method: str, /, **params: Any) -> Any:
        """Raises ProviderError if Codex refuses."""
        try:
            return await self.request(method, params)
        except RpcError as error:
            raise refusal(error) from None

    async def inject(self, thread_id: str, role: str, text: str) -> None:
        """Adds a message to the thread's history, and starts no turn."""
        message = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
        await self.call("thread/inject_items", threadId=thread_id, items=[message])

    @asynccontextmanager
    async def serving(self, child: Child, on_frame: Callable[[dict[str, Any]], None]) -> AsyncIterator[None]:
        """Shakes hands and reads, until the block ends or Codex does."""

        async def read() -> None:
            while True:
                if not self.settle(frame := await child.receive()):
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
