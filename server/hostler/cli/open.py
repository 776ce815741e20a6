"""`hostler open`."""

import argparse
import os
import shlex

import trio

from hostler import protocol as p
from hostler.platform.environment import normal_name, normal_names
from hostler.platform.programs import hand_over

from .connection import add_json, connected
from .errors import Failure
from .lookup import named_or_last_session
from .options import add_home
from .screen import can_ask, screen


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help="its id (default: the last one in this folder)")
    add_json(parser, "the command, its environment and its folder, and do not run it")
    add_home(parser)
    parser.set_defaults(action=main)


def main(args: argparse.Namespace) -> None:
    if not (args.json or can_ask()):
        raise Failure("The provider's UI needs a terminal. With --json you get its command instead.")
    launch = trio.run(_launch, args)
    if args.json:
        screen.json(launch.to_wire())
        return
    unset = set(map(normal_name, launch.unset_env or ()))
    env = {name: value for name, value in os.environ.items() if name not in unset}
    try:
        os.chdir(launch.cwd)
        hand_over(launch.argv, env | {"PWD": launch.cwd} | normal_names(launch.env))
    except OSError as error:
        raise Failure(f"Cannot run {shlex.quote(launch.argv[0])} in {launch.cwd}: {error.strerror}.") from None


async def _launch(args: argparse.Namespace) -> p.SessionLaunchResult:
    async with connected(args) as client:
        session = await named_or_last_session(client, args, args.session)
        return await client.session_launch(session_id=session.session_id)
