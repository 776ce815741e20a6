"""How events are shown."""

import pytest
from hostler import protocol as p
from hostler.cli.screen import visible
from hostler.cli.transcript import Transcript


def shown(capsys, *events):
    transcript = Transcript(in_chat=False)
    for event in events:
        transcript.show(event)
    return capsys.readouterr()


def command(item_id):
    return p.ToolStarted(item_id=item_id, kind="command", title=item_id)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rm a\rls  ", r"rm a\rls  "),
        ("a\r\nb\t👩‍💻é", "a\nb\t👩‍💻é"),
        ("\x1b]52;c;eA==\x07\x9b2J\x08", r"\x1b]52;c;eA==\x07\x9b2J\x08"),
        ("a\u202eb", r"a\u202eb"),
    ],
)
def test_control_codes_are_spelt_out(text, expected):
    assert visible(text) == expected


def test_a_very_long_line_is_cut_in_a_finished_edit_and_whole_in_an_approval(capsys):
    changes = [p.FileChange(path="a.min.js", kind="add", diff=f"@@ -0,0 +1 @@\n+{'x' * 50_000}\n")]
    done = p.ToolCompleted(item_id="a", status="completed", changes=changes)
    assert f"\n  +{'x' * 999}…\n" in shown(capsys, command("a"), done).err
    request = p.ApprovalRequested(approval_id="1", kind="edit", title="Edit?", changes=changes)
    Transcript(in_chat=True).show_request(request)
    assert "x" * 50_000 in capsys.readouterr().err


@pytest.mark.parametrize("step", [1, 7, 10**6])
@pytest.mark.parametrize("lines", [3, 8, 9, 500])
def test_long_output_keeps_its_head_and_tail_however_it_is_cut(capsys, step, lines):
    text = "\n".join(f"\x1b[31m50%\r{number}\x1b[0m" for number in range(lines))
    chunks = [p.ToolOutput(item_id="a", text=text[at : at + step]) for at in range(0, len(text), step)]
    err = shown(capsys, command("a"), *chunks, p.ToolCompleted(item_id="a", status="completed", output=text)).err
    expected = list(map(str, range(lines)))
    if lines > 8:
        expected[4:-4] = [f"… {lines - 8} more line{'s' * (lines > 9)}"]
    assert [line.strip() for line in err.splitlines()] == ["$ a", *expected]


def test_output_stands_under_its_own_tool(capsys):
    ends = [p.ToolCompleted(item_id=name, status="completed", output=f"from {name}") for name in "ab"]
    assert shown(capsys, command("a"), command("b"), *ends).err == "$ a\n$ b\n$ a\n  from a\n$ b\n  from b\n"


def test_a_message_is_shown_once_with_or_without_deltas(capsys):
    delta = p.MessageDelta(item_id="a", text="one")
    whole = [p.MessageCompleted(item_id="a", text="one"), p.MessageCompleted(item_id="b", text="two")]
    assert shown(capsys, delta, p.Unknown(type="later"), *whole).out == "one\ntwo\n"
