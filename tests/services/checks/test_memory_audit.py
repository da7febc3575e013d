import datetime

import pytest

from tests.support import accept, write
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.core.context import Context
from vaultkit.services.checks.finding import codes_of
from vaultkit.services.checks.runner import run
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.checks.survey import VaultSurvey

MIRROR = "04-Memory/claude-memory"


@pytest.fixture
def root(home):
    root = write(home / "vault", {"Index.md": "# Index\n"})
    accept(root)
    return root


def found(root, mirrored):
    write(root / MIRROR, mirrored)
    codes = codes_of("memory_index") | {"expired", "relative-date"}
    return list(run(CheckScope.of_vault(VaultSurvey(Context.load(root))), codes))


def places(items):
    return [(item.code, item.path.removeprefix(f"{MIRROR}/"), item.target) for item in items]


def test_a_vault_without_a_mirror_has_no_findings(root, home):
    write(memory_folder(home), {"MEMORY.md": "- [A](a.md)"})
    assert found(root, {}) == []


def test_an_unindexed_fact_and_a_dead_entry(root):
    index = "- [A](a.md)\n- [B](b.md)\n- [[gone]] — x\n- project_c.md\n- [B](b.md)"
    assert places(found(root, {"MEMORY.md": index, "a.md": "See [[d]]", "d.md": ""})) == [
        ("memory-unindexed", "d.md", None),
        ("memory-dead-entry", "MEMORY.md", "b.md"),
        ("memory-dead-entry", "MEMORY.md", "gone"),
        ("memory-dead-entry", "MEMORY.md", "project_c.md"),
    ]


@pytest.mark.parametrize(
    "index",
    [
        "| Tea | [x](Deep/User_Tea.md) |",
        "- user_tea.md — hook",
        "- [[green-tea]]",
        "- **user_tea** — hook",
        "Everything in `deep/` is about tea.",
        "See deep/user_*.md",
        "- [More](more-index.md)",
    ],
)
def test_any_way_of_naming_a_fact_indexes_it(root, index):
    files = {"MEMORY.md": index, "deep/user_tea.md": "---\nname: green-tea\n---\n", "README.md": ""}
    if "more-index" in index:
        files["more-index.md"] = "- [Tea](deep/user_tea.md)"
    assert found(root, files) == []


def test_a_glob_or_a_range_of_stems_indexes_its_facts(root):
    files = dict.fromkeys(["old-a.md", "p2-a.md", "p9b-a.md", "p11-a.md", "p20-a.md"], "")
    index = "See `old-*`, and the `p2-*`…`p11-*` plans."
    assert places(found(root, files | {"MEMORY.md": index})) == [
        ("memory-unindexed", "p20-a.md", None)
    ]


def test_a_fact_that_an_instruction_file_names_is_not_lost(root, home):
    write(home, {".claude/CLAUDE.md": "Read ~/.claude/memory/a.md first."})
    assert places(found(root, {"MEMORY.md": "", "a.md": "", "b.md": ""})) == [
        ("memory-unindexed", "b.md", None)
    ]


def test_an_encrypted_index_accuses_no_fact(root):
    assert found(root, {"MEMORY.md": b"\0GITCRYPT\0\x9c", "a.md": ""}) == []


def test_files_outside_memory_are_no_dead_entries(root, home):
    write(home, {"PLAN.md": ""})
    write(root, {"03-Resources/Tea notes.md": ""})
    index = (
        "Read CLAUDE.md and notes.md, and [[later]].\n- [Plan](PLAN.md)\n- [Guide](docs/guide.md)\n"
        "- [Up](../x.md)\n- [Code](run.py)\n- ~~[Old](old.md)~~\n- [[Tea notes]]\n"
        "- The recipe is in\n  `stack.md`, part 6.\n"
    )
    assert found(root, {"MEMORY.md": index}) == []


def test_findings_follow_what_the_agent_loads(root, home):
    mirrored = {
        "MEMORY.md": "- [A](a.md)\n- [T](theirs.md)\n",
        "a.md": "",
        "b.md": "",
        "theirs.md": "",
    }
    loaded = {"MEMORY.md": "- [B](b.md)\n- [T](theirs.md)\n", "a.md": "", "b.md": ""}
    folder = write(memory_folder(home), loaded)
    unindexed, dead = found(root, mirrored)
    assert (unindexed.code, unindexed.path) == ("memory-unindexed", f"{MIRROR}/a.md")
    assert dead.path == f"~/{folder.relative_to(home).as_posix()}/MEMORY.md"
    assert dead.target == "theirs.md" and "restore" in dead.fix


def test_each_project_has_its_own_index(root):
    write(root, {"vaultkit.toml": 'sources = ["~", "~/shop"]'})
    files = {
        "MEMORY.md": "# Home",
        "shop/MEMORY.md": "- [A](a.md)",
        "shop/a.md": "",
        "shop/b.md": "",
    }
    files |= {"blog/MEMORY.md": "- [C](c.md)", "blog/c.md": "", "shop/a.conflict-desk.md": ""}
    assert places(found(root, files)) == [("memory-unindexed", "shop/b.md", None)]


def test_over_budget_names_the_entries_that_fall_off(root):
    facts = {f"f{n}.md": "" for n in range(1, 203)}
    index = "".join(f"- [Fact]({name})\n" for name in (*facts, "f1.md"))
    (item,) = found(root, {"MEMORY.md": index, **facts})
    assert (item.code, item.line) == ("over-budget", 201)
    assert item.message.endswith("fall off: f201.md, f202.md.")


def test_instruction_files_past_200_lines(root, home):
    write(home, {".claude/CLAUDE.md": "x\n" * 201, ".codex/AGENTS.md": "x\n" * 200})
    write(root, {"AGENTS.md": "x\r\n" * 300})
    assert sorted(item.path for item in found(root, {})) == ["AGENTS.md", "~/.claude/CLAUDE.md"]


def test_a_fact_expires_after_its_last_day(root):
    today = datetime.date.today()
    files = {
        "old.md": f"---\nmetadata:\n  expires: {today - datetime.timedelta(days=1)}\n---\n",
        "last.md": f"---\nexpires: {today}\n---\n",
        "odd.md": "---\nexpires: never\n---\n",
    }
    (item,) = found(root, files)
    assert (item.code, item.path) == ("expired", f"{MIRROR}/old.md")
    assert "vaultkit prune --expired --reason" in item.fix


def test_a_relative_date_is_counted_from_the_day_that_it_was_written(root):
    text = "---\nmodified: 2026-03-02T10:00:00Z\n---\nIt broke yesterday.\nYesterday!\n"
    (item,) = found(root, {"a.md": text, "2026-03-02-log.md": text})
    assert (item.code, item.severity, item.line) == ("relative-date", "info", 4)
    assert "2026-03-01" in item.fix
