"""Bytes to frames and back, with no I/O. A frame past the limit is refused before it is all in memory."""

import re
from dataclasses import dataclass
from typing import Protocol

_HEAD_BYTES = 1024
_MAX_HEADER_BYTES = 8192
_HEADER_END = re.compile(rb"\r?\n\r?\n")
# Not anchored, so that the body of a message with a bad header does not cost the next message too.
_LENGTH = re.compile(rb"content-length:[ \t]*(\d{1,18})[ \t]*(?:\r?\n|\Z)", re.IGNORECASE)


@dataclass(frozen=True)
class FrameError:
    message: str
    too_large: bool = False
    head: bytes = b""
    """The start of the refused frame, where its id may be found."""


class Framing(Protocol):
    max_bytes: int

    def feed(self, data: bytes) -> list[bytes | FrameError]:
        """The frames that `data` completes. Empty `data` is the end of the stream."""

    def wrap(self, body: bytes) -> bytes: ...


def _too_large(head: bytes | bytearray, max_bytes: int) -> FrameError:
    return FrameError(f"The message is larger than the limit of {max_bytes} bytes.", True, bytes(head[:_HEAD_BYTES]))


class LineFraming:
    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self._unfinished = bytearray()
        self._skipping = False

    def feed(self, data: bytes) -> list[bytes | FrameError]:
        frames: list[bytes | FrameError] = []
        *lines, rest = (data or b"\n").split(b"\n")
        for line in lines:
            if self._skipping:
                self._skipping = False
                continue
            if self._unfinished:
                self._unfinished += line
                line, self._unfinished = bytes(self._unfinished), bytearray()
            line = line.removesuffix(b"\r")
            if len(line) > self.max_bytes:
                frames.append(_too_large(line, self.max_bytes))
            elif line.lstrip(b" \t\r") not in (b"", b"\xef\xbb\xbf"):
                frames.append(line)
        if not self._skipping:
            self._unfinished += rest
            if len(self._unfinished) > self.max_bytes + len(b"\r"):
                frames.append(_too_large(self._unfinished, self.max_bytes))
                self._unfinished, self._skipping = bytearray(), True
        return frames

    def wrap(self, body: bytes) -> bytes:
        return body + b"\n"


class ContentLengthFraming:
    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self._buffer = bytearray()
        self._length: int | None = None
        self._skip = 0
        self._lost = False

    def feed(self, data: bytes) -> list[bytes | FrameError]:
        self._buffer += data
        frames: list[bytes | FrameError] = []
        while frame := self._next():
            frames.append(frame)
        return frames

    def _next(self) -> bytes | FrameError | None:
        skipped = min(self._skip, len(self._buffer))
        del self._buffer[:skipped]
        self._skip -= skipped
        if self._length is None and (error := self._read_header()):
            return error
        if (length := self._length) is None:
            return None
        if length > self.max_bytes:
            if len(self._buffer) < min(length, _HEAD_BYTES):
                return None
            self._length, self._skip = None, length
            return _too_large(self._buffer[: min(length, _HEAD_BYTES)], self.max_bytes)
        if len(self._buffer) < length:
            return None
        body, self._length = bytes(self._buffer[:length]), None
        del self._buffer[:length]
        return body or FrameError("The message is empty.")

    def _read_header(self) -> FrameError | None:
        while end := _HEADER_END.search(self._buffer):
            header = bytes(self._buffer[: end.start()])
            del self._buffer[: end.end()]
            if lengths := _LENGTH.findall(header):
                self._length, self._lost = int(lengths[-1]), False
                return None
            if header.strip():
                self._lost = True
                return FrameError("The header has no valid Content-Length.")
        if len(self._buffer) > _MAX_HEADER_BYTES:
            del self._buffer[:-_HEAD_BYTES]
            if not self._lost:
                self._lost = True
                return FrameError(f"No header ended within {_MAX_HEADER_BYTES} bytes. Is the framing right?")
        return None

    def wrap(self, body: bytes) -> bytes:
        return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
