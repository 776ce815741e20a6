"""`make screenshot-vscode`: the README's picture, of the real Codex on a scripted model."""

import pytest
from hostler.testing import Reasoning, Text
from playwright.sync_api import expect

from tests.support.clis import REPOSITORY
from tests.support.rigs.codex import patch, sandboxed

CART = '''from dataclasses import dataclass
from decimal import Decimal

CENT = Decimal("0.01")


@dataclass
class Line:
    price: Decimal
    count: int


def total(lines, discount=0):
    """The sum to pay, in whole cents."""
    gross = sum(line.price for line in lines)
    return gross * (1 - discount)
'''
TEST = """import unittest
from decimal import Decimal
from cart import Line, total


class CartTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([Line(Decimal("2.50"), 3)]), Decimal("7.50"))
"""


def edit(old, new):
    return patch("*** Update File: cart.py", "@@", f"-    {old}", f"+    {new}")


@pytest.fixture
def workspace(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    (folder / "cart.py").write_text(CART)
    (folder / "test_cart.py").write_text(TEST)
    return folder


def test_screenshot(codex, open_window, server, mock_config):
    demo = server.spawn(mock_config(scenario="tour") | {"name": "Tour"})
    demo.run("Fix the greeting", "allow")
    demo.call("session/stop")
    codex.script(
        [Reasoning("Running the tests to see the failure"), sandboxed("python3 -B -m unittest -q 2>&1 | tail -n 1")],
        [edit("gross = sum(line.price for line in lines)", "gross = sum(line.price * line.count for line in lines)")],
        [Text("`total` added each price **once**, whatever the count. It now multiplies by `line.count`.")],
        [edit("return gross * (1 - discount)", "return (gross * (1 - discount)).quantize(CENT)")],
    )
    window = open_window({"editor.minimap.enabled": False, "editor.fontSize": 13, "breadcrumbs.enabled": False})
    window.page.set_viewport_size({"width": 1500, "height": 880})
    window.show_sidebar()
    window.open_file("cart.py")
    window.command("hostler: New Session")
    window.pick("Codex")
    chat = window.chat()
    chat.composer.press("Shift+Tab")
    expect(chat.button("Set mode: Ask")).to_be_visible()
    chat.send("Why is the cart's total wrong?")
    chat.button("In This Session").click()
    expect(chat.locator(".approval .diff-added")).to_be_visible()
    chat.button("Allow").click()
    chat.button("Show the changes to cart.py").click()
    expect(window.diff_editor()[1]).to_contain_text("line.count")
    chat.send("Round it to cents, too")
    expect(chat.button("Allow")).to_be_visible()
    expect(window.status).to_contain_text("1 waiting")
    window.page.mouse.move(200, 600)
    window.page.wait_for_timeout(1000)  # For hovers and scroll bars to fade.
    window.page.screenshot(path=REPOSITORY / "docs/images/vscode.png")
