"""Fits sections into one document under a byte cap. No I/O."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    text: str | None
    """Includes the heading. None for a file that is too large to be worth reading."""
    path: Path | None = None
    droppable: bool = True

    @cached_property
    def size(self) -> int:
        return len((self.text or "").encode())


def fit(sections: Sequence[Section], cap: int, escape: Callable[[str], str]) -> tuple[list[Section], list[Section]]:
    """The sections to write and those dropped, largest first. The rest may still exceed the cap."""
    dropped = [section for section in sections if section.text is None]
    kept = [section for section in sections if section.text is not None]
    candidates = sorted((section for section in kept if section.droppable), key=lambda section: section.size)
    while True:
        written = [*kept, _notice(dropped, escape)] if dropped else kept
        if sum(section.size + 2 for section in written) - 1 <= cap or not candidates:
            return written, dropped
        dropped.append(candidates.pop())
        kept.remove(dropped[-1])


def render(sections: Sequence[Section]) -> str:
    return "\n\n".join(section.text or "" for section in sections) + "\n"


def _notice(dropped: Sequence[Section], escape: Callable[[str], str]) -> Section:
    listed = "\n".join(f"- {section.title}: {section.path}" for section in dropped)
    text = f"# Omitted for size\n\nThese did not fit here. Read them when they may bear on your task.\n\n{listed}"
    return Section("Omitted for size", escape(text), droppable=False)
