"""A FUSE file system that names files as a Mac's does. Usage: `folding_fs.py STORE MOUNT_POINT`.

It passes every call on to the folder STORE. A name matches in any letter case and Unicode form,
and keeps the spelling that it was made with. Two more things stand in for macOS:

- Git is shown every name composed (NFC). Git for macOS does that itself, and Linux's cannot.
- A file with the sticky bit is a cloud file that is not downloaded: reading it gives EDEADLK.
"""

# It works on plain strings, since pathlib would double the time of every call.
# ruff: noqa: PTH101, PTH102, PTH104, PTH106, PTH108, PTH115, PTH208, PTH211

import errno
import os
import stat
import sys
import time
import unicodedata
from functools import cache
from pathlib import Path

import mfusepy

_STAT_FIELDS = ("st_ino", "st_mode", "st_nlink", "st_uid", "st_gid", "st_size")
_TIMES = ("st_atime", "st_mtime", "st_ctime")
_SPACE_FIELDS = ("f_bsize", "f_frsize", "f_blocks", "f_bfree", "f_bavail", "f_namemax")


@cache
def fold(name):
    return unicodedata.normalize("NFC", name).casefold()


def caller_is_git():
    _, _, process = mfusepy.fuse_get_context()
    return Path(f"/proc/{process}/comm").read_text().strip() == "git"


class FoldingFileSystem(mfusepy.Operations):
    use_ns = True

    def __init__(self, store):
        self.top = f"{store}/files"
        self.deleted = f"{store}/deleted"
        Path(self.top).mkdir()
        Path(self.deleted).mkdir()

    def real(self, path):
        """Return where `path` is in the store, or where it would be made."""
        if path == "/":
            return self.top
        folder, _, name = path.rpartition("/")
        if name.startswith(".fuse_hidden"):
            # FUSE renames an open file in place of deleting it. It must not show in its folder.
            return f"{self.deleted}/{name}"
        if os.path.lexists(self.top + path):
            return self.top + path
        folder = self.real(folder or "/")
        wanted = fold(name)
        spelling = next((found for found in os.listdir(folder) if fold(found) == wanted), name)
        return f"{folder}/{spelling}"

    def getattr(self, path, fh=None):
        found = os.lstat(self.real(path))
        fields = {name: getattr(found, name) for name in _STAT_FIELDS}
        return fields | {name: getattr(found, f"{name}_ns") for name in _TIMES}

    def readdir(self, path, fh):
        for entry in os.scandir(self.real(path)):
            name = entry.name
            if not name.isascii() and caller_is_git():
                name = unicodedata.normalize("NFC", name)
            found = entry.stat(follow_symlinks=False)
            yield name, {"st_ino": found.st_ino, "st_mode": found.st_mode}, 0

    def rename(self, old, new):
        source, target = self.real(old), self.real(new)
        if source == target:  # only the spelling changes
            target = f"{target.rpartition('/')[0]}/{new.rpartition('/')[2]}"
        os.rename(source, target)

    def create(self, path, mode, flags):
        return os.open(self.real(path), flags | os.O_CREAT, mode)

    def open(self, path, flags):
        try:
            return os.open(self.real(path), flags)
        except FileNotFoundError as error:
            # It was deleted under another spelling. This makes the kernel look the name up again.
            raise mfusepy.FuseOSError(errno.ESTALE) from error

    def read(self, path, size, offset, fh):
        if os.fstat(fh).st_mode & stat.S_ISVTX:
            raise mfusepy.FuseOSError(errno.EDEADLK)
        return os.pread(fh, size, offset)

    def write(self, path, data, offset, fh):
        return os.pwrite(fh, data, offset)

    def release(self, path, fh):
        os.close(fh)

    def truncate(self, path, length, fh=None):
        os.truncate(self.real(path), length)

    def mkdir(self, path, mode):
        os.mkdir(self.real(path), mode)

    def mknod(self, path, mode, dev):
        os.mknod(self.real(path), mode, dev)

    def rmdir(self, path):
        os.rmdir(self.real(path))

    def unlink(self, path):
        os.unlink(self.real(path))

    def link(self, target, source):
        os.link(self.real(source), self.real(target))

    def symlink(self, target, source):
        os.symlink(source, self.real(target))

    def readlink(self, path):
        return os.readlink(self.real(path))

    def chmod(self, path, mode):
        os.chmod(self.real(path), mode)

    def chown(self, path, uid, gid):
        os.lchown(self.real(path), uid, gid)

    def utimens(self, path, times=None):
        """Set the times. The kernel sends 'now' and 'leave it' as special counts of nanoseconds."""
        real = self.real(path)
        before = os.lstat(real)
        special = {2**30 - 1: time.time_ns(), 2**30 - 2: before.st_mtime_ns}
        accessed, modified = (special.get(value, value) for value in times)
        os.utime(real, ns=(accessed, modified), follow_symlinks=False)

    def statfs(self, path):
        space = os.statvfs(self.top)
        return {name: getattr(space, name) for name in _SPACE_FIELDS}


if __name__ == "__main__":
    os.umask(0)  # the kernel has applied the caller's
    mfusepy.FUSE(
        FoldingFileSystem(sys.argv[1]),
        sys.argv[2],
        foreground=True,
        nothreads=True,
        use_ino=True,
        # One file has many names, so the kernel may keep a name, but never what it knows of it.
        entry_timeout=60,
        attr_timeout=0,
    )
