"""Looking through past conversations: the CLIs' own, a search of the sessions, and what they used."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, field_validator

from .base import Model, Time, timestamp
from .turns import Usage


class ProviderSessionsParams(Model):
    provider: str
    workspace: str | None = None
    """Only the conversations that were held in this folder."""
    agent_id: str | None = None
    """Look with this agent's environment and executable."""
    cursor: str | None = None


class ProviderSession(Model):
    """A conversation that a CLI keeps."""

    provider_session_id: str
    title: str | None = None
    workspace: str
    updated_at: Time
    session_id: str | None = None
    """The session that has it, if one does."""


class ProviderSessionsResult(Model):
    sessions: list[ProviderSession]
    next_cursor: str | None = None


class SessionSearchParams(Model):
    query: Annotated[str, Field(max_length=1000)]
    """Plain words, all of which must occur. No character has a special meaning. Letter case, accents, and the quotes
    and sentence marks around a word are ignored."""
    workspace: str | None = None
    agent_id: str | None = None
    cursor: str | None = None


class SearchMatch(Model):
    session_id: str
    seq: int
    """The event that matches, or 0 for the title."""
    snippet: str


class SessionSearchResult(Model):
    matches: list[SearchMatch]
    next_cursor: str | None = None


class UsageReadParams(Model):
    since: Time | None = None
    """Only the turns that ended from this time on."""

    @field_validator("since")
    @classmethod
    def _in_utc(cls, since: str | None) -> str | None:
        try:
            return None if since is None else timestamp(datetime.fromisoformat(since).timestamp())
        except (ValueError, OverflowError):
            raise ValueError("It must be a time such as 2026-01-31T09:00:00Z") from None


class UsageTotal(Model):
    day: str
    """As YYYY-MM-DD, in the server's time zone."""
    provider: str
    workspace: str
    turns: int
    usage: Usage


class UsageReadResult(Model):
    totals: list[UsageTotal]


class SessionPromptsParams(Model):
    workspace: str


class SessionPromptsResult(Model):
    prompts: list[str]
    """Newest first, each once, and at most 200. One that is very long or holds a known key is left out."""
