"""Where prompts hold secrets. The journal keeps a prompt as typed, and not every server knows the same secrets."""

import json
from collections.abc import Callable, Iterable

from .database import Database
from .mailbox import Entry

MASK = "[redacted]"
# A title may end in fewer of a secret's characters by chance, and they give nothing away.
_SHORTEST_START = 4


class PromptMaskTable:
    """A prompt is named by its turn and its time, which a fork's copy keeps."""

    def __init__(self, database: Database, find_secrets: Callable[[str], Iterable[tuple[int, int]]]) -> None:
        self._database = database
        self._find_secrets = find_secrets

    def add(self, prompt: Entry) -> bool:
        """Whether it holds a secret that this server knows."""
        places = list(self._find_secrets(prompt.body))
        for start, length in places:
            sql = "INSERT OR IGNORE INTO prompt_masks VALUES (?, ?, ?, ?)"
            self._database.write(sql, prompt.turn_id, prompt.time, start, length)
        return bool(places)

    def masked(self, prompt: Entry) -> Entry:
        body = prompt.body
        for secret in self._secrets_in(prompt):
            body = body.replace(secret, MASK)
        return prompt._replace(body=body)

    def masked_title(self, prompt: Entry, title: str) -> str:
        """A title is the start of a prompt, and may be cut in the middle of a secret."""
        for secret in (json.loads(f'"{spelled}"') for spelled in self._secrets_in(prompt)):
            title = title.replace(secret, MASK)
            starts = (f"{secret[:end]}…" for end in range(min(len(secret), len(title)), _SHORTEST_START - 1, -1))
            if start := next(filter(title.endswith, starts), None):
                title = f"{title.removesuffix(start)}{MASK}…"
        return title

    def remove_unused(self) -> None:
        self._database.write(
            "DELETE FROM prompt_masks WHERE NOT EXISTS (SELECT 1 FROM turns WHERE turn_id = prompt_masks.turn_id)"
        )

    def _secrets_in(self, prompt: Entry) -> list[str]:
        """As its JSON spells them, the longest first."""
        sql = "SELECT start, length FROM prompt_masks WHERE turn_id = ? AND time = ? ORDER BY length DESC"
        rows = self._database.read(sql, prompt.turn_id, prompt.time)
        return [prompt.body[start : start + length] for start, length in rows]
