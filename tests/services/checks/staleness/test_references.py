import pytest

from tests.services.checks.staleness.scene import CART, STALE, Project, day
from tests.support import cli, write
from vaultkit.services.checks.staleness.source_files import defines

FACT = "Totals are in `src/cart.py`, in `total_price()`. Seed with `npm run seed`. PR #7 is open.\n"
DROP = {"src/cart.py": None, "package.json": '{"scripts": {"test": "vitest"}}'}


def test_a_fact_that_outlived_its_code_is_proved_stale_without_a_vault(shop):
    shop.remember(50, FACT)
    assert shop.check().findings == ()
    commit = shop.commit(10, "Drop the cart (#7)", DROP)
    ran = cli("check", "--repo", ".", "--json", cwd=shop.root)
    found = ran.json["findings"]
    assert ran.code == 1
    assert sorted((item["code"], item["target"]) for item in found) == [
        ("stale-reference", "npm run seed"),
        ("stale-reference", "src/cart.py"),
        ("stale-reference", "total_price"),
        ("stale-status", "PR #7"),
    ]
    assert all(item["evidence"] == {"commit": commit, "date": day(10)} for item in found)
    assert all(item["path"].startswith("~/.claude/projects/") for item in found)
    assert cli("check", "--repo", shop.root).out.count("fact.md") == 1


def test_only_a_mention_that_is_given_as_current_is_reported(shop):
    shop.commit(10, "Drop the cart", DROP)
    current = [
        "Totals are in src/cart.py.",
        "See [the cart](src/cart.py), or `./src/cart.py:12`.",
        "The logic moved to `src/cart.py` in spring.",
        "Never round in the view. Use `total_price()`.",
        "```sh\npnpm seed\n```",
        f"It is in {shop.root}/src/cart.py",
        r"Edit `src\cart.py`.",
        "Edit `src/{app,cart}.py`.",
        "The rate is TAX_RATE.",
        "`src/cart.py` exists for the totals.",
        "Never edit `src/cart.py` by hand.",
        '---\npaths:\n  - "src/cart.py"\n---\nRound half up.',
        "总价在 `src/cart.py` 里。",
    ]
    not_current = [
        "`src/cart.py` was removed.",
        "We deleted `src/app.js` and\n`src/cart.py`.",
        "Use `src/app.py`, not `src/cart.py`.",
        "Totals are in ~~src/cart.py~~.",
        "Totals moved from `src/cart.py` to the database.",
        "`total_price()` no longer exists.",
        "The bug was in `src/cart.py`.",
        "If `src/cart.py` exists, read it first.",
        "Read `src/cart.py` (if present).",
        "## Known issues fixed\n\n- Rounding in `src/cart.py`",
        f"- {day(55)}: tuned `src/cart.py`",
        "## Removed\n\n- `src/cart.py`",
        "> **RESOLVED** in spring\n\nTotals are in `src/cart.py`.",
        "Totals are in `src/cart.py`.\n\nUpdate: `cart.py` is gone.",
        "`src/cart.py` 已删除。",
        "See https://example.invalid/shop/src/cart.py",
        "Totals are in `src/never.py`, in `never_there()`.",
        "Make sure to seed, and/or just test.",
    ]
    assert shop.flagged(50, current + not_current) == current


def test_a_dated_note_and_a_line_written_after_the_deletion_are_fine(shop):
    shop.commit(10, "Drop the cart", DROP)
    shop.remember(50, {"log_20260420.md": FACT})
    shop.remember(5, "Totals are in `src/cart.py`, in `total_price()`.")
    assert shop.targets() == []


def test_a_chain_of_renames_gives_the_replacement_and_a_namesake_does_not(shop):
    shop.remember(50, "See `src/cart.py` and `src/app.py`.")
    shop.move(30, "src/cart.py", "lib/cart.py")
    shop.move(20, "lib/cart.py", "lib/basket.py")
    shop.commit(10, "Rewrite", {"src/app.py": None, "web/app.py": "import flask\nflask.run()\n"})
    cart, app = shop.check()
    assert (cart.replacement, cart.evidence.date) == ("lib/basket.py", day(30))
    assert app.replacement is None
    assert "web/app.py" in app.fix


def test_a_folder_has_a_replacement_only_if_it_moved_whole(shop):
    shop.commit(90, "More", {"old/a.py": "a = 1\n", "old/b.py": "b = 2\n"})
    shop.remember(50, "Code is in `src/`, and tools in `old/`.")
    shop.move(30, "src", "apps/shop/src")
    shop.commit(
        20, "Split", {"old/a.py": None, "old/b.py": None, "x/a.py": "a = 1\n", "y/b.py": "b = 2\n"}
    )
    assert {f.target: f.replacement for f in shop.check()} == {
        "src/": "apps/shop/src/",
        "old/": None,
    }


def test_what_the_working_tree_has_or_git_ignores_is_not_gone(shop):
    shop.commit(90, "Oops", {"local.toml": "a = 1\n"})
    shop.remember(50, FACT + "Settings are in `local.toml`.")
    shop.commit(10, "Drop", {"src/cart.py": None, "local.toml": None, ".gitignore": "local.toml\n"})
    assert shop.targets() == ["src/cart.py", "total_price"]
    write(shop.root, {"src/cart.py": CART})
    assert shop.targets() == []


def test_what_is_beside_the_note_is_not_gone(shop):
    shop.commit(90, "Share", {".claude/memory/tax.md": "Tax.\n", "docs/post.md": "Post.\n"})
    index = "- [Tax](tax.md), or `tax.md`\n- [Post](post.md)\n"
    shop.remember(50, {"MEMORY.md": index, "tax.md": "Tax.\n"})
    shop.commit(10, "Drop", {".claude/memory/tax.md": None, "docs/post.md": None})
    assert shop.targets(f"{STALE},needs-review") == ["post.md"]


def test_an_uncommitted_deletion_proves_nothing(shop):
    shop.remember(50, FACT)
    shop.commit(40, "Use it", {"src/app.py": "total_price([])\n"})
    shop.commit(30, "Stop", {"src/app.py": "pass\n"})
    (shop.root / "src/cart.py").unlink()
    assert shop.targets() == []


def test_what_the_default_branch_has_is_not_gone(shop):
    shop.remember(50, FACT)
    shop.git("switch", "-c", "spike")
    shop.commit(10, "Drop the cart", DROP)
    assert shop.targets() == []
    shop.git("branch", "-f", "main", "spike")
    assert len(shop.targets()) == 3


def test_what_an_unmerged_branch_has_is_not_gone_for_a_note_about_it(shop):
    shop.git("switch", "-c", "release/1.x")
    shop.commit(60, "Backport", {"fix.py": "pass\n"})
    shop.git("switch", "main")
    shop.commit(10, "Drop the cart", DROP)
    plain = "Totals are in `src/cart.py`, in `total_price()`."
    assert shop.flagged(50, [plain, f"On release/1.x: {plain}"]) == [plain]


def test_a_name_must_have_been_defined_here_and_be_in_no_code_now(shop):
    files = {"a.js": "import { useQuery } from 'lib'\nuseQuery()\nconst keptName = 1\n"}
    shop.commit(90, "Add", files)
    shop.remember(50, "Call `useQuery`, `keptName` and `total_price`.")
    later = {"a.js": None, "b.go": "var keptName int\n", "src/cart.py": None}
    shop.commit(10, "Drop", later | {"docs/cart.md": "total_price\n"})
    assert shop.targets() == ["total_price"]


@pytest.mark.parametrize(
    "line",
    [
        "def lineTotal(items):",
        "export async function lineTotal(items) {",
        "export const lineTotal = (items) => 0",
        "func (c *Cart) lineTotal() int {",
        "pub(crate) fn lineTotal(&self) -> u32 {",
        "    public static BigDecimal lineTotal(List<Item> items) {",
        "static int *lineTotal(struct cart *cart)",
        "  def self.lineTotal",
        "lineTotal <- function(items) {",
        "lineTotal() {",
        "  lineTotal?: number; // in pence",
        "#define lineTotal 4",
        "CREATE TABLE IF NOT EXISTS lineTotal (",
        "const url = process.env.lineTotal",
        'url = os.environ.get("lineTotal")',
    ],
)
def test_a_definition_in_a_common_language(line):
    assert defines(f"\r\n{line}\r\n".encode(), "lineTotal")


@pytest.mark.parametrize(
    "line",
    [
        "    return lineTotal(items)",
        "import { lineTotal } from 'lib'",
        "from lib import lineTotal",
        "  builder.lineTotal(4);",
        "  lineTotal: 5,",
        "    lineTotal=4,",
        "// function lineTotal is the library's",
        "  4. New signatures with lineTotal",
        "Document every export with lineTotal",
    ],
)
def test_a_use_is_no_definition(line):
    assert not defines(line.encode(), "lineTotal")


def test_scripts_of_other_runners(home):
    files = {
        "Makefile": "deploy: build\n\t./go\nbuild:\n",
        "justfile": "serve port:\n  run\n",
        "pyproject.toml": "[project.scripts]\nreindex = 'a:b'\n",
    }
    tools = Project.create(home / "tools", files)
    tools.remember(50, "Run `make deploy`, `make build`, `just serve 80` and `uv run reindex`.")
    tools.commit(10, "Trim", {"Makefile": "build:\n", "justfile": "", "pyproject.toml": ""})
    assert sorted(tools.targets()) == ["just serve", "make deploy", "uv run reindex"]


def test_every_file_that_the_agent_loads_is_checked(shop, home):
    said = "Totals are in `src/cart.py`.\n"
    files = {
        "AGENTS.md": said + "@docs/guide.md and `@docs/unread.md`\n",
        "docs/guide.md": said,
        "docs/unread.md": said,
        ".claude/rules/money/tax.md": said,
        ".claude/agent-memory/reviewer/notes.md": said,
        "src/CLAUDE.md": "Totals are in [the cart](cart.py).\n",
    }
    shop.commit(50, "Instruct", files)
    shop.remember(50, {"MEMORY.md": said})
    shop.commit(10, "Drop the cart", DROP)
    assert sorted(shop.by_note()) == [
        "AGENTS.md",
        "CLAUDE.md",
        "MEMORY.md",
        "guide.md",
        "notes.md",
        "tax.md",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_fact_as_people_save_it(shop, encoding):
    text = "---\r\nname: café\r\n---\r\n\r\nCafé totals are in `src/cart.py`.\r\n"
    shop.remember(50, {"fact.md": text.encode(encoding)})
    shop.commit(10, "Drop the cart", DROP)
    assert [(item.line, item.target) for item in shop.check()] == [(5, "src/cart.py")]


def test_what_a_program_writes_and_the_names_in_sample_code_prove_nothing(shop):
    shop.commit(10, "Drop the cart", DROP)
    call = "```\ntotal_price(items)\n```"
    current = [f"## Usage\n\n{call}", "## Example\n\n```\npython src/cart.py\n```"]
    others = [f"## Example\n\n{call}", "The installer writes `src/cart.py`."]
    assert shop.flagged(50, current + others) == current


def test_a_name_that_could_be_in_any_folder_proves_nothing(shop):
    shop.commit(90, "Add", {"skills/one/SKILL.md": "Do it.\n", "skills/one/notes.md": "Notes.\n"})
    shop.move(20, "src", "apps/shop/src")
    shop.commit(10, "Drop", {"skills/one/SKILL.md": None, "skills/one/notes.md": None})
    current = ["Read `notes.md`.", "Read `skills/one/SKILL.md`.", "Code is in `src/`."]
    others = ["Read a skill's `SKILL.md`.", "```\napps/shop/\n└── src/\n```"]
    assert shop.flagged(50, current + others) == current


def test_a_folder_that_was_emptied_has_not_been_renamed(shop):
    shop.commit(90, "Add", {"inbox/idea.md": "An idea.\n", "plans/old.md": "A plan.\n"})
    shop.remember(50, "New notes go in `inbox/`.")
    shop.move(10, "inbox/idea.md", "plans/idea.md")
    assert [(item.target, item.replacement) for item in shop.check()] == [("inbox/", None)]
