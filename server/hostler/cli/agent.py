"""`hostler agent`."""

import argparse
import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any, cast

from hostler import protocol as p
from hostler.client import Client

from .connection import Action, add_json, add_server, server_path, with_client
from .errors import Failure
from .lookup import SHORT_ID, all_sessions, find_agent, name_of
from .screen import can_ask, confirm, count, screen
from .settings import patch_of

Args = argparse.Namespace

_FLAGS = {
    "name": ("NAME", "--name"),
    "provider": ("P", "-p", "--provider"),
    "model": ("M", "-m", "--model"),
    "effort": ("LEVEL", "--effort"),
    "workspace": ("DIR", "-C", "--workspace"),
    "agent_class": ("CLASS", "--class", "--agent-class"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action=lambda _: parser.print_help())
    actions = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add(name: str, action: Action, summary: str, *aliases: str) -> argparse.ArgumentParser:
        command = actions.add_parser(name, aliases=aliases, help=summary, description=f"{summary}.")
        if action not in (_list, _create):
            command.add_argument("agent", metavar="AGENT", help="a name, an id or its start, or . for this folder's")
        if action in (_create, _set, _clone):
            if action is not _set:
                command.add_argument("first", nargs="?", metavar="NAME", help="the new agent's name")
            command.add_argument(
                "words", nargs="*", default=[], metavar="KEY=VALUE", help="a config field; null removes it"
            )
            for field, (metavar, *flags) in _FLAGS.items():
                command.add_argument(*flags, dest=field, metavar=metavar, help=f"the same as {field}={metavar}")
        add_json(command)
        add_server(command)
        command.set_defaults(action=partial(with_client, action), parser=command)
        return command

    add("list", _list, "List the agents")
    add("show", _show, "Show an agent's config and folder")
    add("create", _create, "Make an agent, by default in the current folder and named after it")
    add("set", _set, "Change an agent's config")
    add("clone", _clone, "Copy an agent, without its conversations")
    delete = add("delete", _delete, "Delete an agent with its sessions and memory, but not its workspace", "rm")
    delete.add_argument("-y", "--yes", action="store_true", help="do not ask on a terminal")
    delete.add_argument("--discard", action="store_true", help="even if its worktrees hold work that is not applied")
    add("context", _context, "Print the instructions that an agent's provider is given")


def show_agents(agents: Sequence[p.Agent]) -> None:
    rows = []
    for agent in agents:
        config = agent.config
        cells = agent.agent_id[:SHORT_ID], config.name, config.provider, config.model, config.workspace
        rows.append([cell or "" for cell in cells])
    screen.table(("ID", "NAME", "PROVIDER", "MODEL", "WORKSPACE"), rows)


async def _list(client: Client, args: Args) -> None:
    agents = (await client.agent_list()).agents
    if args.json:
        screen.json([agent.to_wire() for agent in agents])
    elif agents:
        show_agents(agents)
    else:
        screen.say("There are no agents. `hostler agent create` makes one, and so does `hostler run`.")


async def _show(client: Client, args: Args) -> None:
    _print(await find_agent(client, args, args.agent), args)


async def _create(client: Client, args: Args) -> None:
    config = _patch(args)
    if "workspace" not in config:
        config["workspace"] = server_path(args, ".")
    rivals = (await client.agent_list()).agents
    if "name" not in config:  # Folders may share a name, and each has an agent of its own.
        config["name"] = PurePath(str(config["workspace"])).name.strip() or "root"
        rivals = [agent for agent in rivals if agent.config.workspace == config["workspace"]]
    _check_name(rivals, config)
    # Sent raw, so that the server's messages name what is wrong.
    _print((await client.agent_create(config=cast(p.AgentConfig, config))).agent, args)


async def _set(client: Client, args: Args) -> None:
    if not (patch := _patch(args)):
        raise Failure("There is nothing to set. Give KEY=VALUE, such as effort=high.")
    agent = await find_agent(client, args, args.agent)
    _check_name([other for other in (await client.agent_list()).agents if other.agent_id != agent.agent_id], patch)
    _print((await client.config_update(agent_id=agent.agent_id, patch=patch)).agent, args)


async def _clone(client: Client, args: Args) -> None:
    patch = _patch(args)
    source = await find_agent(client, args, args.agent)
    _check_name((await client.agent_list()).agents, patch)
    _print((await client.agent_clone(agent_id=source.agent_id, patch=patch)).agent, args)


async def _delete(client: Client, args: Args) -> None:
    agent = await find_agent(client, args, args.agent)
    sessions = count(len([one async for one in all_sessions(client, agent_id=agent.agent_id)]), "session")
    what = f"{name_of(agent)}, with its memory and {sessions}"
    if args.discard:
        what += ", and any work that is not applied"
    if can_ask() and not args.yes and not confirm(f"The files in its workspace stay. Delete {what}?"):
        raise Failure("Nothing was deleted.")
    try:
        await client.agent_delete(agent_id=agent.agent_id, discard=args.discard or None)
    except p.HostlerError as error:
        if error.data.paths is None:
            raise
        raise Failure(f"{error.message}\nSee `hostler diff` and `hostler apply`, or add --discard.") from None
    if args.json:
        screen.json(agent.to_wire())
    else:
        screen.say(f"Deleted {what}.")


async def _context(client: Client, args: Args) -> None:
    preview = await client.context_preview(agent_id=(await find_agent(client, args, args.agent)).agent_id)
    if args.json:
        screen.json(preview.to_wire())
        return
    screen.out(preview.document.removesuffix("\n"))
    screen.say()
    for source in preview.sources:
        screen.say(("cyan", "source  "), source.title, ("dim", f"  {count(source.bytes, 'byte')}  {source.path or ''}"))
    for skill in preview.skills:
        screen.say(("cyan", "skill   "), skill.name, ("dim", f"  {skill.path}"))
    for omitted in preview.omitted:
        screen.say(("yellow", "omitted "), f"{omitted.title}: {omitted.reason}", ("dim", f"  {omitted.path or ''}"))


def _patch(args: Args) -> dict[str, Any]:
    words = args.words
    if "first" in args:  # A new agent's name may come before the settings.
        words = [args.first, *words] if args.first else words
        words = [f"name={words[0]}", *words[1:]] if words and "=" not in words[0] else words
    patch = patch_of(words) | {field: value for field in _FLAGS if (value := getattr(args, field)) is not None}
    if isinstance(patch.get("workspace"), str):
        patch["workspace"] = server_path(args, patch["workspace"])
    return patch


def _check_name(others: Sequence[p.Agent], patch: dict[str, Any]) -> None:
    if (name := patch.get("name")) and any(other.config.name == name for other in others):
        raise Failure(f"There is already an agent named {name!r}. Give another name.")


def _print(agent: p.Agent, args: Args) -> None:
    if args.json:
        screen.json(agent.to_wire())
        return
    fields = {"id": agent.agent_id, "name": agent.config.name or "", "folder": agent.folder}
    fields |= _flatten(agent.config.to_wire())
    del fields["provider_config.type"]
    width = max(map(len, fields))
    for key, value in fields.items():
        screen.out(("dim", f"{key:{width}}  "), value)


def _flatten(config: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """In the form that `set` takes."""
    for key, value in config.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
