"""What adapters rely on in a child process."""

import os

from hostler.sdk import spawn
from hostler.testing import eventually


async def test_stderr_is_heard_before_the_output_that_followed_it(tmp_path):
    script = "while read -r number; do echo $number >&2; echo $number; done"
    async with spawn(["sh", "-c", script], env={"PATH": os.defpath}, cwd=tmp_path) as child:
        heard = bytearray()
        child.on_stderr = heard.extend
        for number in range(500):
            child.send(number)
            assert [await child.receive_line()] == heard.split()[-1:]


async def test_the_tail_has_the_last_words_that_no_task_has_read_yet(tmp_path):
    async with spawn(
        ["sh", "-c", "echo last words >&2; touch said; cat"], env={"PATH": os.defpath}, cwd=tmp_path
    ) as child:
        eventually((tmp_path / "said").exists)  # It blocks the event loop.
        assert child.stderr_tail == "last words"
    assert child.stderr_tail == "last words"
