"""Which files the clients load, and what they fail to load."""

import json

from tests.services.checks.staleness.scene import STALE
from tests.support import write
from vaultkit import Vault
from vaultkit.services.checks.loaded import is_note_path
from vaultkit.services.checks.standing import StandingNotes
from vaultkit.services.setup.installed import skill_text

CLAIM = "Totals are in `src/cart.py`.\n"
FACTS = [".claude/memory/totals.md", ".claude/agent-memory/tester/totals.md", "memory/totals.md"]
NOTES = [
    *FACTS,
    ".serena/memories/overview.md",
    "memory-bank/activeContext.md",
    ".claude/skills/ship/SKILL.md",
    ".agents/skills/ship/SKILL.md",
    ".claude/commands/git/ship.md",
    ".claude/agents/tester.md",
    "web/.claude/rules/style.md",
    "GEMINI.md",
    ".cursorrules",
    ".cursor/rules/style.mdc",
    ".github/copilot-instructions.md",
    ".github/instructions/py.instructions.md",
    "web/AGENTS.override.md",
]


def test_what_a_client_loads_is_read_and_nothing_else(home, shop):
    also_read = ["team/rules/style.md", "api/TEAM.md", *(f"docs/{n}.md" for n in range(1, 5))]
    unread = [
        *("docs/5.md", "docs/hidden.md", "README.md", "src/memory/notes.md"),
        *("old/CLAUDE.md", "web/AGENTS.md", "web/TEAM.md"),
        *(".claude/skills/pdf/SKILL.md", ".claude/skills/seo/SKILL.md"),
    ]
    files = dict.fromkeys([*NOTES, *also_read, *unread], CLAIM)
    files |= {f"docs/{n}.md": f"{CLAIM}\n@{n + 1}.md\n" for n in range(1, 5)}
    files |= {
        "CLAUDE.md": "@docs/1.md\n\n<!--\n@docs/hidden.md\n-->\n\n    @docs/hidden.md\n",
        "web/CLAUDE.md": "Be brief.\n",
        "api/AGENTS.override.md": " \n",
        "memory/MEMORY.md": "- [Totals](totals.md)\n",
        ".gitignore": "CLAUDE.local.md\n",
        ".claude/settings.json": json.dumps({"claudeMdExcludes": ["**/old/CLAUDE.md"]}),
        ".claude/skills/pdf/LICENSE.txt": "Not ours.\n",
        "skills-lock.json": json.dumps({"skills": {"seo": {}}}),
    }
    shop.commit(50, "Explain", files)
    (shop.root / ".claude/rules").mkdir()
    (shop.root / ".claude/rules/team").symlink_to(shop.root / "team/rules")
    (shop.root / "team/rules/loop").symlink_to(shop.root / "team")
    write(shop.root, {"src/CLAUDE.local.md": CLAIM})
    write(home, {"code/CLAUDE.md": CLAIM, "code/.claude/rules/all.md": CLAIM})
    write(home, {".codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]\n'})

    loaded = StandingNotes(None, shop.root).project_instructions[shop.root]
    read = {file.path.resolve() for file in loaded if CLAIM in file.text}
    outside = ["src/CLAUDE.local.md", "../CLAUDE.md", "../.claude/rules/all.md"]
    assert read == {(shop.root / name).resolve() for name in (*NOTES, *also_read, *outside)}
    facts = {file.path for file in loaded if file.is_memory}
    assert facts == {shop.root / name for name in (*FACTS, "memory/MEMORY.md")}
    assert all(map(is_note_path, NOTES))
    assert not any(map(is_note_path, ["README.md", "src/memory/a.md", ".claude/skills/a/run.py"]))


def test_tracked_memory_is_mended_in_place_and_a_shared_file_is_left(home, shop):
    shop.commit(50, "Explain", {".claude/memory/totals.md": CLAIM, "memory-bank/tech.md": CLAIM})
    write(home, {"code/CLAUDE.md": CLAIM, ".claude/skills/generic/SKILL.md": CLAIM})
    shop.remember(50, {"totals.md": CLAIM})
    head = shop.move(10, "src/cart.py", "src/basket.py")
    assert shop.by_note()["totals.md"] == ["src/cart.py"]  # once for both copies
    result = Vault.fix_repo(shop.root, only="stale-reference")
    assert [item.path for item in result.left] == ["~/code/CLAUDE.md"]
    assert shop.git("diff", "--name-only").split() == [
        ".claude/memory/totals.md",
        "memory-bank/tech.md",
    ]
    assert shop.git("rev-parse", "HEAD") == head
    assert "basket" in shop.fact("totals.md")
    # The parent folder's file may mean this project instead.
    write(home, {"code/store/src/cart.py": ""})
    assert not shop.check(STALE).findings
    write(shop.root, {".claude/memory/sale.md": "---\nexpires: 2020-01-01\n---\nA sale is on.\n"})
    assert [(item.code, item.command) for item in shop.check("expired")] == [("expired", None)]


def test_the_users_files_are_read_through_a_symlink_without_what_setup_wrote(home):
    write(home, {"dotfiles/CLAUDE.md": "@style.md\n", "dotfiles/style.md": "Be brief.\n"})
    write(home, {".claude/skills/vaultkit/SKILL.md": skill_text("claude", None)})
    write(home, {".codex/AGENTS.md": "Old.\n", ".codex/AGENTS.override.md": "New.\n"})
    (home / ".claude/CLAUDE.md").symlink_to(home / "dotfiles/CLAUDE.md")
    texts = [file.text for file in StandingNotes(None, home).user_instructions]
    assert texts == ["@style.md\n", "Be brief.\n", "New.\n"]


def test_an_import_that_loads_nothing_is_reported(shop):
    others = (
        "Ask @ana or ana@example.com. Use @types/node, @vue/cli.js, @/lib/x and @pytest.fixture.\n"
        "Write `@gone.md` or @path/to/file.md. Also @~/.claude/mine.md and @own.md and @docs/\n"
    )
    files = {
        "AGENTS.md": "Be brief.\n",
        ".claude/CLAUDE.md": "@AGENTS.md\n",
        "CLAUDE.md": f"{others}@docs/1.md and @docs/never.md\n",
        ".gitignore": "own.md\n",
    }
    shop.commit(50, "Explain", files | {f"docs/{n}.md": f"@{n + 1}.md\n" for n in range(1, 6)})
    assert {(item.target, item.line, item.fix) for item in shop.check("dead-import")} == {
        ("@AGENTS.md", 1, "Write @../AGENTS.md."),
        ("@docs/never.md", 3, "Correct the path, or remove the import."),
        ("@5.md", 1, "Import it from a file that is loaded sooner."),
    }


def test_what_codex_cuts_is_over_budget(home, shop):
    text = ("x" * 399 + "\n") * 50
    shop.commit(50, "Explain", dict.fromkeys(["AGENTS.md", "web/AGENTS.md"], text))
    # The user's own file does not count towards the limit.
    write(home, {".codex/AGENTS.md": text})
    cut = [(item.path, item.line) for item in shop.check("over-budget")]
    assert cut == [("~/code/shop/web/AGENTS.md", 32)]
    write(home, {".codex/config.toml": "project_doc_max_bytes = 65536\n"})
    assert not shop.check("over-budget").findings


def test_a_note_that_is_not_text_is_not_checked(shop):
    shop.commit(50, "Encrypt", {"CLAUDE.md": "\0GITCRYPT\0"})
    assert [(item.code, item.target) for item in shop.check()] == [
        ("not-checked", "~/code/shop/CLAUDE.md")
    ]


def test_a_long_file_comes_after_a_stale_reference(shop):
    text = "See `src/long.py`.\n" + "Be brief.\n" * 201
    shop.commit(50, "Explain", {"CLAUDE.md": text, "src/long.py": "LONG = 'a long name'\n"})
    shop.move(20, "src/long.py", "lib/long.py")
    found = shop.check("over-budget,stale-reference")
    assert [item.code for item in found] == ["stale-reference", "over-budget"]
