"""Compares generated files with those that are committed."""

import difflib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def expect_committed(generated, root=ROOT):
    """`generated` is text by path in the repository."""
    diff = []
    for name, text in generated.items():
        committed = (root / name).read_text(encoding="utf-8") if (root / name).exists() else ""
        diff += difflib.unified_diff(committed.splitlines(), text.splitlines(), name, f"{name}, generated", lineterm="")
    if diff:
        shown = "\n".join(diff[:200])
        pytest.fail(f"Generated files are out of date. Run `make generate` and commit them.\n{shown}", pytrace=False)
