"""The chat's own commands. Any other line that starts with a slash goes to the session, `/clear` included."""

from collections.abc import AsyncIterator

from hostler import protocol as p
from hostler.client import Client

from .errors import Failure
from .providers import list_providers, state_of
from .screen import one_line, screen
from .transcript import diff_lines

HELP = {
    "/provider [NAME [MODEL]]": "List the providers, or go on with another one",
    "/clear": "Make the agent forget this conversation",
    "/diff": "Show the last turn that changed files",
    "/undo": "Take those changes back",
    "/help": "Show this",
    "/exit": "Leave, as Ctrl-D does",
}
NAMES = [usage.split()[0] for usage in HELP]
EXITS = ("/exit", "/quit")


async def run_command(client: Client, session_id: str, text: str) -> bool:
    """False if `text` is not a command."""
    match text.split() if "\n" not in text.strip() else []:
        case ["/help"]:
            for usage, meaning in HELP.items():
                screen.out(("cyan", f"{usage:26}"), meaning)
            screen.out(("dim", "Ctrl-C interrupts a turn. Alt-Enter starts a new line. Tab completes a command."))
        case ["/provider"]:
            await _show_providers(client, session_id)
        case ["/provider", name, *model] if len(model) <= 1:
            await switch(client, session_id, name, "".join(model) or None)
        case ["/diff" | "/undo" as name]:
            if turn_id := await _last_change(client, session_id):
                await (_diff if name == "/diff" else _undo)(client, session_id, turn_id)
            else:
                screen.say("This session has no changes to files, or they have been undone.")
        case ["/provider" | "/diff" | "/undo" as name, *_]:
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


async def _diff(client: Client, session_id: str, turn_id: str) -> None:
    for change in (await client.turn_diff(session_id=session_id, turn_id=turn_id)).changes:
        for line in diff_lines(change):
            screen.out(line)


async def _undo(client: Client, session_id: str, turn_id: str) -> None:
    for path in (await client.turn_revert(session_id=session_id, turn_id=turn_id)).paths:
        screen.out(("dim", f"  {one_line(path)}"))


async def _last_change(client: Client, session_id: str) -> str | None:
    """The newest turn whose changes to files have not been undone."""
    undone = set()
    async for entry in _newest_first(client, session_id):
        match entry.event:
            case p.Notice(code="turn_reverted", reverted_turn_id=turn_id):
                undone.add(turn_id)
            case p.Notice(code="snapshot_skipped", message=message):
                raise Failure(message)
            case p.TurnCompleted(changed_paths=[_, *_]) if entry.turn_id and entry.turn_id not in undone:
                return entry.turn_id
    return None


async def _newest_first(client: Client, session_id: str) -> AsyncIterator[p.SessionEvent]:
    before = None
    while True:
        page = await client.events_read(session_id=session_id, before_seq=before, deltas=False, limit=200)
        for entry in reversed(page.events):
            yield entry
        if not page.has_more:
            return
        before = page.events[0].seq
