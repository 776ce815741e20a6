"""Unified diffs as ACP's pairs of texts."""

from pathlib import Path

import pytest
from hostler import protocol as p
from hostler.faces.acp.content import diffs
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
