"""`overview` beside a warm `check`, and with ten times the projects.

Run: python -m benchmarks.overview
"""

import datetime
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.brief import write_handoff
from benchmarks.measure import VAULTKIT, Cost, commit_all, private_home, run, side_by_side, target
from vaultkit.content.memory.claude.locate import slug
from vaultkit.core.index.link_index import SETTLE_NANOSECONDS

HANDOFFS_EACH = 100
FACTS_EACH = 10


def add_project(home: Path, name: str) -> None:
    """Make a repository with mirrored memory, and a handoff every third day for 300 days."""
    folder, remote = home / name, f"git@example.invalid:acme/{name}.git"
    folder.mkdir()
    (folder / "importer.py").write_text("def read_rows():\n    return []\n")
    commit_all(folder)
    run(["git", "remote", "add", "origin", remote], cwd=folder)
    memory = home / ".claude" / "projects" / slug(folder) / "memory"
    memory.mkdir(parents=True)
    facts = [f"fact_{number}.md" for number in range(FACTS_EACH)]
    for fact in facts:
        (memory / fact).write_text(f"Rule {fact} of {name}: `importer.py` reads each row once.\n")
    (memory / "MEMORY.md").write_text("".join(f"- [{fact}]({fact})\n" for fact in facts))
    for number in range(HANDOFFS_EACH):
        written = datetime.datetime.now().astimezone() - datetime.timedelta(days=3 * number)
        write_handoff(home / "vault/Continuity", name, f"Task {number} of {name}", written)


def estate(home: Path, projects: int) -> dict[str, Callable[[], Cost]]:
    """Build a vault with this many projects, and return its two commands with warm caches."""
    env = private_home(home)
    (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
    (home / "vault/Continuity/05_handoffs").mkdir(parents=True)
    (home / "vault/Index.md").write_text("# Index\n")
    for number in range(projects):
        add_project(home, f"project-{number}")
    commit_all(home / "vault")
    run([*VAULTKIT, "init", home / "vault", "--all-memory"], env=env)
    run([*VAULTKIT, "sync"], env=env, cwd=home)
    time.sleep(SETTLE_NANOSECONDS / 1e9)  # the cache does not trust a file that was just written
    cases: dict[str, Callable[[], Cost]] = {}
    for name, codes in (("overview", (0,)), ("check", (0, 1))):
        case = partial(run, [*VAULTKIT, name], env=env, cwd=home, codes=codes)
        for _ in range(3):  # a first run reads only as many handoffs as its time allows
            case()
        cases[f"{name}, {projects} projects"] = case
    return cases


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        base = Path(scratch).resolve()
        cases = estate(base / "few", 5) | estate(base / "many", 50)
        few, _, many, check = side_by_side(cases, rounds=7).values()
    met = [
        target("overview / warm check, 50 projects and 5,000 handoffs", many.wall / check.wall, 1),
        target("overview with 50 projects / with 5", many.wall / few.wall, 12),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
