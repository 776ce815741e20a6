import pytest

from scripts.generate_docs import BLOCK, PAGES, filled
from tests.support.docs import examples


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_generated_parts_of_the_provider_docs_are_current(page):
    text = page.read_text(encoding="utf-8")
    assert BLOCK.search(text)
    assert text == filled(page), f"{page.name} is out of date: run `make generate-docs`"


def test_the_example_of_the_mock_runs(server, workspace):
    (example,) = examples("providers.md")
    assert server.spawn({"workspace": str(workspace), **example}).run("hi", "allow").of("tool_completed")
