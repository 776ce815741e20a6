"""`hostler diff` and `hostler apply`: the work in a session's own checkout."""

import argparse

from hostler import protocol as p
from hostler.client import Client

from .connection import add_json, add_server, command_line, connected, server_path
from .errors import Failure
from .lookup import SHORT_ID, find_session, sessions_by_use, used_at
from .screen import count, path_line, screen
from .transcript import show_diff, show_notice


def configure_diff(parser: argparse.ArgumentParser) -> None:
    _add_arguments(parser)
    parser.add_argument("--stat", action="store_true", help="list the files, without their lines")
    parser.set_defaults(action=_diff)


def configure_apply(parser: argparse.ArgumentParser) -> None:
    _add_arguments(parser)
    parser.add_argument("-b", "--branch", metavar="NAME", help="make a new git branch, and leave your files alone")
    parser.set_defaults(action=_apply)


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help="its id (default: this folder's last worktree)")
    add_json(parser)
    add_server(parser)


async def _diff(args: argparse.Namespace) -> None:
    async with connected(args) as client:
        session = await _session(client, args)
        diff = await client.session_diff(session_id=session.session_id)
    if args.json:
        screen.json(diff.to_wire())
        return
    if args.stat:
        for change in diff.changes:
            screen.out(f"{change.kind:8}{path_line(change.path)}")
    else:
        show_diff(diff.changes)
    size = f"{count(len(diff.changes), 'file')}, {line_counts(diff)}" if diff.changes else "no changes"
    screen.say(("dim", f"Session {_name(session)}: {size}."))


async def _apply(args: argparse.Namespace) -> None:
    async with connected(args) as client:
        session = await _session(client, args)
        if args.session is None:
            await _refuse_to_guess(client, session)
        try:
            applied = await client.session_apply(session_id=session.session_id, branch=args.branch)
        except p.HostlerError as error:
            raise Failure(why_not_applied(args, session, error)) from None
    if args.json:
        screen.json(applied.to_wire())
    elif args.branch and applied.paths:
        _show_paths(applied)
        screen.say(f"Made the branch {args.branch} from session {_name(session)}. Your files are as they were.")
    else:
        show_applied(args, session, applied)


def show_applied(args: argparse.Namespace, session: p.Session, applied: p.SessionApplyResult) -> None:
    if not applied.paths:
        screen.say(f"Session {_name(session)} has nothing to apply.")
        return
    _show_paths(applied)
    screen.say(("green", f"Applied {count(len(applied.paths), 'file')} from session {_name(session)}."))
    screen.say(("dim", f"To undo: {command_line(args, 'run', '--resume', session.session_id[:SHORT_ID], '/undo')}"))


def why_not_applied(args: argparse.Namespace, session: p.Session, error: p.HostlerError) -> str:
    if not error.data.paths:
        return error.message
    branch = command_line(args, "apply", session.session_id[:SHORT_ID], "--branch", "NAME")
    return f"{error.message}\nTo merge it with git yourself: {branch}"


async def show_set_up(client: Client, session: p.Session) -> None:
    """For a command that does not show a new session's events."""
    page = await client.events_read(session_id=session.session_id, before_seq=session.last_seq + 1, limit=20)
    notices = [entry.event for entry in page.events if isinstance(entry.event, p.Notice)]
    for notice in [one for one in notices if one.code == "worktree_setup"][-1:]:
        show_notice(notice.message)


def show_next_steps(args: argparse.Namespace, session: p.Session) -> None:
    if session.worktree:
        diff, apply = (command_line(args, name, session.session_id[:SHORT_ID]) for name in ("diff", "apply"))
        screen.say(("dim", f"The work is in a worktree. See it with `{diff}`, and take it with `{apply}`."))


def line_counts(diff: p.SessionDiffResult) -> str:
    return f"+{diff.added_lines:,} -{diff.removed_lines:,}"


def _show_paths(applied: p.SessionApplyResult) -> None:
    for path in applied.paths:
        screen.out(path_line(path))


def _name(session: p.Session) -> str:
    return f"{session.session_id[:SHORT_ID]} ({session.provider})"


async def _session(client: Client, args: argparse.Namespace) -> p.Session:
    if args.session is not None:
        return await find_session(client, args.session)
    workspace = server_path(args, ".")
    for session in await sessions_by_use(client, workspace=workspace):
        if session.worktree:
            return session
    raise Failure(f"{workspace} has no session with a worktree. `hostler run --worktree` begins one.")


async def _refuse_to_guess(client: Client, last: p.Session) -> None:
    """Among worktrees that were in use side by side, as in a race, the last used is only the slowest."""
    rivals = [
        session
        for session in await sessions_by_use(client, workspace=last.workspace)
        if session.worktree not in (None, last.worktree) and used_at(session) > last.created_at
    ]
    if rivals:
        names = ", ".join(map(_name, [last, *rivals]))
        raise Failure(f"Several worktrees were in use at once, so name the session to apply: {names}.")
