"""Each case is fed whole, byte by byte, and with more behind it."""

import pytest
from hostler.rpc import ContentLengthFraming, FrameError, LineFraming, decode
from hypothesis import given
from hypothesis import strategies as st

LIMIT = 16
BODY = '{"a":"é😀"}'.encode()


def frames_of(framing, chunks):
    framing = framing(LIMIT)
    frames = [frame for chunk in chunks if chunk for frame in framing.feed(chunk)]
    return [("too large" if f.too_large else "broken") if isinstance(f, FrameError) else f for f in frames]


def with_length(body, header=b"Content-Length: %d\r\n\r\n"):
    return header % len(body) + body


@pytest.mark.parametrize(
    ("framing", "data", "expected"),
    [
        (LineFraming, BODY + b"\n", [BODY]),
        (LineFraming, b"\xef\xbb\xbf\r\n\n  \n" + BODY + b"\r\n", [BODY]),
        (LineFraming, "\u2028\x85\x0c1\n".encode(), ["\u2028\x85\x0c1".encode()]),
        (LineFraming, b"x" * LIMIT + b"\r\n", [b"x" * LIMIT]),
        (LineFraming, b"x" * (LIMIT + 1) + b"\n", ["too large"]),
        (LineFraming, b"x" * 1000 + b"\n", ["too large"]),
        (ContentLengthFraming, with_length(BODY), [BODY]),
        (ContentLengthFraming, with_length(BODY, b"content-length:%d\nContent-Type: x\n\n"), [BODY]),
        (ContentLengthFraming, with_length(b"x" * LIMIT), [b"x" * LIMIT]),
        (ContentLengthFraming, with_length(b"x" * (LIMIT + 1)), ["too large"]),
        (ContentLengthFraming, with_length(b"\r\n\r\n" * 1000), ["too large"]),
        (ContentLengthFraming, with_length(b""), ["broken"]),
        (ContentLengthFraming, b"Content-Length: many\r\n\r\n{}", ["broken"]),
        (ContentLengthFraming, b"Content-Length: -2\r\n\r\n{}", ["broken"]),
        (ContentLengthFraming, b"{}\n" * 5000, ["broken"]),
    ],
)
def test_frames(framing, data, expected):
    following = framing(LIMIT).wrap(b"next")
    assert frames_of(framing, [data]) == expected
    assert frames_of(framing, [*(bytes([byte]) for byte in data), following]) == [*expected, b"next"]
    if len(data) < 8192:
        assert frames_of(framing, [data + following]) == [*expected, b"next"]


def test_a_last_line_needs_no_newline():
    framing = LineFraming(LIMIT)
    assert framing.feed(BODY) + framing.feed(b"") == [BODY]


@pytest.mark.parametrize("framing", [LineFraming, ContentLengthFraming])
def test_a_frame_past_the_limit_is_refused_before_its_end(framing):
    assert frames_of(framing, [framing(LIMIT).wrap(b"x" * 100_000)[:2000]]) == ["too large"]


PIECES = st.sampled_from([b"\n", b"\r\n", b"Content-Length:", b" ", b"2", b"17", b"{}", b"\xef\xbb\xbf"])


@pytest.mark.parametrize("framing", [LineFraming, ContentLengthFraming])
@given(chunks=st.lists(PIECES | st.binary(max_size=20), max_size=30))
def test_how_bytes_arrive_makes_no_difference(framing, chunks):
    chunks = [*chunks, b"\n"]
    assert frames_of(framing, chunks) == frames_of(framing, [b"".join(chunks)])


@pytest.mark.parametrize("text", [b"NaN", b"1e999", b'"\xff"', b"{", b"1" * 5000, b"[" * 100_000])
def test_what_is_not_portable_json_is_refused(text):
    with pytest.raises(ValueError):
        decode(text)


def test_a_lone_surrogate_is_replaced_and_a_pair_is_kept():
    assert decode(rb'{"\udc00": "\ud83d\ude00 \ud83d \\ud83d"}') == {"\ufffd": "😀 \ufffd \\ud83d"}
