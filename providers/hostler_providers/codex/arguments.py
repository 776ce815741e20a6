"""Reads `custom_args`. `codex app-server` ignores or refuses most of the CLI's flags, so they become settings."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NoReturn

from hostler.sdk import without_flags

from .settings import Settings, merged, nested, parse

_VALUED = {
    ("-m", "--model"): "model",
    ("-s", "--sandbox"): "sandbox_mode",
    ("-a", "--ask-for-approval"): "approval_policy",
    ("-p", "--profile"): "profile",
}
_BARE: dict[tuple[str, ...], Settings] = {
    ("--search",): {"web_search": "live"},
    ("--dangerously-bypass-approvals-and-sandbox", "--yolo"): {
        "sandbox_mode": "danger-full-access",
        "approval_policy": "never",
    },
}


@dataclass(frozen=True)
class Arguments:
    settings: Settings
    writable: list[str]
    full_auto: bool
    ignored: list[str]
    """Words that mean nothing outside Codex's own terminal UI."""
    others: list[str]
    """For Codex to take or refuse."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


@cache  # The config is checked at each turn.
def _parser() -> _Parser:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("-c", "--config", dest="layers", action="append", type=_override)
    parser.add_argument("--enable", dest="layers", action="append", type=lambda name: {"features": {name: True}})
    parser.add_argument("--disable", dest="layers", action="append", type=lambda name: {"features": {name: False}})
    for names, key in _VALUED.items():
        parser.add_argument(*names, dest="flags", action="append", type=partial(nested, key))
    for bare_names, settings in _BARE.items():
        parser.add_argument(*bare_names, dest="flags", action="append_const", const=settings)
    parser.add_argument("--add-dir", action="append")
    parser.add_argument("--full-auto", action="store_true")
    parser.add_argument("--skip-git-repo-check", action="store_true")
    return parser


def read_arguments(custom_args: Sequence[str]) -> Arguments:
    """Raises ValueError."""
    kept = without_flags(without_resume(custom_args), bare=("--no-alt-screen", "--no-daemon"))
    found, others = _parser().parse_known_args(kept)
    settings = merged(*found.layers or (), *found.flags or ())
    ignored = [word for word in custom_args if word not in kept]
    return Arguments(settings, found.add_dir or [], found.full_auto, ignored, others)


def without_resume(custom_args: Sequence[str]) -> list[str]:
    """Drops `resume` and `fork`, with their thread id and options. The value of another flag stays, as in `-p fork`."""
    valued = {"-c", "--config", "--enable", "--disable", "--add-dir", *(name for names in _VALUED for name in names)}
    kept, previous, id_may_follow = [], "", False
    for word in custom_args:
        if previous in valued:
            kept.append(word)
        elif word in ("resume", "fork"):
            id_may_follow = True
        elif id_may_follow and not word.startswith("-"):
            id_may_follow = False
        elif word not in ("--last", "--all", "--include-non-interactive"):
            kept.append(word)
        previous = word
    return kept


def _override(assignment: str) -> Settings:
    key, equals, text = assignment.partition("=")
    if not (key.strip() and equals):
        raise argparse.ArgumentTypeError("expected key=value")
    value: Any
    try:
        value = parse(f"value = {text}")["value"]
    except ValueError:
        value = text.strip().strip("\"'")
    return nested(key.strip(), value)
