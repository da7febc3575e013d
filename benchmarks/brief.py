"""`brief` with 5,000 handoffs beside `brief` with 50, both with a warm cache.
Then `brief` with 2,000 mirrored facts beside `check`, which audits them all.

Run: python -m benchmarks.brief
"""

import datetime
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import VAULTKIT, commit_all, private_home, run, side_by_side, target
from vaultkit.continuity.handoff import Handoff
from vaultkit.memory.locate import slug

SIZES = (50, 5_000)
PROJECTS = 49
FACTS = 2_000


def fill(folder: Path, count: int) -> None:
    """Five handoffs a day. The oldest is `dormant`'s only one, so finding it passes them all."""
    (folder / "05_handoffs").mkdir(parents=True)
    for number in range(count):
        project = "dormant" if number == count - 1 else f"project-{number % PROJECTS}"
        written = datetime.datetime.now().astimezone() - datetime.timedelta(days=(number + 1) / 5)
        handoff = Handoff(
            task=f"Task {number}",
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


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        env = private_home(home) | {"VAULTKIT_VAULT": str(home / "vault")}
        for name in ("vault", "project-7", "dormant"):
            (home / name).mkdir()
            (home / name / "Index.md").write_text("# Index\n")
            commit_all(home / name)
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
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
