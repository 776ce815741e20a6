import pytest

from tests.clients.tools import RUST, TS_TOOLS, TYPESCRIPT, cargo, execute

pytestmark = pytest.mark.clients


def test_eslint():
    execute(TS_TOOLS / ".bin/eslint", "--max-warnings", "0", "src", cwd=TYPESCRIPT)


def test_clippy(cargo_target):
    cargo("clippy", "--all-targets", "--", "--deny", "warnings", cwd=RUST, target=cargo_target)


def test_rustfmt():
    execute("cargo", "fmt", "--check", cwd=RUST)
