"""A running `opencode serve`: its process, its HTTP API and its event stream."""

import base64
import json
import re
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar
from urllib.parse import quote

import h11
import trio
from hostler.protocol import MAX_MESSAGE_BYTES, Notice
from hostler.sdk import Child, Launch, LineFraming, ProviderError, background, decode, parse_frame
from pydantic import TypeAdapter, ValidationError

from .config import OpenCodeConfig
from .errors import START_TRIES, failure, lost_database_race, warning
from .frames import Error, Json, SessionError
from .gate import Gate
from .launch import Setup
from .npm_wait import start_env

T = TypeVar("T")

_LISTENING = re.compile(rb"listening on http://\S+:(\d+)")


class NotFound(ProviderError):
    """OpenCode answered 404."""


class Runtime:
    def __init__(self, child: Child, port: int, password: str, directory: str) -> None:
        self.port = port
        self.listeners: list[Callable[[Json], None]] = []
        self.gate = Gate(child)
        self.stopped = False
        self.failure: ProviderError | None = None
        """Why the runtime is ending. A request that is cut off raises this."""
        self.warnings: list[Notice] = []
        """Errors that belong to no session, such as a plug-in that failed to load."""
        self._child = child
        self._query = f"directory={quote(directory, safe='')}"
        self._authorization = "Basic " + base64.b64encode(f"opencode:{password}".encode()).decode()

    async def get(self, path: str, reply_type: type[T]) -> T:
        return await self.request("GET", path, reply_type)

    async def request(self, method: str, path: str, reply_type: type[T], body: Json | None = None) -> T:
        try:
            return TypeAdapter(reply_type).validate_python(await self._call(method, path, body))
        except ValidationError as error:
            # The error's own text quotes the reply, which may hold keys.
            field = ".".join(map(str, error.errors()[0]["loc"]))
            raise self.broken(f"its answer to {method} {path} has an unexpected shape at `{field}`") from None

    async def post(self, path: str, body: Json | None = None) -> None:
        await self._call("POST", path, body or {})

    async def _call(self, method: str, path: str, body: Json | None) -> object:
        pieces: list[bytes] = []
        data = b"" if body is None else json.dumps(body).encode()
        status = await self._exchange(method, path, data, pieces.append)
        try:
            answer = decode(b"".join(pieces) or b"null", errors="replace")
        except ValueError:
            raise self.broken(f"its answer to {method} {path} ({status}) is not JSON") from None
        if status < 400:
            return answer
        error = failure(parse_frame(Error, answer) or Error(name=f"HTTP {status}"))
        if status == 404:
            raise NotFound("other", error.error.message)
        if status >= 500:
            raise self.broken(f"{method} {path}: {error}")
        raise error

    async def _exchange(self, method: str, path: str, body: bytes, receive: Callable[[bytes], None]) -> int:
        """One request on a connection of its own, which costs next to nothing on loopback and is never stale."""
        http, status = h11.Connection(h11.CLIENT), 0
        headers = [
            ("host", f"127.0.0.1:{self.port}"),
            ("authorization", self._authorization),
            ("content-type", "application/json"),
            ("content-length", str(len(body))),
        ]
        target = f"{path}{'&' if '?' in path else '?'}{self._query}"
        head = http.send(h11.Request(method=method, target=target, headers=headers))
        try:
            async with await self._child.connect(self.port) as stream:
                await stream.send_all(head + http.send(h11.Data(body)) + http.send(h11.EndOfMessage()))
                while not isinstance(event := http.next_event(), h11.EndOfMessage):
                    if event is h11.NEED_DATA:
                        http.receive_data(bytes(await stream.receive_some()))
                    elif isinstance(event, h11.Response):
                        status = event.status_code
                    elif isinstance(event, h11.Data):
                        receive(bytes(event.data))
        except (OSError, trio.BrokenResourceError, h11.RemoteProtocolError):
            raise self.failure or await self._child.exited() from None
        return status

    async def follow_events(self, task_status: trio.TaskStatus[None]) -> None:
        """Reports that it has started at the first event. From then on no event is missed."""
        lines, connected = LineFraming(MAX_MESSAGE_BYTES), False

        def receive(data: bytes) -> None:
            nonlocal connected
            for line in lines.feed(data):
                if not isinstance(line, bytes):
                    raise self.broken(line.message)
                if not line.startswith(b"data:"):
                    continue
                try:
                    event = dict(decode(line[5:], errors="replace")["payload"])
                except (ValueError, LookupError, TypeError):
                    raise self.broken("it sent a broken event") from None
                if not connected:
                    connected = True
                    task_status.started()
                self._dispatch(event)

        status = await self._exchange("GET", "/global/event", b"", receive)
        raise await self._child.exited() if connected else self.broken(f"its event stream answered {status}")

    async def follow_output(self) -> None:
        """Raises when the process exits. Other plug-ins may print here too."""
        while (line := await self._child.receive_line()) is not None:
            self.gate.feed(line)
            self._dispatch({"type": "hostler.output"})  # Each listener then claims its calls from the gate.
        raise await self._child.exited()

    def _dispatch(self, event: Json) -> None:
        failed = parse_frame(SessionError, event) if event.get("type") == "session.error" else None
        if failed and not failed.session_id:
            self.warnings.append(warning(failed.error))
        for listener in self.listeners:
            listener(event)

    def broken(self, cause: str) -> ProviderError:
        return ProviderError("protocol", f"OpenCode failed: {cause}", stderr_tail=self._child.stderr_tail)


@asynccontextmanager
async def start_runtime(launch: Launch[OpenCodeConfig], setup: Setup) -> AsyncIterator[Runtime]:
    with start_env(setup, isolated=launch.isolated) as env:
        async with _run_server(launch, setup, env) as runtime:
            yield runtime


@asynccontextmanager
async def _run_server(launch: Launch[OpenCodeConfig], setup: Setup, env: dict[str, str]) -> AsyncIterator[Runtime]:
    password = secrets.token_urlsafe(32)
    env = env | {"OPENCODE_SERVER_USERNAME": "opencode", "OPENCODE_SERVER_PASSWORD": password}
    wanted = setup.port
    for tries_left in reversed(range(START_TRIES)):
        async with launch.spawn(setup.serve_argv(wanted), env=env, cwd=launch.workspace) as child:
            if (port := await _announced_port(child)) is None:
                error = await child.exited()
                if tries_left and wanted and "ServeError" in child.stderr_tail:
                    wanted = 0
                elif not (tries_left and lost_database_race(error)):
                    raise error
                continue
            runtime = Runtime(child, port, password, str(launch.workspace))
            try:
                async with background() as tasks:
                    tasks.start_soon(runtime.follow_output)
                    await tasks.start(runtime.follow_events)
                    yield runtime
            except ProviderError as error:
                runtime.failure = error
                raise
            finally:
                runtime.stopped = True
            return


async def _announced_port(child: Child) -> int | None:
    while (line := await child.receive_line()) is not None:
        if found := _LISTENING.search(line):
            return int(found[1])
    return None
