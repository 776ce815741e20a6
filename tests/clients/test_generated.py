import re

import pytest

from clients.generate import generate
from tests.support.drift import ROOT, expect_committed


def test_the_committed_clients_and_reference_are_current():
    expect_committed(generate(ROOT / "schema"))


def test_every_link_in_the_reference_has_one_heading():
    page = (ROOT / "docs/reference.md").read_text()
    anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", page)]
    links = set(re.findall(r"\]\(#(.*?)\)", page))
    assert links
    assert [link for link in links if anchors.count(link) != 1] == []


@pytest.mark.parametrize(
    "example",
    ["typescript/examples/chat.ts", "typescript/examples/order.ts", "rust/examples/chat.rs", "rust/examples/order.rs"],
)
def test_each_readme_shows_the_example_that_is_run(example):
    path = ROOT / "clients" / example
    assert path.read_text() in (path.parents[1] / "README.md").read_text()
