"""Which shell commands a `/command` would make OpenCode run."""

import pytest
from hostler.sdk import Prompt
from hostler_providers.opencode.commands import shell_requests
from hostler_providers.opencode.replies import Command


def asked(text, **command):
    return [ask.command for ask in shell_requests(Command(name="c", **command), Prompt(text))]


@pytest.mark.parametrize(
    ("template", "arguments", "expected"),
    [
        ("Explain `$ARGUMENTS`.", "this", []),
        ("!`git status`", "and !`date`", ["git status", "date"]),
        ("!`git log $1 -- $2`", "'a b' c d", ["git log a b -- c d"]),
        ("!$1`touch a`", "", ["touch a"]),
        ("Run `show $ARGUMENTS` or touch `b`", "this!", [" or touch "]),
        ("`touch c` $ARGUMENTS", "!$`", ["touch c"]),
    ],
)
def test_the_arguments_are_filled_in_first(template, arguments, expected):
    assert asked(f"/c {arguments}", template=template) == expected


def test_a_prompt_of_an_mcp_server_is_an_unknown_command():
    assert asked("/c", source="mcp", template={}) == [None]
