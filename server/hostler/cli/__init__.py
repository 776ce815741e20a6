"""Commands for people.

Only the module of the chosen command is imported, so that `hostler serve` starts fast and stays small.
"""

import argparse
import gc
import importlib
import inspect
import os
import signal
import sys

from hostler import __version__
from hostler.platform.console import prepare_streams

from .early_server import early_server
from .errors import Failure, first_error

# Each function adds the command's arguments to a parser, and sets the default `action`: a function, async or not,
# that takes the parsed arguments and returns an exit code or None.
COMMANDS = {
    "run": ("run:configure", "Chat with an agent in this folder, or give it one prompt"),
    "attach": ("detached:configure_attach", "Follow a session, answer it and go on with it"),
    "wait": ("detached:configure_wait", "Wait for a session's turn, print its answer and exit with its code"),
    "stop": ("detached:configure_stop", "Interrupt a session's turns and end its provider"),
    "diff": ("worktrees:configure_diff", "Show the work in a session's worktree"),
    "apply": ("worktrees:configure_apply", "Merge that work into its folder, or make a git branch of it"),
    "race": ("race:configure", "Give one task to several providers, compare their work and keep the best"),
    "sessions": ("sessions:configure", "List, search, read, export and delete sessions"),
    "usage": ("usage:configure", "Sum tokens and cost by day, provider and workspace"),
    "open": ("open:configure", "Go on with a session in its provider's own terminal UI"),
    "setup": ("setup:configure", "Choose the default provider, install it and log in"),
    "doctor": ("doctor:configure", "Show which providers can run here, and how to fix the others"),
    "agent": ("agent:configure", "List, make and change agents"),
    "import": ("wardian:configure_import", "Import the agents of a Wardian state file"),
    "export": ("wardian:configure_export", "Print agents as a Wardian state file"),
    "schema": ("schema:configure", "Write the protocol's JSON Schema and OpenRPC document"),
    "key": ("key:configure", "Keep API keys in the OS keyring"),
    "completion": ("completion:configure", "Print the script that completes these commands in bash, zsh or fish"),
    "serve": ("serve:configure", "Speak the hostler protocol on stdin and stdout"),
    "lsp": ("lsp:configure", "Be a language server, for Neovim, Helix and other editors"),
    "acp": ("acp:configure", "Be an Agent Client Protocol agent, for Zed, JetBrains and other editors"),
}


def parser_for(argv: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hostler", description="Run any coding agent. Start with `hostler run`.")
    parser.add_argument("--version", action="version", version=f"hostler {__version__}")
    parser.set_defaults(action=lambda _: parser.print_help(), parser=parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (target, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary}.")
        if argv[:1] == [name]:
            command.set_defaults(parser=command)
            module, function = target.split(":")
            getattr(importlib.import_module(f".{module}", __name__), function)(command)
    return parser


def parse(argv: list[str]) -> argparse.Namespace:
    if "_ARGCOMPLETE" in os.environ:  # A shell asks what completes.
        from .completion import complete

        complete(parser_for)
    args, rest = parser_for(argv).parse_known_args(argv)
    if rest:
        _add_words(args, rest)
    return args


def _add_words(args: argparse.Namespace, rest: list[str]) -> None:
    """argparse ends a list of positionals at the first option, but a command's `words` may also follow one."""
    end = rest.index("--") if "--" in rest else len(rest)
    has_unknown_option = any(word.startswith("-") and word != "-" and " " not in word for word in rest[:end])
    if "words" not in args or has_unknown_option:
        args.parser.error(f"unrecognized arguments: {' '.join(rest)}")
    args.words = [*args.words, *rest[:end], *rest[end + 1 :]]


def main() -> None:
    prepare_streams()
    try:
        gc.disable()  # Imported modules live until exit, so collecting while they load only slows the start.
        with early_server(sys.argv[1:]) as server:
            args = parse(sys.argv[1:])
            args.early_server = server
            gc.freeze()
            gc.enable()
            if inspect.iscoroutinefunction(args.action):
                import trio

                code = trio.run(args.action, args)
            else:
                code = args.action(args)
        sys.stdout.flush()
    except* Failure as group:
        from .screen import screen

        screen.say(("red", "hostler: "), str(first_error(group)))
        code = 1
    except* BrokenPipeError:
        _silence(1, 2)
        code = 141  # As if SIGPIPE had ended it. Windows has no such signal.
    except* OSError as group:
        _silence(1)
        print(f"hostler: {first_error(group)}", file=sys.stderr)
        code = 1
    except* KeyboardInterrupt:
        code = 128 + signal.SIGINT
    sys.exit(code)


def _silence(*descriptors: int) -> None:
    """Otherwise Python repeats the failed write as it exits, and prints an error."""
    for descriptor in descriptors:
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
