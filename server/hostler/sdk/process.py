"""A provider's child processes, and reading what they print."""

import logging
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import trio

from hostler.platform.process_tree import Pipe, open_process_tree
from hostler.protocol import MAX_MESSAGE_BYTES
from hostler.rpc import FrameError, LineFraming, Wire, decode
from hostler.rpc.tasks import background

from .errors import ProviderError

log = logging.getLogger(__name__)

_TAIL_BYTES = 4096
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


async def _new_socket() -> trio.socket.SocketType:
    return trio.socket.socket()


class Child:
    """A running CLI that speaks in lines."""

    def __init__(self, name: str, process: trio.Process, stderr: Pipe) -> None:
        assert process.stdin and process.stdout
        self.name = name
        self.on_stderr: Callable[[bytes], None] | None = None
        """Called with each piece of stderr, for a CLI that logs news there. Set it before the first `await`.

        Stderr that was written before a line of stdout is delivered before that line is received.
        """
        self.new_socket: Callable[[], Awaitable[trio.socket.SocketType]] = _new_socket
        """Makes a socket of the network that the child is in."""
        self._process = process
        self.stdout: trio.abc.ReceiveStream = process.stdout
        """The raw output, for a CLI that prints plain text. Read either this or through the `receive` methods."""
        self._stdin, self._stderr_pipe = process.stdin, stderr
        self._wire = Wire(process.stdout, process.stdin, LineFraming(MAX_MESSAGE_BYTES))
        self._stderr = b""
        self._stderr_ended = False

    @property
    def stderr_tail(self) -> str:
        self._read_stderr()  # The last output may still be in the pipe.
        return _COLOUR.sub("", self._stderr.decode(errors="replace")).strip()

    def send(self, message: Any) -> None:
        """Queues one JSON line. If the child has gone, `receive` is what says so."""
        self._wire.post(message)

    async def send_last(self, data: bytes) -> None:
        """Writes raw bytes and closes stdin."""
        await self._wire.drain()
        with suppress(trio.BrokenResourceError):
            await self._stdin.send_all(data)
        await self._stdin.aclose()

    async def receive_line(self) -> bytes | None:
        """The next line that is not blank, or None at the end of the output."""
        line = await self._wire.receive()
        if self.on_stderr:
            self._read_stderr()
        if isinstance(line, FrameError):
            raise ProviderError("protocol", f"{self.name}: {line.message}", stderr_tail=self.stderr_tail)
        return line

    async def receive(self) -> dict[str, Any]:
        """The next JSON object. Plain text is logged and passed over. The end of the output raises `exited()`."""
        while (line := await self.receive_line()) is not None:
            if not line.lstrip(b"\xef\xbb\xbf \t").startswith(b"{"):
                log.info("%s printed: %.500s", self.name, line.decode(errors="replace"))
                continue
            try:
                frame: dict[str, Any] = decode(line, errors="replace")
            except ValueError as error:
                # It may have been the frame that ends the turn, so waiting on could be waiting for ever.
                message = f"{self.name} sent a broken frame: {error}"
                raise ProviderError("protocol", message, stderr_tail=self.stderr_tail) from None
            return frame
        raise await self.exited()

    async def wait(self) -> int:
        code = await self._process.wait()
        self._read_stderr()
        return code

    async def exited(self) -> ProviderError:
        """The error for a child whose output has ended."""
        with trio.move_on_after(3):
            await self.wait()
        code = self._process.returncode
        ending = "closed its output" if code is None else f"exited with code {code}"
        return ProviderError("provider_exited", f"{self.name} {ending}.", exit_code=code, stderr_tail=self.stderr_tail)

    async def connect(self, port: int) -> trio.abc.Stream:
        """A connection to a loopback port that the child listens on. It also reaches into a sandbox."""
        with ExitStack() as unless_connected:
            socket = unless_connected.enter_context(await self.new_socket())
            await socket.connect(("127.0.0.1", port))
            unless_connected.pop_all()
        return trio.SocketStream(socket)

    async def _keep_stderr_tail(self) -> None:
        try:
            while not self._stderr_ended:
                await self._stderr_pipe.wait_readable()
                self._read_stderr()
        finally:
            self._read_stderr()
            self._stderr_ended = True  # The pipe is about to be closed.

    def _read_stderr(self) -> None:
        """Takes all that is in the pipe."""
        if self._stderr_ended:
            return
        try:
            data = self._stderr_pipe.read_nowait()
        except BlockingIOError:
            return
        self._stderr = (self._stderr + data)[-_TAIL_BYTES:]
        if not data:
            self._stderr_ended = True
        elif self.on_stderr:
            self.on_stderr(data)


class Spawn(Protocol):
    def __call__(
        self, argv: Sequence[str], *, env: Mapping[str, str], cwd: Path
    ) -> AbstractAsyncContextManager[Child]: ...


@asynccontextmanager
async def spawn(
    argv: Sequence[str], *, env: Mapping[str, str], cwd: Path, inherit: Sequence[int] = ()
) -> AsyncIterator[Child]:
    """Adapters call `launch.spawn`, which is this unless the agent is isolated. `inherit` are file descriptors."""
    async with AsyncExitStack() as stack:
        try:
            tree = open_process_tree(argv, env=env, cwd=cwd, inherit=inherit)
            process, stderr = await stack.enter_async_context(tree)
        except (OSError, ValueError) as error:
            raise ProviderError("provider_exited", f"Cannot start {argv[0]} in {cwd}: {error}") from None
        child = Child(Path(argv[0]).name, process, stderr)
        async with background() as tasks:
            tasks.start_soon(child._keep_stderr_tail)
            tasks.start_soon(child._wire.write_posted)
            yield child


async def output_of(argv: Sequence[str], env: Mapping[str, str], *, seconds: float = 30) -> tuple[int, str]:
    """The exit code and stdout of a short command, such as `--version`. It runs in no workspace."""
    async with spawn(argv, env=env, cwd=Path(os.sep)) as child:
        with trio.move_on_after(seconds):
            await child.send_last(b"")
            lines = []
            while (line := await child.receive_line()) is not None:
                lines.append(line.decode(errors="replace"))
            return await child.wait(), "\n".join(lines)
        message = f"`{' '.join(argv)}` gave no answer in {seconds:g} s."
        raise ProviderError("other", message, stderr_tail=child.stderr_tail)
