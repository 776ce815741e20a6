"""Keeps the keys that hostler knows out of the journal and the log, even when a tool prints one."""

import json
import logging
import os
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from hostler import protocol as p
from hostler.agents import environment
from hostler.store import MASK

from .mcp import expand_servers

# A shorter one is a dummy such as "ollama", and masking it would damage ordinary text.
_SHORTEST = 16
_SECRET_NAME = re.compile(
    r"(TOKEN|SECRET|PASSWORD|_PASS|AUTHORIZATION|COOKIE|(API|ACCESS|SECRET|PRIVATE|AUTH)[-_]?KEY)$", re.IGNORECASE
)
# These also name values that are no secret, such as SONAR_PROJECT_KEY.
_AMBIGUOUS_NAME = re.compile(r"(KEY|(\b|_)(AUTH|PAT))$", re.IGNORECASE)
_WORD = r"(?:[A-Z]?[a-z]{2,15}+(?:[A-Z][a-z]{2,15}+)*+|[A-Z]{1,15}+|[a-z])\d{0,2}|k8s"
_PLAIN_WORDS = re.compile(rf"(?:{_WORD})(?:[-_./: ]++(?:{_WORD}|\d{{1,4}}))*+")
_SECRET_IN_TEXT = re.compile(r"(?:\b(?:Bearer|Basic) +([\w.~+/=-]+)|://[^/\s:@]*:([^/\s@]+)@)", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"""(?<![\w-])([\w-]++)"?(?:=|: *)"?(?=([^\s&;"]{1,4096}))""")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{20,}")


class Secrets:
    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        """Each secret with its spelling in JSON. The longest come first, since one may contain another."""

    def learn(
        self, env: Mapping[str, str], key: str | None, mcp_servers: Mapping[str, p.McpServer] | None = None
    ) -> None:
        found = [key or "", *(value for name, value in env.items() if _is_secret(name, value))]
        for server in (mcp_servers or {}).values():
            found += _secrets_of(server)
        new = {secret: json.dumps(secret, ensure_ascii=False)[1:-1] for secret in found if len(secret) >= _SHORTEST}
        for each in (self, OF_ALL_SESSIONS):
            each._known = dict(sorted((each._known | new).items(), key=lambda pair: -len(pair[0])))

    def mask(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, MASK)
        return text

    def mask_json(self, text: str) -> str:
        for escaped in self._known.values():
            text = text.replace(escaped, MASK)
        return text

    def find_in_json(self, text: str) -> list[tuple[int, int]]:
        """The start and length of the first occurrence of each secret."""
        return [(at, len(escaped)) for escaped in self._known.values() if (at := text.find(escaped)) >= 0]

    def mask_stream(self, text: str) -> tuple[str, str]:
        """What can go out now, and an ending to hold back because a secret may be beginning there."""
        text = self.mask(text)
        cut = min((_start_of_partial(secret, text) for secret in self._known), default=len(text))
        return text[:cut], text[cut:]


def _start_of_partial(secret: str, text: str) -> int:
    """Where an ending of `text` begins that is the start of `secret`, else the length of `text`."""
    at = text.find(secret[0], max(0, len(text) - len(secret)))
    while at >= 0 and not secret.startswith(text[at:]):
        at = text.find(secret[0], at + 1)
    return at if at >= 0 else len(text)


def _is_secret(name: str, value: str) -> bool:
    if value.startswith(("/", "~/", "./")):
        return False
    return bool(_SECRET_NAME.search(name) or (_AMBIGUOUS_NAME.search(name) and not _PLAIN_WORDS.fullmatch(value)))


def _secrets_of(server: p.McpServer) -> Iterator[str]:
    """Servers take tokens under any name, in URLs and in arguments, so the look of a value counts too."""
    if server.type == "http":
        named = list((server.headers or {}).items())
        texts = [server.url, *(value for _, value in named)]
    else:
        args = server.args or []
        named = [*(server.env or {}).items(), *(pair for pair in pairwise(args) if pair[0].startswith("-"))]
        texts = [*args, *(server.env or {}).values()]
    for text in texts:
        named += _ASSIGNMENT.findall(text)
        yield from (token or password for token, password in _SECRET_IN_TEXT.findall(text))
        if not text.startswith(("/", "~/", "./")):
            yield from filter(_looks_random, re.findall(r"[\w+-]+", text))
    yield from (value for name, value in named if _is_secret(name, value))


def _looks_random(word: str) -> bool:
    return any(re.search("[A-Z0-9]", run) and not _PLAIN_WORDS.fullmatch(run) for run in _LONG_RUN.findall(word))


OF_ALL_SESSIONS = Secrets()
"""One for the process, as the log is."""
OF_ALL_SESSIONS.learn(os.environ, None)


def learn_config(config: p.AgentConfig) -> None:
    """For text that is masked before a provider of the agent has started in this server, such as a first prompt."""
    env = environment(config)
    OF_ALL_SESSIONS.learn(env, None, expand_servers(config.mcp_servers or {}, env)[0])
    for choice in (config, *(config.fallbacks or ())):
        if choice.endpoint and (name := choice.endpoint.api_key_env):
            OF_ALL_SESSIONS.learn({}, env.get(name) or os.environ.get(name))


class MaskingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return OF_ALL_SESSIONS.mask(super().format(record))
