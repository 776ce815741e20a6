"""Finds what `hostler run --resume` goes on with: a session, or a conversation that a CLI keeps."""

import shlex
from dataclasses import dataclass

from hostler import protocol as p
from hostler.client import Client

from .choices import Choose, Option
from .errors import Failure
from .lookup import SHORT_ID, SHORTEST_ID, all_sessions, find_session, last_session, name_of, used_at
from .providers import kept_conversations
from .screen import ask, fitted, one_line, screen
from .transcript import local_time

_PICKER_ROWS = 15


@dataclass(frozen=True)
class Kept:
    """A CLI's own conversation, which no session has yet."""

    provider: str
    conversation: p.ProviderSession


async def find_resumed(
    client: Client, wanted: str, agent: p.Agent | None, workspace: str, *, on_terminal: bool
) -> p.Session | Kept:
    if not wanted:
        return await (_pick if on_terminal else _last)(client, agent, workspace)
    found = await _by_id(client, wanted, agent, workspace)
    if agent and isinstance(found, p.Session) and found.agent_id != agent.agent_id:
        raise Failure(f"Session {wanted} is not one of agent {name_of(agent)}.")
    return found


async def choose_other(client: Client, present: p.Session, choose: Choose) -> p.Session | Kept | None:
    """Among the other conversations of a session's folder."""
    sessions, kept = await _conversations(client, None, present.workspace)
    others = [one for one in sessions if one.title and one.session_id != present.session_id]
    choices: list[p.Session | Kept] = [*others, *kept]
    if not choices:
        screen.say("This folder has no other conversation.")
        return None
    choices.sort(key=_time, reverse=True)
    chosen = await choose("Go on with", [_option(choice) for choice in choices], None)
    return None if chosen is None else choices[chosen]


async def _conversations(client: Client, agent: p.Agent | None, workspace: str) -> tuple[list[p.Session], list[Kept]]:
    agent_id = agent.agent_id if agent else None
    sessions = [one async for one in all_sessions(client, agent_id=agent_id, workspace=None if agent else workspace)]
    kept = await kept_conversations(client, workspace=workspace, agent_id=agent_id, most=_PICKER_ROWS + len(sessions))
    return sessions, [Kept(name, one) for name, one in kept if one.session_id is None]


async def _last(client: Client, agent: p.Agent | None, workspace: str) -> p.Session:
    if agent:
        return await last_session(client, agent_id=agent.agent_id)
    return await last_session(client, workspace=workspace)


async def _by_id(client: Client, wanted: str, agent: p.Agent | None, workspace: str) -> p.Session | Kept:
    start = wanted.strip().lower()
    is_ours = any([session.session_id.startswith(start) async for session in all_sessions(client)])
    if not is_ours and len(start) >= SHORTEST_ID:
        # This folder's list is short, and nearly always has it.
        for folder in workspace, None:
            kept = await kept_conversations(client, workspace=folder, agent_id=agent.agent_id if agent else None)
            match [(name, one) for name, one in kept if one.provider_session_id.lower().startswith(start)]:
                case [(_, p.ProviderSession(session_id=str(session_id)))]:
                    return (await client.session_read(session_id=session_id)).session
                case [(provider, conversation)]:
                    return Kept(provider, conversation)
                case [_, _, *_] as several:
                    ids = ", ".join(f"{one.provider_session_id} ({name})" for name, one in several[:10])
                    raise Failure(f"{wanted!r} fits {len(several)} conversations: {ids}")
    return await find_session(client, wanted, f" If that is the prompt, use: --resume -- {shlex.quote(wanted)}")


async def _pick(client: Client, agent: p.Agent | None, workspace: str) -> p.Session | Kept:
    """The first row, which Enter takes, is the session that a script would get."""
    sessions, kept = await _conversations(client, agent, workspace)
    others: list[p.Session | Kept] = [*kept]
    first = [await _last(client, agent, workspace)] if sessions or not others else []
    others += [one for one in sessions if one.title and one.session_id != first[0].session_id]
    if not others:
        return first[0]
    choices = [*first, *sorted(others, key=_time, reverse=True)]
    numbered = {str(number): choice for number, choice in enumerate(choices[:_PICKER_ROWS], 1)}
    screen.say(("bold", "Go on with which conversation?"))
    for number, choice in numbered.items():
        screen.say(("cyan", f"{number:>3}. "), fitted(_row(choice), indent=5))
    if len(choices) > _PICKER_ROWS:
        screen.say(("dim", "`hostler sessions --all` lists the older ones."))
    while (answer := ask("Number [1]: ") or "1") not in numbered:
        screen.say(f"Type a number from 1 to {len(numbered)}.")
    return numbered[answer]


def _time(choice: p.Session | Kept) -> str:
    return choice.conversation.updated_at if isinstance(choice, Kept) else used_at(choice)


def _row(choice: p.Session | Kept) -> str:
    title, facts = _option(choice)
    return f"{facts}  {title}"


def _option(choice: p.Session | Kept) -> Option:
    if isinstance(choice, Kept):
        where, title = "its own", choice.conversation.title
    else:
        where, title = choice.session_id[:SHORT_ID], choice.title
    return Option(one_line(title or "Untitled", 80), f"{local_time(_time(choice))[5:]}  {choice.provider:8} {where:8}")
