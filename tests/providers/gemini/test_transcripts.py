"""Chat files that the real CLI wrote (see record.py), whole and damaged."""

import json
import os
import tracemalloc
from pathlib import Path

import pytest
from hostler import protocol as p
from hostler.sdk import ProviderError
from hostler.testing.contract.stage import write
from hostler_providers.gemini import Gemini

from tests.providers.transcripts import Reader

CHATS = Path(__file__).with_name("chats")
WORK = "/home/user/work"
TERMINAL = [
    *("> Read @notes.txt first.", "command: echo early", "completed", "It has words. " * 9 + "End."),
    *("> The word is quince.", "Quince it is.", "> The word is medlar.", "Medlar it is.", "context_compacted"),
    *("> Which words?", "Both of them."),
    *("> !echo by$((1+1))hand", "command: echo by$((1+1))hand", "completed"),
]


def recorded(name):
    return [json.loads(line) for line in (CHATS / f"{name}.jsonl").read_text().splitlines()]


class Home(Reader):
    def __init__(self, folder):
        super().__init__(Gemini(), {"HOME": str(folder)})
        self.folder = folder

    def add(self, rows, id="chat", *, workspace=WORK, time=None, start="2026-01-01T10-00"):
        project = self.folder / ".gemini/tmp" / Path(workspace).name
        write(project / ".project_root", workspace)
        text = "".join(json.dumps(row) + "\n" for row in [rows[0] | {"sessionId": id}, *rows[1:]])
        path = write(project / f"chats/session-{start}-{id[:8]}.jsonl", text)
        if time:
            os.utime(path, (time, time))
        return path


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def test_a_headless_run_has_its_tools_with_their_results(home):
    home.add(recorded("headless"))
    assert home.outline("chat") == [
        *("> Use the tools.", "Looking.", "command: echo out; exit 3", "failed"),
        *("edit: Writing to a.txt", "completed", "edit: a.txt: one => two", "completed"),
        *("read: a.txt", "completed", "search: 'two'", "completed", "read: missing.txt", "failed", "Done."),
    ]
    command, written, edited, *_, missing = [each for each in home.events("chat") if isinstance(each, p.ToolCompleted)]
    assert (command.exit_code, command.output) == (3, "out")
    assert [(each.kind, each.path) for each in written.changes] == [("add", f"{WORK}/a.txt")]
    assert edited.changes[0].diff.endswith("-one\n+two\n")
    assert missing.output.startswith("File not found")


def test_the_terminal_has_what_was_typed_once_through_a_compression_and_a_rewind(home):
    home.add(recorded("terminal"))
    assert home.outline("chat") == TERMINAL


def test_only_the_turns_that_began_later_are_given(home):
    path = home.add(recorded("terminal"))
    times = home.prompt_times("chat")
    os.utime(path, (times[-1] + 1,) * 2)
    starts = [place for place, line in enumerate(TERMINAL) if line.startswith("> ")]
    for time, start in zip(times, [*starts[1:], len(TERMINAL)], strict=True):
        assert home.outline("chat", after=time) == TERMINAL[start:]
    path.unlink()
    assert home.outline("chat", after=0) == []


def test_a_rewind_to_a_turn_that_a_compression_has_copied_takes_back_its_original(home):
    rows = recorded("terminal")
    copy = [row for row in rows if row.get("content") == [{"text": "The word is medlar."}]][-1]
    home.add([*rows, {"$rewindTo": copy["id"]}])
    assert home.outline("chat") == TERMINAL[: TERMINAL.index("> The word is medlar.")]


def test_a_damaged_row_costs_only_itself(home):
    path = home.add(recorded("terminal"))
    first, *others = path.read_bytes().splitlines()
    path.write_bytes(b"\xef\xbb\xbf" + b"\r\n\r\n".join([first, *others]))
    assert (home.find("CHAT").id, home.outline("chat")) == ("chat", TERMINAL)

    path.write_bytes(
        b"\n".join([first, b'{"$novel": 1}', b'{"id": "a", "type": "novel"}', b"[]", *others, b'{"id": "'])
    )
    assert home.outline("chat") == [*TERMINAL, "transcript_skipped"]
    assert home.events("chat")[-1].message.startswith("4 rows")


def test_a_row_of_200_mb_is_passed_over_in_bounded_memory(home):
    path = home.add(recorded("terminal"))
    first, rest = path.read_bytes().split(b"\n", 1)
    with path.open("wb") as file:
        file.write(first + b"\n")
        file.seek(200 * 2**20)
        file.write(b"\n" + rest)
    tracemalloc.start()
    try:
        assert home.outline("chat") == [*TERMINAL, "transcript_skipped"]
        assert tracemalloc.get_traced_memory()[1] < 64 * 2**20
    finally:
        tracemalloc.stop()


def test_the_list_is_newest_first_in_pages_and_has_only_real_chats(home):
    header, *rows = recorded("terminal")[:6]
    assert home.pages() == [[]]
    for number in range(60):
        home.add([header, *rows], f"{number:08}", time=1000 + number // 2)
    home.add([header, *rows, {"$set": {"summary": "A title"}}], "other", workspace="/elsewhere", time=10)
    home.add([header | {"kind": "subagent"}, *rows], "subagent")
    resumed = home.add([header, rows[0]], "00000007", start="2026-02-02T10-00")
    os.mkfifo(resumed.with_name("session-pipe.jsonl"))
    write(resumed.with_name("session-junk.json"), "junk")

    ids = [f"{number:08}" for number in reversed(range(60))]
    assert home.pages() == [ids[:50], [*ids[50:], "other"]]
    (other,) = home.page("/elsewhere").transcripts
    assert (other.title, other.workspace, other.updated_at) == ("A title", Path("/elsewhere"), 10)
    assert home.find("other", WORK) == other
    assert home.find("00000007").title == "Read @notes.txt first."
    assert [home.find(id) for id in ("subagent", "", "*", "../*", "0000000?", "00000007x", "\0")] == [None] * 7
    with pytest.raises(p.HostlerError, match="cursor"):
        home.page(cursor="nonsense")


def test_a_chat_of_an_earlier_release_is_read_until_a_resume_has_copied_it(home):
    header, *rows = recorded("headless")
    path = home.add([header, *rows])
    expected = home.outline("chat")
    path.unlink()
    messages = list({row["id"]: row for row in rows if "id" in row}.values())
    text = json.dumps(header | {"sessionId": "chat", "messages": messages}, indent=2)
    old = write(path.with_suffix(".json"), text)
    assert (home.pages(), home.outline("chat")) == ([["chat"]], expected)

    old.write_text(text[:-9])
    assert home.find("chat").title is None
    with pytest.raises(ProviderError, match=old.name):
        home.events("chat")

    home.add(recorded("terminal"))
    assert (home.pages(), home.outline("chat")) == ([["chat"]], TERMINAL)
