"""Starts a server and ends it."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

import trio

from hostler import __version__
from hostler import protocol as p
from hostler.rpc import LineFraming, Wire
from hostler.rpc.tasks import background

from .client import Client, Disconnected

_EXIT_SECONDS = 10


@asynccontextmanager
async def connect(
    command: Sequence[str] | None = None,
    *,
    home: str | os.PathLike[str] | None = None,
    watch: bool = False,
    env: Mapping[str, str] | None = None,
) -> AsyncIterator[Client]:
    """An initialized client of `command`, such as `["ssh", "host", "hostler", "serve"]`.

    The default is this installation's server. Leaving the block interrupts the turns that it runs.
    """
    # -P keeps a module in the current folder from standing in for one of hostler's.
    argv = [*(command or [sys.executable, "-P", "-m", "hostler", "serve"])]
    argv += [] if home is None else ["--home", os.fspath(home)]
    try:
        process = await trio.lowlevel.open_process(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, preexec_fn=_ignore_terminal_keys
        )
    except OSError as error:
        raise Disconnected(f"Cannot start `{shlex.join(argv)}`: {error.strerror}.") from None
    assert process.stdin and process.stdout
    wire = Wire(process.stdout, process.stdin, LineFraming(p.MAX_MESSAGE_BYTES))
    client = Client(wire)
    try:
        async with background() as tasks:
            tasks.start_soon(wire.write_posted)
            tasks.start_soon(_read, client, process, argv)
            client_info = p.ClientInfo(name="hostler-python", version=__version__)
            client.info = await client.initialize(client_info=client_info, watch=watch)
            yield client
    finally:
        client.end(Disconnected("The connection is closed."))
        with trio.CancelScope(shield=True):
            await process.stdin.aclose()
            with trio.move_on_after(_EXIT_SECONDS):
                async for _ in process.stdout:
                    pass
                await process.wait()
            process.kill()
            await process.wait()
            await process.stdout.aclose()


def _ignore_terminal_keys() -> None:
    """Ctrl-C and Ctrl-Z signal the whole process group. A stopped server would hold its sessions and run nothing."""
    # A process group of its own would do too, but ssh could then not ask for a passphrase.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)


async def _read(client: Client, process: trio.Process, argv: list[str]) -> None:
    try:
        await client.read()
    except Disconnected as reason:
        return client.end(reason)
    with trio.move_on_after(1):
        await process.wait()
    ending = "closed its output" if process.returncode is None else f"exited with code {process.returncode}"
    return client.end(Disconnected(f"`{shlex.join(argv)}` {ending}."))
