"""Checks an app's JSON Schemas, and values against them, in a child process that a slow pattern can stall alone."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import trio

from hostler import protocol as p
from hostler.platform.programs import OUT_OF_REACH

MAX_SCHEMA_BYTES = 256 * 1024


class SchemaChecker:
    def __init__(self) -> None:
        self._idle: trio.Process | None = None

    async def schema_problems(self, schema: dict[str, Any], at: str) -> list[p.Problem]:
        if len(json.dumps(schema)) > MAX_SCHEMA_BYTES:
            return [p.Problem(path=at, message=f"Must be at most {MAX_SCHEMA_BYTES} bytes of JSON")]
        return await self._ask({"schema": schema}, at)

    async def value_problems(self, schema: dict[str, Any], value: Any) -> list[p.Problem]:
        return await self._ask({"schema": schema, "value": value}, "")

    async def _ask(self, request: dict[str, Any], at: str) -> list[p.Problem]:
        worker, self._idle = self._idle or await _start_worker(), None
        assert worker.stdin and worker.stdout
        try:
            await worker.stdin.send_all(json.dumps(request).encode() + b"\n")
            reply = b""
            while not reply.endswith(b"\n") and (data := await worker.stdout.receive_some()):
                reply += data
        except trio.BrokenResourceError:
            reply = b""
        except BaseException:
            await _stop(worker)
            raise
        if reply and self._idle is None:
            self._idle = worker
        else:
            await _stop(worker)
        problems = json.loads(reply) if reply else [["", "Checking it took too long. The schema has to be simpler"]]
        return [p.Problem(path=at + path, message=message) for path, message in problems]


async def _start_worker() -> trio.Process:
    """It exits when its stdin closes, so it ends with the server."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
    return await trio.lowlevel.open_process(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **OUT_OF_REACH)


async def _stop(worker: trio.Process) -> None:
    assert worker.stdin and worker.stdout
    worker.kill()
    with trio.CancelScope(shield=True):
        await worker.stdin.aclose()
        await worker.stdout.aclose()
        await worker.wait()
