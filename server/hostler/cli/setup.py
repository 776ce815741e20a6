"""`hostler setup`."""

import argparse
import os
import shlex
import subprocess
from collections.abc import Sequence

import trio

from hostler import protocol as p
from hostler.client import Client
from hostler.platform.programs import direct_command

from .connection import connected
from .errors import Failure
from .options import add_home
from .providers import list_providers, provider_named, state_of
from .screen import ask, can_ask, confirm, count, screen


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-p", "--provider", metavar="P", help="choose this one, with no menu")
    parser.add_argument("-y", "--yes", action="store_true", help="run its install and login commands without asking")
    add_home(parser)
    parser.set_defaults(action=main)


async def main(args: argparse.Namespace) -> None:
    if not (args.provider or can_ask()):
        raise Failure("There is no terminal to ask on. Give --provider, and --yes to let it install and log in.")
    async with connected(args) as client:
        await set_up(client, args.provider, agreed=args.yes)
    screen.say("Start with: ", ("bold", "hostler run"))


async def set_up(client: Client, name: str | None, *, agreed: bool) -> None:
    """Makes a provider the default, once it can run."""
    providers = await list_providers(client)
    offered = [info for info in providers if info.installed or info.install_command]
    info = provider_named(providers, name) if name else _choose(offered)
    if not info.installed and info.install_command:
        await _run(f"{info.title} is not installed.", info.install_command, agreed)
        info = provider_named(await list_providers(client), info.name)
    if info.auth and not info.auth.logged_in and info.login_command:
        await _run(f"{info.title} is not logged in.", info.login_command, agreed)
        info = provider_named(await list_providers(client), info.name)
    if info.problem:
        raise Failure(info.problem)
    moved = (await client.settings_update(default_provider=info.name)).moved_agent_ids
    login = f" It uses: {info.auth.source}" if info.auth else ""
    screen.say(("green", f"{info.title} is ready, and is now the default."), login)
    if moved:
        screen.say(f"Moved {count(len(moved), 'agent')} of `hostler run` to it.")


def _choose(providers: Sequence[p.ProviderInfo]) -> p.ProviderInfo:
    # Agent CLIs come first, and among them those that can run.
    providers = sorted(providers, key=lambda info: (not info.install_command, not info.installed, bool(info.problem)))
    screen.say(("bold", "Which agent should hostler run?"))
    for number, info in enumerate(providers, 1):
        screen.say(("cyan", f"  {number}. "), f"{info.name:10}{info.title}: ", state_of(info))
    choices = {key: info for number, info in enumerate(providers, 1) for key in (str(number), info.name)}
    while (answer := ask("Number or name [1]: ").lower() or "1") not in choices:
        screen.say(f"Type a number from 1 to {len(providers)}.")
    return choices[answer]


async def _run(reason: str, command: list[str], agreed: bool) -> None:
    shown = f"`{shlex.join(command)}`"
    if agreed:
        screen.say(f"{reason} Running {shown}.")
    elif not can_ask():
        raise Failure(f"{reason} Run {shown}, or add --yes to have it run.")
    elif not confirm(f"{reason} Run {shown}?"):
        raise Failure(f"Nothing was changed. Run {shown} when you are ready, then `hostler setup` again.")
    try:
        await trio.run_process(direct_command(command, os.environ), stdin=None)
    except OSError as error:
        raise Failure(f"Cannot run {shown}: {error.strerror}. Is {command[0]} installed?") from None
    except subprocess.CalledProcessError as error:
        raise Failure(f"{shown} exited with code {error.returncode}.") from None
