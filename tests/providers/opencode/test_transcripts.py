"""A database that the real CLI wrote (see record_sessions.py), whole and damaged."""

import json
import sqlite3
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest
from hostler import protocol as p
from hostler.sdk import ProviderError
from hostler_providers.opencode import OpenCode

from tests.providers.transcripts import Reader

TERMINAL = [
    *("> The word is quince.", "Quince it is."),
    *("> !echo by$((1+1))hand", "command: echo by$((1+1))hand", "completed", "context_compacted"),
    *("> The word is medlar.", "Medlar it is."),
]


class Home(Reader):
    def __init__(self, folder):
        super().__init__(OpenCode(), {"HOME": str(folder)})
        self.path = folder / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True)
        self.database = sqlite3.connect(self.path, isolation_level=None)
        self.database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;")
        self.database.executescript(Path(__file__).with_name("sessions.sql").read_text())
        sessions = self.database.execute("SELECT id FROM session ORDER BY time_created")
        self.headless, self.subagent, self.terminal = (id for (id,) in sessions)

    def add_session(self, id, time, directory="/home/user/work"):
        self.database.execute(
            """INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated)
            VALUES (?, '', '', ?, 'New session - 2026-01-01T10:00:00.000Z', '', 0, ?)""",
            (id, directory, time),
        )
        message = {"role": "user", "time": {"created": 1}}
        self.database.execute("INSERT INTO message VALUES (?1, ?1, 1, 1, ?2)", (id, json.dumps(message)))
        self.add_part(id, id, json.dumps({"type": "text", "text": f"Prompt of {id}"}))

    def add_part(self, id, message_id, data):
        self.database.execute("INSERT INTO part VALUES (?, ?, '', 1, 1, ?)", (id, message_id, data))

    def message_with(self, text):
        return self.database.execute("SELECT message_id FROM part WHERE instr(data, ?)", (text,)).fetchone()[0]

    def close(self):
        self.database.close()


@pytest.fixture
def home(tmp_path):
    with closing(Home(tmp_path / "a home?#%")) as home:
        yield home


def test_a_headless_run_has_its_tools_with_their_results(home):
    assert home.outline(home.headless) == [
        *("> Use the tools.", "Looking.", "command: echo out; exit 3", "failed"),
        *("edit: write /home/user/work/a.txt", "completed", "edit: edit /home/user/work/a.txt", "completed"),
        *("read: read /home/user/work/missing.txt", "failed", "subagent: Delegate", "completed", "Done."),
    ]
    command, _, edited, *_ = [each for each in home.events(home.headless) if isinstance(each, p.ToolCompleted)]
    assert (command.exit_code, command.output) == (3, "out\n")
    assert edited.changes[0].diff.endswith("-one\n+two\n")


def test_the_terminal_has_what_was_typed_through_a_compaction_and_an_undo(home):
    content = {"type": "text", "text": "The content of an @path.", "synthetic": True}
    home.add_part("prt_z", home.message_with("The word is quince."), json.dumps(content))
    assert home.outline(home.terminal) == TERMINAL


def test_only_the_turns_that_began_later_are_given(home):
    starts = [place for place, line in enumerate(TERMINAL) if line.startswith("> ")]
    for time, start in zip(home.prompt_times(home.terminal), [*starts[1:], len(TERMINAL)], strict=True):
        assert home.outline(home.terminal, after=time) == TERMINAL[start:]
    assert home.outline("ses_gone", after=0) == []


def test_a_damaged_or_huge_row_costs_only_itself(home):
    reply = home.message_with("Quince it is.")
    for number, data in enumerate(['{"type": "te', '{"type": "novel"}', "[]"]):
        home.add_part(f"prt_{number}", reply, data)
    home.database.execute("INSERT INTO part VALUES ('prt_3', ?, '', 1, 1, zeroblob(20000000))", (reply,))
    tracemalloc.start()
    try:
        assert home.outline(home.terminal) == [*TERMINAL, "transcript_skipped"]
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
    assert home.events(home.terminal)[-1].message.startswith("4 rows")


def test_a_session_that_is_being_written_is_read_as_far_as_it_goes(home):
    reply = home.message_with("Medlar it is.")
    home.database.execute("UPDATE message SET data = json_remove(data, '$.time.completed') WHERE id = ?", (reply,))
    home.database.executescript("BEGIN IMMEDIATE; DELETE FROM part;")
    assert home.outline(home.terminal) == [*TERMINAL, "transcript_skipped"]


def test_the_list_is_newest_first_in_pages_and_has_only_real_conversations(home):
    for number in range(60):
        home.add_session(f"ses_{number:02}", 5000 + number // 2)
    for id in ("ses_other", "ses_empty", "ses_archived"):
        home.add_session(id, 2000, "/elsewhere")
    home.database.execute("DELETE FROM message WHERE session_id = 'ses_empty'")
    home.database.execute("UPDATE session SET time_archived = 1 WHERE id = 'ses_archived'")

    ids = [home.terminal, home.headless, *(f"ses_{number:02}" for number in reversed(range(60))), "ses_other"]
    assert home.pages() == [ids[:50], ids[50:]]
    (other,) = home.page("/elsewhere").transcripts
    assert (other.title, other.workspace, other.updated_at) == ("Prompt of ses_other", Path("/elsewhere"), 2)
    assert home.find("ses_other", "/home/user/work") == other
    assert home.find("ses_archived")
    assert [home.find(id) for id in (home.subagent, "", "ses%", "ses' OR 1 --", "ses\ud800")] == [None] * 5
    with pytest.raises(p.HostlerError, match="cursor"):
        home.page(cursor="nonsense")


def test_the_database_is_found_as_opencode_finds_it_and_is_never_changed(home):
    home.close()
    before = home.path.read_bytes()
    home.events(home.terminal)
    assert home.path.read_bytes() == before
    home.path.rename(home.path.with_name("opencode-stable.db"))
    assert home.find(home.terminal)
    home.env["OPENCODE_DB"] = "mine.db"
    assert home.pages() == [[]]
    home.path.with_name("mine.db").write_text("This is no database. " * 10)
    with pytest.raises(ProviderError, match=r"mine\.db: file is not a database"):
        home.page()
