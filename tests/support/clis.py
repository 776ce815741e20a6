"""Where the real agent CLIs are."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
# `make test-latest` points the variable at the newest releases.
CLI_BIN = Path(os.environ.get("HOSTLER_TEST_CLIS", REPOSITORY / "tests/clis")).absolute() / "node_modules/.bin"


def cli_path(name):
    """The installed CLI of that name. A missing one fails the test."""
    path = CLI_BIN / name
    assert path.exists(), f"{path} is missing: run `make clis`"
    return path
