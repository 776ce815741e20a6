"""Where prompts hold secrets. The journal keeps a prompt as typed, and not every server knows the same secrets."""

from collections.abc import Callable, Iterable

from .database import Database
from .mailbox import Entry


class PromptMaskTable:
    """A prompt is named by its turn and its time, which a fork's copy keeps."""

    def __init__(self, database: Database, find_secrets: Callable[[str], Iterable[tuple[int, int]]]) -> None:
        self._database = database
        self._find_secrets = find_secrets

    def add(self, prompt: Entry) -> None:
        for start, length in self._find_secrets(prompt.body):
            sql = "INSERT OR IGNORE INTO prompt_masks VALUES (?, ?, ?, ?)"
            self._database.write(sql, prompt.turn_id, prompt.time, start, length)

    def secrets_in(self, prompt: Entry) -> list[str]:
        """As its JSON spells them, the longest first."""
        sql = "SELECT start, length FROM prompt_masks WHERE turn_id = ? AND time = ? ORDER BY length DESC"
        rows = self._database.read(sql, prompt.turn_id, prompt.time)
        return [prompt.body[start : start + length] for start, length in rows]

    def remove_unused(self) -> None:
        self._database.write(
            "DELETE FROM prompt_masks WHERE NOT EXISTS (SELECT 1 FROM turns WHERE turn_id = prompt_masks.turn_id)"
        )
