"""OpenCode's commands and skills. No I/O."""

import re
from collections.abc import Iterator

from hostler import protocol as p
from hostler.sdk import Ask, Prompt

from .replies import Command

_SHELL = re.compile(r"!`([^`]+)`")
_POSITION = re.compile(r"\$([0-9]+)")
_WORD = re.compile(r"""\[Image\s+[0-9]+\]|"[^"]*"|'[^']*'|[^\s"']+""", re.IGNORECASE)


def listed(command: Command) -> p.SlashCommand:
    return p.SlashCommand(name=command.name, description=command.description or None, is_skill=command.is_skill or None)


def shell_requests(command: Command, prompt: Prompt) -> Iterator[Ask]:
    """OpenCode puts the arguments into the template, and then runs each !`command` in it, past every permission."""
    if command.source == "mcp":
        # OpenCode fetches the template only as it runs the command, so no rule can judge it.
        yield Ask("command", f"The text of /{command.name} from its MCP server, which may hold shell commands")
        return
    for line in _SHELL.findall(_filled(command.template, prompt.arguments)):
        yield Ask("command", line, command=line, detail=f"It is part of {prompt.text}")


def _filled(template: str, arguments: str) -> str:
    """As OpenCode fills it. A `!` and a backtick that were apart can then begin a shell command."""
    words = [word[1:-1] if word[0] in "\"'" else word for word in _WORD.findall(arguments)]
    positions = [int(each) for each in _POSITION.findall(template)]
    if not positions and "$ARGUMENTS" not in template:
        return f"{template}\n\n{arguments}"

    def word_at(found: re.Match[str]) -> str:
        position = int(found[1])
        if position == max(positions):
            return " ".join(words[position - 1 :])
        return "".join(words[position - 1 : position]) if position else "undefined"

    def all_arguments(found: re.Match[str]) -> str:
        # JavaScript's `replaceAll` acts on these in the replacement.
        special = {"$$": "$", "$&": found[0], "$`": found.string[: found.start()], "$'": found.string[found.end() :]}
        return re.sub(r"\$[$&`']", lambda pair: special[pair[0]], arguments)

    return re.sub(r"\$ARGUMENTS", all_arguments, _POSITION.sub(word_at, template))
