"""Files on Windows. `posix/files.py` has the same names, and says what they do."""

import errno
import os
import re
import shutil
import stat
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

if sys.platform != "win32":
    raise ImportError("Only for Windows")

import msvcrt

import win32api
import win32con
import win32file
import win32security
import winerror

from . import handles
from .errors import os_errors

CLOCK_LAG_SECONDS = 0.02

lstat = handles.lstat
fstat = handles.fstat

# A virus scanner or an indexer opens each new file for a moment.
_RENAME_PAUSES = (0.01, 0.05, 0.1, 0.3, 0.5)
_NO_SYMLINKS = "This user may not make symlinks here. Developer Mode in Windows' settings allows them"
_FSCTL_SET_REPARSE_POINT = 0x900A4
_SYSTEM, _ADMINISTRATORS = "SY", "BA"
_DACL = win32security.DACL_SECURITY_INFORMATION


class Folder:
    """Windows has no `dir_fd`. So this is a real path, and each use checks that no link has come into it."""

    def __init__(self, path: str) -> None:
        self._path = path

    @classmethod
    def at(cls, path: Path | str, *, listable: bool = True) -> "Folder":
        with handles.opened(path, handles.READ_ATTRIBUTES, follow=True) as descriptor:
            if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
                raise NotADirectoryError(errno.ENOTDIR, "It is not a folder", str(path))
            return cls(handles.final_path(descriptor))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Nothing stays open, because that would keep other programs from renaming the folders above."""

    def open(self, path: str, *, listable: bool = False) -> "Folder":
        folder = self
        for name in filter(None, path.split("/")):
            folder = Folder(folder._inner(name))
            if handles.link_mode(folder._path) or not os.path.isdir(folder._path):  # noqa: PTH112
                raise NotADirectoryError(errno.ENOTDIR, "It is not a folder", path)
        return folder

    def open_unchecked(self, path: str) -> "Folder":
        return Folder(self._inner(path))

    def _inner(self, path: str) -> str:
        if re.search(r"[\\:]", path):
            raise OSError(errno.EINVAL, "Windows allows no such name", path)
        return self._path + "\\" + path.replace("/", "\\")

    @contextmanager
    def _held(self) -> Iterator[None]:
        """Meanwhile no program can swap this folder, or one above it, for a link."""
        share = handles.SHARE_ALL & ~win32con.FILE_SHARE_DELETE
        with handles.opened(self._inner(""), win32con.GENERIC_READ, follow=True, share=share) as descriptor:
            _check_place(descriptor, self._path)
            yield

    def status(self) -> os.stat_result:
        return lstat(self._inner("") if self._path.endswith(":") else self._path)

    def lstat(self, name: str) -> os.stat_result:
        return lstat(self._inner(name))

    def can_list(self, path: str) -> bool:
        with suppress(OSError), os.scandir(self._inner(path)):
            return True
        return False

    def names(self) -> list[str]:
        return os.listdir(self._inner(""))  # noqa: PTH208

    def entries(self) -> dict[str, bool]:
        with os.scandir(self._inner("")) as listing:
            return {entry.name: entry.is_dir(follow_symlinks=False) and not is_link(entry.path) for entry in listing}

    def read_link(self, name: str) -> bytes:
        return os.fsencode(os.readlink(self._inner(name)))  # noqa: PTH115

    def open_file(self, name: str) -> int:
        path = self._inner(name)
        if handles.link_mode(path):
            raise OSError(errno.ELOOP, "It is a link", name)
        try:
            return _open_readable(path)
        except FileNotFoundError:
            raise
        except OSError as error:  # Most of Windows' errors become EINVAL, which callers take for "no file is there".
            raise PermissionError(errno.EACCES, error.strerror, name) from error

    def create(self, name: str, mode: int) -> int:
        with self._held():
            if os.path.lexists(self._inner(name)):  # O_EXCL would follow a link that leads nowhere.
                raise FileExistsError(errno.EEXIST, "It exists", name)
            return os.open(self._inner(name), os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_BINARY, mode)

    def make_link(self, name: str, target: bytes, mode: int) -> None:
        with self._held():
            _make_link(self._inner(name), os.fsdecode(target), mode)

    def make_folder(self, name: str, mode: int) -> None:
        # With the mode 0o700 Python would set a private access list, which files keep when they are moved out.
        with self._held():
            os.mkdir(self._inner(name))  # noqa: PTH102

    def rename(self, name: str, folder: "Folder", new_name: str) -> None:
        with self._held(), folder._held():
            source, target = self._inner(name), folder._inner(new_name)
            for pause in _RENAME_PAUSES:
                with suppress(PermissionError):
                    return os.rename(source, target)  # noqa: PTH104
                time.sleep(pause)
            return os.rename(source, target)  # noqa: PTH104

    def publish(self, draft: str, name: str) -> None:
        self.rename(draft, self, name)

    def remove_file(self, name: str) -> None:
        with self._held():
            _unlink(self._inner(name))

    def remove_folder(self, name: str) -> None:
        with self._held():
            self.open(name)  # rmdir would remove a junction too.
            os.rmdir(self._inner(name))  # noqa: PTH106

    def remove_tree(self, name: str) -> None:
        with suppress(OSError):
            self._remove(name)

    def _remove(self, name: str) -> None:
        """It goes on past a file that is in use, and raises the first error at the end."""
        if not stat.S_ISDIR(self.lstat(name).st_mode):
            return self.remove_file(name)
        inner, errors = self.open(name), []
        for each in inner.names():
            try:
                with suppress(FileNotFoundError):
                    inner._remove(each)
            except OSError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        os.chmod(inner._path, stat.S_IWRITE)  # noqa: PTH101
        return self.remove_folder(name)

    def set_mode(self, mode: int) -> None:
        """A folder has none."""

    def copy_owner(self, name: str, descriptor: int) -> None:
        """Here that is the access list, and whether the file is hidden."""
        original, copy = self._inner(name), handles.final_path(descriptor)
        with os_errors(name):
            if os.lstat(original).st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN:
                win32file.SetFileAttributesW(copy, stat.FILE_ATTRIBUTE_HIDDEN | stat.FILE_ATTRIBUTE_ARCHIVE)
            win32security.SetFileSecurity(copy, _DACL, win32security.GetFileSecurity(original, _DACL))

    def grant_owner(self, permissions: int) -> None:
        """A folder has no such permissions."""


def _open_readable(path: str) -> int:
    """It follows other reparse points than links, and reads a byte, so that OneDrive fetches the file or fails now."""
    with handles.opened(path, win32con.GENERIC_READ, follow=True) as descriptor:
        _check_place(descriptor, path)
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.read(descriptor, 1)
            os.lseek(descriptor, 0, os.SEEK_SET)
        return os.dup(descriptor)


def _check_place(descriptor: int, path: str) -> None:
    found, expected = (os.path.normcase(each).rstrip(". ") for each in (handles.final_path(descriptor), path))
    if found != expected:
        raise OSError(errno.ELOOP, "A link on the way leads elsewhere", path)


def _unlink(path: str) -> None:
    try:
        os.unlink(path)  # noqa: PTH108
    except PermissionError:
        if is_link(path):
            raise
        os.chmod(path, stat.S_IWRITE)  # noqa: PTH101 (git's objects are read-only)
        os.unlink(path)  # noqa: PTH108


def _make_link(path: str, target: str, mode: int) -> None:
    if mode == handles.JUNCTION:
        return _make_junction(path, target)
    try:
        os.symlink(target, path, target_is_directory=mode != handles.FILE_LINK)  # noqa: PTH211
    except OSError as error:
        if error.winerror != winerror.ERROR_PRIVILEGE_NOT_HELD:
            raise
    if not os.path.lexists(path):
        raise OSError(errno.ENOTSUP, _NO_SYMLINKS, path)
    return None


def _make_junction(path: str, target: str) -> None:
    """Any user may make one. Neither Python nor pywin32 has a public call for it."""
    shown = target.removeprefix("\\\\?\\")
    substitute, printed = (name.encode("utf-16-le", "surrogatepass") for name in (f"\\??\\{shown}", shown))
    names = struct.pack("<4H", 0, len(substitute), len(substitute) + 2, len(printed))
    names += substitute + b"\0\0" + printed + b"\0\0"
    request = struct.pack("<IHH", stat.IO_REPARSE_TAG_MOUNT_POINT, len(names), 0) + names
    os.mkdir(path)  # noqa: PTH102
    try:
        with handles.opened(path, win32con.GENERIC_WRITE, follow=False) as descriptor, os_errors(path):
            win32file.DeviceIoControl(msvcrt.get_osfhandle(descriptor), _FSCTL_SET_REPARSE_POINT, request, 0)
    except OSError:
        os.rmdir(path)  # noqa: PTH106
        raise


def open_to_read(path: Path) -> int:
    return handles.open_descriptor(path, win32con.GENERIC_READ, follow=True)


def set_mode(descriptor: int, mode: int) -> None:
    """All that counts is whether the owner may write."""
    os.chmod(handles.final_path(descriptor), mode)  # noqa: PTH101


def is_in_use(error: OSError) -> bool:
    """A locked range, and a folder with an open file in it, give only "access denied"."""
    return isinstance(error, PermissionError)


def birth_time_ns(path: Path) -> int | None:
    status = os.lstat(path)
    return getattr(status, "st_birthtime_ns", status.st_ctime_ns)


def sync(path: Path) -> None:
    """A folder cannot be synced. NTFS logs its names, and writes that log when a file is synced."""
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        return
    if not mode & stat.S_IWRITE:  # A sync needs the right to write.
        path.chmod(stat.S_IWRITE)
    with handles.opened(path, win32con.GENERIC_WRITE, follow=True) as descriptor, os_errors(path):
        win32file.FlushFileBuffers(msvcrt.get_osfhandle(descriptor))


def is_link(path: Path | str) -> bool:
    with suppress(OSError, ValueError):
        return handles.link_mode(path) is not None
    return False


def link_target(path: Path | str) -> str:
    target = os.readlink(path)  # noqa: PTH115
    return re.sub(r"^\\\\\?\\(?=.:)|(?<=^\\\\)\?\\UNC\\", "", target)


def link_or_copy(path: Path | str, target: Path | str) -> None:
    """A folder gets a junction where it can, since a symlink needs a privilege."""
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, "It exists", str(path))
    if not Path(target).is_dir():
        shutil.copy2(target, path)
    elif str(target).startswith("\\\\") or not _made_junction(str(path), str(target)):  # None can lead to a share.
        shutil.copytree(target, path, ignore=_links_in)


def _made_junction(path: str, target: str) -> bool:
    with suppress(OSError):
        _make_junction(path, target)
        return True
    return False


def _links_in(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if is_link(Path(folder, name))]


def remove_tree(path: Path) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        Folder.at(path.parent)._remove(path.name)


def make_private(folder: Path) -> bool:
    """What is in the folder inherits its access list."""
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(OSError), os_errors(folder):  # FAT has no access lists.
        token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
        user = win32security.GetTokenInformation(token, win32security.TokenUser)[0]
        security = win32security.GetFileSecurity(str(folder), win32security.OWNER_SECURITY_INFORMATION | _DACL)
        # What an administrator makes belongs to that group.
        owners = (user, win32security.GetTokenInformation(token, win32security.TokenOwner))
        if security.GetSecurityDescriptorOwner() not in owners:
            return False
        if not security.GetSecurityDescriptorControl()[0] & win32security.SE_DACL_PROTECTED:
            _allow_only(folder, [win32security.ConvertSidToStringSid(user), _SYSTEM, _ADMINISTRATORS])
        return True
    return False


def _allow_only(folder: Path, accounts: list[str]) -> None:
    text = "D:P" + "".join(f"(A;OICI;FA;;;{account})" for account in accounts)
    security = win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(text, win32security.SDDL_REVISION_1)
    parts, access = _DACL | win32security.PROTECTED_DACL_SECURITY_INFORMATION, security.GetSecurityDescriptorDacl()
    win32security.SetNamedSecurityInfo(str(folder), win32security.SE_FILE_OBJECT, parts, None, None, access, None)
