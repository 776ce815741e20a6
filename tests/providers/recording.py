"""What the recorders of transcripts share. Their pauses suit a quiet machine; no test runs them."""

import json
import re
import subprocess

from hostler.testing import Text, clean_env

from tests.cli.terminal import CTRL_C
from tests.providers.terminal import CLEAR_LINE, AgentUi

ENTER, ESCAPE, UP = "\r", "\x1b", "\x1b[A"
_LONGEST_TEXT = 300


def run_headless(rig, work, *args):
    env = clean_env(rig.user_home) | rig.env()
    subprocess.run([rig.executable, *args], env=env, cwd=work, stdin=subprocess.DEVNULL, check=True)


class Typist(AgentUi):
    def __init__(self, rig, work, *args):
        super().__init__({"argv": [rig.executable, *args], "env": rig.env(), "cwd": work}, clean_env(rig.user_home))
        self._rig = rig

    def asks(self, prompt, answer):
        self._rig.script([Text(answer)])
        self.types(prompt, sees=answer)

    def types(self, line, *, sees):
        self.press_until(CLEAR_LINE + line, lambda: line.lstrip("!") in self.text)
        self.pause()
        self.press(ENTER)
        self.sees(sees)
        self.pause()

    def keys(self, *keys):
        for key in keys:
            self.press(key)
            self.pause()

    def pause(self):
        for _ in range(15):
            self._read(0.1)

    def quit(self):
        self.press_until(CTRL_C * 2, lambda: self.process.poll() is not None)


def rows_of(path, home):
    """With `home` as /home/user, and the CLI's long instructions cut."""

    def shortened(value):
        match value:
            case dict():
                return {key: shortened(each) for key, each in value.items()}
            case list():
                return [shortened(each) for each in value]
            case str():
                return value[:_LONGEST_TEXT]
        return value

    text = path.read_text().replace(str(home), "/home/user").replace(dashed(home), "-home-user")
    return [shortened(json.loads(line)) for line in text.splitlines()]


def as_lines(rows):
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


def dashed(folder):
    return re.sub("[^A-Za-z0-9]", "-", str(folder))
