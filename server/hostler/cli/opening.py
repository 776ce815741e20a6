"""Finds or begins the session that the options of `hostler run` and `hostler race` ask for."""

import argparse
import os
from typing import Any

from hostler import protocol as p
from hostler.client import Client

from .choices import Choose, switch
from .connection import server_path
from .control import settings_of
from .errors import Failure
from .lookup import SHORT_ID, find_agent, folder_agent, name_of
from .resuming import Kept, choose_other, find_resumed
from .screen import has_editor, screen
from .setup import set_up
from .worktrees import show_set_up


def add_place(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("-a", "--agent", metavar="NAME", help="this agent, in its workspace (default: the folder's own)")
    where.add_argument("-C", "--workspace", metavar="DIR", default=".", help="work there (default: the current folder)")


async def place_of(client: Client, args: argparse.Namespace) -> tuple[p.Agent | None, str]:
    agent = None if args.agent is None else await find_agent(client, args, args.agent)
    return agent, agent.config.workspace if agent else server_path(args, args.workspace)


async def open_session(client: Client, args: argparse.Namespace, *, on_terminal: bool) -> p.Session:
    agent, workspace = await place_of(client, args)
    if args.resume is None:
        if on_terminal and not (agent or args.provider or args.server) and await _needs_setup(client, workspace):
            await set_up(client, None, agreed=False)
        choice = p.ProviderChoice(provider=args.provider, model=args.model) if args.provider or args.model else None
        screen.status("Making a worktree…" if args.worktree else "")
        session = await spawn(client, args, agent, workspace, choice, worktree=args.worktree)
        if args.worktree and args.detach and not on_terminal:
            await show_set_up(client, session)
    else:
        found = await find_resumed(client, args.resume, agent, workspace, on_terminal=on_terminal)
        session = await _adopt(client, found, agent) if isinstance(found, Kept) else found
        if args.worktree and not session.worktree:
            session = await _fork_into_worktree(client, session, on_terminal=on_terminal)
        session = await _resume(client, args, session)
    agent = (await client.config_read(agent_id=session.agent_id)).agent
    if args.fallback:
        try:
            agent = await _keep_fallbacks(client, agent, args.fallback)
        except p.HostlerError:
            if args.resume is None:
                await client.session_delete(session_id=session.session_id)
            raise
    if on_terminal:
        greet(args, session, agent)
    return session


async def spawn_like(client: Client, session: p.Session) -> p.Session:
    """A new session with the same choices and bans. What was allowed for that session alone stays there."""
    status = await client.session_status(session_id=session.session_id)
    mode = None if status.mode == status.default_mode else status.mode
    deny = session.permissions.deny if session.permissions else None
    spawned = await client.session_spawn(
        agent_id=session.agent_id,
        override=session.override,
        parent_session_id=session.parent_session_id,
        permissions=p.Permissions(mode=mode, deny=deny) if mode or deny else None,
        limits=session.limits,
        detached=session.detached,
        worktree=bool(session.worktree) or None,
    )
    return spawned.session


async def resume_other(client: Client, present: p.Session, wanted: str, choose: Choose) -> p.Session | None:
    """The session with that id, or else the one that the user chooses. None if it is to be the present one."""
    found: p.Session | Kept | None
    if wanted:
        found = await find_resumed(client, wanted, None, present.workspace, on_terminal=False)
    else:
        found = await choose_other(client, present, choose)
    if isinstance(found, Kept):
        return await _adopt(client, found, None)
    return found if found and found.session_id != present.session_id else None


async def _needs_setup(client: Client, workspace: str) -> bool:
    """Whether nobody has chosen a provider yet, neither as the default nor for this folder."""
    if (await client.settings_read()).default_provider:
        return False
    agent = await folder_agent(client, workspace)
    return agent is None or bool(agent.follows_default)


async def _adopt(client: Client, kept: Kept, agent: p.Agent | None) -> p.Session:
    """In the folder where it was held, since that is where its CLI looks for it."""
    screen.status("Reading the conversation…")
    adopted = await client.session_spawn(
        agent_id=agent.agent_id if agent else None,
        workspace=None if agent else kept.conversation.workspace,
        override=p.ProviderChoice(provider=kept.provider),
        provider_session_id=kept.conversation.provider_session_id,
    )
    where = adopted.session.workspace
    screen.say(("dim", f"That conversation is now session {adopted.session.session_id[:SHORT_ID]}, in {where}."))
    return adopted.session


async def _fork_into_worktree(client: Client, source: p.Session, *, on_terminal: bool) -> p.Session:
    screen.status("Making a worktree…")
    session = (await client.session_fork(session_id=source.session_id, worktree=True)).session
    screen.say(("dim", f"Going on in a copy of that session, {session.session_id[:SHORT_ID]}, with a worktree."))
    if not on_terminal:  # A chat's recap has it.
        await show_set_up(client, session)
    return session


async def _resume(client: Client, args: argparse.Namespace, session: p.Session) -> p.Session:
    if args.provider or args.model:
        session = await switch(client, session.session_id, args.provider, args.model)
    patch = settings_of(args)
    if not session.detached and _detaches(args):
        patch["detached"] = True
    if patch:
        if args.deny and session.permissions:  # A patch replaces a list, which would lift the earlier bans.
            earlier = [rule.to_wire() for rule in session.permissions.deny or ()]
            patch["permissions"]["deny"] = earlier + [rule for rule in args.deny if rule not in earlier]
        session = (await client.session_update(session_id=session.session_id, patch=patch)).session
    return session


def _detaches(args: argparse.Namespace) -> bool:
    """A server elsewhere ends with its connection, so its sessions are detached."""
    return bool(args.detach or args.server)


async def spawn(
    client: Client,
    args: argparse.Namespace,
    agent: p.Agent | None,
    workspace: str,
    override: p.ProviderChoice | None,
    *,
    worktree: bool,
) -> p.Session:
    settings = settings_of(args)
    settings.update(detached=_detaches(args) or None, worktree=worktree or None)
    try:
        if agent:
            return (await client.session_spawn(agent_id=agent.agent_id, override=override, **settings)).session
        return (await client.session_spawn(workspace=workspace, override=override, **settings)).session
    except p.HostlerError as error:
        if error.data.type == "provider_not_installed" and not args.server:
            raise Failure(f"{error} `hostler setup` can do that, or choose another provider.") from None
        if args.server and any(problem.path == "/workspace" for problem in error.data.problems or ()):
            raise Failure(f"The server has no folder {workspace}. Name one of its folders with --workspace.") from None
        raise


async def _keep_fallbacks(client: Client, agent: p.Agent, providers: list[str]) -> p.Agent:
    """Fallbacks belong to an agent. One that it already has keeps its options."""
    had = [choice.to_wire() for choice in agent.config.fallbacks or ()]
    names = dict.fromkeys(name.strip().lower() for name in providers)
    wanted: list[Any] = [next((one for one in had if one["provider"] == name), {"provider": name}) for name in names]
    if wanted == had:
        return agent
    agent = (await client.config_update(agent_id=agent.agent_id, patch={"fallbacks": wanted})).agent
    undo = f"hostler agent set {agent.agent_id[:SHORT_ID]} fallbacks=null"
    screen.say(("dim", f"Agent {name_of(agent)} falls back to {', '.join(names)} from now on. To undo: {undo}"))
    return agent


def greet(args: argparse.Namespace, session: p.Session, agent: p.Agent) -> None:
    choice = session.provider + (f" ({session.model})" if session.model else "")
    others = (fallback.provider for fallback in agent.config.fallbacks or () if fallback.provider != session.provider)
    fallbacks = "".join(f", then {provider}" for provider in others)
    mode = f", mode {session.permissions.mode}," if session.permissions else ""
    folder, home = session.workspace, os.path.expanduser("~")  # noqa: PTH111
    if not args.server and folder.startswith(home + os.sep):
        folder = "~" + folder.removeprefix(home)
    place = f"a worktree of {folder}" if session.worktree else folder
    screen.say(("bold", name_of(agent)), f" on {choice}{fallbacks}{mode}", ("dim", f" in {place}"))
    if has_editor():
        screen.say(("dim", "/help · @ file · Shift+Tab mode · Ctrl-O model · Ctrl-T effort"))
