"""Keeps the keys that hostler knows out of the journal and the log, even when a tool prints one."""

import json
import logging
import os
import re
from collections.abc import Mapping

_MASK = "[redacted]"
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# A shorter one is a dummy such as "ollama", and masking it would damage ordinary text.
_SHORTEST = 16


class Secrets:
    def __init__(self) -> None:
        self._known: dict[str, str] = {}

    def learn(self, env: Mapping[str, str], key: str | None) -> None:
        for secret in (key, *(value for name, value in env.items() if _SECRET_NAME.search(name))):
            if secret and len(secret) >= _SHORTEST and not secret.startswith("/"):
                self._known[secret] = OF_ALL_SESSIONS._known[secret] = json.dumps(secret, ensure_ascii=False)[1:-1]

    def mask(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, _MASK)
        return text

    def mask_json(self, text: str) -> str:
        for escaped in self._known.values():
            text = text.replace(escaped, _MASK)
        return text

    def mask_stream(self, text: str) -> tuple[str, str]:
        """What can go out now, and an ending to hold back because a secret may be beginning there."""
        text = self.mask(text)
        cut = len(text)
        for secret in self._known:
            at = text.find(secret[0], max(0, len(text) - len(secret)))
            while 0 <= at < cut and not secret.startswith(text[at:]):
                at = text.find(secret[0], at + 1)
            cut = at if 0 <= at < cut else cut
        return text[:cut], text[cut:]


OF_ALL_SESSIONS = Secrets()
OF_ALL_SESSIONS.learn(os.environ, None)


class MaskingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return OF_ALL_SESSIONS.mask(super().format(record))
