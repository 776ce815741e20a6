"""Finds or begins the session that the options of `hostler run` ask for."""

import argparse
import shlex
from typing import Any

from hostler import protocol as p
from hostler.client import Client

from . import slash
from .connection import server_path
from .control import settings_of
from .errors import Failure
from .lookup import SHORT_ID, find_agent, find_session, folder_agent, last_session, name_of
from .screen import screen
from .setup import set_up


async def open_session(client: Client, args: argparse.Namespace, *, on_terminal: bool) -> p.Session:
    agent = None if args.agent is None else await find_agent(client, args, args.agent)
    workspace = agent.config.workspace if agent else server_path(args, args.workspace)
    if args.resume is None:
        if on_terminal and not (agent or args.provider or args.server) and await _needs_setup(client, workspace):
            await set_up(client, None, agreed=False)
        session = await _spawn(client, args, agent, workspace)
    else:
        session = await _resume(client, args, agent, workspace)
    agent = (await client.config_read(agent_id=session.agent_id)).agent
    if args.fallback:
        try:
            agent = await _keep_fallbacks(client, agent, args.fallback)
        except p.HostlerError:
            if args.resume is None:
                await client.session_delete(session_id=session.session_id)
            raise
    if on_terminal:
        _greet(session, agent)
    return session


async def _needs_setup(client: Client, workspace: str) -> bool:
    """Whether nobody has chosen a provider yet, neither as the default nor for this folder."""
    if (await client.settings_read()).default_provider:
        return False
    agent = await folder_agent(client, workspace)
    return agent is None or bool(agent.follows_default)


async def _resume(client: Client, args: argparse.Namespace, agent: p.Agent | None, workspace: str) -> p.Session:
    if args.resume:
        hint = f" If that is the prompt, use: --resume -- {shlex.quote(args.resume)}"
        session = await find_session(client, args.resume, hint)
        if agent and session.agent_id != agent.agent_id:
            raise Failure(f"Session {args.resume} is not one of agent {name_of(agent)}.")
    elif agent:
        session = await last_session(client, agent_id=agent.agent_id)
    else:
        session = await last_session(client, workspace=workspace)
    if args.provider or args.model:
        session = await slash.switch(client, session.session_id, args.provider, args.model)
    if patch := settings_of(args):
        if args.deny and session.permissions:  # A patch replaces a list, which would lift the earlier bans.
            earlier = [rule.to_wire() for rule in session.permissions.deny or ()]
            patch["permissions"]["deny"] = earlier + [rule for rule in args.deny if rule not in earlier]
        session = (await client.session_update(session_id=session.session_id, patch=patch)).session
    return session


async def _spawn(client: Client, args: argparse.Namespace, agent: p.Agent | None, workspace: str) -> p.Session:
    override = p.ProviderChoice(provider=args.provider, model=args.model) if args.provider or args.model else None
    settings = settings_of(args)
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


def _greet(session: p.Session, agent: p.Agent) -> None:
    choice = session.provider + (f" ({session.model})" if session.model else "")
    others = (fallback.provider for fallback in agent.config.fallbacks or () if fallback.provider != session.provider)
    fallbacks = "".join(f", then {provider}" for provider in others)
    mode = f", mode {session.permissions.mode}," if session.permissions else ""
    screen.say(("bold", name_of(agent)), f" on {choice}{fallbacks}{mode}", ("dim", f" in {session.workspace}"))
    screen.say(("dim", "/help lists the commands. Ctrl-C interrupts a turn, and Ctrl-D leaves."))
