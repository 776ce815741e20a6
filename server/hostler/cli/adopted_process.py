"""A `subprocess.Popen` as an anyio process. Neither anyio nor trio can adopt one that began before the event loop."""

import os
import subprocess
import sys
from signal import Signals
from typing import IO

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream, Process


class _Pipe(ByteReceiveStream, ByteSendStream):
    def __init__(self, file: IO[bytes] | None) -> None:
        assert file
        self._file = file
        if sys.platform != "win32":
            os.set_blocking(file.fileno(), False)

    async def receive(self, max_bytes: int = 65536) -> bytes:
        await anyio.wait_readable(self._file)
        if data := os.read(self._file.fileno(), max_bytes):
            return data
        raise anyio.EndOfStream

    async def send(self, item: bytes) -> None:
        unsent = memoryview(item)
        while unsent:
            await anyio.wait_writable(self._file)
            unsent = unsent[os.write(self._file.fileno(), unsent) :]

    async def aclose(self) -> None:
        self._file.close()


class AdoptedProcess(Process):
    """For POSIX, and for a process whose stdin and stdout are pipes."""

    stderr = None

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        self._stdin, self._stdout = _Pipe(process.stdin), _Pipe(process.stdout)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def returncode(self) -> int | None:
        return self._process.poll()

    @property
    def stdin(self) -> ByteSendStream:
        return self._stdin

    @property
    def stdout(self) -> ByteReceiveStream:
        return self._stdout

    async def wait(self) -> int:
        return await anyio.to_thread.run_sync(self._process.wait, abandon_on_cancel=True)

    def terminate(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        self._process.kill()

    def send_signal(self, signal: Signals) -> None:
        self._process.send_signal(signal)

    async def aclose(self) -> None:
        await self._stdin.aclose()
        await self._stdout.aclose()
        await self.wait()
