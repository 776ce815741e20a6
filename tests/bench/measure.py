"""Measures two things in turn, so that whatever else the machine does falls on both."""

import math
import statistics
import time
from dataclasses import dataclass

HEADER = "| Work | Peer | hostler | Peer's | Ratio (quartiles) | Goal | Met |\n|---|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Goal:
    ratio: float | None = None
    or_more: float | None = None
    """It is also met by a figure that is at most this much above the peer's."""

    def is_met(self, ratio, excess):
        return ratio <= (self.ratio or 0) or (self.or_more is not None and excess <= self.or_more)

    def describe(self, unit):
        parts = [f"{self.ratio:g}x" if self.ratio else "", f"+{self.or_more:g} {unit}" if self.or_more else ""]
        return " or ".join(filter(None, parts))


def timed(action, *arguments, **options):
    """A sampler of the milliseconds that `action` takes."""

    def sample():
        started = time.perf_counter()
        action(*arguments, **options)
        return (time.perf_counter() - started) * 1000

    return sample


def interleave(ours, peer, rounds, warm_up=2, pause=0.0):
    """Pairs of samples, each side going first in turn. `pause` lets one side's trailing work end."""
    pairs = []
    for index in range(warm_up + rounds):
        pair = [None, None]
        for side in (0, 1) if index % 2 else (1, 0):
            time.sleep(pause)
            pair[side] = (ours, peer)[side]()
        pairs.append(pair)
    return pairs[warm_up:]


def row(work, peer, goal, pairs, unit="ms"):
    ours, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
    excess = statistics.median(a - b for a, b in pairs)
    figures = [f"{value:.{0 if value >= 100 else 1 if value >= 1 else 2}f} {unit}" for value in (ours, theirs)]
    ratio, spread = math.inf, ""
    if all(b for _, b in pairs):
        low, ratio, high = statistics.quantiles([a / b for a, b in pairs], method="inclusive")
        spread = f"{ratio:.2f} ({low:.2f} to {high:.2f})"
    verdict = [goal.describe(unit), "yes" if goal.is_met(ratio, excess) else "**no**"] if goal else ["none", ""]
    return f"| {' | '.join([work, peer, *figures, spread, *verdict])} |"
