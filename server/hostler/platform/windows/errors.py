"""pywin32's errors as Python's own."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform != "win32":
    raise ImportError("Only for Windows")

import pywintypes


@contextmanager
def os_errors(path: object = None) -> Iterator[None]:
    try:
        yield
    except pywintypes.error as error:
        raise OSError(None, error.strerror, path and str(path), error.winerror) from None
