"""Commands for people.

Only the module of the chosen command is imported, so that `hostler serve` starts fast and stays small.
"""

import argparse
import importlib
import inspect
import os
import signal
import sys

from hostler import __version__

from .errors import Failure

# Each function adds the command's arguments to a parser, and sets the default `action`: a function, async or not,
# that takes the parsed arguments and returns an exit code or None.
COMMANDS = {
    "serve": ("serve:configure", "Speak the hostler protocol on stdin and stdout"),
}


def parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="hostler", description="Run any coding agent. Start with `hostler run`.")
    parser.add_argument("--version", action="version", version=f"hostler {__version__}")
    parser.set_defaults(action=lambda _: parser.print_help())
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (target, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary}.")
        if argv[:1] == [name]:
            module, function = target.split(":")
            getattr(importlib.import_module(f".{module}", __name__), function)(command)
    return parser.parse_args(argv)


def main() -> None:
    try:
        args = parse(sys.argv[1:])
        if inspect.iscoroutinefunction(args.action):
            import trio

            code = trio.run(args.action, args)
        else:
            code = args.action(args)
        sys.stdout.flush()
    except* Failure as group:
        print(f"hostler: {first(group)}", file=sys.stderr)
        code = 1
    except* BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes stdout again as it exits.
        code = 141
    except* KeyboardInterrupt:
        code = 128 + signal.SIGINT
    sys.exit(code)


def first(error: BaseException) -> BaseException:
    return first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
