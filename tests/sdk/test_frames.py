import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from hostler import protocol as p
from hostler import sdk
from hostler.sdk import CamelFrame, Count, Lenient, UnknownFrame, translate_frame


class Delta(CamelFrame):
    item_id: str
    text: Lenient[str] = ""
    tokens: Count = 0


def passed_on(raw):
    return p.ProviderEvent(provider="x", payload=raw)


def test_a_frame_is_parsed_and_extra_fields_are_ignored():
    raw = {"itemId": "a", "text": "hi", "tokens": 3, "new": 1}
    assert translate_frame("x", raw, Delta, lambda frame: [frame]) == [Delta(item_id="a", text="hi", tokens=3)]


@pytest.mark.parametrize("odd", [None, [], {}, -1, 2**60, float("nan")])
def test_a_lenient_field_takes_its_default(odd):
    raw = {"itemId": "a", "text": odd, "tokens": odd}
    assert translate_frame("x", raw, Delta, lambda frame: [frame]) == [Delta(item_id="a")]


@pytest.mark.parametrize("model", [None, Delta])
def test_an_unknown_frame_or_shape_passes_on_and_its_values_stay_out_of_the_log(model, caplog):
    caplog.set_level(logging.INFO)
    raw = {"itemId": ["s3cret"]}
    assert translate_frame("x", raw, model, lambda frame: [frame]) == [passed_on(raw)]
    assert "s3cret" not in caplog.text
    assert ("itemId" in caplog.text) == (model is Delta)


@pytest.mark.parametrize(("error", "is_bug"), [(UnknownFrame, False), (AttributeError, True)])
def test_only_a_bug_is_logged_and_earlier_outputs_are_kept(error, is_bug, caplog):
    def translate(frame):
        yield frame.item_id
        raise error

    assert translate_frame("x", {"itemId": "a"}, Delta, translate) == ["a", passed_on({"itemId": "a"})]
    assert ("has a bug" in caplog.text) == is_bug


def test_the_example_in_the_guide_runs():
    guide = (Path(__file__).parents[2] / "docs/writing-a-provider.md").read_text()
    names = {"sdk": sdk, "Iterator": Iterator, "Any": Any}
    exec(guide.partition("## Read the agent's frames")[2].split("```")[1].removeprefix("python"), names)
    assert names["feed"]({"type": "text_delta", "itemId": "a", "text": "hi"}) == [
        p.MessageDelta(item_id="a", text="hi")
    ]
