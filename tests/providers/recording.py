"""What the recorders of transcripts share."""

import json

from hostler.testing import clean_env

from tests.cli.terminal import CTRL_C
from tests.providers.terminal import CLEAR_LINE, AgentUi

ESCAPE, UP = "\x1b", "\x1b[A"


class Typist(AgentUi):
    def __init__(self, rig, work, *args):
        super().__init__({"argv": [rig.executable, *args], "env": rig.env(), "cwd": work}, clean_env(rig.user_home))

    def types(self, line, sees):
        self.press_until(CLEAR_LINE + line, lambda: line.lstrip("!") in self.text)
        self.settle()
        self.press("\r")
        self.sees(sees)
        self.settle()

    def keys(self, *keys):
        for key in keys:
            self.press(key)
            self.settle(0.3)
        self.settle()

    def settle(self, seconds=1.5):
        for _ in range(int(seconds * 10)):
            self._read(0.1)

    def quit(self):
        self.press_until(CTRL_C * 2, lambda: self.process.poll() is not None)


def save(source, target, folder, shorten):
    """Copies a transcript, with `folder` as /home/user and each row through `shorten`."""
    rows = [shorten(json.loads(line)) for line in source.read_text().splitlines()]
    text = "".join(json.dumps(row, separators=(",", ":"), ensure_ascii=False) + "\n" for row in rows)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(text.replace(str(folder), "/home/user"))
