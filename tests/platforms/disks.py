"""Mounts the disks of other platforms on Linux, for `pytest --disk`."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

# Git for macOS composes its arguments. Few hold anything but ASCII, and the rest skip Python.
# To dash, no byte outside ASCII is printable.
_MAC_GIT = """\
#!/bin/dash
export GIT_CONFIG_SYSTEM={settings}
unset GIT_CONFIG_NOSYSTEM
case "$*" in
*[![:print:][:space:]]*) exec {python} -I -S -c '
import os, sys, unicodedata
os.execv(sys.argv[1], [unicodedata.normalize("NFC", word) for word in sys.argv[1:]])
' {git} "$@";;
esac
exec {git} "$@"
"""


class CannotMount(Exception):
    """This machine lacks a program or a permission that the disk needs."""


def _run(*command):
    if not shutil.which(command[0]):
        raise CannotMount(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise CannotMount(f"{command[0]} said: {done.stderr.strip()}")
    return done.stdout.strip()


@contextmanager
def exfat(scratch, mount_point):
    """Mount real exFAT, which ignores letter case and has no links or file modes. Needs root."""
    image = scratch / "exfat.img"
    with image.open("wb") as file:
        file.truncate(2**31)  # sparse
    _run("mkfs.exfat", "--cluster-size=4K", image)
    device = _run("losetup", "--find", "--show", image)
    try:
        _run("mount.exfat-fuse", device, mount_point)
        try:
            yield
        finally:
            _run("umount", "--lazy", mount_point)
    finally:
        _run("losetup", "--detach", device)


@contextmanager
def mac(scratch, mount_point):
    """Mount `folding_fs.py`, and put a git on PATH that treats Unicode as git for macOS does."""
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        raise CannotMount("/dev/fuse is missing, or closed to this user")
    _run("fusermount3", "--version")
    log = scratch / "folding_fs.log"
    script = Path(__file__).with_name("folding_fs.py")
    with log.open("w") as output:
        server = subprocess.Popen([sys.executable, script, scratch, mount_point], stderr=output)
    while not mount_point.is_mount():
        if server.poll() is not None:
            # A crash of the script is a failure of the tests, and no limit of the machine.
            is_refusal = log.read_text().startswith("fuse")
            raise (CannotMount if is_refusal else RuntimeError)(log.read_text().splitlines()[0])
        time.sleep(0.05)
    path = os.environ["PATH"]
    os.environ["PATH"] = f"{_write_mac_git(scratch / 'bin')}{os.pathsep}{path}"
    try:
        yield
    finally:
        os.environ["PATH"] = path
        server.terminate()  # FUSE unmounts on this signal
        server.wait()


def _write_mac_git(folder):
    folder.mkdir()
    settings = folder / "gitconfig"
    settings.write_text("[core]\nprecomposeunicode = true\n")
    script = _MAC_GIT.format(
        settings=shlex.quote(str(settings)),
        python=shlex.quote(sys.executable),
        git=shlex.quote(shutil.which("git")),
    )
    (folder / "git").write_text(script)
    (folder / "git").chmod(0o755)
    return folder


DISKS = {"exfat": exfat, "mac": mac}
