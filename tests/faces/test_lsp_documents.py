"""Ranges in awkward text."""

import pytest
from hostler.faces.lsp.documents import Documents
from lsprotocol import types


def selected(text, *corners, uri="untitled:1"):
    documents = Documents([], "utf-16")
    documents.put_text_document(types.TextDocumentItem(uri, "", 0, text))
    return documents.attach(uri, types.Range(types.Position(*corners[:2]), types.Position(*corners[2:])), [])


@pytest.mark.parametrize(
    ("text", "corners", "lines", "characters"),
    [
        ("a😀b😀c\n", (0, 3, 0, 6), (1, 1), "b😀"),
        ("ab\r\ncd\r\nef", (0, 1, 1, 1), (1, 2), "b\r\nc"),
        ("ab\rcd\ref", (1, 1, 1, 2), (2, 2), "d"),
        ("a\u2028b\x0cc\x85d\nef\n", (1, 1, 1, 2), (2, 2), "f"),
        ("ab\r\ncd", (0, 1, 0, 2**31 - 1), (1, 1), "b"),
        ("ab\ncd", (1, 1, 1, 99), (2, 2), "d"),
        ("ab\nc😀", (1, 1, 99, 0), (2, 2), "😀"),
    ],
)
def test_the_right_characters_are_selected(text, corners, lines, characters):
    first, *_, selection = selected(text, *corners)
    assert ((first.range.start_line, first.range.end_line), selection.text) == (lines, characters)


@pytest.mark.parametrize(
    ("started_in", "folder"), [("me/project", "me/project"), ("me", "me/project/src"), ("/", "me/project/src")]
)
def test_the_folder_of_an_editor_that_names_none(tmp_path, monkeypatch, started_in, folder):
    (tmp_path / "me/project").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    monkeypatch.chdir(tmp_path / started_in)
    documents = Documents([], "utf-16")
    assert documents.folder_of((tmp_path / "me/project/src/a.py").as_uri()) == str(tmp_path / folder)
    assert documents.folder_of("untitled:1") == str(tmp_path / folder)


@pytest.mark.parametrize(("on_disk", "parts"), [("a\r\nb\r\n", 1), ("\ufeffa\r\nb\r\n", 1), ("a\r\nc\r\n", 2)])
def test_the_whole_buffer_is_added_only_if_it_is_unsaved(tmp_path, on_disk, parts):
    (file := tmp_path / "a.txt").write_bytes(on_disk.encode())
    assert len(selected("a\r\nb\r\n", 0, 0, 1, 0, uri=file.as_uri())) == parts


@pytest.mark.parametrize("text", ["", "a\n"])
def test_a_cursor_past_the_last_line_means_that_line(text):
    [part] = selected(text, 1, 0, 1, 0, uri="file://")
    assert (part.path, part.range.start_line, part.range.end_line) == ("untitled", 1, 1)
