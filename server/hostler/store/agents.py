"""Agents' records."""

import json
from dataclasses import dataclass
from typing import Any

from hostler.protocol import HostlerError

from .database import Database
from .revisions import Revisions


@dataclass(frozen=True)
class AgentRecord:
    agent_id: str
    config: dict[str, Any]
    origin: dict[str, Any] | None = None
    """What an export needs of the file that it was imported from."""
    spawn_key: str | None = None
    """Identifies the config from which `session/spawn` made it."""
    own_folder: str | None = None
    """The folder whose own agent it is."""


class AgentTable:
    def __init__(self, database: Database, revisions: Revisions) -> None:
        self._database = database
        self._revisions = revisions

    def get(self, agent_id: str) -> AgentRecord | None:
        return next(iter(self._select("agent_id = ?", agent_id)), None)

    def find(self, spawn_key: str) -> AgentRecord | None:
        return next(iter(self._select("spawn_key = ?", spawn_key)), None)

    def of_folder(self, own_folder: str) -> AgentRecord | None:
        return next(iter(self._select("own_folder = ?", own_folder)), None)

    def own_folders(self) -> list[str]:
        return [folder for (folder,) in self._database.read("SELECT own_folder FROM agents WHERE own_folder NOT NULL")]

    def all(self) -> list[AgentRecord]:
        return self._select("1")

    def put(self, record: AgentRecord) -> None:
        self._database.write(
            """INSERT INTO agents (agent_id, config, origin, spawn_key, own_folder) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (agent_id) DO UPDATE SET config = excluded.config, origin = excluded.origin,
                spawn_key = excluded.spawn_key, own_folder = excluded.own_folder""",
            record.agent_id,
            json.dumps(record.config),
            None if record.origin is None else json.dumps(record.origin),
            record.spawn_key,
            record.own_folder,
        )
        self._revisions.add("agent", record.agent_id)

    def delete(self, agent_id: str) -> None:
        self._database.write("DELETE FROM agents WHERE agent_id = ?", agent_id)
        self._revisions.add("agent", agent_id)

    def _select(self, condition: str, *values: str) -> list[AgentRecord]:
        rows = self._database.read(f"SELECT * FROM agents WHERE {condition} ORDER BY key", *values)
        try:
            return [
                AgentRecord(agent_id, json.loads(config), json.loads(origin or "null"), spawn_key, own_folder)
                for _, agent_id, config, origin, spawn_key, own_folder in rows
            ]
        except (ValueError, TypeError):
            raise HostlerError.damaged("The store holds an agent that cannot be read") from None
