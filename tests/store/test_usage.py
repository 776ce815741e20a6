"""Sums of the turns' usage."""

import time
from contextlib import closing
from datetime import datetime

import pytest
from hostler import protocol as p

from tests.store.searching import Home, prompt


@pytest.fixture
def in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


async def test_turns_are_summed_by_local_day_provider_and_workspace(tmp_path, in_tokyo):
    async def turn(session, provider, at, **usage):
        end = p.TurnCompleted(status="completed", usage=p.Usage(**usage) if usage else None)
        await home.turn(session, p.TurnStarted(provider=provider), end, at=datetime.fromisoformat(at).timestamp())

    async def totals(since=None):
        found = await home.store.usage.totals(p.UsageReadParams(since=since).since)
        return [(t.day, t.provider, t.workspace, t.turns, t.usage.input_tokens, t.usage.cost_usd) for t in found]

    with closing(Home(tmp_path)) as home:
        here, there = await home.add(workspace="/here"), await home.add(workspace="/there")
        for _ in range(300):
            await turn(here, "left", "2026-03-01T14:59Z", input_tokens=1, cost_usd=0.5)
        await turn(here, "left", "2026-03-01T15:00Z", input_tokens=7)
        await turn(here, "right", "2026-03-01T15:00Z")
        await turn(there, "left", "2026-03-01T15:00Z", input_tokens=9)
        await home.turn(there, prompt("It never started."), p.TurnCompleted(status="interrupted"))
        await home.turn(there, p.TurnStarted(provider="left", imported=True), p.TurnCompleted(status="completed"))
        await turn(applied := await home.add(), "left", "2026-03-01T15:00Z")
        async with home.store.transaction():
            home.store.database.update("turns", {"is_apply": True}, session=applied.key)
        second_day = [
            ("2026-03-02", "left", "/here", 1, 7, None),
            ("2026-03-02", "left", "/there", 1, 9, None),
            ("2026-03-02", "right", "/here", 1, 0, None),
        ]
        assert await totals() == [("2026-03-01", "left", "/here", 300, 300, 150), *second_day]
        assert await totals("2026-03-02T00:00:00+09:00") == second_day
