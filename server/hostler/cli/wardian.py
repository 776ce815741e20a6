"""`hostler import` and `hostler export`."""

import argparse

from .agent import show_agents
from .connection import add_json, add_server, connected, server_path
from .lookup import find_agent
from .screen import count, screen


def configure_import(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a Wardian state file. It is only read")
    add_json(parser)
    add_server(parser)
    parser.set_defaults(action=_import)


def configure_export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="AGENT", help="names or ids (default: all)")
    add_json(parser, "JSON, as it does anyway")
    add_server(parser)
    parser.set_defaults(action=_export)


async def _import(args: argparse.Namespace) -> None:
    async with connected(args) as client:
        result = await client.config_import(path=server_path(args, args.file))
    if args.json:
        screen.json(result.to_wire())
        return
    if result.agents:
        show_agents(result.agents)
    for problem in result.problems:
        screen.say(("yellow", f"{problem.path}: "), problem.message)
    screen.say(f"Imported {count(len(result.agents), 'agent')}, with {count(len(result.problems), 'problem')}.")


async def _export(args: argparse.Namespace) -> None:
    async with connected(args) as client:
        agent_ids = [(await find_agent(client, args, wanted)).agent_id for wanted in args.words]
        screen.json((await client.config_export(agent_ids=agent_ids or None)).state)
