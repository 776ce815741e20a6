"""Usage: caseless_fs.py FOLDER MOUNT_POINT

Shows a folder by FUSE as macOS would: a name keeps its spelling, and is found in any letter case or Unicode form.
"""

# ruff: noqa: PTH101, PTH102, PTH104, PTH106, PTH108, PTH115, PTH208, PTH211

import os
import sys
import unicodedata

import mfusepy

FIELDS = ("st_mode", "st_ino", "st_nlink", "st_uid", "st_gid", "st_size")


def folded(name):
    return unicodedata.normalize("NFD", name).casefold()


class Caseless(mfusepy.Operations):
    use_ns = True

    def __init__(self, folder):
        self.folder = folder

    def real(self, path):
        real = self.folder
        for name in filter(None, path.split("/")):
            real += "/" + next((each for each in os.listdir(real) if folded(each) == folded(name)), name)
        return real

    def init_with_config(self, _, config):
        config.use_ino = config.hard_remove = 1
        config.entry_timeout = config.attr_timeout = config.negative_timeout = 0

    def getattr(self, path, fh=None):
        status = os.lstat(self.real(path))
        times = {f"st_{kind}time": getattr(status, f"st_{kind}time_ns") for kind in "amc"}
        return times | {field: getattr(status, field) for field in FIELDS}

    def readdir(self, path, fh):
        return [(name, self.getattr(f"{path}/{name}"), 0) for name in os.listdir(self.real(path))]

    def rename(self, old, new):
        source, target = self.real(old), self.real(new)
        spelled = f"{target.rpartition('/')[0]}/{new.rpartition('/')[2]}"
        os.rename(source, spelled if source == target else target)

    def mkdir(self, path, mode):
        os.mkdir(self.real(path), mode)

    def rmdir(self, path):
        os.rmdir(self.real(path))

    def unlink(self, path):
        os.unlink(self.real(path))

    def symlink(self, path, target):
        os.symlink(target, self.real(path))

    def readlink(self, path):
        return os.readlink(self.real(path))

    def chmod(self, path, mode):
        os.chmod(self.real(path), mode)

    def truncate(self, path, length, fh=None):
        os.truncate(self.real(path), length)

    def create(self, path, mode, fi=None):
        return os.open(self.real(path), os.O_RDWR | os.O_CREAT | os.O_EXCL, mode)

    def open(self, path, flags):
        return os.open(self.real(path), flags)

    def read(self, path, size, offset, fh):
        return os.pread(fh, size, offset)

    def write(self, path, data, offset, fh):
        return os.pwrite(fh, data, offset)

    def release(self, path, fh):
        os.close(fh)


if __name__ == "__main__":
    mfusepy.FUSE(Caseless(sys.argv[1]), sys.argv[2], foreground=True, nothreads=True)
