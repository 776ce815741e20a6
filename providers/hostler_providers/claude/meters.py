"""Tokens, cost, context fill and quotas."""

from collections.abc import Iterator, Mapping
from functools import reduce

from hostler import protocol as p

from .frames import ModelUsage, RateLimitInfo, Result, Tokens


class Meters:
    def __init__(self) -> None:
        self.totals: Mapping[str, ModelUsage] = {}
        """The conversation's usage up to the last result, by model."""
        self.last_request = Tokens()
        """Its tokens are the context's fill, and cost no round trip as `get_context_usage` does."""
        self.exhausted_until: float | None = None
        self._by_message: dict[str, p.Usage] = {}
        self._ahead = p.Usage()
        """What has been reported, and no result has counted yet."""
        self._cost_ahead = 0.0

    def update_last_request(self, counts: Tokens) -> None:
        """A `message_delta` gives only some of the counts."""
        self.last_request = self.last_request.model_copy(update=counts.model_dump(exclude_defaults=True))

    def during(self, message_id: str, tokens: Tokens) -> Iterator[p.Usage]:
        """One call of the model, which may be seen several times. The stream does not give its cost."""
        seen = self._by_message.get(message_id, p.Usage())
        new = _usage(tokens).less_tokens_of(seen)
        if new.input_tokens or new.output_tokens:
            self._by_message[message_id] = seen.plus(new)
            self._ahead = self._ahead.plus(new)
            yield new

    def cost_so_far(self, totals: Mapping[str, ModelUsage]) -> Iterator[p.Usage]:
        """From the conversation's totals in the middle of a turn."""
        cost = sum(_priced(_growth(self.totals.get(name), total)).cost_usd or 0 for name, total in totals.items())
        if cost > self._cost_ahead:
            yield p.Usage(cost_usd=cost - self._cost_ahead)
            self._cost_ahead = cost

    def after(self, result: Result, model: str) -> Iterator[p.Usage | p.LimitsUpdated]:
        used = result.model_usage_since_last_result
        if used is None:  # Older releases give only the totals.
            used = {name: _growth(self.totals.get(name), total) for name, total in result.model_usage.items()}
        self.totals = result.model_usage or self.totals
        counted = reduce(p.Usage.plus, map(_priced, used.values()), p.Usage())
        rest, self._ahead = counted.less_tokens_of(self._ahead), self._ahead.less_tokens_of(counted)
        rest.cost_usd = rest.cost_usd and max(0, rest.cost_usd - self._cost_ahead)
        self._cost_ahead = 0
        self._by_message.clear()
        if rest.input_tokens or rest.output_tokens or rest.cost_usd:
            yield rest
        if fill := sum(self.last_request.model_dump().values()):
            window = result.model_usage.get(model, ModelUsage()).context_window
            yield p.LimitsUpdated(context_used=fill, context_window=window or None)

    def quotas(self, info: RateLimitInfo) -> Iterator[p.LimitsUpdated]:
        self.exhausted_until = info.resets_at if info.status == "rejected" and info.resets_at else None
        quotas = [
            p.Quota(
                name=name,
                used_percent=round(window.utilization * 100, 2),
                resets_at=p.timestamp(window.resets_at) if window.resets_at else None,
            )
            for name, window in info.unified_windows.items()
        ]
        if quotas:
            yield p.LimitsUpdated(quotas=quotas)


def _growth(before: ModelUsage | None, after: ModelUsage) -> ModelUsage:
    if before is None:
        return after
    return ModelUsage(
        input_tokens=max(0, after.input_tokens - before.input_tokens),
        cache_read_input_tokens=max(0, after.cache_read_input_tokens - before.cache_read_input_tokens),
        cache_creation_input_tokens=max(0, after.cache_creation_input_tokens - before.cache_creation_input_tokens),
        output_tokens=max(0, after.output_tokens - before.output_tokens),
        costUSD=max(0, after.cost_usd - before.cost_usd),
        cost_basis=after.cost_basis,
    )


def _priced(used: ModelUsage) -> p.Usage:
    # For a model that it does not know, such as a local one, Claude makes a price up.
    return _usage(used).plus(None if used.cost_basis == "unknown" else p.Usage(cost_usd=used.cost_usd))


def _usage(used: ModelUsage | Tokens) -> p.Usage:
    return p.Usage(
        input_tokens=used.input_tokens + used.cache_read_input_tokens + used.cache_creation_input_tokens,
        cached_input_tokens=used.cache_read_input_tokens,
        output_tokens=used.output_tokens,
    )
