"""`hostler doctor`."""

import argparse
import shlex
from pathlib import Path

from hostler import __version__
from hostler import protocol as p
from hostler.isolation import why_unavailable

from .connection import add_json, add_server, connected
from .disk_use import disk_use, format_size
from .lookup import find_agent
from .providers import list_providers, provider_named, state_of
from .screen import screen

_SHOWN_BYTES = 100_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("provider", nargs="?", metavar="PROVIDER", help="only this one; exit with 1 if it cannot run")
    parser.add_argument("-a", "--agent", metavar="NAME", help="look with this agent's environment and executable")
    add_json(parser)
    add_server(parser)
    parser.set_defaults(action=main)


async def main(args: argparse.Namespace) -> int:
    async with connected(args) as client:
        agent = None if args.agent is None else await find_agent(client, args, args.agent)
        providers = await list_providers(client, agent.agent_id if agent else None)
        default = (await client.settings_read()).default_provider
    if args.provider:
        providers = [provider_named(providers, args.provider)]
    isolation: dict[str, str | None] | None = None if args.server else {"problem": await why_unavailable()}
    disk = None if args.server else disk_use(Path(client.info.home))
    if args.json:
        report = {"version": __version__, "home": client.info.home, "default_provider": default, "isolation": isolation}
        screen.json(report | {"disk_bytes": disk, "providers": [info.to_wire() for info in providers]})
    else:
        screen.out(("bold", f"hostler {client.info.server_info.version}"), f", with its data in {client.info.home}")
        screen.out(f"Default provider: {default or 'none yet. `hostler setup` chooses one.'}\n")
        for info in providers:
            _show(info)
        if isolation:
            problem = isolation["problem"]
            screen.out(
                "\nIsolation: ", ("yellow", "unavailable. ") if problem else ("green", "works here"), problem or ""
            )
        if disk:
            _show_disk(disk)
    needed = agent.config.provider if agent else default
    if args.provider:
        needed = providers[0].name
    can_run = any(info.name == needed and not info.problem for info in providers)
    return 0 if needed is None or can_run else 1


def _show_disk(sizes: dict[str, int]) -> None:
    screen.out(f"\nDisk: {format_size(sum(sizes.values()))}. `hostler sessions prune` deletes old sessions.")
    for name, size in sizes.items():
        if size >= _SHOWN_BYTES:
            screen.out(f"{format_size(size):>10}  ", ("dim", name))


def _show(info: p.ProviderInfo) -> None:
    screen.out(("bold", f"{info.name:9} "), f"{info.title}: ", state_of(info))
    facts = {}
    if info.version:
        tested = "the tested one" if info.version == info.tested_version else f"tested: {info.tested_version}"
        facts["version"] = f"{info.version} ({tested})" if info.tested_version else info.version
    if info.auth and info.auth.logged_in:
        facts["login"] = info.auth.source
    if not info.installed and info.install_command:
        facts["fix"] = shlex.join(info.install_command)
    elif info.auth and not info.auth.logged_in and info.login_command:
        facts["fix"] = shlex.join(info.login_command)
    elif info.problem:
        facts["problem"] = info.problem
    for label, fact in facts.items():
        screen.out(("dim", f"{'':10}{label:9}"), fact)
