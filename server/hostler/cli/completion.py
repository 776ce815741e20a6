"""`hostler completion`, and the answers that its script asks for at each Tab."""

import argparse
import os
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from .errors import Failure

if TYPE_CHECKING:
    from hostler.client import Client

_SHELLS = {
    "bash": 'eval "$(hostler completion bash)" in ~/.bashrc',
    "zsh": 'eval "$(hostler completion zsh)" in ~/.zshrc, after compinit',
    "fish": "hostler completion fish | source in ~/.config/fish/config.fish",
}
_MOST_SESSIONS = 30

Words = dict[str, str]
"""Each with its description, which zsh and fish show."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "To use it, put:\n" + "\n".join(f"  {line}" for line in _SHELLS.values())
    parser.add_argument("shell", type=str.lower, choices=list(_SHELLS))
    parser.set_defaults(action=main)


def main(args: argparse.Namespace) -> None:
    from argcomplete.shell_integration import shellcode

    sys.stdout.write(shellcode(["hostler"], shell=args.shell))


def complete(parser_for: Callable[[list[str]], argparse.ArgumentParser]) -> None:
    """Answers the shell, and exits."""
    from argcomplete import autocomplete
    from argcomplete.completers import BaseCompleter, DirectoriesCompleter, FilesCompleter

    class Values(BaseCompleter):
        def __call__(  # type: ignore[override]
            self,
            *,
            prefix: str,
            action: argparse.Action,
            parser: argparse.ArgumentParser,
            parsed_args: argparse.Namespace,
        ) -> object:
            if action.metavar in ("FILE", "DIR"):
                paths = FilesCompleter() if action.metavar == "FILE" else DirectoriesCompleter()
                return paths(prefix=prefix)
            return _values(action, parsed_args)

    autocomplete(
        parser_for(os.environ.get("COMP_LINE", "").split()[1:2]),
        always_complete_options=False,
        default_completer=Values(),
    )


def _values(action: argparse.Action, args: argparse.Namespace) -> Words:
    if action.dest in ("provider", "fallback"):
        from importlib.metadata import entry_points

        return dict.fromkeys(sorted(entry_points(group="hostler.providers").names), "")
    if action.dest == "effort":
        from hostler.protocol import EFFORTS

        return dict.fromkeys(EFFORTS, "")
    if action.metavar == "SESSION" or action.dest == "resume":
        return _from_server(args, _sessions)
    if action.metavar == "AGENT" or action.dest == "agent":
        return _from_server(args, _agents)
    return {}


def _from_server(args: argparse.Namespace, read: Callable[["Client"], Awaitable[Words]]) -> Words:
    """A Tab neither runs the command in `--server` nor makes a home."""
    import trio

    from .connection import connected
    from .options import home_of

    async def ask() -> Words:
        async with connected(args) as client:
            return await read(client)

    os.environ.pop("_ARGCOMPLETE", None)  # Or the server would answer as a completion too.
    try:
        return {} if getattr(args, "server", None) or not home_of(args).is_dir() else trio.run(ask)
    except Failure:
        return {}


async def _sessions(client: "Client") -> Words:
    from .lookup import SHORT_ID
    from .screen import one_line, visible

    sessions = (await client.session_list(by_last_use=True, limit=_MOST_SESSIONS)).sessions
    return {one.session_id[:SHORT_ID]: visible(one_line(one.title or "Untitled", 60)) for one in sessions}


async def _agents(client: "Client") -> Words:
    from .lookup import name_of

    return {name: "" for name in map(name_of, (await client.agent_list()).agents) if name.isprintable()}
