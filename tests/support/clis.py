"""Where the real agent CLIs are."""

import os
from pathlib import Path

import pytest
from hostler.platform.programs import which

REPOSITORY = Path(__file__).parents[2]
# `make test-latest` and `make test-oldest` point the variable at other releases. `make check` sets it to "none".
CLI_BIN = Path(os.environ.get("HOSTLER_TEST_CLIS", REPOSITORY / "tests/clis")).absolute() / "node_modules/.bin"


def cli_path(name):
    """The installed CLI of that name. A missing one fails the test, except in `make check`."""
    if os.environ.get("HOSTLER_TEST_CLIS") == "none":
        pytest.skip("needs a real CLI")
    path = which(CLI_BIN / name, {})
    assert path, f"{CLI_BIN / name} is missing: run `make clis`"
    return Path(path)
