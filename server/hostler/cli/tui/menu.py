"""The list under the editor: what completes a `/` or an `@`, or a picker's options."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from ..attachments import mention
from ..choices import Option

_MOST_FILES = 50
_MENTION_START = re.compile(r'(?<![^\s(])@(?:"(?P<quoted>[^"\n]*)|(?P<bare>[^\s"]*))\Z')


@dataclass
class Menu:
    options: Sequence[Option] = ()
    index: int = 0
    typed: str = ""
    """The text before the cursor that a completion replaces."""

    def move(self, steps: int) -> None:
        self.index = (self.index + steps) % len(self.options)

    @property
    def completion(self) -> str:
        label = self.options[self.index].label
        return mention(label) if self.typed.startswith("@") else label


def mention_at(before_cursor: str) -> re.Match[str] | None:
    return _MENTION_START.search(before_cursor, max(0, len(before_cursor) - 500))


def completions(before_cursor: str, commands: Sequence[Option], files: Sequence[str]) -> Menu:
    if re.fullmatch(r"/\S*", before_cursor):
        found = [command for command in commands if command.label.lower().startswith(before_cursor.lower())]
        found.sort(key=lambda command: command.label.lower() != before_cursor.lower())
        return Menu(found, typed=before_cursor)
    if started := mention_at(before_cursor):
        paths = _matching(started["quoted"] or started["bare"] or "", files)
        return Menu([Option(path) for path in paths], typed=started[0])
    return Menu()


def filtered(options: Sequence[Option], typed: str) -> list[Option]:
    """Those that have each typed word. One that has them in its label comes first."""
    words = typed.lower().split()
    found = [option for option in options if all(word in " ".join(option).lower() for word in words)]
    return sorted(
        found, key=lambda one: (one.label.lower() != typed.lower(), not all(map(one.label.lower().count, words)))
    )


def _matching(typed: str, files: Sequence[str]) -> list[str]:
    """First a path or a name that begins so, then a path that has the text, then one that has its letters in order."""
    typed = typed.lower().replace("\\", "/").removeprefix("./")
    containing = [path for path in files if typed in path.lower()]
    named = (path for path in containing if f"/{typed}" in f"/{path.lower()}")
    best = chain(islice(named, _MOST_FILES), containing[:_MOST_FILES])
    return list(dict.fromkeys(best if containing else islice(_scattered(typed, files), _MOST_FILES)))


def _scattered(typed: str, files: Sequence[str]) -> Iterator[str]:
    pattern = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, typed)), re.IGNORECASE)
    return filter(pattern.match, files)
