import pytest

from scripts.generate_docs import BLOCK, PAGES, filled
from tests.support.docs import examples


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_generated_parts_of_the_provider_docs_are_current(page):
    text = page.read_text(encoding="utf-8")
    assert BLOCK.search(text)
    assert text == filled(page), f"{page.name} is out of date: run `make generate-docs`"


def test_the_examples_of_the_mock_run(server, workspace):
    tour, options = examples("providers.md")
    assert server.spawn({"workspace": str(workspace), **tour}).run("hi", "allow").of("tool_completed")

    config = {"workspace": str(workspace), "provider": "mock", "provider_config": options}
    tool = {"name": "order_status", "description": "Finds an order.", "input_schema": {"type": "object"}}
    session = server.spawn(config, tools=[tool])
    turn = session.start("hi", output_schema={"type": "object"})
    call = turn.wait("tool_requested")
    session.call("tool/respond", call_id=call["call_id"], output="held")
    assert (call["input"], turn.wait("turn_completed")["output"]) == ({"id": "A1"}, {"late": True})
