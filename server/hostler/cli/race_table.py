"""What a race shows: a line for each provider while it runs, and the table at its end."""

import sys
import textwrap
from collections.abc import Sequence

from .lookup import SHORT_ID
from .racer import Racer
from .screen import columns, count, one_line, screen
from .worktrees import line_counts

_HEADER = ("#", "PROVIDER", "OUTCOME", "CHECK", "FILES", "LINES", "TIME", "TOKENS", "COST", "SESSION")


def board(racers: Sequence[Racer], spinner: str) -> list[str]:
    width = max(len(racer.label) for racer in racers)
    lines = []
    for racer in racers:
        mark = spinner if not racer.is_done else "✓" if racer.succeeded else "✗"
        doing = summary(racer) if racer.is_done else racer.doing
        lines.append(f"{mark} {racer.label:{width}}  {_duration(racer.seconds):>6}  {doing}")
    return lines


def summary(racer: Racer) -> str:
    check = _check(racer)
    return racer.outcome.replace("_", " ") + (f", check {check}" if check else "")


def show_table(racers: Sequence[Racer]) -> None:
    rows = [(str(number), *_cells(racer)) for number, racer in enumerate(racers, 1)]
    widths = [max(map(len, column)) + 2 for column in zip(_HEADER, *rows, strict=True)]
    room = columns() + 2 if sys.stdout.isatty() else sum(widths)
    if sum(widths[:-1]) <= room:
        shown = len(widths) if sum(widths) <= room else -1  # The session's id is the first to go.
        screen.table(_HEADER[:shown], [[cell or "-" for cell in row[:shown]] for row in rows])
    else:
        for racer, (number, label, _, _, files, lines, time, tokens, cost, session) in zip(racers, rows, strict=True):
            screen.out(("bold", f"{number}. {label}: "), summary(racer))
            facts = files and count(int(files), "file"), lines, time, tokens and f"{tokens} tokens", cost, session
            # No-break spaces keep each fact on one line.
            text = ", ".join(fact.replace(" ", "\xa0") for fact in facts if fact)
            for line in textwrap.wrap(text, max(10, columns() - 3), break_on_hyphens=False):
                screen.out("   ", line.replace("\xa0", " "))
    _show_problems(racers)


def _show_problems(racers: Sequence[Racer]) -> None:
    for number, racer in enumerate(racers, 1):
        if racer.problem:
            screen.say(("red", f"{number}. {racer.label}: "), racer.problem.strip().replace("\n", "\n   "))
        if racer.check_problem:
            screen.say(("red", f"{number}. The check of {racer.label}: "), one_line(racer.check_problem, 400))


def _cells(racer: Racer) -> tuple[str, ...]:
    diff, usage = racer.diff, racer.end.usage if racer.end else None
    return (
        racer.label,
        racer.outcome.replace("_", " "),
        _check(racer),
        str(len(diff.changes)) if diff else "",
        line_counts(diff) if diff else "",
        _duration(racer.seconds),
        f"{usage.input_tokens + usage.output_tokens:,}" if usage else "",
        f"${usage.cost_usd:.3f}" if usage and usage.cost_usd is not None else "",
        racer.progress.session_id[:SHORT_ID],
    )


def _check(racer: Racer) -> str:
    if racer.checked:
        return "failed" if racer.checked.exit_code else "passed"
    return "unfinished" if racer.check_problem else ""


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"
