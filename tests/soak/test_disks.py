"""A small real file system, full or read-only. It needs Linux's user namespaces."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.soak.size import IS_LONG
from tests.support import PROJECT, make_computer, snapshot

UNSHARE = ["unshare", "--map-root-user", "--mount"]


def mount(folder, options):
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "vault", folder], check=True)


def computer_on_a_small_disk(base):
    (disk := base / "home/user/vault").mkdir()
    mount(disk, "size=50m")
    return make_computer(base, "desk", "user")


def fill_up(base):
    desk, codes = computer_on_a_small_disk(base), set()
    desk.write({"Index.md": desk.read("Index.md") + "unfinished\n"})
    for pages in range(45) if IS_LONG else (0, 6, 14, 22):
        with (filler := desk.root / ".git/filler").open("wb", buffering=0) as file:
            file.write(bytes(50 * 2**20))  # a short write: it takes all that is left
            file.truncate(file.tell() - pages * 4096)
        before = snapshot(desk.root)
        ran = desk.cli("update", f"With {pages} left", "--body", "Text")
        codes.add(ran.code)
        assert ran.code == 0 or "free s" in ran.err.lower(), ran.err
        assert ran.code != 2 or snapshot(desk.root) == before
        assert desk.read("Index.md").endswith("unfinished\n")
        filler.unlink()
        result = desk.do("sync")
        assert result.finished, result.warnings
        assert desk.pushed("Index.md").count(f"-with-{pages}-left]]") == (ran.code != 2)
        assert desk.git("status", "--porcelain") == " M Index.md"
        assert desk.git("fsck", "--no-dangling") == ""
    assert {2, 3} <= codes <= {0, 2, 3}


def read_only(base):
    desk = computer_on_a_small_disk(base)
    desk.commit({"05-Sessions/2026-02-01-loose.md": "x\n"})
    mount(desk.root, "remount,ro")
    for command in (["update", "T", "--body", "b"], ["link"], ["init"]):
        ran = desk.cli(*command)
        assert (ran.code, "read-only" in ran.err.lower()) == (2, True), ran.err
    ran = desk.cli("sync")
    assert (ran.code, "read-only" in ran.err.lower()) == (3, True), ran.err
    codes = [desk.cli(*command).code for command in (["check"], ["status"], ["search", "topic"])]
    assert codes == [1, 0, 0]


@pytest.mark.parametrize("story", ["fill_up", "read_only"])
def test_on_a_real_mount(tmp_path, story):
    if sys.platform != "linux" or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("this system does not let a process mount a file system of its own")
    command = [*UNSHARE, sys.executable, "-m", "tests.soak.test_disks", story, tmp_path]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
