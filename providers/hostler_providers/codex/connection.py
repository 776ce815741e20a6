"""A running `codex app-server`."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from itertools import groupby
from typing import Any

import trio
from hostler import __version__
from hostler.sdk import Child, Peer, RpcError, background

from .failures import refusal
from .translate import UNWANTED

_TEXT_DELTA = "item/agentMessage/delta"
_TEXT_DELTA_LINE = f'{{"method":"{_TEXT_DELTA}"'.encode()
# Waking for each delta of a long message would cost more than reading them.
_LONG_MESSAGE_DELTAS = 100
_GATHERING_SECONDS = 0.004


def joined(frames: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Makes one frame of each run of a message's deltas, so that a flood costs little more than its parsing."""
    for _, run in groupby(frames, _message_of):
        first, *rest = run
        if rest:
            first["params"]["delta"] += "".join(frame["params"]["delta"] for frame in rest)
        yield first


def _message_of(frame: dict[str, Any]) -> object:
    params = frame.get("params")
    if frame.get("method") == _TEXT_DELTA and isinstance(params, dict) and isinstance(params.get("delta"), str):
        return params.get("threadId"), params.get("itemId")
    return id(frame)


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
            streak = 0
            while True:
                frames = [await child.receive()]
                while child.peek().startswith(_TEXT_DELTA_LINE):
                    frames.append(await child.receive())
                for frame in joined(frames):
                    if not self.settle(frame):
                        on_frame(frame)
                streak = streak + len(frames) if frames[-1].get("method") == _TEXT_DELTA else 0
                if streak > _LONG_MESSAGE_DELTAS and not child.peek():
                    await trio.sleep(_GATHERING_SECONDS)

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
