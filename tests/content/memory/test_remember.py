from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.content.memory.story import LOG, TODAY, said
from tests.support import git, snapshot, write
from tests.tokens import fake_token
from vaultkit import VaultkitError
from vaultkit.content.memory.fact import fact_fields
from vaultkit.content.memory.index import entries


def remember(agent, title="Use pnpm", body="npm breaks the lock file.", **options):
    return agent.do("remember", title, body=body, **{"type": "feedback", **options})


def test_one_fact_one_file_and_one_entry(desk):
    ran = desk.cli(
        *("remember", "Use pnpm", "--type", "feedback", "--body", "npm breaks the lock file."),
        *("--verified", "ran both", "--expires", "2099-1-5", "--json"),
        env={"CLAUDE_CODE_SESSION_ID": "abc-123"},
    )
    assert (ran.code, ran.json["warnings"]) == (0, [])
    assert ran.json["path"] == str(desk.memory / "feedback_use_pnpm.md")
    text = desk.loads("feedback_use_pnpm")
    assert text.endswith("---\n\nnpm breaks the lock file.\n") and "\nmetadata:\n" in text
    wanted = {"type": "feedback", "originSessionId": "abc-123", "date": str(TODAY)}
    wanted |= {"verified": "ran both", "expires": "2099-01-05", "description": "Use pnpm"}
    assert wanted.items() <= fact_fields(text).items()
    index = "- [Use pnpm](feedback_use_pnpm.md) — npm breaks the lock file.\n"
    assert desk.loads("MEMORY") == index


def test_saying_it_again_changes_nothing(desk):
    remember(desk)
    before = snapshot(desk.memory)
    assert remember(desk).conflicts_with is None and snapshot(desk.memory) == before
    assert fact_fields(desk.loads("feedback_use_pnpm"))["verified"] == "unchecked"


def test_a_different_fact_under_the_name_keeps_both_cross_linked(desk):
    remember(desk)
    result = remember(desk, body="Except in the docs site.")
    assert result.conflicts_with == "feedback_use_pnpm.md" and "--replaces" in said(result)
    first, second = desk.loads("feedback_use_pnpm"), desk.loads("feedback_use_pnpm_2")
    assert "npm breaks" in first and "(feedback_use_pnpm_2.md)" in first
    assert "docs site" in second and "(feedback_use_pnpm.md)" in second
    before = snapshot(desk.memory)
    remember(desk)
    assert snapshot(desk.memory) == before and len(entries(desk.loads("MEMORY"))) == 2


@pytest.mark.parametrize("title", ["Use pnpm", "Use bun"])
def test_replaces_archives_the_old_fact_and_reaches_the_other_machine(desk, laptop, title):
    old = remember(desk).path.read_text()
    desk.sync()
    laptop.do("restore")
    for _ in range(2):
        result = remember(desk, title, "pnpm is too slow.", replaces="feedback_use_pnpm")
    assert desk.archived() == [old] and "Replaced by" in desk.read(LOG)
    assert sorted(snapshot(desk.memory)) == ["MEMORY.md", result.path.name]
    assert desk.loads("MEMORY") == f"- [{title}]({result.path.name}) — pnpm is too slow.\n"
    assert desk.sync().warnings == ()
    laptop.do("restore")
    assert snapshot(laptop.memory) == snapshot(desk.memory) and laptop.told() == []


@pytest.mark.parametrize(
    ("options", "code", "advice"),
    [
        ({"body": "We moved it yesterday."}, "relative-date", str(TODAY - TODAY.resolution)),
        ({"body": "The deploy is green."}, "live-state", "--check"),
        ({"type": "idea"}, "bad-type", "feedback"),
        ({"body": " "}, "missing-field", "--body"),
        ({"body": "---\nname: x\n---\n"}, "missing-field", "--body"),
        ({"body": "a\0b"}, "bad-body", "NUL"),
        ({"expires": "01/02/2030"}, "bad-date", "YYYY-MM-DD"),
        ({"replaces": "../../vault/Topic"}, "no-note", "No fact has the name"),
        ({"repo": "nowhere"}, "no-repository", "nowhere"),
    ],
)
def test_refusals_name_the_fix_and_write_nothing(desk, options, code, advice):
    with pytest.raises(VaultkitError) as refusal:
        remember(desk, **options)
    assert refusal.value.code == code and advice in str(refusal.value)
    assert not desk.memory.exists()


def test_a_secret_is_refused_in_any_field_even_with_force(desk):
    token = fake_token()
    for field in ("title", "body", "verified", "check"):
        with pytest.raises(VaultkitError, match="secret") as refusal:
            remember(desk, force=True, **{field: f"It is {token}"})
        assert token not in str(refusal.value) and not desk.memory.exists()


def test_a_rule_a_checked_state_and_an_override_are_accepted(desk):
    remember(desk, "Releases", "Release only when checks are green.")
    remember(desk, "Song", "The song is called Yesterday, sung yesterday.", force=True)
    check = f"touch {desk.home / 'ran'}"
    result = remember(desk, "Deploy", "The deploy is green.", check=check)
    assert fact_fields(result.path.read_text())["check"] == check
    assert not (desk.home / "ran").exists() and len(entries(desk.loads("MEMORY"))) == 3


def test_a_body_with_frontmatter_gets_no_second_block(desk):
    text = remember(desk, body="---\ndescription: Mine\ntags: js\n---\nAlways.").path.read_text()
    assert text.count("---") == 2
    assert {"description": "Mine", "tags": "js"}.items() <= fact_fields(text).items()


def test_any_title_gives_one_file_inside_memory_and_one_working_entry(desk):
    titles = ["../../x", "a/b: c?", "CON", "[[x]] #y | z", "two\nlines", "x" * 400, "Отчёт", "?"]
    paths = [remember(desk, title, "See [a](b.md) <!-- and").path for title in titles]
    assert {path.parent for path in paths} == {desk.memory}
    links = [entry for entry in entries(desk.loads("MEMORY")) if entry.is_link]
    assert [entry.target for entry in links] == [path.name for path in paths]
    assert fact_fields(paths[3].read_text())["description"] == titles[3]


def test_it_writes_to_the_repositorys_memory_and_warns_that_it_is_not_mirrored(desk):
    shop = write(desk.home / "code/shop", {"src/main.py": ""})
    git(shop, "init")
    result = remember(desk, repo=shop / "src")
    assert result.path.parent == desk.memory_of(shop)
    assert "vaultkit init --memory '~/code/shop'" in said(result)


def test_it_warns_when_the_index_passes_its_budget(desk):
    write(desk.memory, {"MEMORY.md": "A line.\n" * 199})
    assert remember(desk, "One").warnings == ()
    assert "from line 201" in said(remember(desk, "Two"))


def test_agents_that_remember_at_once_all_get_their_entry(desk):
    with desk.active() as vault, ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: vault.remember("Same", type="user", body=f"No. {n}"), range(8)))
    assert len(entries(desk.loads("MEMORY"))) == len(snapshot(desk.memory)) - 1 == 8


def test_following_the_advice_to_replace_leaves_one_fact_with_no_cross_link(desk):
    remember(desk)
    second = remember(desk, body="Except in the docs site.").path
    for replaces in ("feedback_use_pnpm", None):
        result = remember(desk, body="Except in the docs site.", replaces=replaces)
        assert (result.path, result.is_new, result.conflicts_with) == (second, False, None)
    assert sorted(snapshot(desk.memory)) == ["MEMORY.md", second.name]
    assert second.read_text().endswith("docs site.\n") and len(entries(desk.loads("MEMORY"))) == 1
    assert "— npm breaks the lock file." in desk.read(LOG)  # the entry was never mirrored


def test_a_replaced_fact_that_is_not_mirrored_stays_on_this_machine(desk):
    shop = write(desk.home / "shop", {"main.py": ""})
    old, head = remember(desk, repo=shop).path.read_text(), desk.head
    for dry_run in (True, False):
        options = {"repo": shop, "replaces": "feedback_use_pnpm", "dry_run": dry_run}
        result = remember(desk, body="Too slow.", **options)
        kept = Path(result.warnings[0].partition("only: ")[2])
        assert kept.exists() != dry_run
    assert kept.read_text().startswith(old) and "](feedback_use_pnpm.md)" in kept.read_text()
    assert (desk.head, desk.git("status", "--porcelain")) == (head, "")
    assert result.path.read_text().endswith("Too slow.\n")
    renamed = remember(desk, "Use bun", "Too slow.", repo=shop, replaces="feedback_use_pnpm")
    assert sorted(snapshot(desk.memory_of(shop))) == ["MEMORY.md", renamed.path.name]
