"""What each provider knows of a session. `hostler.history.transitions` has the rules by which that changes."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import Concatenate, Literal, ParamSpec

from .database import Database
from .sessions import SessionRecord

P = ParamSpec("P")


@dataclass(frozen=True)
class ProviderHistory:
    continuation: str | None = None
    cwd: str | None = None
    state: Literal["new", "tried", "known"] = "new"
    """`new` never had a prompt and is not resumed. `tried` had one that the provider may not have kept."""
    told_through: int = 0
    """The provider knows every turn that started up to this `seq`."""
    hidden_through: int = 0
    """The provider is never told of a turn that started up to this `seq`."""
    fork_of: str | None = None
    """The continuation that the provider copies when it first starts."""
    fork_checkpoint: str | None = None


class ProviderHistoryTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, session: SessionRecord, provider: str) -> ProviderHistory:
        sql = "SELECT * FROM provider_histories WHERE session = ? AND provider = ?"
        rows = self._database.read(sql, session.key, provider)
        return ProviderHistory(*rows[0][2:]) if rows else ProviderHistory()

    def all(self, session: SessionRecord) -> dict[str, ProviderHistory]:
        rows = self._database.read("SELECT * FROM provider_histories WHERE session = ?", session.key)
        return {row[1]: ProviderHistory(*row[2:]) for row in rows}

    def holder(self, provider: str, continuation: str) -> str | None:
        """The id of the session that goes on with this conversation."""
        rows = self._database.read(
            """SELECT session_id FROM provider_histories AS history JOIN sessions ON history.session = sessions.key
            WHERE continuation = ? AND history.provider = ? ORDER BY key LIMIT 1""",
            continuation,
            provider,
        )
        return rows[0][0] if rows else None

    def put(self, session: SessionRecord, provider: str, history: ProviderHistory) -> None:
        sql = "REPLACE INTO provider_histories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.write(sql, session.key, provider, *astuple(history))

    def apply(
        self,
        session: SessionRecord,
        provider: str,
        transition: Callable[Concatenate[ProviderHistory, P], ProviderHistory],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> None:
        self.put(session, provider, transition(self.get(session, provider), *args, **kwargs))

    def latest_continuation(self, agent_id: str, provider: str) -> str | None:
        rows = self._database.read(
            """SELECT continuation FROM sessions JOIN provider_histories AS history ON history.session = sessions.key
            WHERE agent_id = ? AND history.provider = ? AND state = 'known' ORDER BY updated_at DESC LIMIT 1""",
            agent_id,
            provider,
        )
        return rows[0][0] if rows else None
