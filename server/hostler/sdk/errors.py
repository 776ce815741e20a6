"""How a provider says that a turn or a start has failed."""

from hostler.protocol import FailureKind, TurnError, timestamp


class ProviderError(Exception):
    def __init__(
        self,
        kind: FailureKind,
        message: str,
        *,
        resets_at: float | None = None,
        exit_code: int | None = None,
        stderr_tail: str | None = None,
        detail: str | None = None,
    ) -> None:
        """`message` is for a person, and `detail` for ids and the CLI's own words. `resets_at` is in Unix seconds."""
        super().__init__(message)
        self.error = TurnError(
            kind=kind,
            message=message,
            detail=detail,
            resets_at=None if resets_at is None else timestamp(resets_at),
            exit_code=exit_code,
            stderr_tail=stderr_tail or None,
        )


class ContinuationLost(ProviderError):
    """The provider no longer knows `launch.resume` or `launch.fork`. hostler starts afresh, once, with a handoff."""

    def __init__(self, message: str, detail: str | None = None) -> None:
        super().__init__("other", message, detail=detail)
