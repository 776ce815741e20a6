import json
import os
import tracemalloc

import pytest
from hostler.sdk import PastPrompt, ProviderError, json_lines, open_json_lines, seconds_of, take_all

ROWS = [{"time": n, "text": "é\u2028" * n * 1500} for n in range(5)]
LINES = [json.dumps(row, ensure_ascii=False).encode() for row in ROWS]


def read(path, data):
    """The rows, which must be the same in both directions, and the notices."""
    path.write_bytes(data)
    with open_json_lines(path) as file:
        rows = list(file.rows())
        for index, (offset, _) in enumerate(rows):
            assert list(file.rows(offset)) == list(file.rows_backwards(offset))[::-1] == rows[index:]
            assert list(file.rows_backwards(offset + 1))[::-1] == rows[index + 1 :]
        return [row for _, row in rows], file.notices()


@pytest.mark.parametrize(
    ("start", "between", "end"), [(b"", b"\n", b"\n"), (b"", b"\n", b""), (b"\xef\xbb\xbf", b"\r\n \r\n", b"\r\n\n")]
)
def test_a_bom_crlf_and_blank_lines_change_nothing(tmp_path, start, between, end):
    assert read(tmp_path / "file", start + between.join(LINES) + end) == (ROWS, [])


def test_bad_lines_cost_themselves_and_one_notice(tmp_path):
    rows, (notice,) = read(tmp_path / "file", b"\n".join([b"[1]", *LINES, b"\0\xff", b"[" * 10**5, LINES[1][:-9]]))
    assert (rows, notice.code) == (ROWS, "transcript_skipped")
    assert notice.message.startswith("4 rows")


def test_a_huge_line_is_never_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_ROW_BYTES", 10**5)
    data = b"\n".join([LINES[0], json.dumps({"text": "x" * 10**7}).encode(), LINES[1]])
    tracemalloc.start()
    try:
        rows, notices = read(tmp_path / "file", data)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (rows, len(notices)) == (ROWS[:2], 1)
    assert peak < 10**6


def test_bad_lines_take_no_memory(tmp_path):
    tracemalloc.start()
    try:
        _, (notice,) = read(tmp_path / "file", b"1\n" * 20_000)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert notice.message.startswith("20000 rows")
    assert peak < 500_000


def test_a_bad_line_that_begins_the_tail_is_counted_once(tmp_path):
    (path := tmp_path / "file").write_bytes(b"\n".join([LINES[0], b"cut", LINES[1]]))
    with open_json_lines(path) as file:
        assert [row for _, row in file.rows(file.start_after(0, lambda row: row.get("time")))] == [ROWS[1]]
        assert file.skipped == 1


def test_the_tail_is_found_without_reading_further(tmp_path):
    (path := tmp_path / "file").write_bytes(b"\n".join([b"never read", *LINES[:3], b"{}", *LINES[3:]]))
    with open_json_lines(path) as file:
        tails = {after: list(file.rows(file.start_after(after, lambda row: row.get("time")))) for after in (2, 4)}
        assert ([row for _, row in tails[2]], tails[4], file.notices()) == ([{}, *ROWS[3:]], [], [])


def test_times():
    assert [seconds_of(each) for each in ("1970-01-01T00:00:01.500Z", "soon", 3)] == [1.5, None, None]


async def test_a_pipe_fails_at_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    def events():
        with open_json_lines(tmp_path / "pipe"):
            yield PastPrompt("Never.")

    with pytest.raises(ProviderError, match="pipe is not a file"):
        await take_all(events(), None)
