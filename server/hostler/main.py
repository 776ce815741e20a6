"""Puts one server together: its stdio, its signals and its host. Every face runs inside this."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path

from hostler.api import Host
from hostler.faces.connection import Connection
from hostler.platform.environment import complete_path
from hostler.platform.signals import exit_signals, ignore_job_control
from hostler.platform.stdio import own_stdio
from hostler.rpc import Framing, Wire
from hostler.rpc.tasks import background


@asynccontextmanager
async def stdio_connection(home: Path, framing: Framing) -> AsyncIterator[Connection]:
    complete_path()
    ignore_job_control()
    with own_stdio() as (incoming, outgoing), exit_signals() as signals, ExitStack() as after_tasks:
        async with background() as tasks:
            host = after_tasks.enter_context(closing(Host(home, tasks)))
            connection = Connection(Wire(incoming, outgoing, framing), host, tasks)

            async def exit_on_signal() -> None:
                await anext(signals)
                connection.exit()

            tasks.start_soon(exit_on_signal)
            yield connection
