"""The owner's side of `reaper.py`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import trio

assert sys.platform != "win32"

CAN_ADOPT_ORPHANS = sys.platform == "linux"


class Tree:
    def __init__(self) -> None:
        options = [] if CAN_ADOPT_ORPHANS else [f"--psutil={_folder_of('psutil')}"]
        reapers_end, lifeline = os.pipe()
        self._lifeline = os.fdopen(lifeline, "wb", buffering=0)
        self.descriptors = [reapers_end]
        """For the reaper to inherit. The caller closes them."""
        self.reaper = [str(Path(__file__).with_name("reaper.py")), *options, str(reapers_end)]
        """The script and its arguments."""

    async def end(self, reaper: trio.Process) -> None:
        assert reaper.stdin
        self._lifeline.close()  # This tells the reaper to end the tree.
        await reaper.stdin.aclose()
        await reaper.wait()

    def close(self) -> None:
        self._lifeline.close()


def _folder_of(package: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parents[1]
