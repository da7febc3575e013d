from tests.services.checks.staleness.scene import day

REVIEW = "needs-review"
DROP = {"src/cart.py": None}


def test_a_doubtful_mention_is_raised_for_review_in_place_of_a_warning(shop):
    shop.commit(10, "Drop the cart", DROP)
    sure = [
        "# Shop v1.2.0\n\nTotals are in `src/cart.py`.",
        "Shared helpers are in `src/cart.py`.",
        "- Defined in `src/cart.py`",
        "- [x] Tax\n- Totals are in `src/cart.py`",
        "Since PR #3, totals are in `src/cart.py`.",
        "- `total_price()` — 计算总价",
    ]
    doubtful = [
        "- [x] Totals in `src/cart.py`",
        "- ✅ Totals\n  - Rounding\n  - Tax, in\n    `src/cart.py`",
        "- Added `src/cart.py`",
        "Added the cart:\n- Totals are in `src/cart.py`",
        "## v1.2.0\n\n### Cart\n\nTotals are in `src/cart.py`.",
        f"## Coupons ({day(55)})\n\nTotals are in `src/cart.py`.",
        "## Work in `f2b1640`\n\nTotals are in `src/cart.py`.",
        "## Files modified\n\n- `src/cart.py`",
        "Since PR #3, the view calls `total_price()`.",
        "Die Änderung betrifft `total_price()`.",
        "Keep names short, like this:\n\n```python\ntotal_price(items)\n```",
        "Report like this:\n\n```markdown\nChecked: src/cart.py\n```",
        "```python\n# src/cart.py\ndef tax(): ...\n```",
        "Name it for its job, as with `tax.py` and `total_price`.",
    ]
    assert shop.flagged(50, sure + doubtful) == sure
    assert shop.flagged(50, sure + doubtful, REVIEW) == doubtful


def test_each_kind_of_file_has_its_doubts_on_their_own_lines(shop):
    others = "".join(f"- `lib/{name}.rb`\n" for name in "abcd")
    files = {
        "AGENTS.md": "Totals are in `src/cart.py`.\n\n- [x] Tax in `src/cart.py`\n",
        ".claude/rules/any.md": f"- `src/cart.py`\n{others}",
        ".serena/memories/task.md": "Touched:\n- `src/cart.py`\n- `a.py`\n- `b.py`\n",
        ".claude/rules/plan.md": "Put coupons in `src/coupons.py`.\n",
        ".claude/agent-memory/reviewer/tax.md": f"On {day(60)}.\n\nNobody reads `src/cart.py`.\n",
    }
    shop.commit(50, "Instruct", files)
    shop.commit(40, "Coupons", {"src/coupons.py": "pass\n"})
    shop.remember(50, {"progress.md": "Totals: `src/cart.py`", "MEMORY.md": "- Added `TAX_RATE`"})
    shop.commit(10, "Drop the cart", DROP | {"src/coupons.py": None})
    assert shop.by_note() == {"AGENTS.md": ["src/cart.py"]}
    assert {(x.path.rpartition("/")[2], x.line, x.target) for x in shop.check(REVIEW)} == {
        ("AGENTS.md", 3, "src/cart.py"),
        ("any.md", 1, "src/cart.py"),
        ("task.md", 2, "src/cart.py"),
        ("plan.md", 1, "src/coupons.py"),
        ("tax.md", 3, "src/cart.py"),
        ("progress.md", 1, "src/cart.py"),
        ("MEMORY.md", 1, "TAX_RATE"),
    }


def test_an_installed_pack_and_a_common_folder_name_prove_little(shop):
    said = "Keep the plan in `plan.md`, and read `src/cart.py`.\n"
    pack = {f".claude/commands/{n}.md": said for n in range(15)}
    shop.commit(60, "Install", pack | {"plan.md": "Plan.\n", "private/a.py": "a = 1\n"})
    shop.remember(50, "Helpers go in a library's `private/`.")
    libraries = {"private/a.py": None, "x/private/a.py": "a = 1\n", "y/private/b.py": "b = 1\n"}
    shop.commit(10, "Tidy", DROP | libraries | {"plan.md": None})
    assert set(shop.targets()) == {"src/cart.py"}
    assert set(shop.targets(REVIEW)) == {"plan.md", "private/"}


def test_a_subfolders_instructions_may_start_a_path_at_a_folder_above(shop):
    said = "Totals are in `src/cart.py`.\n"
    shop.commit(50, "Instruct", {"CLAUDE.md": said, "web/ui/CLAUDE.md": f"# UI\n\n{said}"})
    shop.move(10, "src", "web/src")
    assert [item.line for item in shop.check()] == [1]
    assert [item.line for item in shop.check(REVIEW)] == [3]


def test_a_drawn_tree_that_lists_a_deleted_folder(shop):
    shop.commit(90, "Add", {"src/jobs/a.py": "a = 1\n", "tests/jobs/b.py": "b = 1\n"})
    shop.commit(10, "Drop the jobs", {"src/jobs/a.py": None})
    stale = [
        "```\nsrc/\n├── app.py\n└── jobs/   # nightly\n```",
        "```\nshop/\n├── src\n│   ├── app.py\n│   │\n│   └── jobs\n└── tests\n```",
        "```text\n.\n|-- src/\n|   `-- jobs/\n```",
        "```\n📁 src/\n  📁 jobs/\n```",
    ]
    fine = [
        "```\n├── src/\n│   └── app.py\n└── tests/\n    └── jobs/\n```",
        "```\nsrc/\n└── jobs/   # removed\n```",
        "```yaml\nsrc\n  jobs\n```",
    ]
    assert shop.flagged(50, stale + fine) == stale
    assert {(x.target.strip("/"), x.replacement) for x in shop.check()} == {("jobs", None)}
    tree = "```\nshop/\n├── src/\n│   ├── app.py\n│   ├── cart.py\n│   └── jobs/\n└── dist/\n```\n"
    shop.commit(50, "Describe", {"AGENTS.md": tree})
    assert shop.by_note()["AGENTS.md"] == ["jobs/"]
