"""The commands that a prompt can begin with."""

import difflib
import os
import re
from collections.abc import Sequence

import trio

from hostler import protocol as p
from hostler.launch.skills import skills_of
from hostler.launch.spec import LaunchSpec
from hostler.store import Store
from hostler.text import text_of

_OWN = {"clear": "Make the agent forget this conversation", "compact": "Shorten what the agent remembers"}
_RUN_BY_CLIENTS = {"model", "mode", "effort", "status", "new", "resume", "undo", "redo"}


async def commands_of(store: Store, spec: LaunchSpec) -> list[p.SessionCommand]:
    """Of several with one name, it has the one that would run."""
    skills = await trio.to_thread.run_sync(skills_of, spec)
    started = store.reports.get(spec.session, spec.provider.name).started
    commands = [p.SessionCommand(name=name, description=text, source="hostler") for name, text in _OWN.items()]
    for each in (started and started.commands) or ():
        source: p.CommandSource = "skill" if each.is_skill else "provider"
        commands.append(p.SessionCommand(name=each.name, description=each.description, source=source))
    commands += (p.SessionCommand(name=each.name, description=each.description, source="skill") for each in skills)
    by_name = {command.name: command for command in reversed(commands) if len(command.name.split()) == 1}
    return [by_name[name] for name in sorted(by_name)]


def command_name(input: Sequence[p.Input]) -> str | None:
    """The word after a leading slash. A path, such as `/usr/bin/x`, `/notes.txt` or `/tmp`, is no command."""
    found = re.match(r"/(\w[\w:-]{0,199})(\s|$)", text_of(input))
    return found[1] if found and not os.path.lexists(f"/{found[1]}") else None


def unknown_command(name: str, known: Sequence[str]) -> p.HostlerError:
    close = difflib.get_close_matches(name.lower(), sorted({*known, *_RUN_BY_CLIENTS} - {name}))
    advice = f" Did you mean {' or '.join(f'/{each}' for each in close)}?" if close else ""
    return p.HostlerError("unknown_command", f"There is no command /{name}.{advice}", name=name, suggestions=close)
