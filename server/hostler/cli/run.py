"""`hostler run`."""

import argparse
import re
import shlex
import signal

import trio

from hostler.client import Client

from .chat import Chat
from .connection import ConnectionLost, add_json, add_server, connected
from .control import add_control, read_schema
from .errors import Failure
from .lookup import SHORT_ID
from .opening import open_session
from .screen import screen
from .stdin import detach_stdin, script_of

_RECONNECT_PAUSES = (0, 1, 2, 4, 8, 15)
_STEADY_SECONDS = 60


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("words", nargs="*", metavar="PROMPT", help="run this and exit, with any piped text after it (default: chat)")
    add("-p", "--provider", metavar="P", help="`hostler doctor` lists them; mock needs no account")
    add("-m", "--model", metavar="M", help="the provider's model")
    add("--effort", metavar="LEVEL", help="how hard the model thinks: low, medium, high, xhigh or max")
    add("-r", "--resume", nargs="?", const="", metavar="ID", help="go on with a session (default: the last one here)")
    add("--fallback", action="append", metavar="P", help="go on with P at a rate limit. Repeatable; the agent keeps it")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("-a", "--agent", metavar="NAME", help="this agent, in its workspace (default: the folder's own)")
    where.add_argument("-C", "--workspace", metavar="DIR", default=".", help="work there (default: the current folder)")
    stdin = parser.add_mutually_exclusive_group()
    stdin.add_argument("--lines", action="store_true", help="run each line of stdin as a turn of its own")
    stdin.add_argument("--no-stdin", action="store_true", help="do not read stdin")
    add("--output-schema", type=read_schema, metavar="FILE", help="print only an answer that fits this JSON Schema")
    add_json(parser, "each event as a line of JSON")
    add_control(parser)
    add_server(parser)
    parser.set_defaults(action=main)


async def main(args: argparse.Namespace) -> int:
    if args.resume and _is_prompt(args.resume, alone=not args.words):
        args.words, args.resume = [args.resume, *args.words], ""
    if args.lines and args.words:
        args.parser.error("--lines takes its prompts from stdin, so give no other")
    if args.no_stdin:
        if not args.words or "-" in args.words:
            args.parser.error("--no-stdin needs the whole prompt as an argument")
        detach_stdin()
    script = script_of(args.words, lines=args.lines)
    chat, failures = None, 0
    while True:
        began = trio.current_time()
        turns_before = chat.turns_ended if chat else 0
        try:
            async with connected(args, watch=True) as client:
                if chat:
                    screen.say(("yellow", "! Connected again."))
                else:
                    session = await open_session(client, args, on_terminal=script is None)
                    chat = Chat(
                        session, script, as_json=args.json, remote=bool(args.server), output_schema=args.output_schema
                    )
                    if args.resume is not None:
                        await chat.recap(client)
                signalled = await _run_until_signal(chat, client)
                if not args.words:
                    await _leave(client, args, chat.session_id, on_terminal=script is None)
                return signalled or chat.exit_code
        except ConnectionLost as lost:
            if chat is None:
                raise
            if chat.interrupted:
                return 128 + signal.SIGINT
            if chat.turns_ended > turns_before or trio.current_time() - began > _STEADY_SECONDS:
                failures = 0
            if failures == len(_RECONNECT_PAUSES):
                raise Failure(f"{lost} Go on later with: {_resume_command(args, chat.session_id)}") from None
            screen.say(("yellow", f"! {lost} Connecting again…"))
            await trio.sleep(_RECONNECT_PAUSES[failures])
            failures += 1


def _is_prompt(value: str, *, alone: bool) -> bool:
    """Whether the value of --resume is the prompt rather than an id. `alone` says that there is no other prompt."""
    if value == "-" or value.startswith("/") or len(value.split()) > 1:
        return True
    # A word that looks like part of an id is more likely a mistyped id than a prompt.
    return alone and not re.search(r"[\d_-]|^[a-f]{4,}$", value.lower())


async def _run_until_signal(chat: Chat, client: Client) -> int | None:
    """The exit code, if a signal ended it. Leaving this way restores the terminal."""
    code: int | None = None

    async def watch() -> None:
        nonlocal code
        async for number in signals:
            if number == signal.SIGINT and await chat.interrupt():
                continue
            code = 128 + number
            tasks.cancel_scope.cancel()

    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with trio.open_nursery() as tasks:
            tasks.start_soon(watch)
            await chat.run(client)
            tasks.cancel_scope.cancel()
    return code


async def _leave(client: Client, args: argparse.Namespace, session_id: str, *, on_terminal: bool) -> None:
    session = (await client.session_read(session_id=session_id)).session
    if args.resume is None and session.title is None:
        await client.session_delete(session_id=session_id)  # It never had a prompt.
    elif on_terminal:
        screen.say(("dim", f"Go on with: {_resume_command(args, session_id)}"))


def _resume_command(args: argparse.Namespace, session_id: str) -> str:
    where = ["--server", shlex.join(args.server)] if args.server else ["--home", args.home] if args.home else []
    return shlex.join(["hostler", "run", *where, "--resume", session_id[:SHORT_ID]])
