"""An idle `sync` with 2,000 facts beside one with 20, and with 50 projects beside one with 1.

Then a sync of one changed fact among 500 projects and 20,000 facts, beside 50 and 2,000. Each runs
against a local remote.

Run: python -m benchmarks.sync
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.measure import VAULTKIT, Cost, commit_all, private_home, run, side_by_side, target
from vaultkit.content.memory.claude.locate import slug

SIZES = (20, 2_000)
PROJECTS, FACTS_EACH = (1, 50), 10
ESTATES, FACTS_IN_ESTATE = (50, 500), 40
FACT = "---\nname: fact-{0}\nmetadata:\n  type: project\n---\n\n" + "Detail of fact {0}. " * 60
# Syncs, and prints how many texts went to the secret scanner.
COUNT_SCANS = """
import vaultkit
from vaultkit.core.secrets import detect
assert vaultkit.Vault().sync().finished
print(detect._scanned.cache_info().misses)
"""


def memory_of(home: Path, project: Path) -> Path:
    return home / ".claude" / "projects" / slug(project) / "memory"


def prepare(home: Path, count: int) -> dict[str, str]:
    """A mirror in use: one fact was pruned, and its index has a line that the agent's lacks."""
    env = private_home(home) | {"VAULTKIT_VAULT": str(home / "vault")}
    (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
    vault, memory = home / "vault", memory_of(home, home)
    for folder in (vault / "04-Memory/claude-memory", memory):
        folder.mkdir(parents=True)
    (vault / "Index.md").write_text("# Index\n")
    (vault / "04-Memory/claude-memory/MEMORY.md").write_text("A line from another machine.\n")
    names = [f"project_fact_{number:04}" for number in range(count + 1)]
    for name in names:
        (memory / f"{name}.md").write_text(FACT.format(name))
    entries = (f"- [{name}]({name}.md) — when it matters, in a few words\n" for name in names)
    (memory / "MEMORY.md").write_text("".join(entries), "utf-8")
    commit_all(vault)
    run(["git", "init", "--bare", "-b", "main", home / "remote.git"], env=env)
    run(["git", "remote", "add", "origin", home / "remote.git"], env=env, cwd=vault)
    prune = ["prune", names[-1], "--reason", "Old"]
    for command in (["init", "--memory", "~"], ["sync"], prune, ["sync"]):
        run([*VAULTKIT, *command], env=env)
    assert len(list(vault.glob("04-Memory/claude-memory/project_*"))) == count
    return env


def prepare_projects(home: Path, count: int, facts: int = FACTS_EACH) -> dict[str, str]:
    """A machine with auto-sync and `--all-memory`. Each project is a repository with a remote."""
    env = private_home(home) | {"VAULTKIT_VAULT": str(home / "vault")}
    (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
    projects = [home / "code" / f"project-{number}" for number in range(count)]
    for project in projects:
        run(["git", "init", project], env=env)
        url = f"git@example.invalid:bench/{project.name}.git"
        run(["git", "remote", "add", "origin", url], env=env, cwd=project)
        run(["git", "commit", "--allow-empty", "-m", project.name], env=env, cwd=project)
        memory = memory_of(home, project)
        memory.mkdir(parents=True)
        names = [f"project_fact_{number}" for number in range(facts)]
        for name in names:
            (memory / f"{name}.md").write_text(FACT.format(f"{project.name}-{name}"))
        (memory / "MEMORY.md").write_text("".join(f"- [{n}]({n}.md)\n" for n in names))
    opened = {"projects": {str(project): {} for project in projects}}
    (home / ".claude" / ".claude.json").write_text(json.dumps(opened))
    run(["git", "init", "--bare", "-b", "main", home / "remote.git"], env=env)
    run(["git", "clone", home / "remote.git", home / "vault"], env=env)
    for command in (["init", "--all-memory", "--auto-sync"], ["sync"], ["sync"]):
        run([*VAULTKIT, *command], env=env)
    assert len(list(home.glob("vault/04-Memory/*/*/project_*"))) == count * facts
    return env


def many_projects(scratch: Path) -> bool:
    envs = {count: prepare_projects(scratch / f"projects-{count}", count) for count in PROJECTS}
    print(f"Nothing has changed, with auto-sync and {FACTS_EACH} facts in each project")
    cases = {f"{n} projects": partial(run, [*VAULTKIT, "sync"], env=envs[n]) for n in PROJECTS}
    one, many = side_by_side(cases, rounds=15).values()
    return target("time with 50 projects over time with 1", many.wall / one.wall, 1.5)


def change_and_sync(home: Path, env: dict[str, str]) -> Cost:
    fact = memory_of(home, home / "code/project-7") / "project_fact_3.md"
    fact.write_text(f"{FACT.format('changed')} As of {time.time_ns()}.\n")
    cost = run([*VAULTKIT, "sync"], env=env)
    copy = home / "vault/04-Memory/claude-memory/code-project-7" / fact.name
    assert copy.read_bytes() == fact.read_bytes()
    return cost


def one_change(scratch: Path) -> bool:
    cases = {}
    for count in ESTATES:
        home = scratch / f"estate-{count}"
        env = prepare_projects(home, count, FACTS_IN_ESTATE)
        name = f"{count} projects, {count * FACTS_IN_ESTATE:,} facts"
        cases[name] = partial(change_and_sync, home, env)
    print("One fact has changed, with auto-sync")
    few, many = side_by_side(cases, rounds=9).values()
    return target("time with 500 projects over time with 50", many.wall / few.wall, 4)


def scans(env: dict[str, str]) -> int:
    return int(subprocess.check_output([sys.executable, "-c", COUNT_SCANS], env=os.environ | env))


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        homes = {size: Path(scratch).resolve() / str(size) for size in SIZES}
        envs = {size: prepare(home, size) for size, home in homes.items()}
        print("Nothing has changed")
        cases = {f"{n:,} facts": partial(run, [*VAULTKIT, "sync"], env=envs[n]) for n in SIZES}
        few, many = side_by_side(cases, rounds=15).values()
        met = [target("time with 2,000 over time with 20", many.wall / few.wall, 1.5)]
        met.append(target("texts scanned for secrets", scans(envs[SIZES[-1]]), 0))
        print("Three of 2,000 facts have changed")
        for path in sorted(memory_of(homes[SIZES[-1]], homes[SIZES[-1]]).glob("project_*"))[:3]:
            path.write_text(f"{path.stem} is corrected.\n")  # equal texts share one scan
        scanned = scans(envs[SIZES[-1]])
        met.append(target("texts scanned for secrets", scanned, 3) and scanned == 3)
        met.append(many_projects(Path(scratch).resolve()))
        met.append(one_change(Path(scratch).resolve()))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
