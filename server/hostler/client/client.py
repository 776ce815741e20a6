"""Typed calls to a server, which is replaced if it ends."""

import logging
import os
import shlex
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

import anyio
from anyio.abc import Process, TaskGroup

from hostler import __version__
from hostler import protocol as p

from .callbacks import OnApproval, RunSync, Tool, in_worker_thread
from .connection import Connection, Disconnected, Notification, ServerCommand
from .follower import CALL_ERRORS, Follower
from .inbox import Inbox
from .session import Session

log = logging.getLogger(__name__)
R = TypeVar("R", bound=p.Model)

RESTART_DELAYS = (0.1, 0.5, 1, 2, 5, 10, 30)
_HEALTHY_AFTER_SECONDS = 10
_RUN_A_SESSION = {"session/spawn", "session/fork", "session/resume", "turn/start", "turn/steer"}
_STOP_A_SESSION = {"session/stop", "session/delete", "session/launch"}


class Client(p.Methods):
    """Each method of the protocol is a call with keywords: `session/spawn` is `session_spawn(config=...)`.

    A refusal raises HostlerError, and one of JSON-RPC's own errors raises RpcError.
    """

    info: p.InitializeResult
    """The present server's answer to `initialize`."""

    def __init__(self, server: ServerCommand, watch: bool, tasks: TaskGroup, run_sync: RunSync) -> None:
        self.notifications = Inbox[Notification]()
        """All but the events of a `Session`. It raises Disconnected wherever a server has ended."""
        self._server = server
        self._watch = watch
        self._tasks = tasks
        self._run_sync = run_sync
        self._connection: Connection | None = None
        self._connection_changed = anyio.Event()
        self._end_reason: Disconnected | None = None
        self._shutting_down = False
        self._running_sessions: set[str] = set()
        self._followers: dict[str, Follower] = {}

    async def call(self, method: p.Method[Any, Any, R], params: p.Model) -> R:
        """While the server is being replaced, this waits for the next one."""
        while self._connection is None or self._connection.end_reason:
            if self._end_reason:
                raise self._end_reason
            await self._connection_changed.wait()
        self._shutting_down |= method.name == "shutdown"
        session_id: str | None = getattr(params, "session_id", None)
        if session_id and method.name in ("turn/start", "turn/steer"):
            self._running_sessions.add(session_id)  # A server can take the prompt and die before it answers.
        result = await self._connection.call(method, params)
        if isinstance(result, p.SessionResult):
            session_id = result.session.session_id
        if session_id:
            self._note_call(method.name, session_id)
        return result

    async def spawn(
        self,
        *,
        workspace: str | os.PathLike[str] = ".",
        agent_id: str | None = None,
        permissions: p.Permissions | Mapping[str, Any] | None = None,
        limits: p.TurnLimits | Mapping[str, Any] | None = None,
        tools: Sequence[Callable[..., Any]] = (),
        on_approval: OnApproval | None = None,
        detached: bool = False,
        **config: Any,
    ) -> Session:
        """Begins a session. `config` has the other fields of a config, such as `provider` and `model`.

        With `agent_id` the session is that agent's, in its workspace, and `config` is an override.
        """
        lent = [Tool(function) for function in tools]
        specs = [tool.spec for tool in lent]
        params: dict[str, Any] = {"permissions": permissions, "limits": limits, "tools": specs or None}
        params["detached"] = detached or None
        if agent_id is None:
            params["config"] = config | {"workspace": str(Path(workspace).absolute())}
        else:
            params |= {"agent_id": agent_id, "override": config or None}
        info = (await self.call(p.Methods.session_spawn, p.SessionSpawnParams.model_validate(params))).session
        return Session(info, self, self._follow(info.session_id, 0, lent, on_approval))

    async def resume(
        self, session_id: str, *, tools: Sequence[Callable[..., Any]] = (), on_approval: OnApproval | None = None
    ) -> Session:
        """Goes on with a session that was begun anywhere. This client runs its tools from now on, if it gives any."""
        last_seq = (await self.session_read(session_id=session_id)).session.last_seq
        follower = self._follow(session_id, last_seq, [Tool(function) for function in tools], on_approval)
        try:
            return Session(await follower.attach(self), self, follower)
        except BaseException:
            self._unfollow(session_id, "The session was not resumed.")
            raise

    def _follow(self, session_id: str, after_seq: int, tools: list[Tool], on_approval: OnApproval | None) -> Follower:
        self._unfollow(session_id, "The session has been resumed as another Session object.")
        follower = Follower(session_id, after_seq, self, self._tasks, tools, on_approval, self._run_sync)
        self._followers[session_id] = follower
        # The first events of a new session can arrive before the task that spawned it wakes.
        for entry in self.notifications.remove(lambda item: _is_event_of(session_id, item)):
            self._on_notification(entry)
        return follower

    def _unfollow(self, session_id: str, why: str) -> None:
        if follower := self._followers.pop(session_id, None):
            follower.end(p.HostlerError("not_found", why))

    def _note_call(self, method: str, session_id: str) -> None:
        if method in _RUN_A_SESSION:
            self._running_sessions.add(session_id)
        if method in _STOP_A_SESSION:
            self._running_sessions.discard(session_id)
        if method in ("session/delete", "events/unsubscribe"):
            self._unfollow(session_id, "The session is closed.")

    def _on_notification(self, notification: Notification) -> None:
        if isinstance(notification, p.SessionEvent) and (follower := self._followers.get(notification.session_id)):
            follower.on_event(notification, self.info.client_id)
        else:
            self.notifications.put(notification)

    async def _start_server(self, started: Process | None = None) -> Connection:
        process = started or await self._server.start()
        connection = Connection(process, shlex.join(self._server.argv), self._on_notification)
        self._tasks.start_soon(connection.run)
        try:
            client_info = p.ClientInfo(name="hostler-python", version=__version__)
            self.info = await connection.initialize(client_info=client_info, watch=self._watch)
            for session_id in self._running_sessions | self._followers.keys():
                await self._resume_on(connection, session_id)
        except BaseException:
            connection.end(Disconnected("The server did not start."))
            raise
        self._connection = connection
        self._wake_calls()
        return connection

    async def _resume_on(self, connection: Connection, session_id: str) -> None:
        """This ends the turn that the last server left open, and runs the queued ones."""
        try:
            if follower := self._followers.get(session_id):
                await follower.attach(connection)
            else:
                await connection.session_resume(session_id=session_id)
        except p.HostlerError as error:
            log.warning("Session %s was not resumed: %s", session_id, error)
            self._running_sessions.discard(session_id)
            self._unfollow(session_id, error.message)

    async def _replace_ended_servers(self, connection: Connection, restart_delays: Sequence[float]) -> None:
        delays = iter(restart_delays)
        while True:
            started = anyio.current_time()
            reason = await connection.exited()
            if self._shutting_down:
                return self._end(reason)
            if anyio.current_time() - started > _HEALTHY_AFTER_SECONDS:
                delays = iter(restart_delays)
            self.notifications.put(reason)
            for delay in delays:
                log.warning("%s Starting it again.", reason)
                await anyio.sleep(delay)
                try:
                    connection = await self._start_server()
                    break
                except CALL_ERRORS as error:
                    reason = Disconnected(str(error))
            else:
                return self._end(reason)

    def _end(self, reason: Disconnected) -> None:
        self._end_reason = self._end_reason or reason
        self.notifications.end(reason)
        while self._followers:
            self._followers.popitem()[1].end(reason)
        self._wake_calls()

    def _wake_calls(self) -> None:
        self._connection_changed.set()
        self._connection_changed = anyio.Event()


@asynccontextmanager
async def connect(
    command: Sequence[str] | None = None,
    *,
    home: str | os.PathLike[str] | None = None,
    watch: bool = False,
    env: Mapping[str, str] | None = None,
    restart_delays: Sequence[float] = RESTART_DELAYS,
    run_sync: RunSync = in_worker_thread,
    started: Process | None = None,
) -> AsyncIterator[Client]:
    """An initialized client of `command`, such as `["ssh", "host", "hostler", "serve"]`.

    The default is this installation's server. Leaving the block interrupts its turns, unless they are detached.
    `restart_delays` has the seconds to wait before each try to replace a server that has ended.
    `run_sync` runs the tools and the `on_approval` that are not async.
    `started` is a process of `command` that runs already. It is the first server, and the client ends it.
    """
    try:
        async with anyio.create_task_group() as tasks:
            client = Client(ServerCommand(command, home, env), watch, tasks, run_sync)
            try:
                tasks.start_soon(client._replace_ended_servers, await client._start_server(started), restart_delays)
                yield client
            finally:
                client._end(Disconnected("The connection is closed."))
                tasks.cancel_scope.cancel()
        return
    except BaseExceptionGroup as group:
        failure = group.exceptions[0] if len(group.exceptions) == 1 else group
    raise failure  # The caller's own exception, and not the group that the task group has put around it.


def _is_event_of(session_id: str, item: object) -> bool:
    return isinstance(item, p.SessionEvent) and item.session_id == session_id
