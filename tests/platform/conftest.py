import pytest


@pytest.fixture
def as_macos(monkeypatch):
    """Takes away what only Linux has."""
    pytest.importorskip("fcntl", reason="needs a POSIX system")
    monkeypatch.setattr("hostler.platform.posix.tree.CAN_ADOPT_ORPHANS", False)
    monkeypatch.setattr("hostler.platform.local_socket.HAS_PROC", False)
