"""Connects to a server: this installation's, or the one that `--server` starts."""

import argparse
import ntpath
import os
import posixpath
import shlex
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import PureWindowsPath
from typing import TypeVar

import trio
from pydantic import ValidationError

from hostler import protocol as p
from hostler.client import Client, Disconnected, RpcError, connect
from hostler.platform.programs import split_command

from .adopted_process import AdoptedProcess
from .early_server import server_environment
from .errors import Failure, first_error
from .options import absolute, add_home, home_of
from .screen import screen

T = TypeVar("T")
Action = Callable[[Client, argparse.Namespace], Awaitable[None]]

REFUSALS = (p.HostlerError, RpcError)

_RECONNECT_PAUSES = (0, 1, 2, 4, 8, 15)
_STEADY_SECONDS = 60


class ConnectionLost(Failure):
    """The server did not start, or has gone."""


def add_server(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    add_home(group)
    group.add_argument(
        "--server", metavar="COMMAND", type=_command, help="a server elsewhere, such as 'ssh host hostler serve'"
    )


def add_json(parser: argparse.ArgumentParser, what: str = "the result as JSON") -> None:
    parser.add_argument("--json", action="store_true", help=f"print {what}")


def _command(text: str) -> list[str]:
    try:
        command = split_command(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error).lower()) from None
    if not command:
        raise argparse.ArgumentTypeError("the command is empty")
    return command


def command_line(args: argparse.Namespace, command: str, *words: str) -> str:
    """For the user to run next, on the same server."""
    where = ["--server", shlex.join(args.server)] if args.server else ["--home", args.home] if args.home else []
    return shlex.join(["hostler", command, *where, *words])


def server_path(args: argparse.Namespace, path: str) -> str:
    """A path for the server. Only a local one can share our `~` and our current folder."""
    if getattr(args, "server", None) and path != ".":
        if path.startswith("/"):  # The server's system may be another than ours.
            return posixpath.normpath(path)
        if PureWindowsPath(path).is_absolute():
            return ntpath.normpath(path)
        raise Failure(f"With --server a path is the server's, so it must be absolute: {path}")
    return os.path.realpath(absolute(path))


@asynccontextmanager
async def connected(args: argparse.Namespace, *, watch: bool = False) -> AsyncIterator[Client]:
    """A client. An error in the block that the user can act on becomes a Failure."""
    command = getattr(args, "server", None)
    home = None if command else home_of(args)
    env = server_environment()
    early = vars(args).pop("early_server", None)  # Only the first connection has it.
    started = AdoptedProcess(early) if early else None
    try:
        async with connect(command, home=home, env=env, watch=watch, restart_delays=(), started=started) as client:
            yield client
    except Exception as error:
        match cause := first_error(error):
            case Disconnected():
                raise ConnectionLost(f"No server: {cause}") from None
            case p.HostlerError() | RpcError():
                raise Failure(cause.message) from None
            case ValidationError():
                raise Failure(p.describe(p.problems_of(cause, None))) from None
            case UnicodeEncodeError():
                raise Failure("An argument or the current folder's name is not UTF-8.") from None
        raise cause from None


async def with_client(action: Action, args: argparse.Namespace) -> None:
    async with connected(args) as client:
        await action(client, args)


async def reconnecting(
    args: argparse.Namespace,
    work: Callable[[Client], Awaitable[T]],
    way_back: Callable[[], str | None],
    turns_ended: Callable[[], int] = lambda: 0,
) -> T:
    """Calls `work` again with a new client each time that the connection is lost.

    `way_back` gives the command to go on with later, or None while there is nothing to come back to.
    """
    failures, is_again = 0, False
    while True:
        began, turns_before = trio.current_time(), turns_ended()
        try:
            async with connected(args, watch=True) as client:
                if is_again:
                    screen.say(("yellow", "! Connected again."))
                return await work(client)
        except ConnectionLost as lost:
            if way_back() is None:
                raise
            if turns_ended() > turns_before or trio.current_time() - began > _STEADY_SECONDS:
                failures = 0
            if failures == len(_RECONNECT_PAUSES):
                raise Failure(f"{lost} Go on later with: {way_back()}") from None
            screen.say(("yellow", f"! {lost} Connecting again…"))
        try:
            await trio.sleep(_RECONNECT_PAUSES[failures])
        except KeyboardInterrupt:
            screen.say(("yellow", f"! There is no connection, so nothing was interrupted. Go on with: {way_back()}"))
            raise
        failures, is_again = failures + 1, True
