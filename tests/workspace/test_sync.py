"""The way that macOS syncs, with its call stood in for."""

import errno
import fcntl
import os

import pytest
from hostler.platform.files import sync


@pytest.mark.parametrize(
    ("code", "expected"), [(None, [51]), (errno.ENOTSUP, [51, "fsync"]), (errno.EIO, [51, "failed"])]
)
def test_a_full_sync_is_used_wherever_the_file_system_has_it(tmp_path, monkeypatch, code, expected):
    def control(_, command):
        calls.append(command)
        if code:
            raise OSError(code, os.strerror(code))

    calls = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    try:
        sync(tmp_path)
    except OSError:
        calls.append("failed")
    assert calls == expected
