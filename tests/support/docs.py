"""The examples in the docs, for tests to run."""

import json
import re

from tests.support.clis import REPOSITORY


def examples(page):
    """The JSON examples of a page under docs/."""
    text = (REPOSITORY / "docs" / page).read_text(encoding="utf-8")
    return [json.loads(block) for block in re.findall(r"```json\n(.*?)```", text, re.DOTALL)]
