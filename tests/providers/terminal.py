"""A provider's own terminal UI, started from the result of `session/launch`."""

import time

from tests.cli.terminal import CTRL_C, Terminal

CLEAR_LINE = "\x15"


class AgentUi(Terminal):
    def __init__(self, launch, env):
        env = {name: value for name, value in env.items() if name not in launch.get("unset_env", ())}
        super().__init__(launch["argv"], env | launch["env"], launch["cwd"])

    def press_until(self, keys, done):
        """Again and again: a UI drops keys while it loads, and takes an early Enter for part of a paste."""
        due = 0

        def pressed():
            nonlocal due
            if not (finished := done()) and time.monotonic() > due:
                self.press(keys)
                due = time.monotonic() + 0.5
            return finished

        self.wait(pressed, f"effect of {keys!r}")

    def exchange_and_quit(self, prompt, answer, *, saved_in):
        """A UI shows an answer before it saves it, in some file under the folder `saved_in`."""

        def is_saved():
            try:
                return any(answer.encode() in path.read_bytes() for path in saved_in.rglob("*") if path.is_file())
            except FileNotFoundError:  # A lock or a temporary file.
                return False

        self.press_until(CLEAR_LINE + prompt, lambda: prompt in self.text)
        self.press_until("\r", lambda: answer in self.text)
        self.wait(is_saved, "saved answer")
        self.press_until(CTRL_C * 2, lambda: self.process.poll() is not None)
