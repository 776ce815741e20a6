"""The commands that a prompt can begin with."""

import difflib
from collections.abc import Sequence

import trio

from hostler import protocol as p
from hostler.context import preview
from hostler.launch.spec import LaunchSpec
from hostler.text import command_name, text_of

_OWN = {"clear": "Make the agent forget this conversation", "compact": "Shorten what the agent remembers"}


async def commands_of(spec: LaunchSpec) -> list[p.SessionCommand]:
    skills = (await trio.to_thread.run_sync(preview, spec.home, spec.agent, spec.provider)).skills
    return [
        *(p.SessionCommand(name=name, description=text, source="hostler") for name, text in _OWN.items()),
        *(p.SessionCommand(name=each.name, description=each.description, source="skill") for each in skills),
    ]


def refuse_unknown(input: Sequence[p.Input], commands: Sequence[p.SessionCommand]) -> None:
    name, names = command_name(text_of(input)), [command.name for command in commands]
    if name is not None and name not in names:
        close = difflib.get_close_matches(name.lower(), names)
        advice = f" Did you mean {' or '.join(f'/{each}' for each in close)}?" if close else ""
        raise p.HostlerError("unknown_command", f"There is no command /{name}.{advice}", name=name, suggestions=close)
