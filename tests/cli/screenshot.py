"""Takes docs/images/chat.png, of the real Claude Code on the scripted model."""

from pathlib import Path

from hostler.testing import Hold, Text

from tests.cli.picture import DARK, as_html, save_picture
from tests.cli.terminal import CTRL_T, SHIFT_TAB
from tests.support.rigs.claude import ClaudeRig

PICTURE = Path(__file__).parents[2] / "docs/images/chat.png"
BEFORE = "def total(prices):\n    return sum(prices[1:])\n"
ANSWER = """The slice **skipped the first price**. Two things would keep that from coming back:

1. A test with a single item, since `total([5])` was `0`.
2. Exact money, in place of floats:

```python
def test_total():
    assert total([Decimal("0.10")] * 3) == Decimal("0.30")
```
"""


def test_take_the_picture(user, user_home):
    (shop := user_home / "shop").mkdir()
    (cart := shop / "cart.py").write_text(BEFORE)
    rig = user.rig(ClaudeRig)
    rig.script(
        [rig.read_file(cart)],
        [rig.write_file(cart, BEFORE.replace("[1:]", ""))],
        [Text("Fixed.")],
        [Text(ANSWER, Hold())],
    )
    chat = user.terminal("run", "-p", "claude", "-m", "sonnet", "-C", str(shop), columns=100, rows=33)
    chat.awaits()
    chat.press(SHIFT_TAB * 2 + CTRL_T * 3)
    chat.offers("effort high")
    chat.say("The total in @cart.py is too low. Fix it.")
    chat.enter("What was wrong?")
    chat.sees("0.30")
    chat.press("Add that test too\r")
    chat.sees("Waiting:")
    chat.press("and run @car")
    chat.offers("cart.py")
    save_picture(as_html(chat, DARK), PICTURE, user_home)
