"""Mistakes that mypy has to catch."""

import re
from pathlib import Path

from mypy import api

PROBES = """
from hostler import protocol as p
from hostler.store import SessionRecord, Store


def probe(store: Store, session: SessionRecord) -> None:
    store.turns.update(session, "t", steerable=True)
    store.turns.update(session, "t", stearable="banana")  # wrong
    store.turns.update(session, "t", steerable="banana")  # wrong
    store.sessions.update(session, status="asleep")  # wrong
    store.entry(session, 1).event.type
    store.entry(session, 1).event.no_such_field  # wrong
    store.event(session, 1, p.UserMessage).text  # wrong
"""


def test_mypy_refuses_a_wrong_field_of_a_record_or_an_event(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    (probes := tmp_path / "probes.py").write_text(PROBES)
    report, _, _ = api.run([str(probes)])
    refused = {int(line) for line in re.findall(r"probes\.py:(\d+): error", report)}
    assert refused == {number for number, line in enumerate(PROBES.split("\n"), 1) if line.endswith("# wrong")}, report
