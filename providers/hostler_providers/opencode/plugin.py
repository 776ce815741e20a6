"""Configures plugin.js, which does four things that OpenCode's config cannot.

- OpenCode asks about the programs in a command, so it runs `> .env` unasked. The plug-in puts a no-op before such a
  command, and OpenCode then asks.
- With `permissions`, it holds each tool call until hostler has answered. See gate.py.
- It takes hostler's variables out of the environment of the agent's commands.
- It prints retries and the starts of tools, which `opencode run` does not.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from .frames import Json

PLUGIN_FILE = Path(__file__).resolve().with_name("plugin.js")
APPROVAL_MARK = ": needs approval; "
"""The no-op, which plugin.js also spells out."""


def plugin_settings(*, asks: bool, holds_calls: bool, prints_events: bool) -> Json:
    options = {"asks": asks, "holdsCalls": holds_calls, "printsEvents": prints_events}
    return {"plugin": [[PLUGIN_FILE.as_uri(), options]]}


def with_originals(record: str, additions: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str]:
    """`additions`, and the variable `record` with what they replace in `env`, for the plug-in to put back."""
    originals = {name: env.get(name) for name, value in additions.items() if env.get(name) != value}
    return {**additions, record: json.dumps(originals)}
