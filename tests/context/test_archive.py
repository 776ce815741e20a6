from dataclasses import replace

from hostler.context import archive, archive_path, keep_transcript
from hostler.sdk import Exchange

FIRST = Exchange(
    agent_id="a",
    session_id="s",
    turn_id="t1",
    provider="codex",
    continuation="thread",
    prompt="Héllo?",
    result="Hi.",
    status="completed",
    time="2026-01-02T03:04:05.000Z",
)


def test_exchanges_are_appended_to_their_sessions_file(tmp_path):
    archive(tmp_path, FIRST)
    archive(tmp_path, replace(FIRST, session_id="other", prompt="Elsewhere"))
    archive(tmp_path, replace(FIRST, turn_id="t2", continuation=None, prompt="More", result="", status="failed"))
    assert archive_path(tmp_path, "s").read_text(encoding="utf-8") == (
        "# 2026-01-02T03:04:05.000Z\n\n- turn: t1\n- provider: codex\n- continuation: thread\n- status: completed\n\n"
        "## Prompt\n\nHéllo?\n\n## Result\n\nHi.\n\n"
        "# 2026-01-02T03:04:05.000Z\n\n- turn: t2\n- provider: codex\n- status: failed\n\n"
        "## Prompt\n\nMore\n\n## Result\n\n\n\n"
    )


def test_a_transcript_is_copied_beside_the_archive(tmp_path):
    (transcript := tmp_path / "id.jsonl").write_text("{}\n")
    with transcript.open("rb") as file:
        kept = keep_transcript(tmp_path / "agent", "s", transcript.name, file)
    assert kept.parent == archive_path(tmp_path / "agent", "s").parent
    assert kept.read_text() == transcript.read_text() == "{}\n"
