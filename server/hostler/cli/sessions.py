"""`hostler sessions`: its arguments, the list, the search and renaming."""

import argparse
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from hostler import protocol as p
from hostler.client import Client

from .ages import past_time
from .connection import Action, add_json, add_server, with_client
from .errors import Failure
from .lookup import SHORT_ID, find_filters, find_session, name_of, sessions_by_use, used_at
from .providers import kept_conversations
from .screen import one_line, screen
from .session_removal import prune, remove
from .session_text import export, show
from .transcript import local_time

Args = argparse.Namespace

_MATCHES_SHOWN = 3
_MOST_MATCHES = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    _add_filters(parser)
    parser.add_argument("--all", action="store_true", help="also the conversations that were begun in the CLIs")
    add_json(parser)
    add_server(parser)
    parser.set_defaults(action=partial(with_client, _list))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add(name: str, action: Action, summary: str) -> argparse.ArgumentParser:
        # With no defaults of its own, it keeps the options that came before its name.
        command = commands.add_parser(name, help=summary, description=f"{summary}.", argument_default=argparse.SUPPRESS)
        add_json(command)
        add_server(command)
        command.set_defaults(action=partial(with_client, action), parser=command)
        if action in (show, export, _rename):
            command.add_argument("session", metavar="SESSION", help="an id, or its start")
        if action in (_search, prune):
            _add_filters(command)
        if action in (remove, prune):
            command.add_argument("-y", "--yes", action="store_true", default=False, help="do not ask on a terminal")
        return command

    command = add("show", show, "Print a session's conversation")
    command.add_argument("--from", dest="first", metavar="SEQ", type=int, default=1, help="begin at this event")
    command = add("search", _search, "Find sessions by words in their titles, prompts, answers, commands and paths")
    command.add_argument(
        "words", nargs="+", metavar="WORD", help="plain text; put -- before a word with a dash in front"
    )
    command.add_argument("--no-limit", action="store_true", default=False, help=f"go on past {_MOST_MATCHES} matches")
    command = add("export", export, "Print a whole session as Markdown or JSON Lines")
    command.add_argument("--format", type=str.lower, choices=("markdown", "jsonl"), default="markdown")
    command = add("rename", _rename, "Set a session's title")
    command.add_argument("words", nargs="+", metavar="TITLE", help="'' brings back the start of the first prompt")
    command = add("rm", remove, "Delete sessions")
    command.add_argument("words", nargs="+", metavar="SESSION", help="an id, or its start")
    command.add_argument("--discard", action="store_true", default=False, help="even with work that is not applied")
    command = add("prune", prune, "Delete old sessions, but none that runs or has work that is not applied")
    command.add_argument(
        "--older-than", required=True, metavar="AGE", type=past_time, help="not used since then: 12h, 30d, 8w or a day"
    )
    command.add_argument("-n", "--dry-run", action="store_true", default=False, help="only list what would go")


def _add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-a", "--agent", metavar="NAME", help="only this agent's")
    parser.add_argument("-C", "--workspace", metavar="DIR", help="only those in this folder")


async def _list(client: Client, args: Args) -> None:
    agent_id, workspace = await find_filters(client, args)
    sessions = await sessions_by_use(client, agent_id=agent_id, workspace=workspace)
    kept = await kept_conversations(client, agent_id=agent_id, workspace=workspace) if args.all else []
    others = [(provider, one) for provider, one in kept if one.session_id is None]
    if args.json:
        screen.json([one.to_wire() for one in sessions] + [{"provider": name} | one.to_wire() for name, one in others])
        return
    if sessions:
        _show_sessions(sessions, (await client.agent_list()).agents)
    if others:
        if sessions:
            screen.out()
        _show_others(others)
    for session in sessions:
        if session.status == "waiting":
            short_id = session.session_id[:SHORT_ID]
            screen.say(
                ("yellow", f"{short_id} waits for an answer. "), f"`hostler attach {short_id}` shows the question."
            )
    if not sessions and not others:
        screen.say("There are no sessions. `hostler run` begins one.")


def _show_sessions(sessions: Sequence[p.Session], agents: Sequence[p.Agent]) -> None:
    names = {agent.agent_id: name_of(agent) for agent in agents}
    rows = [
        (
            session.session_id[:SHORT_ID],
            local_time(used_at(session)),
            session.status,
            names.get(session.agent_id, ""),
            session.provider,
            one_line(session.title or "", 50),
        )
        for session in sessions
    ]
    screen.table(("ID", "USED", "STATUS", "AGENT", "PROVIDER", "TITLE"), rows)


def _show_others(others: Sequence[tuple[str, p.ProviderSession]]) -> None:
    """With whole ids, since some CLIs begin theirs with the time."""
    rows = [
        (one.provider_session_id, local_time(one.updated_at), provider, one.workspace, one_line(one.title or "", 50))
        for provider, one in others
    ]
    screen.table(("ID IN THE CLI", "USED", "PROVIDER", "WORKSPACE", "TITLE"), rows)
    screen.say(("dim", "`hostler run --resume ID` goes on with one of these."))


async def _search(client: Client, args: Args) -> None:
    query = " ".join(args.words)
    agent_id, workspace = await find_filters(client, args)
    matches, cursor = list[p.SearchMatch](), None
    while True:
        screen.status("Searching…")
        page = await client.session_search(query=query, agent_id=agent_id, workspace=workspace, cursor=cursor)
        matches += page.matches
        if not (cursor := page.next_cursor):
            break
        if len(matches) >= _MOST_MATCHES and not args.no_limit:
            screen.say(("yellow", f"These are the newest {len(matches):,} matches. "), "Add a word, or --no-limit.")
            break
    if args.json:
        screen.json([match.to_wire() for match in matches])
        return
    if not matches:
        raise Failure("No session has those words.")
    sessions = await sessions_by_use(client, agent_id=agent_id, workspace=workspace)
    by_session = {session_id: list(group) for session_id, group in groupby(matches, lambda match: match.session_id)}
    for session in sessions:
        if session.session_id in by_session:
            _show_matches(session, by_session[session.session_id])


def _show_matches(session: p.Session, matches: Sequence[p.SearchMatch]) -> None:
    facts = f"  {local_time(used_at(session))}  {session.provider}  "
    screen.out(("cyan", session.session_id[:SHORT_ID]), ("dim", facts), ("bold", one_line(session.title or "", 80)))
    events = [match for match in reversed(matches) if match.seq]
    for match in events[:_MATCHES_SHOWN]:
        screen.out(("dim", f"{match.seq:>{SHORT_ID}}  "), match.snippet)
    if len(events) > _MATCHES_SHOWN:
        screen.out(("dim", f"{'':{SHORT_ID}}  and {len(events) - _MATCHES_SHOWN:,} more"))


async def _rename(client: Client, args: Args) -> None:
    session_id = (await find_session(client, args.session)).session_id
    session = (await client.session_rename(session_id=session_id, title=" ".join(args.words))).session
    if args.json:
        screen.json(session.to_wire())
    else:
        screen.say(f"{session_id[:SHORT_ID]} is now ", ("bold", one_line(session.title or "untitled")))
