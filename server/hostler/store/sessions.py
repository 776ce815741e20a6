"""Sessions' records."""

import json
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypedDict, Unpack
from uuid import uuid4

from hostler import protocol as p
from hostler.text import session_label

from .database import Database
from .revisions import Revisions

_MODEL_COLUMNS: dict[str, type[p.Model]] = {
    "override": p.ProviderChoice,
    "isolation": p.BubblewrapIsolation,
    "permissions": p.Permissions,
    "limits": p.TurnLimits,
    "usage": p.Usage,
}


def _now() -> str:
    return p.timestamp(time.time())


@dataclass(frozen=True, kw_only=True)
class SessionRecord:
    key: int = 0
    """The table gives it. No key is used twice."""
    session_id: str = field(default_factory=lambda: str(uuid4()))
    agent_id: str
    workspace: str = ""
    provider: str = ""
    """Like `workspace` and `model`, it is what ran last or will run next. A session that is not stored has none."""
    model: str | None = None
    override: p.ProviderChoice | None = None
    parent_session_id: str | None = None
    isolation: p.BubblewrapIsolation | None = None
    """The sandbox inherited from the parent session."""
    state_id: str = field(default_factory=lambda: str(uuid4()))
    """Names the folder of its isolated CLIs' state. A fork shares its source's, which has the transcripts to copy."""
    permissions: p.Permissions | None = None
    """The session's own, like `limits`. They lie over its agent's."""
    added_rules: list[p.Rule] | None = None
    """The `allow` rules that approvals have added. They hold beside the session's own list, or else its agent's."""
    limits: p.TurnLimits | None = None
    tools: list[p.ClientTool] | None = None
    tools_client_id: str | None = None
    """The client that gave `tools` last, and so runs their calls."""
    detached: bool = False
    worktree: str | None = None
    """The folder of its own checkout."""
    usage: p.Usage | None = None
    fallback: int | None = None
    """The index in the agent's `fallbacks` that the session is on, until `fallback_until`."""
    fallback_until: float | None = None
    should_run: bool = False
    """The session was resumed or prompted and not stopped since, so another server takes over when its runner ends."""
    status: p.SessionStatus = "stopped"
    title: str | None = None
    created_at: str = field(default_factory=_now)
    updated_at: str = field(default_factory=_now)
    used_at: str = field(default_factory=_now)

    @property
    def label(self) -> str:
        return session_label(self.title)

    @property
    def required_tools(self) -> list[p.ClientTool]:
        return [tool for tool in self.tools or () if not tool.optional]


class SessionFields(TypedDict, total=False):
    workspace: str
    provider: str
    model: str | None
    override: p.ProviderChoice | None
    permissions: p.Permissions | None
    added_rules: list[p.Rule] | None
    limits: p.TurnLimits | None
    tools: list[p.ClientTool] | None
    tools_client_id: str | None
    detached: bool
    usage: p.Usage
    used_at: str
    fallback: int | None
    fallback_until: float | None
    should_run: bool
    status: p.SessionStatus
    title: str | None


class Orphan(NamedTuple):
    """A journal and files that have no session: of one that is deleted, or of a fork that is not complete."""

    key: int
    session_id: str
    agent_id: str
    state_id: str

    @classmethod
    def of(cls, session: SessionRecord) -> "Orphan":
        return cls(session.key, session.session_id, session.agent_id, session.state_id)


class SessionTable:
    def __init__(self, database: Database, revisions: Revisions) -> None:
        self._database = database
        self._revisions = revisions

    def add(self, session: SessionRecord) -> SessionRecord:
        self._database.insert("sessions", _columns(vars(session)) | {"key": session.key or None})
        self.forget_orphan(session.key)
        self._revisions.add("session", session.session_id)
        return self.get(session.session_id)

    def reserve(self, session: SessionRecord) -> SessionRecord:
        """Gives a key to a session that will be added later. Until then it is an orphan."""
        # SQLite makes this row with the first session.
        self._database.write(
            "INSERT INTO sqlite_sequence SELECT 'sessions', 0"
            " WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'sessions')"
        )
        self._database.write("UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'sessions'")
        key = self._database.read("SELECT seq FROM sqlite_sequence WHERE name = 'sessions'")[0][0]
        session = replace(session, key=key)
        self._database.insert("orphans", Orphan.of(session)._asdict())
        return session

    def update(self, session: SessionRecord, **fields: Unpack[SessionFields]) -> None:
        self._database.update("sessions", _columns(fields) | {"updated_at": _now()}, key=session.key)
        self._revisions.add("session", session.session_id)

    def delete(self, session: SessionRecord) -> None:
        self._database.write("DELETE FROM sessions WHERE key = ?", session.key)
        self._database.insert("orphans", Orphan.of(session)._asdict())
        self._revisions.add("session", session.session_id)
        self._database.notify_on_commit(f"journal/{session.key}")

    def orphans(self) -> list[Orphan]:
        return [Orphan(*row) for row in self._database.read("SELECT * FROM orphans")]

    def forget_orphan(self, key: int) -> None:
        self._database.write("DELETE FROM orphans WHERE key = ?", key)

    def find(self, session_id: str) -> SessionRecord | None:
        return next(iter(self._select("session_id = ?", session_id)), None)

    def get(self, session_id: str) -> SessionRecord:
        if session := self.find(session_id):
            return session
        message = "There is no such session. It may have been deleted, so choose another or begin a new one."
        raise p.HostlerError("not_found", message, session_id=session_id[:100])

    def newest(
        self,
        limit: int = -1,
        before: int | None = None,
        *,
        agent_id: str | None = None,
        workspaces: list[str] | None = None,
    ) -> list[SessionRecord]:
        filters = {"key < ?": before or 2**62} | _filters(agent_id, workspaces)
        return self._select(f"{' AND '.join(filters)} ORDER BY key DESC LIMIT ?", *filters.values(), limit)

    def last_used(
        self,
        limit: int,
        before: tuple[str, int] | None,
        *,
        agent_id: str | None = None,
        workspaces: list[str] | None = None,
    ) -> list[SessionRecord]:
        """`before` is the `used_at` and the key of the last session of the page before."""
        filters = _filters(agent_id, workspaces)
        condition = " AND ".join(["(used_at, key) < (?, ?)", *filters])
        values = (*(before or ("9", 0)), *filters.values(), limit)
        return self._select(f"{condition} ORDER BY used_at DESC, key DESC LIMIT ?", *values)

    def uses_state(self, state_id: str) -> bool:
        return bool(self._database.read("SELECT 1 FROM sessions WHERE state_id = ? LIMIT 1", state_id))

    def workspaces(self) -> list[str]:
        return [workspace for (workspace,) in self._database.read("SELECT DISTINCT workspace FROM sessions")]

    def with_turn(self, turn_id: str) -> list[SessionRecord]:
        return self._select("key IN (SELECT session FROM turns WHERE turn_id = ?)", turn_id)

    def live(self) -> list[tuple[int, str]]:
        """The key and id of each session that has a runner, or had one when that runner died."""
        rows = self._database.read("SELECT key, session_id FROM sessions WHERE status != 'stopped'")
        return [(key, session_id) for key, session_id in rows]

    def _select(self, condition: str, *values: object) -> list[SessionRecord]:
        return [_record(row) for row in self._database.read(f"SELECT * FROM sessions WHERE {condition}", *values)]


def _filters(agent_id: str | None, workspaces: list[str] | None) -> dict[str, object]:
    filters: dict[str, object] = {}
    if agent_id is not None:
        filters["agent_id = ?"] = agent_id
    if workspaces is not None:
        filters["workspace IN (SELECT value FROM json_each(?))"] = json.dumps(workspaces)
    return filters


def _columns(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: _column(value) for name, value in fields.items()}


def _column(value: object) -> object:
    if isinstance(value, list):
        return json.dumps([each.to_wire() for each in value])
    return value.to_json() if isinstance(value, p.Model) else value


def _record(row: sqlite3.Row) -> SessionRecord:
    fields = dict(row)
    for name, model in _MODEL_COLUMNS.items():
        fields[name] = fields[name] and model.model_validate_json(fields[name])
    fields["tools"] = fields["tools"] and [p.ClientTool.model_validate(tool) for tool in json.loads(fields["tools"])]
    fields["added_rules"] = fields["added_rules"] and p.Permissions(allow=json.loads(fields["added_rules"])).allow
    fields["detached"] = bool(fields["detached"])
    return SessionRecord(**fields)
