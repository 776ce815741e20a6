"""What each provider of a session last said of itself, so that a status line need not search the journal."""

from hostler import protocol as p

from .database import Database
from .sessions import SessionRecord


class ProviderReport(p.Model):
    started: p.ProviderStarted | None = None
    chosen_model: str | None = None
    """The model that it was then asked for."""
    context_used: int | None = None
    context_window: int | None = None
    quotas: list[p.Quota] | None = None


class ProviderReportTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, session: SessionRecord, provider: str) -> ProviderReport:
        sql = "SELECT body FROM provider_reports WHERE session = ? AND provider = ?"
        rows = self._database.read(sql, session.key, provider)
        return ProviderReport.model_validate_json(rows[0][0]) if rows else ProviderReport()

    def started(self, session: SessionRecord, event: p.ProviderStarted, chosen_model: str | None) -> None:
        report = self.get(session, event.provider)
        report.started, report.chosen_model = event, chosen_model
        if not event.resumed:
            report.context_used = None
        self._put(session, event.provider, report)

    def limits_updated(self, session: SessionRecord, provider: str, event: p.LimitsUpdated) -> None:
        changed = {name: value for name, value in event if name != "type" and value is not None}
        self._put(session, provider, self.get(session, provider).model_copy(update=changed))

    def _put(self, session: SessionRecord, provider: str, report: ProviderReport) -> None:
        self._database.write("REPLACE INTO provider_reports VALUES (?, ?, ?)", session.key, provider, report.to_json())
