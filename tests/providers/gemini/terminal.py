"""Gemini's terminal UI on a pseudo-terminal."""

import os
import re
import select
import subprocess
import termios
import time
from pathlib import Path

from hostler.testing import eventually

TRUST = "Do you trust"
CLEAR_LINE = "\x15"


def say_in_terminal(launch, env, prompt, *, history, answer):
    """Runs the result of `session/launch` for one exchange."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (60, 120))
    env = {name: value for name, value in env.items() if name not in launch.get("unset_env", ())}
    env |= {"TERM": "xterm-256color"} | launch["env"]
    process = subprocess.Popen(launch["argv"], stdin=theirs, stdout=theirs, stderr=theirs, env=env, cwd=launch["cwd"])
    output = bytearray()

    def printed():
        while select.select([ours], [], [], 0)[0]:
            output.extend(os.read(ours, 65536))
        return re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]", "", output.decode(errors="replace"))

    def press(keys, done):
        """Again and again: the UI drops keys while it loads, and takes an early Enter for part of a paste."""

        def pressed():
            os.write(ours, keys.encode())
            time.sleep(0.3)
            return done()

        eventually(pressed, f"the effect of {keys!r}")

    try:
        # A prompt that is sent before the history shows goes without it.
        eventually(lambda: history in printed() and TRUST in printed(), "the history, and the question on folders")
        press("\r", lambda: "Type your message" in printed().rpartition(TRUST)[2])
        press(CLEAR_LINE + prompt, lambda: prompt in printed())
        press("\r", lambda: answer in printed())
        chats = Path(env["HOME"], ".gemini/tmp")
        eventually(lambda: printed() and any(answer in chat.read_text() for chat in chats.glob("*/chats/*")), "a save")
    finally:
        print(printed()[-3000:])
        process.kill()
        process.wait()
        os.close(theirs)
        os.close(ours)
