import shutil

import pytest

from tests.services.checks.staleness.scene import STALE
from tests.support import cli, snapshot, write
from vaultkit import Vault, VaultkitError
from vaultkit.content.memory.claude.settings import expand
from vaultkit.content.memory.entry_lines import entry_line

SAID = "Totals are in `src/cart.py`, next to `src/app.py`.\n"
MENDED = "Totals are in `lib/cart.py`, next to `src/app.py`.\n"


def changes(result):
    return [(item.code, item.line, item.before, item.after) for item in result.fixed]


def mirrored(vault, name="fact.md"):
    (path,) = (p for p in vault.pushed_files() if p.startswith("04-") and p.endswith(f"/{name}"))
    return path


@pytest.fixture
def moved(shop):
    """The shop, in which one of a fact's two paths was renamed and the other deleted."""
    shop.remember(50, SAID)
    shop.move(30, "src/cart.py", "lib/cart.py")
    shop.commit(20, "Drop the app", {"src/app.py": None})
    return shop


def test_a_renamed_path_is_mended_without_a_vault_and_the_rest_stays_stale(
    moved, home, monkeypatch
):
    rehearsed = cli("fix", "--repo", moved.root, "--dry-run")
    assert "- src/cart.py\n  + lib/cart.py" in rehearsed.out
    assert moved.fact() == SAID
    result = Vault.fix_repo(moved.root)
    assert changes(result) == [("stale-reference", 1, "src/cart.py", "lib/cart.py")]
    assert moved.fact() == MENDED
    assert [expand(path).read_text() for path in result.kept] == [SAID]
    assert [item.target for item in result.left] == ["src/app.py"]
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "empty-cache"))
    assert moved.targets() == ["src/app.py"]
    assert Vault.fix_repo(moved.root).fixed == ()


def test_the_correction_reaches_the_agent_and_the_mirror_in_one_step(vault, moved):
    vault.do("sync")
    before = snapshot(vault.root), snapshot(moved.memory)
    head = vault.git("rev-parse", "HEAD")
    rehearsed = vault.do("fix", dry_run=True)
    assert (snapshot(vault.root), snapshot(moved.memory)) == before
    result = vault.do("fix")
    assert (result.fixed, result.left) == (rehearsed.fixed, vault.do("check", STALE).findings)
    assert result.pushed and result.finished
    assert moved.fact() == MENDED == vault.pushed(mirrored(vault)) + "\n"
    assert result.kept == () and not [p for p in vault.pushed_files() if p.startswith("_archive/")]
    assert vault.git("show", f"{head}:{mirrored(vault)}") + "\n" == SAID
    assert [item.code for item in vault.do("check") if item.severity != "info"] == [
        "stale-reference"
    ]


def test_a_fact_and_the_projects_copy_are_reported_once_and_mended_together(shop):
    text, copy = f"# Totals\n\n{SAID}", ".claude/memory/fact.md"
    shop.commit(50, "Share the memory", {copy: text})
    shop.remember(50, text)
    shop.move(30, "src/cart.py", "lib/cart.py")
    shop.commit(20, "Drop the app", {"src/app.py": None})
    shop.check()
    shop.remember(0, f"Mine.\n{text}")
    assert ["project's copy" in item.message for item in shop.check()] == [True, True]
    assert Vault.fix_repo(shop.root, dry_run=True).to_commit == (f"~/code/shop/{copy}",)
    assert Vault.fix_repo(shop.root, [shop.memory / "fact.md"], dry_run=True).to_commit == ()
    shop.remember(0, text)
    done = cli("fix", shop.memory / "fact.md", "--repo", shop.root)
    assert f"for you to commit: ~/code/shop/{copy}" in done.out
    assert shop.fact().endswith(MENDED) and (shop.root / copy).read_text().endswith(MENDED)
    assert shop.targets() == ["src/app.py"]


def test_a_fact_that_was_just_copied_is_as_old_as_the_projects_copy(shop):
    text = f"# Totals\n\n{SAID}"
    shop.commit(50, "Share the memory", {".claude/memory/fact.md": text})
    shop.commit(20, "Drop the app", {"src/app.py": None})
    shop.remember(0, {"fact.md": text, "other.md": text})
    [found] = shop.check()
    assert found.path.endswith("/memory/fact.md") and ".claude/projects" in found.path
    assert "The project's copy names it too" in found.message


def test_a_hint_on_a_fact_does_not_hide_a_warning_on_the_projects_copy(shop):
    text = f"# Totals\n\n{SAID}"
    shop.commit(50, "Share the memory", {".claude/rules/fact.md": text})
    shop.commit(20, "Drop the app", {"src/app.py": None})
    shop.remember(0, text)
    assert [(x.path, x.target) for x in shop.check()] == [
        ("~/code/shop/.claude/rules/fact.md", "src/app.py")
    ]


def test_a_copy_that_was_committed_late_does_not_make_its_fact_look_new(shop):
    text = f"# Totals\n\n{SAID}"
    shop.remember(50, text)
    shop.commit(20, "Drop the app", {"src/app.py": None})
    shop.commit(10, "Share the memory", {".claude/memory/fact.md": text})
    assert [(".claude/projects" in x.path, x.target) for x in shop.check()] == [
        (True, "src/app.py")
    ]


def test_a_new_index_line_does_not_repeat_the_path_that_is_mended(shop):
    shop.remember(50, {"fact.md": "Totals are in src/cart.py now.\n", "MEMORY.md": "# Memory\n"})
    shop.move(30, "src/cart.py", "lib/cart.py")
    assert Vault.fix_repo(shop.root).left == ()
    assert "Totals are in lib/cart.py" in (shop.memory / "MEMORY.md").read_text()


def test_an_index_line_that_vaultkit_wrote_can_be_mended(shop):
    shop.remember(50, {"fact.md": SAID, "MEMORY.md": entry_line("Totals", "fact.md", SAID)})
    shop.move(30, "src/cart.py", "lib/cart.py")
    assert Vault.fix_repo(shop.root).left == ()
    assert MENDED.strip() in (shop.memory / "MEMORY.md").read_text()


def test_a_mended_path_does_not_excuse_the_folder_that_it_left(shop):
    shop.git("mv", "src/app.py", "app.py")
    shop.move(30, "src/cart.py", "shop/src/cart.py")
    shop.remember(0, "Code is in `src/`, and totals in `src/cart.py`.")
    assert [item.target for item in Vault.fix_repo(shop.root).left] == ["src/"]


def test_unmirrored_memory_leaves_no_trace_in_the_vault(desk, moved):
    head = desk.git("rev-parse", "HEAD")
    desk.do("fix", repo=moved.root)
    desk.do("recheck", "fact", verified="read it", repo=moved.root)
    assert "lib/cart.py" in moved.fact()
    assert (desk.git("rev-parse", "HEAD"), desk.git("status", "--porcelain")) == (head, "")


def test_a_projects_file_is_edited_and_not_committed(shop):
    shop.commit(
        50, "Instruct", {"AGENTS.md": SAID, "docs/CLAUDE.md": "[Cart](../src/cart.py#L3)\n"}
    )
    (shop.root / "CLAUDE.md").symlink_to("AGENTS.md")
    shop.move(30, "src/cart.py", "lib/cart.py")
    head = shop.commit(20, "Drop the app", {"src/app.py": None})
    assert Vault.fix_repo(shop.root).kept == ()  # git has the old texts
    assert (shop.root / "CLAUDE.md").is_symlink()
    assert (shop.root / "AGENTS.md").read_text() == MENDED
    assert (shop.root / "docs/CLAUDE.md").read_text() == "[Cart](../lib/cart.py#L3)\n"
    assert shop.git("rev-parse", "HEAD") == head
    shop.commit(0, "Take the correction")
    assert shop.targets() == ["src/app.py"]


def test_a_file_outside_the_project_is_not_edited_because_the_project_imports_it(moved, home):
    write(home, {"diary.md": SAID})
    write(moved.root, {"CLAUDE.md": "@~/diary.md\n"})
    result = Vault.fix_repo(moved.root)
    assert (home / "diary.md").read_text() == SAID
    assert not result.finished
    assert {item.command for item in result.left} == {None}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_only_the_bytes_of_the_path_change(shop, encoding):
    text = "Café:  `{0}:12`\t\r\n~~src/cart.py~~ {0}, tests/src/cart.py\rsrc/cart.pyc ({0})"
    shop.remember(50, {"fact.md": text.format("src/cart.py").encode(encoding)})
    shop.move(30, "src/cart.py", "lib/cart.py")
    Vault.fix_repo(shop.root)
    assert (shop.memory / "fact.md").read_bytes() == text.format("lib/cart.py").encode(encoding)


def test_a_foreign_home_and_an_unindexed_fact(shop, with_laptop):
    fact = "---\nname: where\ndescription: Where [it] is\n---\nIn /Users/ada/code/shop.\n"
    shop.remember(5, {"MEMORY.md": "# Memory\r\n", "fact.md": fact})
    result = with_laptop.fix(repo=shop.root)
    assert shop.fact().endswith("In ~/code/shop.\n")
    assert shop.fact("MEMORY.md") == "# Memory\r\n- [where](fact.md) — Where \\[it\\] is\r\n"
    assert result.left == ()


def test_notes_codes_and_dismissals_limit_what_is_mended(vault, moved):
    moved.remember(50, {"other.md": SAID, "third.md": SAID})
    vault.do("sync")
    vault.do("dismiss", "stale-reference", "third")
    assert vault.do("fix", only="foreign-home").fixed == ()
    assert len(vault.do("fix", ["other"], only="stale-reference").fixed) == 1
    assert [moved.fact(f"{name}.md") for name in ("fact", "other")] == [SAID, MENDED]
    vault.do("fix")
    assert [moved.fact(f"{name}.md") for name in ("fact", "third")] == [MENDED, SAID]
    for bad in (
        {"notes": ["nowhere"]},
        {"notes": [moved.root / "package.json"]},
        {"only": "orphan"},
    ):
        with pytest.raises(VaultkitError):
            vault.do("fix", **bad)


def test_links_to_a_renamed_note_and_an_unlinked_session(desk):
    links = "[[{0}#Part|it]] ![[{0}]] [t](../{1}.md#part) [[Topik]]\n"
    desk.commit(
        {"Notes/A.md": links.format("Topic", "Topic"), "05-Sessions/2026-02-01-b.md": "# B\n"}
    )
    desk.git("mv", "Topic.md", "New topic.md")
    desk.commit({}, push=True)
    desk.write({"Draft.md": "[[Topic]]\n"})
    result = desk.do("fix")
    assert desk.pushed("Notes/A.md") + "\n" == links.format("New topic", "New%20topic")
    assert "[[New topic]]" in desk.pushed("Index.md")
    assert "2026-02-01-b" in desk.pushed("Index.md")
    assert desk.read("Draft.md") == "[[New topic]]\n"
    assert "Draft.md" not in desk.pushed_files()
    assert [item.target for item in result.left] == ["Topik"]


def test_a_pending_restore(vault, shop):
    vault.commit({mirrored(vault): "Corrected in the vault.\n"}, push=True)
    assert [item.code for item in vault.do("fix").fixed] == ["memory-behind"]
    assert shop.fact() == "Corrected in the vault.\n"
    shutil.rmtree(shop.memory)
    assert vault.do("fix", repo=shop.root).left == ()
    assert shop.fact() == "Corrected in the vault.\n"


@pytest.mark.parametrize(
    "said",
    [
        "Read `git show v1.0:src/cart.py` for the totals.\n",
        "Totals are in `src/cart.py`, as in `git show v1.0:src/cart.py`.\n",
        "Totals are in `src/cart.py`. The bug was in `src/cart.py`.\n",
    ],
)
def test_a_path_in_another_commit_or_in_an_account_of_the_past_needs_judgement(shop, said):
    shop.remember(50, said)
    shop.move(30, "src/cart.py", "lib/cart.py")
    result = Vault.fix_repo(shop.root, only="stale-reference")
    assert (shop.fact(), [item.target for item in result.left]) == (said, ["src/cart.py"])


def test_a_path_in_a_comment_or_struck_out_in_html_is_kept(shop):
    said = "Totals are in `{}`. <del>src/cart.py</del> <!-- src/cart.py -->\n"
    shop.remember(50, said.format("src/cart.py"))
    shop.move(30, "src/cart.py", "lib/cart.py")
    Vault.fix_repo(shop.root)
    assert shop.fact() == said.format("lib/cart.py")


def test_mending_a_bare_home_folder_leaves_the_line_as_old_as_it_was(
    shop, with_laptop, home, monkeypatch
):
    said = "Work under {} and keep totals in `src/cart.py`.\n"
    shop.commit(50, "Instruct", {"AGENTS.md": said.format("/Users/ada")})
    shop.commit(30, "Drop the cart", {"src/cart.py": None})
    with_laptop.fix(repo=shop.root)
    assert (shop.root / "AGENTS.md").read_text() == said.format("~")
    shop.commit(1, "Mend the home folder")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "empty-cache"))
    assert shop.targets() == ["src/cart.py"]


def as_previewed(vault, *notes, **options):
    """Run `fix`, and require that its dry run showed the same changes and the same rest."""
    preview = vault.do("fix", notes, dry_run=True, **options)
    result = vault.do("fix", notes, **options)
    assert result.finished and preview.fixed == result.fixed
    assert [(x.code, x.line, x.target, x.command) for x in preview.left] == [
        (x.code, x.line, x.target, x.command) for x in result.left
    ]
    return result


def test_a_hand_edit_in_the_vault_and_the_correction_both_reach_the_agent(vault, shop):
    names, said = ("fact.md", "other.md"), "Totals are in `{}`.\n"
    index = "- [Fact](fact.md) — in `{}`\n- [Other](other.md)\n"
    shop.remember(50, dict.fromkeys(names, said.format("src/cart.py")))
    shop.remember(50, {"MEMORY.md": index.format("src/cart.py")})
    vault.do("sync")
    shop.move(0, "src/cart.py", "lib/cart.py")
    edited = "By hand.\n\n" + said.format("src/cart.py")
    vault.commit({mirrored(vault, "other.md"): edited})
    vault.write({mirrored(vault): edited})
    (button,) = (x.command for x in vault.do("check", STALE) if x.path.endswith("/fact.md"))
    result = as_previewed(vault, button[1], only=button[3])
    assert [(x.code, x.line) for x in result.fixed] == [
        ("memory-behind", None),
        ("stale-reference", 3),
    ]
    assert shop.fact("other.md") == said.format("src/cart.py")
    as_previewed(vault)
    both = "By hand.\n\n" + said.format("lib/cart.py")
    for name, text in {
        **dict.fromkeys(names, both),
        "MEMORY.md": index.format("lib/cart.py"),
    }.items():
        path = mirrored(vault, name)
        assert shop.fact(name) == vault.read(path) == vault.pushed(path) + "\n" == text
    assert not [path for path in vault.pushed_files() if "conflict" in path]
    assert vault.git("status", "--porcelain") == ""


def test_a_preview_shows_what_is_mended_in_the_facts_that_it_restores(vault, shop):
    said = "Totals are in `src/cart.py`.\n\nRun `git log v1.0 -- src/cart.py`.\n"
    shop.remember(50, {"fact.md": said, "unlisted.md": "Prices are net.\n"})
    vault.do("sync")
    shop.move(0, "src/cart.py", "lib/cart.py")
    shutil.rmtree(shop.memory)
    result = as_previewed(vault)
    assert [x.code for x in result.fixed if x.line] == ["memory-unindexed", "stale-reference"]
    assert shop.fact() == said.replace("src", "lib", 1)
    assert "(unlisted.md)" in shop.fact("MEMORY.md")
    assert [(x.line, x.command) for x in result.left] == [(3, None)]


def test_only_a_link_to_a_note_that_was_certainly_renamed_is_mended(desk):
    template = "# {}\n\nWhat went well today?\n\nWhat comes next?\n"
    old = {
        "Empty.md": "",
        "Monday.md": template.format("Monday"),
        "Cart.md": "The cart holds items.\n",
        "Quote.md": "Prices are quoted net.\n",
        "05-Sessions/2026-02-01-a.md": "# A\n\nWe chose Postgres.\n",
    }
    links = "---\nup: '[[Quote]]'\n---\n[[Empty]] [[Monday]]\n\n[[{}]] `[[Cart]]`\n\n"
    links += "[[Cart]] became [[Order]]\n"
    index = desk.read("Index.md") + "- [[{}]]\n"
    others = {"Sunday.md": template.format("Sunday"), "A.md": links.format("Cart")}
    desk.commit({**old, **others, "Index.md": index.format("2026-02-01-a")})
    desk.git("rm", *old)
    new = ("Blank.md", "Tuesday.md", "Basket.md", "It's net.md", "05-Sessions/2026-02-01-b.md")
    desk.commit(dict(zip(new, old.values(), strict=True)) | {new[1]: template.format("Tuesday")})
    desk.git("mv", "Basket.md", "Order.md")
    desk.commit({})
    desk.commit({"Basket.md": "A wicker one.\n"}, push=True)
    result = as_previewed(desk)
    assert desk.read("A.md") == links.format("Order")
    assert desk.read("Index.md") == index.format("2026-02-01-b")
    assert {item.target for item in result.left} == {"Quote", "Empty", "Monday", "Cart"}


def test_no_entry_is_added_where_no_agent_would_load_it(shop):
    index = "A line.\n" * 199
    shop.remember(5, {"MEMORY.md": index, "a.md": "First.\n", "b.md": "Second.\n"})
    assert [bool(item.command) for item in shop.check("memory-unindexed")] == [True, False]
    (left,) = Vault.fix_repo(shop.root).left
    assert shop.fact("MEMORY.md") == index + "- [a](a.md) — First.\n"
    assert left.path.endswith("/b.md") and "MEMORY.md is full" in left.message and not left.command
