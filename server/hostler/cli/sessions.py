"""`hostler sessions`."""

import argparse

from .connection import add_json, add_server, connected, server_path
from .lookup import SHORT_ID, all_sessions, find_agent, name_of
from .screen import one_line, screen
from .transcript import local_time


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-a", "--agent", metavar="NAME", help="only this agent's")
    parser.add_argument("-C", "--workspace", metavar="DIR", help="only those in this folder")
    add_json(parser)
    add_server(parser)
    parser.set_defaults(action=main)


async def main(args: argparse.Namespace) -> None:
    async with connected(args) as client:
        agents = (await client.agent_list()).agents
        agent_id = None if args.agent is None else (await find_agent(client, args, args.agent)).agent_id
        workspace = args.workspace and server_path(args, args.workspace)
        sessions = [session async for session in all_sessions(client, agent_id=agent_id, workspace=workspace)]
    if args.json:
        screen.json([session.to_wire() for session in sessions])
    elif sessions:
        names = {agent.agent_id: name_of(agent) for agent in agents}
        rows = [
            (
                session.session_id[:SHORT_ID],
                local_time(session.updated_at),
                session.status,
                names.get(session.agent_id, ""),
                session.provider,
                one_line(session.title or "", 50),
            )
            for session in sessions
        ]
        screen.table(("ID", "USED", "STATUS", "AGENT", "PROVIDER", "TITLE"), rows)
    else:
        screen.say("There are no sessions. `hostler run` begins one.")
