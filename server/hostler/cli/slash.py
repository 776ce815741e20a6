"""The chat's own commands. Any other line that starts with a slash goes to the session, as `/clear` does."""

import sys
from difflib import get_close_matches
from typing import NamedTuple

from hostler import protocol as p
from hostler.client import Client

from .choices import Choices, Choose
from .errors import Failure
from .opening import resume_other, spawn_like
from .progress import recent_events
from .screen import columns, is_terminal, path_line, screen
from .status import show_status
from .transcript import plain, show_diff

HELP = {
    "/model [NAME]": "Choose the model",
    "/mode [MODE]": "Choose what runs without asking",
    "/effort [LEVEL]": "Choose how hard the model thinks",
    "/provider [NAME [MODEL]]": "Go on with another provider",
    "/status": "Show the context, the quotas and the cost",
    "/new": "Begin a new session",
    "/resume [ID]": "Go on with another session",
    "/clear": "Make the agent forget this conversation",
    "/compact [WHAT TO KEEP]": "Shorten what the agent remembers, to make room",
    "/output": "Show all that the last turn's commands printed",
    "/diff": "Show the last turn's changes to files",
    "/undo": "Take those changes back",
    "/redo": "Apply what was last undone again",
    "/help": "Show the commands and the keys",
    "/exit": "Leave",
}
EXITS = ("/exit", "/quit")
SWITCHES = ("/new", "/resume")
"""These leave the session for another."""

_USAGES = {usage.split()[0]: usage for usage in HELP}
NAMES = list(_USAGES)


class Switch(NamedTuple):
    session: p.Session
    is_new: bool


def words_of(text: str) -> list[str]:
    """A command's name, in lower case, and its arguments. Empty for a text that can only be a prompt."""
    if "\n" in text.strip() or not text.lstrip().startswith("/"):
        return []
    name, *arguments = text.split()
    return [name.lower(), *arguments]


def name_of(text: str) -> str:
    return "".join(words_of(text)[:1])


def is_own(name: str) -> bool:
    return name in _USAGES and name not in ("/clear", "/compact")  # The server runs those two.


async def run_command(client: Client, session_id: str, text: str, choose: Choose) -> bool | Switch:
    """False if `text` is not one of these commands."""
    choices = Choices(client, session_id, choose)
    match words_of(text):
        case ["/help"]:
            show_help(HELP)
        case ["/provider", *names] if len(names) <= 2:
            await choices.provider(*names)
        case ["/model", *name] if len(name) <= 1:
            await choices.model(*name)
        case ["/mode", *name] if len(name) <= 1:
            await choices.mode(*name)
        case ["/effort", *name] if len(name) <= 1:
            await choices.effort(*name)
        case ["/status"]:
            show_status(await _session(client, session_id), await client.session_status(session_id=session_id))
        case ["/output"]:
            await _output(client, session_id)
        case ["/new"]:
            return Switch(await spawn_like(client, await _session(client, session_id)), is_new=True)
        case ["/resume", *wanted] if len(wanted) <= 1:
            if other := await resume_other(client, await _session(client, session_id), "".join(wanted), choose):
                return Switch(other, is_new=False)
        case ["/diff" | "/undo" | "/redo" as name]:
            try:
                await (_diff(client, session_id) if name == "/diff" else _undo(client, session_id, name == "/redo"))
            except p.HostlerError as error:
                if error.data.type != "not_found":
                    raise
                # Having nothing to show or undo is no failure.
                screen.say(error.message)
        case [name, *_] if is_own(name):
            raise Failure(f"Usage: {_USAGES[name]}")
        case _:
            return False
    return True


def show_help(meanings: dict[str, str]) -> None:
    is_narrow = is_terminal(sys.stdout) and columns() < 80
    for name, meaning in meanings.items():
        screen.out(("cyan", f"{name}\n  " if is_narrow else f"{name:28}"), meaning)


def unknown_command(error: p.HostlerError) -> str:
    ours = get_close_matches(error.data.name or "", [name[1:] for name in _USAGES], n=2)
    close = [f"/{name}" for name in dict.fromkeys([*ours, *(error.data.suggestions or ())])]
    return f"/{error.data.name} is not a command." + (f" Did you mean {' or '.join(close[:3])}?" if close else "")


async def _session(client: Client, session_id: str) -> p.Session:
    return (await client.session_read(session_id=session_id)).session


async def _output(client: Client, session_id: str) -> None:
    events = await recent_events(client, session_id)
    turn_id = next((entry.turn_id for entry in reversed(events) if isinstance(entry.event, p.TurnStarted)), None)
    commands: dict[str, str] = {}
    for event in (entry.event for entry in events if entry.turn_id == turn_id):
        if isinstance(event, p.ToolStarted) and event.kind == "command":
            commands[event.item_id] = event.title
        elif isinstance(event, p.ToolCompleted) and event.item_id in commands:
            screen.out(("cyan", "$ "), ("bold", commands[event.item_id]))
            screen.out("\n".join(map(plain, (event.output or "").rstrip().split("\n"))))
    if not commands:
        screen.say("The last turn ran no command.")


async def _diff(client: Client, session_id: str) -> None:
    diff = await client.turn_diff(session_id=session_id)
    show_diff(diff.changes)
    own_paths = {change.path for change in diff.changes}
    for path in diff.outside_paths:
        meaning = " too, so it cannot be undone" if path in own_paths else ", and /undo leaves it alone"
        screen.say(("yellow", f"! Someone else changed {path_line(path)} during the turn{meaning}."))


async def _undo(client: Client, session_id: str, redo: bool) -> None:
    result = await (client.turn_reapply if redo else client.turn_revert)(session_id=session_id)
    for path in result.paths:
        screen.out(("dim", f"  {path_line(path)}"))
    for left in result.not_reverted:
        subject = f"{path_line(left.path)}: " if left.path else ""
        screen.say(("yellow", f"! Not {'applied again' if redo else 'reverted'}: {subject}{left.reason}"))
