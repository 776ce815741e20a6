"""The chat's own commands. Any other line that starts with a slash goes to the session, as `/clear` does."""

from hostler import protocol as p
from hostler.client import Client

from .errors import Failure
from .providers import list_providers, state_of
from .screen import path_line, screen
from .transcript import show_diff

HELP = {
    "/provider [NAME [MODEL]]": "List the providers, or go on with another one",
    "/clear": "Make the agent forget this conversation",
    "/compact [WHAT TO KEEP]": "Shorten what the agent remembers, to make room",
    "/diff": "Show the last turn's changes to files",
    "/undo": "Take those changes back",
    "/redo": "Apply what was last undone again",
    "/help": "Show this",
    "/exit": "Leave, as Ctrl-D does",
}
NAMES = [usage.split()[0] for usage in HELP]
EXITS = ("/exit", "/quit")


async def run_command(client: Client, session_id: str, text: str) -> bool:
    """False if `text` is not a command."""
    if "\n" in text.strip():
        return False
    match text.split():
        case ["/help"]:
            for usage, meaning in HELP.items():
                screen.out(("cyan", f"{usage:26}"), meaning)
            screen.out(("dim", "Ctrl-C interrupts a turn. Alt-Enter starts a new line. Tab completes a command."))
        case ["/provider"]:
            await _show_providers(client, session_id)
        case ["/provider", name, *model] if len(model) <= 1:
            await switch(client, session_id, name, "".join(model) or None)
        case ["/diff" | "/undo" | "/redo" as name]:
            try:
                await (_diff(client, session_id) if name == "/diff" else _undo(client, session_id, name == "/redo"))
            except p.HostlerError as error:
                if error.data.type != "not_found":
                    raise
                # Having nothing to show or undo is no failure.
                screen.say("This session has no changes that are still in place." if name == "/diff" else error.message)
        case ["/provider" | "/diff" | "/undo" | "/redo" as name, *_]:
            raise Failure(f"Usage: {next(usage for usage in HELP if usage.startswith(name))}")
        case _:
            return False
    return True


async def switch(client: Client, session_id: str, provider: str | None, model: str | None) -> p.Session:
    override = p.ProviderChoice(provider=provider, model=model)
    return (await client.session_switch(session_id=session_id, override=override)).session


async def _show_providers(client: Client, session_id: str) -> None:
    session = (await client.session_read(session_id=session_id)).session
    for info in await list_providers(client, session.agent_id):
        mark = "* " if info.name == session.provider else "  "
        screen.out(("cyan", mark), f"{info.name:10}", f"{info.title}: ", state_of(info))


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
