"""One server process, and JSON-RPC with it."""

import logging
import os
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar, cast

import anyio
from anyio.abc import Process
from pydantic_core import to_jsonable_python

from hostler import protocol as p
from hostler.platform.environment import for_child
from hostler.platform.programs import direct_command, which, without_ctrl_c
from hostler.rpc import FrameError, LineFraming, RpcError, decode, dumps
from hostler.rpc.codec import nested_past, to_bytes

from .inbox import Inbox

log = logging.getLogger(__name__)
R = TypeVar("R", bound=p.Model)

Notification = p.SessionEvent | p.AgentChanged | p.SessionChanged

_EXIT_SECONDS = 10
_PIPE_ERRORS = (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class Disconnected(Exception):
    """The server did not start, or has ended. A call that was under way may have taken effect."""


@dataclass(frozen=True)
class ServerCommand:
    command: Sequence[str] | None
    """None for this installation's server."""
    home: str | os.PathLike[str] | None
    env: Mapping[str, str] | None

    @property
    def argv(self) -> list[str]:
        # -P keeps a module in the current folder from standing in for one of hostler's.
        command = self.command or [sys.executable, "-P", "-m", "hostler", "serve"]
        return [*command] if self.home is None else [*command, "--home", os.fspath(self.home)]

    async def start(self) -> Process:
        """Ctrl-C and Ctrl-Z signal the program's whole process group, and must not reach the server."""
        env = os.environ if self.env is None else self.env
        if not which(self.argv[0], {"PATH": os.pathsep.join(os.get_exec_path(env))}):
            raise Disconnected(f"Cannot start `{shlex.join(self.argv)}`: there is no such program.")
        try:
            # ssh needs the terminal to ask for a passphrase.
            argv, options = without_ctrl_c(direct_command(self.argv, env), needs_terminal=bool(self.command))
            return await anyio.open_process(argv, stderr=None, env=for_child(env), **options)
        except OSError as error:
            raise Disconnected(f"Cannot start `{shlex.join(self.argv)}`: {error.strerror}.") from None


class Connection(p.Methods):
    """Its owner runs `run` as a task."""

    def __init__(self, process: Process, name: str, on_notification: Callable[[Notification], None]) -> None:
        self.end_reason: Disconnected | None = None
        self._exited = anyio.Event()
        self._process = process
        self._name = name
        self._on_notification = on_notification
        self._ids = count(1)
        self._outbox = Inbox[bytes]()
        self._replies: dict[int, Inbox[dict[str, Any]]] = {}
        self._running = anyio.CancelScope()

    async def call(self, method: p.Method[Any, Any, R], params: p.Model) -> R:
        if self.end_reason:
            raise self.end_reason
        request_id = next(self._ids)
        # Unlike `to_wire`, this leaves NaN for the encoder to refuse. As null it would remove a limit.
        fields = to_jsonable_python(params.model_dump(exclude_none=True, warnings=False))
        self._post({"id": request_id, "method": method.name, "params": fields})
        self._replies[request_id] = Inbox()
        try:
            reply = await anext(self._replies[request_id])
        except anyio.get_cancelled_exc_class():
            self._post({"method": "$/cancelRequest", "params": {"id": request_id}})
            raise
        finally:
            del self._replies[request_id]
        if reply.get("error") is not None:
            raise _exception_for(RpcError.from_wire(reply["error"]))
        return method.result.model_validate(reply.get("result"), context=p.AS_CLIENT)

    async def run(self) -> None:
        """Returns when the server has exited. If cancelled, it ends the server first."""
        try:
            with self._running:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(self._write)
                    self.end(await self._read())
        finally:
            self.end(Disconnected("The connection is closed."))
            with anyio.CancelScope(shield=True):
                await self._end_process()
            self._exited.set()

    async def exited(self) -> Disconnected:
        await self._exited.wait()
        assert self.end_reason
        return self.end_reason

    def end(self, reason: Disconnected) -> None:
        self.end_reason = self.end_reason or reason
        for reply in self._replies.values():
            reply.end(self.end_reason)
        self._running.cancel()

    def _post(self, message: dict[str, Any]) -> None:
        if nested_past(message, p.MAX_NESTING):
            raise p.HostlerError("too_large", f"The request is nested more than {p.MAX_NESTING} deep.")
        body = to_bytes(dumps({"jsonrpc": "2.0", **message}))
        if len(body) > p.MAX_MESSAGE_BYTES:
            raise p.HostlerError("too_large", f"The request is larger than the limit of {p.MAX_MESSAGE_BYTES} bytes.")
        self._outbox.put(body + b"\n")

    async def _write(self) -> None:
        assert self._process.stdin
        with suppress(*_PIPE_ERRORS):  # The reader finds out why the server has gone.
            async for line in self._outbox:
                await self._process.stdin.send(line)

    async def _read(self) -> Disconnected:
        assert self._process.stdout
        framing = LineFraming(p.MAX_MESSAGE_BYTES)
        try:
            with suppress(*_PIPE_ERRORS):
                async for data in self._process.stdout:
                    for frame in framing.feed(data):
                        self._take(frame)
        except ValueError as error:
            return Disconnected(f"The server sent a broken message: {error}")
        with anyio.move_on_after(1):
            await self._process.wait()
        code = self._process.returncode
        ending = "closed its output" if code is None else f"exited with code {code}"
        return Disconnected(f"`{self._name}` {ending}.")

    def _take(self, frame: bytes | FrameError) -> None:
        if isinstance(frame, FrameError):
            raise ValueError(frame.message)
        if not frame.startswith(b"{"):
            # A login script on the far side of ssh may print before the server does.
            log.warning("The server command printed: %.200s", frame.decode(errors="replace"))
            return
        match decode(frame):
            case {"method": str(method)} as message:
                if model := p.NOTIFICATIONS.get(method):
                    notification = model.model_validate(message.get("params"), context=p.AS_CLIENT)
                    self._on_notification(cast(Notification, notification))
            case {"id": int(request_id)} as message if request_id in self._replies:
                self._replies[request_id].put(message)

    async def _end_process(self) -> None:
        """At the end of its input the server interrupts its turns and exits. It needs its output read meanwhile."""
        process = self._process
        assert process.stdin and process.stdout
        with anyio.move_on_after(_EXIT_SECONDS), suppress(*_PIPE_ERRORS):
            await process.stdin.aclose()
            async for _ in process.stdout:
                pass
            await process.wait()
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
        await process.aclose()


def _exception_for(error: RpcError) -> Exception:
    if error.type is None:
        return error
    return p.HostlerError(p.ErrorData.model_validate(error.data, context=p.AS_CLIENT), error.message)
