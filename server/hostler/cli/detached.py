"""`hostler attach`, `wait` and `stop`: for sessions that run with no window."""

import argparse
from collections.abc import Callable

from hostler import protocol as p
from hostler.client import Client

from .chat import Chat, ChatOptions
from .connection import add_json, add_server, command_line, connected, reconnecting
from .errors import Failure
from .lookup import SHORT_ID, named_or_last_session
from .opening import greet
from .progress import Progress, Turn, next_event
from .run import converse
from .screen import has_editor, one_line, screen
from .transcript import Transcript, show_failure
from .worktrees import show_next_steps

_SESSION_HELP = "its id (default: the one last used in this folder)"


def configure_attach(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help=_SESSION_HELP)
    add_json(parser, "each event as a line of JSON")
    add_server(parser)
    parser.set_defaults(action=_attach)


def configure_wait(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help=_SESSION_HELP)
    add_json(parser, "the turn's outcome and answer as JSON")
    add_server(parser)
    parser.set_defaults(action=_wait)


def configure_stop(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="SESSION", help=_SESSION_HELP)
    add_server(parser)
    parser.set_defaults(action=_stop)


async def _attach(args: argparse.Namespace) -> int:
    async def begin(client: Client) -> Chat:
        from .tui.chat import TerminalChat  # Slow to import, and `wait` never needs it.

        session = await named_or_last_session(client, args, args.session)
        greet(args, session, (await client.config_read(agent_id=session.agent_id)).agent)
        chat = TerminalChat(session, ChatOptions(args.json, bool(args.server)), is_new=False, is_visitor=True)
        await chat.recap(client)
        return chat

    if has_editor():
        return await converse(args, begin, keeps_running=True)
    transcript = Transcript(in_chat=False)

    def show(entry: p.SessionEvent) -> None:
        if args.json:
            screen.json(entry.to_wire(), indent=None)
        else:
            transcript.show(entry.event)

    session, turn = await _last_turn(args, show)
    show_next_steps(args, session)
    return turn.exit_code


async def _wait(args: argparse.Namespace) -> int:
    session, turn = await _last_turn(args, lambda entry: None)
    assert turn.end
    if args.json:
        end = {name: value for name, value in turn.end.to_wire().items() if name != "type"}
        screen.json({"session_id": session.session_id, "turn_id": turn.turn_id, **end, "answer": turn.answer})
    elif turn.end.output is not None:
        screen.json(turn.end.output, indent=None)
    elif turn.answer:
        screen.out(turn.answer.removesuffix("\n"))
    if turn.end.error:
        show_failure(turn.end.error)
    elif turn.end.status == "interrupted":
        screen.say(("yellow", "Interrupted."))
    show_next_steps(args, session)
    return turn.exit_code


async def _last_turn(args: argparse.Namespace, on_event: Callable[[p.SessionEvent], None]) -> tuple[p.Session, Turn]:
    """Waits until the session has no turn left. Approvals are left for someone else to answer."""
    progress: Progress | None = None

    async def follow(client: Client) -> tuple[p.Session, Turn]:
        nonlocal progress
        session = await named_or_last_session(client, args, progress.session_id if progress else args.session)
        following = progress = progress or Progress(session.session_id)
        announced: set[str] = set()

        async def receive() -> p.SessionEvent:
            for request in following.pending.values():
                if request.approval_id not in announced:
                    announced.add(request.approval_id)
                    attach = command_line(args, "attach", session.session_id[:SHORT_ID])
                    screen.say(("yellow", f"! It waits for an answer: {one_line(request.title)}"))
                    screen.say(("dim", f"  Answer in a terminal with: {attach}"))
            return await next_event(client, session.session_id)

        await following.follow(client, receive, on_event)
        if following.turn is None:
            raise Failure(f"Session {session.session_id[:SHORT_ID]} has had no prompt.")
        return session, following.turn

    def way_back() -> str | None:
        return command_line(args, "attach", progress.session_id[:SHORT_ID]) if progress else None

    return await reconnecting(args, follow, way_back)


async def _stop(args: argparse.Namespace) -> None:
    async with connected(args) as client:
        # A mistyped id stops none of them.
        sessions = [await named_or_last_session(client, args, wanted) for wanted in args.words or [None]]
        for session in sessions:
            await client.session_stop(session_id=session.session_id)
            outcome = "was not running" if session.status == "stopped" else "is stopped"
            title = f": {one_line(session.title, 50)}" if session.title else "."
            screen.say(f"Session {session.session_id[:SHORT_ID]} {outcome}{title}")
