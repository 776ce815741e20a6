"""OpenCode's commands and skills. No I/O."""

import re
from collections.abc import Iterator

from hostler import protocol as p
from hostler.sdk import Ask, Prompt

from .replies import Command

_SHELL = re.compile(r"!`([^`]+)`")
_PLACEHOLDER = re.compile(r"\$(ARGUMENTS|\d)")


def listed(command: Command) -> p.SlashCommand:
    return p.SlashCommand(name=command.name, description=command.description or None, is_skill=command.is_skill or None)


def shell_requests(command: Command, prompt: Prompt) -> Iterator[Ask]:
    """OpenCode puts the arguments into the template, and then runs each !`command` in it, past every permission."""
    for line in _SHELL.findall(f"{command.template}\n{prompt.arguments}"):
        # No rule can judge a command that the arguments will still change.
        is_open = bool(_PLACEHOLDER.search(line))
        yield Ask("command", line, command=line, detail=f"It is part of {prompt.text}", interactive=is_open)
