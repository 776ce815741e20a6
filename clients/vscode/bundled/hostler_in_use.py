"""Each Python process of the extension's own environment leaves its id, so that no window removes it meanwhile."""

import os
import sys
from contextlib import suppress
from pathlib import Path

with suppress(OSError):  # A sandbox has the environment read-only. The server outside it has left its own id.
    Path(sys.prefix, "users", str(os.getpid())).touch()
