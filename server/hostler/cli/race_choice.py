"""After a race: the user looks at the results and applies one. Nothing is discarded until that has worked."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hostler import protocol as p
from hostler.client import Client

from .connection import REFUSALS
from .progress import recent_events
from .race_table import show_table
from .racer import Racer
from .screen import count, screen
from .transcript import Transcript, plain, show_diff
from .worktrees import show_applied, why_not_applied

if TYPE_CHECKING:
    from .keyboard import Keyboard

_HELP = {
    "N": "Apply N, and discard the others",
    "d N": "See its diff",
    "s N": "See its turn and its check",
    "t": "See the table again",
    "q": "Leave, and keep them all",
    "discard": "Discard them all",
}


async def choose(client: Client, args: argparse.Namespace, keyboard: "Keyboard", racers: Sequence[Racer]) -> bool:
    """False if all were kept. Raises CtrlC."""
    numbered = {str(number): racer for number, racer in enumerate(racers, 1) if racer.session}
    _show_help()
    while True:
        try:
            match (await keyboard.answer("Apply which? ")).lower().split():
                case [number] if number in numbered:
                    if await _apply(client, args, numbered[number]):
                        await _discard(client, [racer for racer in numbered.values() if racer is not numbered[number]])
                        return True
                case ["d" | "diff", number] if number in numbered:
                    changes = (await client.session_diff(session_id=numbered[number].progress.session_id)).changes
                    show_diff(changes)
                    if not changes:
                        screen.say(f"{numbered[number].label} changed nothing.")
                case ["s" | "show", number] if number in numbered:
                    await _show_turn(client, numbered[number])
                case ["t" | "table"]:
                    show_table(racers)
                case ["q" | "quit"]:
                    return False
                case ["discard"]:
                    await _discard(client, list(numbered.values()))
                    return True
                case _:
                    _show_help()
                    screen.say(("dim", f"N is one of: {', '.join(numbered)}."))
        except EOFError:
            return False
        except REFUSALS as error:
            screen.say(("red", "hostler: "), error.message)


def _show_help() -> None:
    screen.say()
    for usage, meaning in _HELP.items():
        screen.say(("cyan", f"{usage:9}"), ("dim", meaning))


async def _apply(client: Client, args: argparse.Namespace, racer: Racer) -> bool:
    assert racer.session
    try:
        applied = await client.session_apply(session_id=racer.session.session_id)
    except p.HostlerError as error:
        screen.say(("red", "hostler: "), why_not_applied(args, racer.session, error))
    else:
        show_applied(args, racer.session, applied)
        if applied.paths:
            return True
    screen.say("Nothing was discarded.")
    return False


async def _discard(client: Client, racers: Sequence[Racer]) -> None:
    discarded = 0
    for racer in racers:
        assert racer.session
        try:
            await client.session_delete(
                session_id=racer.session.session_id, discard=True, if_used_at=racer.session.used_at
            )
            discarded += 1
        except REFUSALS as error:
            screen.say(("yellow", f"! {racer.label} was not discarded: {error.message}"))
    if discarded:
        screen.say(f"Discarded {count(discarded, 'worktree')}.")


async def _show_turn(client: Client, racer: Racer) -> None:
    transcript = Transcript(in_chat=False)
    for entry in await recent_events(client, racer.progress.session_id):
        transcript.show(entry.event)
    if racer.checked:
        screen.say(("bold", f"The check exited with code {racer.checked.exit_code}."))
        for line in racer.checked.output.rstrip().split("\n"):
            screen.say(("dim", f"  {plain(line)}"))
