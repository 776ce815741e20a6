"""`hostler run`."""

import argparse
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from uuid import uuid4

import trio

from hostler import protocol as p
from hostler.client import Client

from . import slash
from .attachments import add_attachments, attachments_of
from .chat import Chat, ChatOptions
from .connection import add_json, add_server, command_line, connected, reconnecting
from .control import add_control, read_schema
from .lookup import SHORT_ID
from .opening import add_place, greet, open_session
from .screen import can_ask, has_editor, screen
from .script_chat import ScriptChat, start_turn
from .signals import LEAVE_SECONDS, until_signal
from .stdin import Script, detach_stdin, once, one_prompt, script_of
from .worktrees import show_next_steps


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("words", nargs="*", metavar="PROMPT", help="run this and exit, with any piped text after it (default: chat)")
    add("-p", "--provider", metavar="P", help="`hostler doctor` lists them; mock needs no account")
    add("-m", "--model", metavar="M", help="the provider's model")
    add("-r", "--resume", nargs="?", const="", metavar="ID", help="go on with a session, or a CLI's conversation")
    add("-d", "--detach", action="store_true", help="let turns outlive this command. With a prompt, exit at once")
    add("-w", "--worktree", action="store_true", help="work in a checkout of its own: see `hostler diff` and `apply`")
    add("--fallback", action="append", metavar="P", help="go on with P at a rate limit. Repeatable; the agent keeps it")
    add_attachments(parser)
    add_place(parser)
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
    if args.lines and args.detach:
        args.parser.error("--lines waits for each turn, so it cannot go with --detach")
    if args.no_stdin:
        if not args.words or "-" in args.words:
            args.parser.error("--no-stdin needs the whole prompt as an argument")
        detach_stdin()
    options = ChatOptions(args.json, bool(args.server), args.output_schema, attachments_of(args))
    script: Script | None
    if args.detach and (args.words or not can_ask()):
        prompt = one_prompt(args.words)
        if not slash.is_own(slash.name_of(prompt)):
            return await _start_and_exit(args, prompt, options)
        script = once(prompt)  # A chat's command begins no turn, so there is nothing to leave running.
    else:
        script = script_of(args.words, lines=args.lines)

    async def begin(client: Client) -> Chat:
        session = await open_session(client, args, on_terminal=script is None)
        is_new = args.resume is None
        chat: Chat
        if script:
            chat = ScriptChat(session, options, script, is_new=is_new)
        elif has_editor():
            from .tui.chat import TerminalChat  # Both are slow to import, and a script needs neither.

            chat = TerminalChat(session, options, is_new=is_new)
        else:
            from .line_chat import LineChat

            chat = LineChat(session, options, is_new=is_new)
        if not is_new:
            await chat.recap(client)
        return chat

    return await converse(args, begin, keeps_running=args.detach)


async def _start_and_exit(args: argparse.Namespace, prompt: str, options: ChatOptions) -> int:
    async with connected(args) as client:
        session = await open_session(client, args, on_terminal=False)
        input = [p.TextInput(text=prompt), *options.attachments]
        try:
            turn_id = await start_turn(client, session.session_id, input, options, str(uuid4()))
        except p.HostlerError:
            if args.resume is None:
                await _delete_if_never_prompted(client, session)
            raise
    if args.json:
        screen.json({"session_id": session.session_id, "turn_id": turn_id}, indent=None)
    else:
        screen.out(session.session_id)
    _show_it_goes_on(args, session.session_id)
    return 0


async def converse(args: argparse.Namespace, begin: Callable[[Client], Awaitable[Chat]], *, keeps_running: bool) -> int:
    """Runs a chat to its end, through lost connections.

    Without `keeps_running`, SIGTERM or a closed stdout ends its turn even in a detached session, as in any other.
    """
    chat: Chat | None = None
    signalled: int | None = None

    async def work(client: Client) -> int:
        nonlocal chat
        chat = chat or await begin(client)
        with chat.keyboard_taken():
            return await go_through_sessions(client)

    async def go_through_sessions(client: Client) -> int:
        nonlocal chat, signalled
        assert chat
        while True:
            # A session that is detached only to survive a drop needs no worker afterwards, nor does one that is left.
            is_ours = chat.is_new or chat.was_stopped
            try:
                # A signal can end ssh too. The new connection is then only for ending the turn.
                signalled = signalled or await until_signal(partial(chat.run, client), chat.interrupt)
            except* BrokenPipeError:
                await _release(client, chat, keeps_running, is_ours and bool(args.server))
                raise
            chat.end_output()
            await _release(client, chat, keeps_running, is_ours and bool(args.server or chat.switch))
            await _leave(client, args, chat)
            if signalled or not (switch := chat.switch):
                return signalled or chat.exit_code
            chat = chat.moved_to(switch)
            if not chat.is_scripted:
                screen.gap()
                greet(args, switch.session, (await client.config_read(agent_id=switch.session.agent_id)).agent)
            await chat.recap(client)

    def way_back() -> str | None:
        return _way_back(args, chat) if chat else None

    try:
        return await reconnecting(args, work, way_back, lambda: chat.turns_ended if chat else 0)
    finally:
        with suppress(OSError):  # The terminal may be gone.
            for text in chat.unsent_text() if chat else ():
                screen.say(("yellow", "! Not sent: "), text)


def _is_prompt(value: str, *, alone: bool) -> bool:
    """Whether the value of --resume is the prompt rather than an id. `alone` says that there is no other prompt."""
    if value == "-" or value.startswith("/") or len(value.split()) > 1:
        return True
    # A word that looks like part of an id is more likely a mistyped id than a prompt.
    return alone and not re.search(r"[\d_-]|^[a-f]{4,}$", value.lower())


async def _release(client: Client, chat: Chat, keeps_running: bool, stops: bool) -> None:
    if not keeps_running:
        with trio.move_on_after(LEAVE_SECONDS):
            await chat.end_own_work(client, stop_session=stops)


async def _leave(client: Client, args: argparse.Namespace, chat: Chat) -> None:
    session = (await client.session_read(session_id=chat.session_id)).session
    if chat.is_new and await _delete_if_never_prompted(client, session):
        return
    if chat.goes_on:
        _show_it_goes_on(args, session.session_id)
    elif chat.switch and not chat.is_scripted:
        screen.say(("dim", "/resume goes back to that session."))
    elif not chat.is_scripted:
        screen.gap()
        screen.say(("dim", f"Go on with: {_way_back(args, chat)}"))
    if not (chat.goes_on or chat.only_ran_commands):
        show_next_steps(args, session)


async def _delete_if_never_prompted(client: Client, session: p.Session) -> bool:
    if session.title is None:
        with suppress(p.HostlerError):  # It stays if the user has worked in its worktree, or has just prompted it.
            await client.session_delete(session_id=session.session_id, if_used_at=session.used_at)
            return True
    return False


def _way_back(args: argparse.Namespace, chat: Chat) -> str:
    id = chat.session_id[:SHORT_ID]
    return command_line(args, "attach", id) if chat.goes_on else command_line(args, "run", "--resume", id)


def _show_it_goes_on(args: argparse.Namespace, session_id: str) -> None:
    attach = command_line(args, "attach", session_id[:SHORT_ID])
    screen.say(("dim", f"It goes on without you. Come back with `{attach}`. `wait` and `stop` take the same id."))
