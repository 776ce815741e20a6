"""Commands that PowerShell or cmd may run. Rules know only bash's grammar, so they trust only what all read alike."""

import re
from collections.abc import Sequence

from .actions import Word

_OPTION = r"-[\w./+=-]*+"
_OPERAND = r"[\w./][\w./+:~@-]*+"
_WORD = rf'(?:{_OPTION}|{_OPERAND}|"\w[\w ./+-]*+")'
_COMMAND = rf"{_OPERAND}(?: ++{_WORD})*+"
# In cmd a `;` only parts two arguments, and a single quote is an ordinary character.
_PLAIN = re.compile(rf" *+{_COMMAND}(?: ++(?:&&|\|\|?) ++{_COMMAND})*+\s*+")

_CMDLET_VERBS = "add|clear|compress|copy|expand|export|foreach|get|import|invoke|move|new|out|pop|push|remove|rename"
_CMDLET_VERBS += "|select|set|start|tee|where"
_RUN_COMMANDS = "call|conhost|doskey|for|foreach|forfiles|icm|iex|if|ii|nal|sajb|sal|saps|set|start"
_TOUCH_FILES = "ac|clc|copy|cpi|del|erase|findstr|gc|md|mi|mklink|move|ni|rd|ren|ri|rni|robocopy|sc|sls|type|xcopy"
# cmd needs no blank after the name of one of its own commands, as in `cd..`.
_BUILT_IN = re.compile(
    rf"(?:{_CMDLET_VERBS})-|(?:{_RUN_COMMANDS}|{_TOUCH_FILES}|cd|chdir|sl)(?![\w-])|[a-z]:$", re.IGNORECASE
)


def is_plain(text: str) -> bool:
    """Whether bash, PowerShell and cmd find the same commands and words in it."""
    return bool(_PLAIN.fullmatch(text))


def is_built_in(program: str) -> bool:
    """Whether it may run a command, touch a file or change the folder in a way that deny rules do not follow."""
    return bool(_BUILT_IN.match(program))


def script_of(args: Sequence[Word]) -> str | None:
    """The text that these arguments give PowerShell or cmd to run."""
    for at, arg in enumerate(args):
        if (arg or "").lower() in ("-c", "-command", "/c", "//c"):
            return " ".join(word or "$_" for word in args[at + 1 :])
    return None
