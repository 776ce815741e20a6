"""`hostler sessions show` and `export`. Both print the journal a page at a time."""

import argparse
import re
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import redirect_stderr

from hostler import protocol as p
from hostler.client import Client
from hostler.text import fenced, summary_of

from .lookup import find_session
from .screen import is_terminal, one_line, screen
from .transcript import Transcript, local_time


async def show(client: Client, args: argparse.Namespace) -> None:
    read = await _read(client, args.session)
    if args.json:
        screen.json(read.to_wire())
        return
    session = read.session
    screen.out(("bold", one_line(session.title or "Untitled")))
    screen.out(("dim", "\n".join(f"{name}: {value}" for name, value in _facts(session).items())))
    transcript = Transcript(in_chat=False, formatted=is_terminal(sys.stdout))
    async for entry in _journal(client, session, after_seq=max(0, args.first - 1), deltas=False):
        with redirect_stderr(sys.stdout):  # In a run only the answers go to stdout, but here all of it is the result.
            match event := entry.event:
                case p.UserMessage():
                    screen.out("\n", ("dim", local_time(entry.time)))
                    screen.out(("cyan", "> " + summary_of(event.input).replace("\n", "\n> ")))
                case p.ApprovalRequested():
                    transcript.show_request(event)
                case _:
                    transcript.show(event)
    with redirect_stderr(sys.stdout):
        transcript.end()


async def export(client: Client, args: argparse.Namespace) -> None:
    session = (await _read(client, args.session)).session
    if args.format == "jsonl" or args.json:
        screen.json({"session": session.to_wire()}, indent=None)
        async for entry in _journal(client, session, after_seq=0, deltas=True):
            screen.json(entry.to_wire(), indent=None)
        return
    screen.out(f"# {_inline(session.title or 'Untitled')}\n")
    screen.out("\n".join(f"- {name}: {_inline(value)}" for name, value in _facts(session).items()))
    markdown = _Markdown()
    async for entry in _journal(client, session, after_seq=0, deltas=False):
        for block in markdown.blocks(entry):
            screen.out("\n", block)


async def _read(client: Client, wanted: str) -> p.SessionReadResult:
    """Unlike the list, a read brings in what was said in the CLI's own terminal."""
    return await client.session_read(session_id=(await find_session(client, wanted)).session_id)


async def _journal(client: Client, session: p.Session, after_seq: int, deltas: bool) -> AsyncIterator[p.SessionEvent]:
    """Up to where it ended when `session` was read, so a running session has an end too."""
    while after_seq < session.last_seq:
        page = await client.events_read(
            session_id=session.session_id, after_seq=after_seq, before_seq=session.last_seq + 1, deltas=deltas
        )
        for entry in page.events:
            yield entry
        if not page.has_more:
            return
        after_seq = page.events[-1].seq


def _facts(session: p.Session) -> dict[str, str]:
    provider = f"{session.provider} ({session.model})" if session.model else session.provider
    return {"Session": session.session_id, "Workspace": session.workspace, "Provider": provider}


def _inline(text: str) -> str:
    """A code span. In any other text, a renderer may make a link of an address even if it is escaped."""
    text = " ".join(text.split())
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


class _Markdown:
    """All that a user, a model or a tool wrote is in code, so a renderer makes no HTML, image or link of it."""

    def __init__(self) -> None:
        self._titles: dict[str, str] = {}
        """Of the tools that have not completed."""

    def blocks(self, entry: p.SessionEvent) -> Iterator[str]:
        match event := entry.event:
            case p.UserMessage():
                yield f"## User, {local_time(entry.time)}"
                yield fenced(summary_of(event.input))
            case p.TurnStarted():
                yield f"## Agent, on {_inline(event.provider)}"
            case p.MessageCompleted():
                yield "### Answer"
                yield fenced(event.text)
            case p.ReasoningCompleted():
                yield "### Reasoning"
                yield fenced(event.text)
            case p.ToolStarted():
                self._titles[event.item_id] = one_line(event.title, 80)
                yield "### Command" if event.kind == "command" else "### Tool"
                yield fenced(event.title)
            case p.ToolCompleted():
                yield from self._result(event)
            case p.PlanUpdated():
                yield "### Plan"
                yield fenced("\n".join(f"[{step.status}] {step.text}" for step in event.steps))
            case p.ApprovalRequested():
                yield "### Question"
                asked = (question.text for question in event.questions or ())
                yield fenced("\n".join(filter(None, [event.title, event.detail, *asked])))
            case p.ApprovalResolved():
                answers = (answer for chosen in (event.answers or {}).values() for answer in chosen)
                yield "### Reply"
                yield fenced("\n".join(filter(None, [event.decision, event.message, *answers])))
            case p.FileMade():
                yield f"### File {_inline(event.path)}"
            case p.Notice():
                yield f"Notice: {_inline(event.message)}"
                if event.detail:
                    yield fenced(event.detail)
            case p.TurnCompleted() if event.error:
                yield "### The turn failed"
                yield fenced("\n".join(filter(None, [event.error.message, event.error.detail])))
            case p.TurnCompleted(status="interrupted"):
                yield "### The turn was interrupted"

    def _result(self, event: p.ToolCompleted) -> Iterator[str]:
        """Tools run side by side, so a result names its tool."""
        outcome = f"exit code {event.exit_code}" if event.exit_code else event.status
        yield f"Result of {_inline(self._titles.pop(event.item_id, 'a tool'))}: {_inline(outcome)}"
        if event.output:
            yield fenced(event.output)
        for change in event.changes or ():
            yield _inline(change.path)
            yield fenced(change.diff)
