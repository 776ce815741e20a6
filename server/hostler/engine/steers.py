"""A running turn's steers. The store resolves those that still wait at the turn's end as not delivered."""

from dataclasses import dataclass

from hostler import protocol as p
from hostler import sdk


@dataclass
class Steer:
    seq: int
    input: list[p.Input]
    offer: sdk.Prompt | None = None
    """What the provider was offered during its present work."""


class Steers:
    def __init__(self, opening: Steer | None = None) -> None:
        self.opening = opening
        """A steer that had to be queued, and so is this turn's prompt, until it is resolved."""
        self.waiting: list[Steer] = []
        """One that a provider took and never gave to its model stays here, for the next provider."""
        self.as_prompt: Steer | None = None
        """The unresolved one that is the prompt of the provider's present work."""
        self.delivered: list[p.Input] = []

    def offered_as(self, prompt: sdk.Prompt) -> Steer | None:
        return next((steer for steer in (self.as_prompt, *self.waiting) if steer and steer.offer is prompt), None)

    def withdraw_offers(self) -> None:
        for steer in self.waiting:
            steer.offer = None

    def resolve(self, steer: Steer, *, delivered: bool) -> p.SteerResolved:
        if steer is self.as_prompt:
            self.as_prompt = None
        if steer is self.opening:
            self.opening = None
        else:
            self.waiting.remove(steer)
            if delivered:
                self.delivered += steer.input
        return p.SteerResolved(seq=steer.seq, delivered=delivered)
