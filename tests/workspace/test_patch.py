from base64 import b64decode

import pytest
from hostler.workspace import patch
from hostler.workspace.errors import SnapshotUnavailable


async def test_each_file_gets_its_own_diff(ws):
    ws.write({"café menu": "diff --git a/x b/x\nold\n", "gone": "bye\n", "link": "file\n", "picture": b"\0\1"})
    turn = await ws.turn(
        "echo new >> 'café menu'; mv gone moved; ln -sf moved link;"
        "printf '\\0\\2' > picture; seq 300000 > table; echo z > z"
    )
    diff = await ws.diff(turn)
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
    [change] = await ws.diff(await ws.turn(r"""printf 'th\351\n' > "$(printf 'caf\351')" """))
    assert change.path == "caf\\xe9"
    assert "+th\ufffd" in change.model_dump_json()


async def test_the_total_size_is_bounded_and_every_file_is_still_named(ws, monkeypatch):
    monkeypatch.setattr(patch, "MAX_DIFF_BYTES", 20_000)
    diff = await ws.diff(await ws.turn("for n in $(seq 40); do seq 3000 > $n; done"))
    assert len(diff) == 40
    assert diff[0].diff.endswith("+3000\n")
    assert {change.diff for change in diff[1:]} == {"Diff too large to show\n"}


async def test_git_can_apply_the_diffs(ws):
    ws.write({"a b": "1\n", 'odd "\n\\': "1\n", "b/7": "1\n"})
    changes = await ws.turn('for f in a* o* b/*; do echo 2 >> "$f"; done; chmod +x b/7')
    ws.write({"../patch": "".join(change.diff for change in await ws.diff(changes))})
    ws.sh("git apply --reverse ../patch")
    assert {content for _, content in ws.state().values() if content} == {b"1\n"}


async def test_a_change_of_permissions_alone_is_described(ws):
    ws.sh("touch a; chmod 600 a")
    assert [change.diff for change in await ws.diff(await ws.turn("chmod 644 a"))] == [
        "Mode changed from 0600 to 0644\n"
    ]


async def test_both_sides_of_a_file_are_read_and_no_symlink_is_followed(ws, monkeypatch):
    ws.write({"a": b"old\r\n", "../outside": "secret"})
    turn = await ws.turn("rm a; ln -s ../outside link")
    gone, link = [await ws.run(patch.read_file, ws.repo, turn, path) for path in ("a", "link")]
    assert (b64decode(gone.before), gone.after) == (b"old\r\n", None)
    assert (link.before, b64decode(link.after)) == (None, b"../outside")
    monkeypatch.setattr(patch, "MAX_READ_BYTES", 4)
    with pytest.raises(SnapshotUnavailable, match="too large"):
        await ws.run(patch.read_file, ws.repo, turn, "a")


# A line of an ignored file, and a text that shares a word with it.
KEYS = [
    ("API_KEY=sk-4f9a81c2d07e55\r", "https://example.com/4f9a81c2d07e55/send"),
    ("export SECRET_KEY_BASE='a1b2c3d4e5f6a7' # mine", "a1b2c3d4e5f6a7"),
    ("DB_PASSWORD=hunter2hunter2!(x # mine", "hunter2hunter2"),
    ('{"apiKeyProd":"b1b2c3d4e5f6a7","next":1}', "b1b2c3d4e5f6a7"),
    ("Authorization: Bearer c1b2c3d4e5f6a7", "c1b2c3d4e5f6a7"),
    ("DATABASE_URL=postgres://me:d1b2c3d4e5f6a7@localhost", "d1b2c3d4e5f6a7"),
    (r'"pem": "-----BEGIN PRIVATE KEY-----\nMIIEvQ1BADANBg\n-----END PRIVATE KEY-----"', "MIIEvQ1BADANBg"),
]
NO_KEYS = [
    ("AUTH_URL=https://tenant123456789.example.com/oauth2/authorize", "tenant123456789 com/oauth2/authorize"),
    ("TOKEN_MODEL=text-embedding-3-small", "text-embedding-3-small"),
    ("TOKENIZER=sentencepiece32k", "sentencepiece32k"),
    ("author: maintainer2024", "maintainer2024"),
    ("const token = base64UrlEncode(data);", "base64UrlEncode"),
    ("auth: refused in commit 0a1b2c3d4e5f by the hook", "0a1b2c3d4e5f"),
    ("POSTGRES_PASSWORD=changeme12345", "changeme12345"),
]


async def test_a_key_from_an_ignored_file_hides_a_diff_and_no_other_word_does(ws):
    lines, texts = zip(*KEYS, *NO_KEYS, strict=True)
    ws.write({".gitignore": ".env\n", ".env": "\n".join(lines), ".env.example": "POSTGRES_PASSWORD=changeme12345\n"})

    async def act():
        ws.write({f"{number:02}": text for number, text in enumerate(texts)})

    turn = await ws.turn("head -1 .env >> .env.example; rm .env", act)
    withheld = [change.path for change in await ws.diff(turn) if change.withheld]
    assert withheld == [".env", ".env.example", *(f"{number:02}" for number in range(len(KEYS)))]
    with pytest.raises(SnapshotUnavailable, match="Not shown"):
        await ws.run(patch.read_file, ws.repo, turn, "00")
