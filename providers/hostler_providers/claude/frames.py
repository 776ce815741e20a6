"""Reads the CLI's JSON without trusting its shape: a field that is absent or of another type reads as empty."""

from typing import Any

Json = dict[str, Any]

_LARGEST_NUMBER = 10**11  # Far past any count of tokens, and still a valid date in Unix seconds.


class Frame:
    __slots__ = ("raw",)

    def __init__(self, value: object = None) -> None:
        self.raw: Json = value if isinstance(value, dict) else {}

    def __getitem__(self, key: str) -> "Frame":
        return Frame(self.raw.get(key))

    def text(self, key: str) -> str:
        return value if isinstance(value := self.raw.get(key), str) else ""

    def flag(self, key: str) -> bool:
        return self.raw.get(key) is True

    def number(self, key: str) -> float:
        value = self.raw.get(key)
        return value if isinstance(value, int | float) and 0 <= value < _LARGEST_NUMBER else 0

    def count(self, *keys: str) -> int:
        return sum(int(self.number(key)) for key in keys)

    def rows(self, key: str) -> list["Frame"]:
        return [Frame(row) for row in self._list(key) if isinstance(row, dict)]

    def texts(self, key: str) -> list[str]:
        return [text for text in self._list(key) if isinstance(text, str)]

    def _list(self, key: str) -> list[Any]:
        return value if isinstance(value := self.raw.get(key), list) else []
