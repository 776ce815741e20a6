"""What an agent may do, in the same terms on every provider."""

from typing import Annotated, Literal

from typing_extensions import TypeAliasType

from .base import OPEN, TAGGED, Model

Mode = TypeAliasType("Mode", Annotated[Literal["read_only", "ask", "edit", "full"], OPEN])


class CommandRule(Model):
    """A command that begins with these words."""

    type: Literal["command"] = "command"
    prefix: str


class ReadRule(Model):
    """Reading or searching files."""

    type: Literal["read"] = "read"
    path: str
    """A glob: absolute, under `~`, or relative to the workspace."""


class EditRule(Model):
    """Creating, changing or deleting files."""

    type: Literal["edit"] = "edit"
    path: str
    """A glob: absolute, under `~`, or relative to the workspace."""


class ToolRule(Model):
    """A tool of an MCP server, or another tool of the CLI. An absent field matches any."""

    type: Literal["tool"] = "tool"
    server: str | None = None
    name: str | None = None


class WebRule(Model):
    """The CLI's own tools that search or fetch from the web."""

    type: Literal["web"] = "web"


Rule = TypeAliasType("Rule", Annotated[CommandRule | ReadRule | EditRule | ToolRule | WebRule, TAGGED, OPEN])


class Permissions(Model):
    """Rules hold in every mode, and `deny` wins."""

    mode: Mode | None = None
    """`read_only` lets reads and searches run and refuses the rest, `ask` asks about the rest, `edit` also lets edits
    in the workspace run, and `full` lets everything run. Without a mode the CLI's own settings say what is asked,
    `allow` answers what it covers, and there can be no `deny`."""
    allow: list[Rule] | None = None
    deny: list[Rule] | None = None
