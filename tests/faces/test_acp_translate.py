"""Events and unified diffs in ACP's terms."""

from pathlib import Path

import pytest
from hostler import protocol as p
from hostler.faces.acp.content import diffs
from hostler.faces.acp.translate import Translator
from hostler.sdk import file_change


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, "new\n"),
        ("gone\n", ""),
        ("a\r\nb\r\n", "a\r\nc\r\n"),
        ("no end", "no end\n"),
        ("same\nold", "same\nnew"),
        ("-- x\n@@ y\n\\ z\n", "++ x\n@@ y\n\\ z\n\n"),
        ("a\u2028b\x0cc\n", "a\u2028b\x0cd\n"),
    ],
)
def test_a_short_file_comes_back_whole(before, after):
    [diff] = diffs([file_change("a.txt", before, after)], Path("/w"))
    assert diff == {"type": "diff", "path": "/w/a.txt", "oldText": before, "newText": after}


def test_each_hunk_is_a_diff():
    middle = "same\n" * 20
    first, second = diffs([file_change("/a.txt", f"a\n{middle}b\n", f"A\n{middle}B\n")], Path("/w"))
    assert (first["newText"], second["oldText"]) == ("A\nsame\nsame\nsame\n", "same\nsame\nsame\nb\n")


def test_a_change_with_no_hunks_is_named():
    [shown] = diffs([p.FileChange(path="a.png", kind="delete", diff="")], Path("/w"))
    assert "delete /w/a.png" in shown["content"]["text"]


def translated(*events):
    translator = Translator(Path("/w"))
    entries = (p.SessionEvent(session_id="s", seq=1, time="", turn_id="t", event=event) for event in events)
    return [update for entry in entries for update in translator.updates(entry)]


STARTED = p.ToolStarted(item_id="i", kind="command", title="ls")


@pytest.mark.parametrize(
    ("decision", "then", "statuses"),
    [
        ("allow", [], ["in_progress", "completed"]),
        ("deny", [], ["failed"]),
        ("allow", [STARTED, p.ToolCompleted(item_id="i", status="failed")], ["in_progress", "in_progress", "failed"]),
    ],
)
def test_a_call_that_an_approval_announces_is_opened_once_and_ends(decision, then, statuses):
    opened, *updates = translated(
        p.ApprovalRequested(approval_id="a", item_id="i", kind="command", title="ls?"),
        p.ApprovalResolved(approval_id="a", decision=decision),
        *then,
        p.TurnCompleted(status="completed"),
    )
    assert (opened["sessionUpdate"], opened["status"]) == ("tool_call", "pending")
    assert updates == [{**update, "sessionUpdate": "tool_call_update", "toolCallId": "i"} for update in updates]
    assert [update["status"] for update in updates] == statuses


def test_live_output_stays_short_and_stays_text():
    *_, last = translated(STARTED, *[p.ToolOutput(item_id="i", text="x" * 1000 + "```\n")] * 100)
    text = last["content"][0]["content"]["text"]
    assert len(text) < 5000
    assert text.endswith("x```\n````")


def test_a_message_is_completed_by_what_was_not_streamed_and_set_apart_from_the_next():
    updates = translated(
        p.MessageDelta(item_id="1", text="Hel"),
        p.MessageCompleted(item_id="1", text="Hello."),
        p.MessageCompleted(item_id="2", text="Again."),
    )
    assert [update["content"]["text"] for update in updates] == ["Hel", "lo.", "\n\nAgain."]


def test_the_user_is_told_of_a_steer_that_was_not_delivered():
    steers = [p.UserMessage(input=[p.TextInput(text=text)], steer=True) for text in ("heard", "lost")]
    events = [*steers, p.SteerResolved(seq=1, delivered=True), p.SteerResolved(seq=2, delivered=False)]
    entries = [p.SessionEvent(session_id="s", seq=seq, time="", event=event) for seq, event in enumerate(events, 1)]
    translator = Translator(Path("/w"))
    *_, heard, (lost,) = (list(translator.updates(entry)) for entry in entries)
    assert not heard
    assert "The model was not given this message" in lost["content"]["text"]
    assert "lost" in lost["content"]["text"]
