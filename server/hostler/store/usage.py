"""Sums of the turns' usage."""

import trio

from hostler import protocol as p

from .database import Database

# A turn's record names its provider if that is known to have ended it, as after a fallback.
# A fork keeps the ids of the turns that it copies, and only the oldest copy counts.
_ENDED_TURNS = """
    SELECT session, turns.turn_id, finish.time, date(finish.time, 'localtime'),
        coalesce(turns.provider, json_extract(start.body, '$.provider')), sessions.workspace,
        json_extract(finish.body, '$.usage'),
        EXISTS (SELECT 1 FROM turns AS copy WHERE copy.turn_id = turns.turn_id AND copy.session < turns.session)
    FROM turns CROSS JOIN sessions ON key = session
        CROSS JOIN events AS start ON start.position = (session << 32 | start_seq)
        CROSS JOIN events AS finish ON finish.position = (session << 32 | end_seq)
    WHERE (session, turns.turn_id) > (?, ?) AND NOT is_apply AND json_extract(start.body, '$.imported') IS NOT TRUE
    ORDER BY session, turns.turn_id LIMIT 250
"""


class UsageTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def totals(self, since: str | None) -> list[p.UsageTotal]:
        """In order of day, provider and workspace. Other tasks run between the batches."""
        totals: dict[tuple[str, str, str], p.UsageTotal] = {}
        after = (0, "")
        while rows := self._database.read(_ENDED_TURNS, *after):
            for _, _, time, day, provider, workspace, usage, is_copy in rows:
                if is_copy or time < (since or ""):
                    continue
                if (key := (day, provider, workspace)) not in totals:
                    totals[key] = p.UsageTotal(
                        day=day, provider=provider, workspace=workspace, turns=0, usage=p.Usage()
                    )
                totals[key].turns += 1
                if usage:
                    totals[key].usage = totals[key].usage.plus(p.Usage.model_validate_json(usage))
            after = rows[-1][:2]
            await trio.lowlevel.checkpoint()
        return [totals[key] for key in sorted(totals)]
