"""Makes a command's text streams behave alike on every system."""

import os
import sys
from typing import IO, Any

_ENABLE_VIRTUAL_TERMINAL_PROCESSING = 4


def prepare_streams() -> None:
    for name in "stdin", "stdout", "stderr":
        if (stream := getattr(sys, name)) is None:  # It was closed, as by `<&-`.
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: PTH123, SIM115
        elif sys.platform != "win32":
            stream.reconfigure(errors="replace")
        elif (mode := _console_mode(stream)) is None:
            # The default is a legacy code page, and CRLF, which would spoil a patch.
            stream.reconfigure(encoding="utf-8", errors="replace", newline=None if name == "stdin" else "\n")
        else:
            stream.reconfigure(errors="replace")
            if name != "stdin":
                ctypes.windll.kernel32.SetConsoleMode(_handle(stream), mode | _ENABLE_VIRTUAL_TERMINAL_PROCESSING)


def is_console(stream: IO[Any]) -> bool:
    """`isatty`, but on Windows that is also true of NUL."""
    return stream.isatty() and (sys.platform != "win32" or _console_mode(stream) is not None)


if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes.wintypes import DWORD, HANDLE

    def _handle(stream: IO[Any]) -> HANDLE:
        return HANDLE(msvcrt.get_osfhandle(stream.fileno()))

    def _console_mode(stream: IO[Any]) -> int | None:
        mode = DWORD()
        return mode.value if ctypes.windll.kernel32.GetConsoleMode(_handle(stream), ctypes.byref(mode)) else None
