"""`brief` with 5,000 handoffs beside `brief` with 50, both with a warm cache.
Then `brief` with 2,000 mirrored facts beside `check`, which audits them all.
Then the session-start hook with 50 mirrored projects beside one, and with 500.

Run: python -m benchmarks.brief
"""

import datetime
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import VAULTKIT, commit_all, private_home, run, side_by_side, target
from benchmarks.sync import memory_of, prepare_projects
from vaultkit.content.handoffs.handoff import Handoff
from vaultkit.content.memory.claude.locate import slug

SIZES = (50, 5_000)
PROJECTS = 49
FACTS = 2_000


def write_handoff(folder: Path, project: str, task: str, written: datetime.datetime) -> None:
    """Write a handoff of the usual length into a continuity folder."""
    handoff = Handoff(
        task=task,
        agent="codex",
        status="Half of the importer works.",
        next="Finish the importer.",
        blockers="none",
        ran=["make test"],
        verified="The tests pass.",
        body="A dead end, described at some length. " * 30,
        decisions=(),
        project=project,
        repo=f"~/{project}",
        remote=f"git@example.invalid:acme/{project}.git",
        branch="main",
    )
    path = folder / "05_handoffs" / handoff.file_name(written.date(), "")
    path.write_text(handoff.render(written), "utf-8")


def fill(folder: Path, count: int) -> None:
    """Five handoffs a day. The oldest is `dormant`'s only one, so finding it passes them all."""
    (folder / "05_handoffs").mkdir(parents=True)
    for number in range(count):
        project = "dormant" if number == count - 1 else f"project-{number % PROJECTS}"
        written = datetime.datetime.now().astimezone() - datetime.timedelta(days=(number + 1) / 5)
        write_handoff(folder, project, f"Task {number}", written)


def with_large_memory(home: Path, env: dict[str, str]) -> bool:
    memory = home / ".claude" / "projects" / slug(home) / "memory"
    memory.mkdir(parents=True)
    names = [f"project_{number}.md" for number in range(FACTS)]
    for name in names:
        words = f"The importer in `src/{name}` reads each row once, and then sorts them.\n" * 40
        (memory / name).write_text(f"---\nname: {name[:-3]}\ntype: project\n---\n{words}")
    (memory / "MEMORY.md").write_text("".join(f"- [{name}]({name})\n" for name in names))
    (home / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
    run([*VAULTKIT, "init", home / "vault", "--memory", home], env=env)
    run([*VAULTKIT, "sync"], env=env)
    print(f"{FACTS:,} facts are mirrored")
    cases = {
        name: partial(run, [*VAULTKIT, name], env=env, cwd=home / "project-7", codes=codes)
        for name, codes in (("brief", (0,)), ("check", (0, 1)))
    }
    brief, check = side_by_side(cases, rounds=3).values()
    return target("time of brief over time of check", brief.wall / check.wall, 1)


def session_start(home: Path, count: int) -> tuple[partial, str]:
    """Return the hook for the last of `count` mirrored projects, and what it says at first."""
    env, project = prepare_projects(home, count), home / "code" / f"project-{count - 1}"
    memory = memory_of(home, project)
    (memory / "project_fact_0.md").write_text("The fixtures are in `~/fixtures/gone`.\n")
    run([*VAULTKIT, "init", "--no-auto-sync"], env=env)  # the network is not what is timed
    run([*VAULTKIT, "update", "Importer", "--body", "Ruled out libfoo."], env=env, cwd=project)
    hook = [*VAULTKIT, "hook", "session-start"]
    said = subprocess.check_output(hook, env=os.environ | env, cwd=project, input="", text=True)
    return partial(run, hook, env=env, cwd=project), said


def with_many_projects(scratch: Path) -> bool:
    print("The session-start hook, with ten facts in each mirrored project")
    cases, skipped = {}, 0
    for count in (1, 50, 500):
        cases[f"{count} projects"], said = session_start(scratch / f"projects-{count}", count)
        skipped += "~/fixtures/gone" not in said or "Not checked" in said
    del cases["500 projects"]
    one, many = side_by_side(cases, rounds=15).values()
    is_quick = target("time with 50 projects over time with 1", many.wall / one.wall, 1.3)
    return target("first starts that skipped the project's checks", skipped, 0) and is_quick


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        env = private_home(home) | {"VAULTKIT_VAULT": str(home / "vault")}
        for name in ("vault", "project-7", "dormant"):
            (home / name).mkdir()
            (home / name / "Index.md").write_text("# Index\n")
            commit_all(home / name)
            if name != "vault":
                url = f"git@example.invalid:acme/{name}.git"
                run(["git", "remote", "add", "origin", url], cwd=home / name)
        for size in SIZES:
            fill(home / str(size), size)
        met = []
        for project, what in (("project-7", "a recent handoff"), ("dormant", "the oldest handoff")):
            print(f"The project has {what}")
            # --test exits 1 unless the handoff was found, so a quick miss cannot pass.
            cases = {
                f"{size:,} handoffs": partial(
                    run,
                    [*VAULTKIT, "brief", "--test"],
                    env=env | {"VAULTKIT_CONTINUITY": str(home / str(size))},
                    cwd=home / project,
                )
                for size in SIZES
            }
            for name, case in cases.items():
                print(f"  {f'{name}, first run':<34}{case()}")
            few, many = side_by_side(cases, rounds=9).values()
            met.append(target("time with 5,000 over time with 50", many.wall / few.wall, 2))
        met.append(with_large_memory(home, env))
        met.append(with_many_projects(home))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
