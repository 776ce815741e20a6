"""Where other people's ACP programs are. Their tests are in tests/peers, with the marker `peers`."""

import os

from tests.support.clis import REPOSITORY

PEER_BIN = REPOSITORY / "tests/peers/node_modules/.bin"
NODE_BIN = REPOSITORY / ".tools/node/bin"


def peer_path(name):
    """The installed program of that name. A missing one fails the test."""
    path = PEER_BIN / name
    assert path.exists() and NODE_BIN.exists(), f"{path} or its Node is missing: run `make test-peers`"
    return path


def with_peers(path):
    """`path`, led by the peers and the Node that they need."""
    return os.pathsep.join([str(NODE_BIN), str(PEER_BIN), path])
