"""One session of a client: its turns and their results."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar, overload
from uuid import uuid4

import anyio
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from hostler import protocol as p

from .follower import CALL_ERRORS, Follower

T = TypeVar("T")

Prompt = str | Sequence[str | p.Input]

_CLOSE_SECONDS = 30


@dataclass(frozen=True)
class Result(Generic[T]):
    session_id: str
    turn_id: str
    text: str
    """The agent's last message."""
    output: T
    """The typed answer, if the turn was given an `output`."""
    usage: p.Usage | None
    changed_paths: list[str]


class TurnFailed(Exception):
    """A turn did not complete. `kind` is that of its `error`, or `interrupted`."""

    def __init__(self, result: Result[None], error: p.TurnError | None) -> None:
        super().__init__(error.message if error else "The turn was interrupted.")
        self.kind: str = error.kind if error else "interrupted"
        self.error = error
        self.result = result
        """What the turn had done by then."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A process pool hangs or breaks on an exception that it cannot unpickle."""
        return type(self), (self.result, self.error)


class Session:
    """Made by `Client.spawn` and `Client.resume`. As a context manager it closes itself."""

    def __init__(self, info: p.Session, server: p.Methods, follower: Follower) -> None:
        self.id = info.session_id
        self.info = info
        """As of the spawn, the resume or the last `update`."""
        self._server = server
        self._follower = follower

    @overload
    async def run(self, prompt: Prompt, *, output: type[T]) -> Result[T]: ...

    @overload
    async def run(self, prompt: Prompt, *, output: dict[str, Any] | None = None) -> Result[Any]: ...

    async def run(self, prompt: Prompt, *, output: Any = None) -> Result[Any]:
        """Runs a turn to its end. `output` is a pydantic model or a JSON Schema. Cancelling it interrupts the turn."""
        turn = _Turn(self.id, prompt, output)
        try:
            async for entry in self._follower.turn(turn.params):
                turn.take(entry)
        except anyio.get_cancelled_exc_class():
            self._follower.interrupt_soon(turn.params)
            raise
        return turn.result()

    async def stream(self, prompt: Prompt, *, output: Any = None) -> AsyncIterator[p.Event]:
        """Runs a turn, and yields its events up to `turn_completed`. Leaving the loop early does not interrupt it."""
        turn = _Turn(self.id, prompt, output)
        async for entry in self._follower.turn(turn.params):
            turn.take(entry)
            yield entry.event
        turn.result()  # Raises if the turn failed.

    def events(self, after_seq: int = 0) -> AsyncIterator[p.SessionEvent]:
        """Every event after `after_seq`, whoever started its turn, in order and each once."""
        return self._follower.events(after_seq)

    async def interrupt(self) -> None:
        """Ends the running turn and those that are queued."""
        await self._server.turn_interrupt(session_id=self.id)

    async def update(self, **patch: Any) -> None:
        """Changes `model`, `effort`, `permissions`, `limits` or `detached`. None resets one."""
        self.info = (await self._server.session_update(session_id=self.id, patch=patch)).session

    async def close(self) -> None:
        """Stops following the session, and stops it unless it is detached. `Client.resume` opens it again."""
        if not self._follower.end_reason:
            # `info` does not show that another window has detached the session since.
            if not (await self._server.session_read(session_id=self.id)).session.detached:
                await self._server.session_stop(session_id=self.id)
            await self._server.events_unsubscribe(session_id=self.id)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        with anyio.move_on_after(_CLOSE_SECONDS, shield=True), suppress(*CALL_ERRORS):
            await self.close()


class _Turn:
    """Builds a turn's request, and then its result from its events."""

    def __init__(self, session_id: str, prompt: Prompt, output: Any) -> None:
        parts = [prompt] if isinstance(prompt, str) else prompt
        self._adapter = None if output is None or isinstance(output, dict) else TypeAdapter[Any](output)
        self.params = p.TurnStartParams(
            session_id=session_id,
            input=[p.TextInput(text=part) if isinstance(part, str) else part for part in parts],
            idempotency_key=uuid4().hex,
            output_schema=self._adapter.json_schema() if self._adapter else output,
        )
        self._text = ""
        self._last: p.SessionEvent | None = None

    def take(self, entry: p.SessionEvent) -> None:
        self._last = entry
        if isinstance(entry.event, p.MessageCompleted):
            self._text = entry.event.text

    def result(self) -> Result[Any]:
        assert self._last and self._last.turn_id and isinstance(self._last.event, p.TurnCompleted)
        last, end = self._last, self._last.event
        result = Result[Any](last.session_id, self._last.turn_id, self._text, None, end.usage, end.changed_paths or [])
        if end.status != "completed":
            raise TurnFailed(result, end.error)
        if self._adapter is None:
            return replace(result, output=end.output)
        try:
            return replace(result, output=self._adapter.validate_json(to_json(end.output)))
        except ValidationError as error:  # The model's own validators can ask for more than its schema does.
            raise TurnFailed(result, p.TurnError(kind="invalid_output", message=str(error))) from error
