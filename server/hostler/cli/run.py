"""`hostler run`."""

import argparse
import shlex
import signal
from typing import Any

import trio

from hostler import protocol as p
from hostler.client import Client
from hostler.faces.names import folder_agent, folder_name

from . import slash
from .chat import Chat
from .default import default_provider
from .errors import Failure
from .link import Lost, add_json, add_server, connected, server_path
from .lookup import SHORT_ID, find_session, follows_default, last_session, name_of, pick_agent
from .options import home_of
from .screen import screen
from .setup import set_up
from .stdin import read_prompt

_RECONNECT_PAUSES = (0, 1, 2, 4, 8, 15)
_STEADY_SECONDS = 60


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("words", nargs="*", metavar="PROMPT", help="run this and exit. Text that is piped in is added to it")
    add("-p", "--provider", metavar="P", help="`hostler doctor` lists them; mock needs no account")
    add("-m", "--model", metavar="M", help="the provider's model")
    add("-r", "--resume", nargs="?", const="", metavar="ID", help="go on with a session (default: the last one here)")
    add("--fallback", action="append", metavar="P", help="go on with P at a rate limit. Repeatable; the agent keeps it")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("-a", "--agent", metavar="NAME", help="this agent, in its workspace (default: the folder's own)")
    where.add_argument("-C", "--workspace", metavar="DIR", default=".", help="work there (default: the current folder)")
    add_json(parser, "each event as a line of JSON")
    add_server(parser)
    parser.set_defaults(action=main)


async def main(args: argparse.Namespace) -> int:
    if args.resume and (args.resume.startswith("/") or args.resume == "-" or len(args.resume.split()) > 1):
        args.words, args.resume = [args.resume, *args.words], ""  # No id looks like that, so it is the prompt.
    prompt = read_prompt(args.words)
    chat, failures = None, 0
    while True:
        began, turns_before = trio.current_time(), chat.turns_ended if chat else 0
        try:
            async with connected(args, watch=True) as client:
                if chat:
                    screen.say(("yellow", "! Connected again."))
                else:
                    session = await _session(client, args, prompt)
                    chat = Chat(session, prompt, as_json=args.json, remote=bool(args.server))
                    if args.resume is not None:
                        await chat.recap(client)
                signalled = await _converse(chat, client)
                if prompt is None:
                    await _farewell(client, args, chat.session_id)
                return signalled or (128 + signal.SIGINT if chat.interrupted else chat.exit_code)
        except Lost as lost:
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


async def _converse(chat: Chat, client: Client) -> int | None:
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


async def _session(client: Client, args: argparse.Namespace, prompt: str | None) -> p.Session:
    agents = (await client.agent_list()).agents
    agent = pick_agent(agents, args, args.agent) if args.agent is not None else None
    workspace = agent.config.workspace if agent else server_path(args, args.workspace)
    if args.resume is None:
        agent = agent or folder_agent(agents, workspace)
        chosen = args.agent or args.provider or (agent and not follows_default(agent))
        if not (chosen or args.server or prompt or default_provider(home_of(args))):
            await set_up(client, home_of(args), None, agreed=False)
        session = await _spawn(client, args, agent, workspace)
    else:
        if args.resume:
            hint = f" If that is the prompt, use: --resume -- {shlex.quote(args.resume)}"
            session = await find_session(client, args.resume, hint)
        else:
            session = await last_session(
                client, agent_id=agent.agent_id if agent else None, workspace=None if agent else workspace
            )
        if agent and session.agent_id != agent.agent_id:
            raise Failure(f"Session {args.resume} is not one of agent {name_of(agent)}.")
        if args.provider or args.model:
            session = await slash.switch(client, session.session_id, args.provider, args.model)
    agent = (await client.config_read(agent_id=session.agent_id)).agent
    if args.fallback:
        try:
            agent = await _keep_fallbacks(client, agent, args.fallback)
        except p.HostlerError:
            if args.resume is None:
                await client.session_delete(session_id=session.session_id)
            raise
    if prompt is None:
        _greet(session, agent)
    return session


async def _spawn(client: Client, args: argparse.Namespace, agent: p.Agent | None, workspace: str) -> p.Session:
    override = p.ProviderChoice(provider=args.provider, model=args.model) if args.provider or args.model else None
    try:
        if agent:
            return (await client.session_spawn(agent_id=agent.agent_id, override=override)).session
        provider = default_provider(home_of(args)) or args.provider
        config = p.AgentConfig(workspace=workspace, name=folder_name(workspace), provider=provider)
        return (await client.session_spawn(config=config, override=override)).session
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
    fallbacks = "".join(f", then {fallback.provider}" for fallback in agent.config.fallbacks or ())
    screen.say(("bold", name_of(agent)), f" on {choice}{fallbacks}", ("dim", f" in {session.workspace}"))
    screen.say(("dim", "/help lists the commands. Ctrl-C interrupts a turn, and Ctrl-D leaves."))


async def _farewell(client: Client, args: argparse.Namespace, session_id: str) -> None:
    session = (await client.session_read(session_id=session_id)).session
    if args.resume is None and session.title is None:
        await client.session_delete(session_id=session_id)  # It never had a prompt.
    else:
        screen.say(("dim", f"Go on with: {_resume_command(args, session_id)}"))


def _resume_command(args: argparse.Namespace, session_id: str) -> str:
    where = ["--server", shlex.join(args.server)] if args.server else ["--home", args.home] if args.home else []
    return shlex.join(["hostler", "run", *where, "--resume", session_id[:SHORT_ID]])
