import datetime
import sys

from tests.support import git, write

TODAY = datetime.date.today()
FIELDS = {
    "agent": "claude",
    "status": "Tax is fixed",
    "next": "Add a refund test",
    "blockers": "Waiting for a sandbox account",
    "ran": ["pytest -q"],
    "verified": "41 tests pass",
}
OPTIONS = ["--agent=claude", "--status=Fixed", "--next=Ship", "--blockers=none", "--ran=make"]
# Runs the real command, and kills it just before its Nth change to a file outside the cache.
_KILLER = """
import os, signal, sys
from vaultkit.front.cli.main import main
left, home = int(sys.argv.pop(1)), os.environ["HOME"]
def count(event, args):
    global left
    writes = event in ("os.link", "os.rename", "os.remove") or event == "open" and args[1] == "x"
    if writes and str(args[0]).startswith(home) and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
main()
"""


def killed_at(step, *args):
    return [sys.executable, "-c", _KILLER, str(step), *map(str, args)]


def days_ago(days):
    return TODAY - datetime.timedelta(days)


def make_project(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    commit(folder, {"README.md": f"# {folder.name}\n"}, "Start")
    return folder


def commit(folder, files, message="Work"):
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def hand_off(vault, task="Fix checkout", **changes):
    return vault.handoff(task, **{**FIELDS, **changes})


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())
