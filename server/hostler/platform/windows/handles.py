"""Opens files and reads their status on Windows, with the meaning that the fields have on Linux."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

if sys.platform != "win32":
    raise ImportError("Only for Windows")

import msvcrt

import win32con
import win32file

from .errors import os_errors

SHARE_ALL = win32con.FILE_SHARE_READ | win32con.FILE_SHARE_WRITE | win32con.FILE_SHARE_DELETE
READ_ATTRIBUTES = 0x80
# Windows has three kinds of link, and no permissions on any. So these bits keep the kind in a snapshot.
FILE_LINK = stat.S_IFLNK | 0o666
FOLDER_LINK = stat.S_IFLNK | 0o777
JUNCTION = FOLDER_LINK | stat.S_ISVTX

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def open_descriptor(path: Path | str, access: int, *, follow: bool, share: int = SHARE_ALL) -> int:
    """Unlike `os.open`, it opens folders too, and lets other programs rename or delete the file meanwhile."""
    flags = win32con.FILE_FLAG_BACKUP_SEMANTICS | (0 if follow else win32file.FILE_FLAG_OPEN_REPARSE_POINT)
    with os_errors(path):
        handle = win32file.CreateFile(str(path), access, share, None, win32con.OPEN_EXISTING, flags, None)
    return msvcrt.open_osfhandle(int(handle.Detach()), os.O_NOINHERIT)


@contextmanager
def opened(path: Path | str, access: int, *, follow: bool, share: int = SHARE_ALL) -> Iterator[int]:
    descriptor = open_descriptor(path, access, follow=follow, share=share)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def final_path(descriptor: int) -> str:
    r"""It starts with `\\?\`, so it may be of any length, and names such as `nul` or `a.` mean themselves."""
    with os_errors():
        return win32file.GetFinalPathNameByHandle(msvcrt.get_osfhandle(descriptor), 0).rstrip("\\")


def fstat(descriptor: int) -> os.stat_result:
    status = os.fstat(descriptor)
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        return status
    with os_errors():
        times = win32file.GetFileInformationByHandleEx(msvcrt.get_osfhandle(descriptor), win32file.FileBasicInfo)
    return _as_on_linux(status, (times["ChangeTime"] - _EPOCH) // timedelta(microseconds=1) * 1000)


def lstat(path: Path | str) -> os.stat_result:
    try:
        with opened(path, READ_ATTRIBUTES, follow=False) as descriptor:
            status = fstat(descriptor)
    except PermissionError:  # Python then reads the folder's entry.
        status = _as_on_linux(os.lstat(path), 0)
    if status.st_file_attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT and (mode := link_mode(path)):
        return _with(status, mode, len(os.fsencode(os.readlink(path))), status.st_ctime_ns)  # noqa: PTH115
    return status


def link_mode(path: Path | str) -> int | None:
    """None if it is no link. Other reparse points, such as OneDrive's, stand for their own content."""
    status = os.lstat(path)
    if status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return JUNCTION
    if status.st_reparse_tag == stat.IO_REPARSE_TAG_SYMLINK:
        return FOLDER_LINK if status.st_file_attributes & stat.FILE_ATTRIBUTE_DIRECTORY else FILE_LINK
    return None


def _as_on_linux(status: os.stat_result, changed_ns: int) -> os.stat_result:
    """Python gives the time of creation as `st_ctime`, and guesses an executable bit from a file's name."""
    is_folder = stat.S_ISDIR(status.st_mode)
    if changed_ns <= 0:
        # FAT keeps no time of change, and leaves a folder's other times alone when an entry comes or goes.
        changed_ns = time.time_ns() if is_folder else max(status.st_ctime_ns, status.st_mtime_ns)
    mode = stat.S_IFDIR | 0o777 if is_folder else status.st_mode & ~0o111
    return _with(status, mode, status.st_size, changed_ns)


def _with(status: os.stat_result, mode: int, size: int, changed_ns: int) -> os.stat_result:
    fields = (mode, status.st_ino, status.st_dev, status.st_nlink, 0, 0, size, 0, status.st_mtime, changed_ns / 1e9)
    more = {"st_mtime_ns": status.st_mtime_ns, "st_ctime_ns": changed_ns}
    return os.stat_result(fields, more | {"st_file_attributes": status.st_file_attributes})
