"""`hostler race`."""

import argparse
import math
import sys
from contextlib import nullcontext, suppress
from itertools import cycle
from typing import TYPE_CHECKING
from uuid import uuid4

import trio

from hostler import protocol as p
from hostler.client import Client

from . import approvals
from .connection import REFUSALS, add_json, add_server, command_line, reconnecting
from .control import add_control, settings_of
from .errors import CtrlC, Failure
from .lookup import SHORT_ID, find_session
from .opening import add_place, place_of, spawn
from .race_choice import choose
from .race_table import board, show_table, summary
from .racer import Check, Racer
from .screen import SPINNER, can_ask, is_terminal, screen
from .signals import INTERRUPTED, LEAVE_SECONDS, until_signal
from .stdin import detach_stdin, one_prompt
from .transcript import Transcript, show_notice
from .worktrees import show_set_up

if TYPE_CHECKING:
    from .keyboard import Keyboard

_FRAME_SECONDS = 0.2


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("words", nargs="*", metavar="PROMPT", help="the task, with any piped text after it")
    add("-p", "--provider", action="append", type=_racer, metavar="P[:MODEL]", help="one that runs. Give two or more")
    add("--check", metavar="COMMAND", help="run this with sh in each worktree when its turn has completed")
    add("-d", "--detach", action="store_true", help="start them and exit. It prints the command to come back with")
    add("-r", "--resume", nargs="+", metavar="ID", help="come back to the race between these sessions")
    add("--no-stdin", action="store_true", help="do not read stdin")
    add_place(parser)
    add_json(parser, "the results as JSON, and keep every worktree")
    add_control(parser)
    add_server(parser)
    parser.set_defaults(action=main)


def _racer(text: str) -> Racer:
    provider, _, model = (part.strip() for part in text.partition(":"))
    if not provider:
        raise argparse.ArgumentTypeError(f"{text!r} names no provider")
    return Racer(provider.lower(), model or None)


async def main(args: argparse.Namespace) -> int:
    settings = settings_of(args)
    has_settings = settings.pop("limits", {}).keys() - {"seconds"} or settings
    if args.resume and (args.words or args.provider or args.detach or has_settings):
        args.parser.error("--resume starts nothing, so only --check and its --max-seconds can change the race")
    if not args.resume and len(args.provider or ()) < 2:
        args.parser.error("a race needs two or more providers, as in: -p codex -p claude")
    if args.check is not None and not args.check.strip():
        args.parser.error("--check needs a command")
    if args.no_stdin:
        detach_stdin()
    race = Race(args, None if args.resume else one_prompt(args.words))
    return await reconnecting(args, race.run, race.way_back)


class Race:
    """It outlives a connection, so that a dropped one can be made again."""

    def __init__(self, args: argparse.Namespace, prompt: str | None) -> None:
        self._args = args
        self._prompt = prompt
        self._key = str(uuid4())
        self._racers: list[Racer] = args.provider or []
        self._check = Check(args.check, args.max_seconds or math.inf) if args.check else None
        self._keyboard: Keyboard | None = None
        if can_ask() and not args.detach:
            from . import keyboard  # Slow to import, and a script never needs it.

            self._keyboard = keyboard.Keyboard()
        self._work = trio.CancelScope()
        self._signalled: int | None = None
        self._interrupted = False
        self._is_settled = False
        self._left_by_ctrl_c = False
        self._announced: set[Racer] = set()

    async def run(self, client: Client) -> int:
        self._client = client
        signalled = self._signalled = self._signalled or await until_signal(self._run_to_end, self._interrupt)
        if signalled and not (self._args.detach or self._args.resume):
            with trio.move_on_after(LEAVE_SECONDS):  # Detached turns would outlive our server.
                await self._interrupt_turns()
        if (way_back := self.way_back()) and not self._is_settled:
            screen.say(("dim", f"Each keeps its worktree. Come back with: {way_back}"))
        if signalled or self._left_by_ctrl_c or (self._interrupted and not self._is_settled):
            return signalled or INTERRUPTED
        if self._args.detach:
            return 0 if any(racer.has_started for racer in self._racers) else 1
        return 0 if self._is_settled or any(racer.succeeded for racer in self._racers) else 1

    def way_back(self) -> str | None:
        ids = [racer.session.session_id[:SHORT_ID] for racer in self._racers if racer.session]
        check = ["--check", self._check.command] if self._check else []
        if self._check and self._args.max_seconds:
            check += "--max-seconds", f"{self._args.max_seconds:g}"
        return command_line(self._args, "race", *check, "--resume", *ids) if ids else None

    async def _run_to_end(self) -> None:
        if self._args.resume and not self._racers:
            self._racers = await self._find(self._args.resume)
        if self._args.detach:
            await self._run_all()
            await self._show_started()
            return
        with trio.CancelScope() as self._work, self._keyboard.taken() if self._keyboard else nullcontext():
            async with trio.open_nursery() as tasks:
                tasks.start_soon(self._hand_out_events)
                tasks.start_soon(self._run_all)
                await self._watch()
                tasks.cancel_scope.cancel()
            await self._finish()
        screen.end_line()

    async def _find(self, ids: list[str]) -> list[Racer]:
        racers: dict[str, Racer] = {}
        for wanted in ids:
            session = await find_session(self._client, wanted)
            if not session.worktree:
                raise Failure(f"Session {wanted} has no worktree, so it was in no race.")
            racers[session.session_id] = Racer(session.provider, session.override.model if session.override else None)
            racers[session.session_id].enter(session)
        return list(racers.values())

    async def _run_all(self) -> None:
        agent, workspace = await place_of(self._client, self._args) if self._prompt else (None, "")

        async def run(racer: Racer) -> None:
            if self._prompt and not (racer.progress.turn or racer.is_done):
                await self._start(racer, agent, workspace)
            if not (racer.is_done or self._args.detach):
                await racer.run(self._client, self._check)

        async with trio.open_nursery() as tasks:
            for racer in self._racers:
                tasks.start_soon(run, racer)

    async def _start(self, racer: Racer, agent: p.Agent | None, workspace: str) -> None:
        assert self._prompt
        try:
            if not (racer.session or self._interrupted):
                racer.doing = "making its worktree"
                choice = p.ProviderChoice(provider=racer.provider, model=racer.model)
                with trio.CancelScope() as racer.step:
                    racer.enter(await spawn(self._client, self._args, agent, workspace, choice, worktree=True))
            if racer.session and not self._interrupted:
                racer.doing = "starting"
                await self._client.turn_start(
                    session_id=racer.session.session_id,
                    input=[p.TextInput(text=self._prompt)],
                    idempotency_key=self._key,
                )
                if self._interrupted:  # Ctrl-C came while the prompt was on its way.
                    await self._interrupt_turns()
            racer.is_done = not racer.session
        except (*REFUSALS, Failure) as error:
            racer.error, racer.is_done = str(error), True

    async def _hand_out_events(self) -> None:
        """A racer misses the events from before its spawn is answered, and reads those from the journal."""
        async for notification in self._client.notifications:
            for racer in self._racers:
                match notification:
                    case p.SessionEvent(session_id=racer.progress.session_id):
                        racer.send_event.send_nowait(notification)
                    case p.SessionChanged(session_id=racer.progress.session_id, session=None):
                        racer.send_event.send_nowait(None)

    async def _watch(self) -> None:
        """The one task that uses the terminal, so that nothing is drawn over a question."""
        for spinner in cycle(SPINNER):
            self._show_news()
            if all(racer.is_done for racer in self._racers):
                return
            asking = [racer for racer in self._racers if racer.progress.pending and not racer.is_done]
            if asking and not self._interrupted:
                await self._answer(asking[0], next(iter(asking[0].progress.pending.values())))
                continue
            screen.status(*board(self._racers, spinner), self._keys_help())
            key = None
            with trio.move_on_after(_FRAME_SECONDS):
                key = await (self._keyboard.interruption(self._is_detached) if self._keyboard else trio.sleep_forever())
            if key:
                await self._on_key(key)

    def _show_news(self) -> None:
        for racer in self._racers:
            while racer.notices:
                notice = racer.notices.popleft()
                show_notice(f"{racer.label}: {notice.message}", notice.detail)
            if racer.is_done and racer not in self._announced and not is_terminal(sys.stderr):
                self._announced.add(racer)
                screen.say(f"{racer.label}: {summary(racer)}")

    async def _answer(self, racer: Racer, request: p.ApprovalRequested) -> None:
        answer = key = None
        screen.say(("cyan", f"{racer.label} asks:"))
        Transcript(in_chat=False).show_request(request)
        if self._keyboard is None:
            answer = approvals.refuse_unasked(request)
        else:
            async with trio.open_nursery() as tasks:

                async def end_when_settled() -> None:
                    while request.approval_id in racer.progress.pending and not racer.is_done:
                        await trio.sleep(_FRAME_SECONDS)
                    tasks.cancel_scope.cancel()

                tasks.start_soon(end_when_settled)
                try:
                    answer = await approvals.ask(self._keyboard, request)
                except CtrlC:
                    key = "ctrl-c"
                except EOFError:
                    key = "ctrl-d" if self._is_detached else "ctrl-c"
                tasks.cancel_scope.cancel()
        if key:
            await self._on_key(key)
        elif answer:
            racer.progress.pending.pop(request.approval_id, None)
            await approvals.respond(self._client, racer.progress.session_id, request, answer)

    @property
    def _is_detached(self) -> bool:
        return any(racer.session and racer.session.detached for racer in self._racers)

    def _keys_help(self) -> str:
        if self._args.resume or self._interrupted:
            return "Ctrl-C leaves."
        return "Ctrl-C stops those that run." + (" Ctrl-D leaves them running." if self._is_detached else "")

    async def _on_key(self, key: str) -> None:
        if key == "ctrl-d" or not await self._interrupt():
            self._left_by_ctrl_c = key == "ctrl-c"
            self._work.cancel()
            await trio.lowlevel.checkpoint()

    async def _interrupt(self) -> bool:
        """Ends the turns and the check that run, so that the table comes. False if it is time to leave instead."""
        if self._interrupted or self._args.resume or all(racer.is_done for racer in self._racers):
            return False
        self._interrupted = True
        for racer in self._racers:
            racer.step.cancel()
        await self._interrupt_turns()
        return True

    async def _interrupt_turns(self) -> None:
        for racer in self._racers:
            if racer.session and not racer.is_done:
                with suppress(*REFUSALS):
                    await self._client.turn_interrupt(session_id=racer.session.session_id)

    async def _show_started(self) -> None:
        for racer in self._racers:
            if racer.session:
                await show_set_up(self._client, racer.session)
            if racer.error:
                screen.say(("red", f"{racer.label}: "), racer.error)
        if self._args.json:
            started = ({"outcome": "running"} if racer.has_started else {} for racer in self._racers)
            screen.json([racer.to_wire() | outcome for racer, outcome in zip(self._racers, started, strict=True)])
        else:
            for racer in self._racers:
                if racer.session:
                    screen.out(racer.session.session_id)

    async def _finish(self) -> None:
        if self._args.json:
            screen.status()
            screen.json([racer.to_wire() for racer in self._racers])
            return
        show_table(self._racers)
        if self._keyboard and self.way_back():
            try:
                self._is_settled = await choose(self._client, self._args, self._keyboard, self._racers)
            except CtrlC:
                self._left_by_ctrl_c = True
