"""`hostler usage`."""

import argparse
from collections.abc import Sequence

from hostler import protocol as p

from .ages import past_time
from .connection import add_json, add_server, connected
from .screen import screen

_COLUMNS = ("day", "provider", "workspace")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--since", metavar="AGE", type=past_time, help="only turns since then: 12h, 30d, 8w or a day")
    parser.add_argument(
        "--by", action="append", type=str.lower, choices=_COLUMNS, help="sum by this alone; it can be repeated"
    )
    add_json(parser)
    add_server(parser)
    parser.set_defaults(action=main)


async def main(args: argparse.Namespace) -> None:
    async with connected(args) as client:
        totals = (await client.usage_read(since=args.since)).totals
    columns = list(dict.fromkeys(args.by or _COLUMNS))
    groups: dict[tuple[str, ...], list[p.UsageTotal]] = {}
    for total in totals:
        groups.setdefault(tuple(getattr(total, column) for column in columns), []).append(total)
    sums = [(key, *_sum(groups[key])) for key in sorted(groups)]
    if args.json:
        screen.json(
            [dict(zip(columns, key, strict=True), turns=turns, usage=usage.to_wire()) for key, turns, usage in sums]
        )
    elif totals:
        sums.append((("Total", *[""] * (len(columns) - 1)), *_sum(totals)))
        header = (*map(str.upper, columns), "TURNS", "INPUT", "CACHED", "OUTPUT", "COST")
        screen.table(header, [(*key, *_cells(turns, usage)) for key, turns, usage in sums])
        if unpriced := sorted({total.provider for total in totals if total.usage.cost_usd is None}):
            screen.say(("dim", f"COST leaves out the turns for which no cost was reported, on {', '.join(unpriced)}."))
    else:
        screen.say("No turn has ended in that time." if args.since else "No turn has ended yet.")


def _sum(totals: Sequence[p.UsageTotal]) -> tuple[int, p.Usage]:
    usage = p.Usage()
    for total in totals:
        usage = usage.plus(total.usage)
    return sum(total.turns for total in totals), usage


def _cells(turns: int, usage: p.Usage) -> list[str]:
    numbers = turns, usage.input_tokens, usage.cached_input_tokens, usage.output_tokens
    return [*(f"{number:,}" for number in numbers), "-" if usage.cost_usd is None else f"${usage.cost_usd:,.3f}"]
