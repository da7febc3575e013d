"""Reading the state of 50 repositories beside one `git status` in each, and a session's start.

Run: python -m benchmarks.repositories
"""

import datetime
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.measure import VAULTKIT, commit_all, private_home, run, side_by_side, target
from vaultkit.content.memory.claude.locate import slug
from vaultkit.core.base.cache import cache_path
from vaultkit.core.context import Context
from vaultkit.front.cli.progress import progress_bar
from vaultkit.services.work.repositories import known_repositories, read_repositories

REPOSITORIES = 50
FILES = 500
ROUNDS = 15


def build(home: Path) -> list[Path]:
    """Make accepted projects with remotes. One in ten is unpushed, and one in ten uncommitted."""
    (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
    for folder in (home / "seed", home / "vault"):
        folder.mkdir()
    for number in range(FILES):
        file = home / f"seed/package{number % 25}/module{number}.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"VALUE = {number}\n")
    commit_all(home / "seed")
    folders = [home / f"project-{number}" for number in range(REPOSITORIES)]
    for number, folder in enumerate(folders):
        run(["git", "clone", "--bare", home / "seed", f"{folder}.git"])
        run(["git", "clone", f"{folder}.git", folder])
        memory = home / ".claude/projects" / slug(folder) / "memory"
        memory.mkdir(parents=True)
        (memory / "port.md").write_text(f"It listens on port {8000 + number}.\n")
        if number % 10 == 1:
            run(["git", "commit", "--allow-empty", "-m", "Work"], cwd=folder)
        if number % 10 == 2:
            (folder / "draft.py").write_text("pass\n")
    (home / "vault/Index.md").write_text("# Index\n")
    commit_all(home / "vault")
    run(["git", "clone", "--bare", home / "vault", home / "vault.git"])
    run(["git", "remote", "add", "origin", home / "vault.git"], cwd=home / "vault")
    run([*VAULTKIT, "init", home / "vault", "--all-memory", "--auto-sync"], cwd=home)
    run([*VAULTKIT, "sync"], cwd=home, codes=(0, 3))
    return folders


def read_all(vault: Path) -> None:
    """Find and read the repositories, as `sync` and `overview` do, and print the time it took."""
    os.chdir(vault)
    context, started = Context.load(vault), time.perf_counter()
    with progress_bar("repositories") as progress:
        read = read_repositories(known_repositories(context), progress)
    took = time.perf_counter() - started
    work = [one for repository in read for one in repository.work]
    assert len(work) == REPOSITORIES
    assert sum(one.unpushed + one.uncommitted for one in work) == REPOSITORIES // 5
    print(took)


def reading(home: Path, folders: list[Path]) -> list[bool]:
    def git_status() -> float:
        started = time.perf_counter()
        for folder in folders:
            subprocess.run(["git", "status"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    def vaultkit(moved: int) -> float:
        for folder in folders[:moved]:  # what a commit or a fetch there does to the cache
            cache_path(folder, "unpushed").unlink(missing_ok=True)
        command = [sys.executable, "-m", "benchmarks.repositories", home / "vault"]
        return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    cases = {"git status in each": git_status}
    cases |= {f"branches moved in {n}": partial(vaultkit, n) for n in (0, 5, REPOSITORIES)}
    rounds = [[case() for case in cases.values()] for _ in range(ROUNDS)]
    times = dict(zip(cases, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    for name, took in times.items():
        print(f"  {name:<34}{took:6.2f} s wall")
    peer = times.pop("git status in each")
    return [target(f"reading / git status, {name}", t / peer, 1.5) for name, t in times.items()]


def starting(home: Path, folders: list[Path]) -> list[bool]:
    """Time the hook with and without another machine's work, and trace one that has to pull."""
    machines, event = home / "vault/.vaultkit/machines", json.dumps({"cwd": str(folders[1])})
    record = json.loads((machines / "bench.json").read_text())
    start = partial(run, [*VAULTKIT, "hook", "session-start"], stdin=event.encode())

    def with_other(work: list[object]):
        (machines / "other.json").write_text(json.dumps(record | {"work": work}))
        return start()

    cases = {"start": partial(with_other, []), "with work": partial(with_other, record["work"])}
    cases["with work"]()
    without, with_work = side_by_side(cases, ROUNDS).values()
    (home / "vault/.git/vaultkit/fetched").unlink()
    start(env={"GIT_TRACE": str(trace := home / "trace")})
    ended = f"{datetime.datetime.now():%H:%M:%S.%f}"
    while any(home.glob(".local/state/vaultkit/vaults/*/started-sync.json")):
        time.sleep(0.1)
    reads = [line.split()[0] for line in trace.read_text().splitlines() if "=v2" in line]
    assert len(reads) == REPOSITORIES  # by the sync that goes on in the background
    return [
        target("a start with the other machine's work / without", with_work.cpu / without.cpu, 1.1),
        target("repositories read during a start that pulls", sum(t < ended for t in reads), 0),
    ]


def main() -> int:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home = Path(scratch).resolve()
        os.environ.update(private_home(home), PYTHONDONTWRITEBYTECODE="")
        folders = build(home)
        return 0 if all(reading(home, folders) + starting(home, folders)) else 1


if __name__ == "__main__":
    sys.exit(read_all(Path(sys.argv[1])) if sys.argv[1:] else main())
