"""Checks what a session sets for itself: its permissions, limits and tools, and whether it is detached."""

from dataclasses import replace
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from hostler import protocol as p
from hostler.agents.validation import DENY_NEEDS_MODE
from hostler.json_schemas import SchemaChecker
from hostler.permissions import problems as permission_problems
from hostler.store import SessionRecord

T = TypeVar("T")

_MAX_TOOLS = 128


class SettingsChecker:
    def __init__(self, schemas: SchemaChecker, client_id: str) -> None:
        self._schemas = schemas
        self._client_id = client_id

    async def applied(self, session: SessionRecord, raw: dict[str, Any], *, has_mode: bool) -> SessionRecord:
        """The session with each setting that `raw` names. `has_mode` says that a mode lies under its permissions."""
        problems: list[p.Problem] = []
        if "permissions" in raw:
            session = replace(session, permissions=_permissions(raw["permissions"], has_mode, problems))
        if "limits" in raw:
            session = replace(session, limits=_parsed(p.TurnLimits, raw["limits"], "/limits", problems))
        if "detached" in raw:
            session = replace(session, detached=bool(_parsed(bool, raw["detached"], "/detached", problems)))
        if "tools" in raw:
            tools = _parsed(list[p.ClientTool], raw["tools"], "/tools", problems) or []
            problems += await self._tool_problems(tools)
            session = replace(session, tools=tools or None, tools_client_id=self._client_id if tools else None)
        if problems:
            raise p.HostlerError.invalid_config(problems)
        return session

    async def _tool_problems(self, tools: list[p.ClientTool]) -> list[p.Problem]:
        if len(tools) > _MAX_TOOLS:
            return [p.Problem(path="/tools", message=f"Must be at most {_MAX_TOOLS} tools")]
        problems = []
        for index, tool in enumerate(tools):
            if any(earlier.name == tool.name for earlier in tools[:index]):
                problems.append(p.Problem(path=f"/tools/{index}/name", message="An earlier tool has this name"))
            at = f"/tools/{index}/input_schema"
            if tool.input_schema.get("type") != "object":
                problems.append(p.Problem(path=f"{at}/type", message='Must be "object"'))
            problems += await self._schemas.schema_problems(tool.input_schema, at)
            if problems:
                break
        return problems


def may_replace_tools(old: SessionRecord, new: SessionRecord) -> bool:
    """Optional tools never take the place of those that an app needs."""
    return not (old.required_tools and new.tools and not new.required_tools)


def _permissions(raw: Any, has_mode: bool, problems: list[p.Problem]) -> p.Permissions | None:
    if raw is None:
        return None
    if found := permission_problems(raw, "/permissions"):
        problems += found
        return None
    parsed = p.Permissions.model_validate(raw)
    if parsed.deny and parsed.mode is None and not has_mode:
        problems.append(p.Problem(path="/permissions/mode", message=DENY_NEEDS_MODE))
    return parsed


def _parsed(kind: type[T], raw: Any, at: str, problems: list[p.Problem]) -> T | None:
    try:
        return None if raw is None else TypeAdapter(kind).validate_python(raw, strict=True, extra="forbid")
    except ValidationError as error:
        problems += [p.Problem(path=at + one.path, message=one.message) for one in p.problems_of(error, raw)]
        return None
