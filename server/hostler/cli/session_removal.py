"""`hostler sessions rm` and `prune`."""

import argparse

from hostler import protocol as p
from hostler.client import Client

from .errors import Failure
from .lookup import SHORT_ID, find_filters, find_session, sessions_by_use, used_at
from .screen import can_ask, confirm, count, one_line, screen
from .transcript import local_time


async def remove(client: Client, args: argparse.Namespace) -> None:
    found = [await find_session(client, wanted) for wanted in args.words]
    sessions = list({session.session_id: session for session in found}.values())
    for session in sessions:
        short_id = session.session_id[:SHORT_ID]
        if session.status in ("running", "waiting"):
            raise Failure(f"Session {short_id} is in a turn. `hostler stop {short_id}` ends it. Nothing was deleted.")
        if not args.discard and await _has_unapplied_work(client, session):
            raise Failure(
                f"Session {short_id} has work that is not applied. `hostler apply {short_id}` keeps it, "
                "and --discard deletes it too. Nothing was deleted."
            )
    _confirm(args, sessions, ", with any work that is not applied" if args.discard else "")
    for session in sessions:
        await client.session_delete(
            session_id=session.session_id, discard=args.discard or None, if_used_at=session.used_at
        )
        if not args.json:
            screen.say(f"Deleted {_line(session)}")
    if args.json:
        screen.json([session.to_wire() for session in sessions])


async def prune(client: Client, args: argparse.Namespace) -> None:
    agent_id, workspace = await find_filters(client, args)
    sessions = await sessions_by_use(client, agent_id=agent_id, workspace=workspace)
    chosen = [one for one in sessions if used_at(one) < args.older_than and await _may_prune(client, one)]
    if args.dry_run:
        pruned = chosen
    else:
        _confirm(args, chosen)
        pruned = []
        for session in chosen:
            screen.status(f"Deleting {len(pruned) + 1:,} of {len(chosen):,}…")
            if await _delete_if_unused(client, session):
                pruned.append(session)
    if args.json:
        screen.json([session.to_wire() for session in pruned])
        return
    for session in pruned:
        screen.out(_line(session))
    screen.say(f"{'Would delete' if args.dry_run else 'Deleted'} {count(len(pruned), 'session')}.")


async def _may_prune(client: Client, session: p.Session) -> bool:
    if session.status != "stopped":
        _say_kept(session, "It is running.")
    elif await _has_unapplied_work(client, session):
        _say_kept(session, "It has work that is not applied.")
    else:
        return True
    return False


async def _delete_if_unused(client: Client, listed: p.Session) -> bool:
    """The question and the deletions before this one took time, in which another window may have used it."""
    try:
        session = (await client.session_read(session_id=listed.session_id)).session
        if session.status != "stopped":
            _say_kept(session, "It is running.")
            return False
        await client.session_delete(session_id=listed.session_id, if_used_at=listed.used_at)
    except p.HostlerError as error:
        if error.data.type == "conflict":
            _say_kept(listed, error.message)
        elif error.data.type != "not_found":
            raise
        return False
    return True


async def _has_unapplied_work(client: Client, session: p.Session) -> bool:
    if session.worktree is None:
        return False
    try:
        return (await client.session_diff(session_id=session.session_id)).unapplied
    except p.HostlerError:
        return False  # As when its worktree is gone. `session/delete` has the last word.


def _confirm(args: argparse.Namespace, sessions: list[p.Session], also: str = "") -> None:
    if sessions and can_ask() and not args.yes:
        for session in sessions:
            screen.say(_line(session))
        if not confirm(f"Delete {count(len(sessions), 'session')} for good{also}?"):
            raise Failure("Nothing was deleted.")


def _say_kept(session: p.Session, reason: str) -> None:
    screen.say(("yellow", f"Kept {session.session_id[:SHORT_ID]}. "), reason)


def _line(session: p.Session) -> str:
    title = one_line(session.title or "", 60)
    return f"{session.session_id[:SHORT_ID]}  {local_time(used_at(session))}  {title}".rstrip()
