"""The options of `hostler run` and `hostler race` for effort, permissions, limits and a typed answer."""

import argparse
import json
import shlex
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hostler import protocol as p

Json = dict[str, Any]

_RULE_FORMS = "command:PREFIX, read:GLOB, edit:GLOB, tool:SERVER/NAME or web"
_MAX_SCHEMA_BYTES = 1 << 20


def add_control(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--effort", choices=p.EFFORTS, help="how hard the model thinks (default: the agent's)")
    add = parser.add_argument_group(
        "what the agent may do", f"The session keeps these. A RULE is {_RULE_FORMS}."
    ).add_argument
    add("--mode", choices=["read_only", "ask", "edit", "full"], help="what runs without asking (default: the agent's)")
    add("--allow", action="append", type=parse_rule, metavar="RULE", help="run this without asking. Repeatable")
    add("--deny", action="append", type=parse_rule, metavar="RULE", help="always refuse this. Repeatable")
    add("--max-seconds", type=partial(_limit, "seconds"), metavar="N", help="fail a turn that works for longer")
    add("--max-tool-calls", type=partial(_limit, "tool_calls"), metavar="N", help="fail a turn that calls more tools")
    add("--max-tokens", type=partial(_limit, "tokens"), metavar="N", help="fail a turn that uses more tokens")
    add("--max-cost-usd", type=partial(_limit, "cost_usd"), metavar="N", help="fail a turn that costs more")


def settings_of(args: argparse.Namespace) -> Json:
    """The fields of `session/spawn`, which are also a patch for `session/update`."""
    permissions = _given(mode=args.mode, allow=args.allow, deny=args.deny)
    limits = _given(
        seconds=args.max_seconds, tool_calls=args.max_tool_calls, tokens=args.max_tokens, cost_usd=args.max_cost_usd
    )
    return _given(effort=args.effort, permissions=permissions or None, limits=limits or None)


def _given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _limit(field: str, text: str) -> Any:
    """Checked here, because JSON cannot carry `nan` or `inf` to the server."""
    try:
        return getattr(p.TurnLimits.model_validate({field: text}, strict=False), field)
    except ValidationError as error:
        raise argparse.ArgumentTypeError(error.errors()[0]["msg"]) from None


def parse_rule(text: str) -> Json:
    kind, _, value = (part.strip() for part in text.partition(":"))
    match kind.lower(), value:
        case "web", "":
            return {"type": "web"}
        case "command", prefix if prefix:
            return {"type": "command", "prefix": prefix}
        case "read" | "edit" as action, path if path:
            return {"type": action, "path": path}
        case "tool", tool if tool:
            server, _, name = tool.rpartition("/")
            named = {"server": server, "name": name}
            return {"type": "tool"} | {field: part for field, part in named.items() if part not in ("", "*")}
    raise argparse.ArgumentTypeError(f"{text!r} is not a rule. Write {_RULE_FORMS}")


def format_rule(rule: p.Rule) -> str:
    """As `parse_rule` takes it, quoted for a shell."""
    match rule:
        case p.CommandRule():
            return shlex.quote(f"command:{rule.prefix}")
        case p.ReadRule() | p.EditRule():
            return shlex.quote(f"{rule.type}:{rule.path}")
        case p.ToolRule():
            return shlex.quote(f"tool:{rule.server or '*'}/{rule.name or '*'}")
    return rule.type


def read_schema(argument: str) -> Json:
    """A JSON Schema, from a file or from the argument itself."""
    try:
        if argument.lstrip().startswith("{"):
            schema = json.loads(argument)
        else:
            with Path(argument).open("rb") as file:
                data = file.read(_MAX_SCHEMA_BYTES + 1)
            if len(data) > _MAX_SCHEMA_BYTES:
                raise argparse.ArgumentTypeError(f"{argument} is over the limit of 1 MiB")
            schema = json.loads(data)
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot read {argument}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"the schema is not JSON: {error}") from None
    if not isinstance(schema, dict):
        raise argparse.ArgumentTypeError("the schema must be a JSON object")
    return schema
