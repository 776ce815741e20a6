"""`hostler.run`: one turn, from code that is not async."""

import asyncio
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar, overload

from anyio.from_thread import start_blocking_portal

from .client import connect
from .session import Prompt, Result

T = TypeVar("T")

_Outcome = tuple[Any, Exception | None]
"""An error travels as a value, because an asyncio future that is given a StopIteration never ends."""


@overload
def run(prompt: Prompt, *, output: type[T], **options: Any) -> Result[T]: ...


@overload
def run(prompt: Prompt, *, output: dict[str, Any] | None = None, **options: Any) -> Result[Any]: ...


def run(
    prompt: Prompt,
    *,
    output: Any = None,
    command: Sequence[str] | None = None,
    home: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Result[Any]:
    """Starts a server, runs one turn in a new session, and ends the server. `options` are those of `Client.spawn`.

    The event loop runs in another thread, so this also works in a notebook. Tools that are not async run in the
    caller's thread, one at a time, so they may use what belongs to it, such as an SQLite connection.
    """
    calls: SimpleQueue[tuple[Callable[[], Any], Future[_Outcome]] | None] = SimpleQueue()

    async def in_callers_thread(function: Callable[[], Any]) -> Any:
        outcome: Future[_Outcome] = Future()
        calls.put((function, outcome))
        value, error = await asyncio.wrap_future(outcome)
        if error is not None:
            raise error
        return value

    async def run_turn() -> Result[Any]:
        async with connect(command, home=home, run_sync=in_callers_thread) as client:
            session = await client.spawn(**options)
            return await session.run(prompt, output=output)

    with start_blocking_portal("asyncio") as portal:
        turn: Future[Result[Any]] = portal.start_task_soon(run_turn)
        turn.add_done_callback(lambda _: calls.put(None))
        while call := calls.get():
            _settle(*call)
        return turn.result()


def _settle(function: Callable[[], Any], outcome: Future[_Outcome]) -> None:
    if outcome.set_running_or_notify_cancel():
        try:
            outcome.set_result((function(), None))
        except Exception as error:
            outcome.set_result((None, error))
