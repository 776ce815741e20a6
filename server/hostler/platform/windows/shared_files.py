"""Opens files that others may delete or rename meanwhile, which `os.open` forbids."""

import os
import sys
from pathlib import Path

if sys.platform != "win32":
    raise ImportError("Only for Windows")

import msvcrt

import win32file

from .errors import os_errors
from .security import private_attributes


def open_shared(path: Path, *, write: bool, other_writers: bool = True) -> int:
    """A descriptor. With `write`, a missing file is made, for this user alone."""
    access = win32file.GENERIC_READ | (win32file.GENERIC_WRITE if write else 0)
    sharing = win32file.FILE_SHARE_READ | win32file.FILE_SHARE_DELETE
    if other_writers:
        sharing |= win32file.FILE_SHARE_WRITE
    disposition = win32file.OPEN_ALWAYS if write else win32file.OPEN_EXISTING
    with os_errors(path):
        handle = win32file.CreateFile(str(path), access, sharing, private_attributes(), disposition, 0, None)
    return msvcrt.open_osfhandle(int(handle.Detach()), os.O_NOINHERIT)
