import os

import pytest
from hostler.workspace import SnapshotUnavailable, changes


async def test_each_file_gets_its_own_diff(ws):
    ws.write({"café menu": "diff --git a/x b/x\nold\n", "gone": "bye\n", "link": "file\n", "picture": b"\0\1"})
    turn = await ws.turn(
        "echo new >> 'café menu'; mv gone moved; ln -sf moved link;"
        "printf '\\0\\2' > picture; seq 300000 > table; echo z > z"
    )
    diff = await ws.snapshots.diff(*turn)
    assert [(change.path, change.kind) for change in diff] == [
        ("café menu", "update"),
        ("gone", "delete"),
        ("link", "update"),
        ("moved", "add"),
        ("picture", "update"),
        ("table", "add"),
        ("z", "add"),
    ]
    expected = [" old\n+new\n", "-bye\n", "+moved\n", "+bye\n", "Binary files", "File too large", "+z\n"]
    for change, text in zip(diff, expected, strict=True):
        assert text in change.diff


async def test_names_and_text_that_are_not_utf8_can_be_sent_as_json(ws):
    before = await ws.snapshots.take()
    ws.write({os.fsdecode(b"caf\xe9"): b"th\xe9\n"})
    [change] = await ws.snapshots.diff(before, await ws.snapshots.take())
    assert change.path == "caf\\xe9"
    assert "+th\ufffd" in change.model_dump_json()


async def test_the_total_size_is_bounded_and_every_file_is_still_named(ws, monkeypatch):
    monkeypatch.setattr(changes, "MAX_DIFF_BYTES", 20_000)
    diff = await ws.snapshots.diff(*await ws.turn("for n in $(seq 40); do seq 3000 > $n; done"))
    assert len(diff) == 40
    assert diff[0].diff.endswith("+3000\n")
    assert {change.diff for change in diff[1:]} == {"Diff too large to show\n"}


@pytest.mark.parametrize("tree", ["--help", "1" * 40])
async def test_an_unknown_snapshot_is_an_error(ws, tree):
    with pytest.raises(SnapshotUnavailable):
        await ws.snapshots.diff(await ws.snapshots.take(), tree)


async def test_a_file_is_read_as_it_was_in_a_snapshot(make_workspace, monkeypatch):
    make_workspace("repo").sh("git init -q; echo secret > outside")
    ws = make_workspace("repo/app")
    ws.write({"d/café *": b"old\r\n", os.fsdecode(b"odd\xe9"): "odd", "empty": ""})
    before, after = await ws.turn("rm -r d; ln -s ../outside link")
    read = ws.snapshots.read
    assert await read(before, "d/café *") == b"old\r\n"
    assert await read(after, "d/café *") is None
    assert await read(before, "odd\\xe9") == b"odd"
    assert await read(before, "empty") == b""
    assert await read(after, "link") == b"../outside"
    for path in ("", "d", "d/", "d/*", "../outside", "/empty", "a\0b"):
        assert await read(before, path) is None
    monkeypatch.setattr(changes, "MAX_READ_BYTES", 4)
    with pytest.raises(SnapshotUnavailable, match="too large"):
        await read(before, "d/café *")
