"""What `sync` does and `check` says, for each way that a source and its copy can differ."""

import json

from tests.content.memory.story import LOG, MIRROR, TODAY, assert_settled, entry, said
from tests.support import snapshot, write
from vaultkit.content.memory.claude.locate import slug


def test_a_new_fact_is_missing_until_sync_copies_it(desk):
    desk.learn(tea="green\r\n")
    assert desk.told() == [("mirror-missing", "MEMORY.md"), ("mirror-missing", "tea.md")]
    assert desk.sync().pushed
    assert snapshot(desk.root / MIRROR) == snapshot(desk.memory)
    assert desk.told() == []
    assert_settled(desk)


def test_only_the_other_machines_slug_exists_here(desk, laptop):
    foreign = write(desk.memory.parent.parent / slug(laptop.home) / "memory", {"tea.md": "green"})
    ran = desk.cli("sync")
    assert ran.code == 3
    assert f"tried {desk.memory}" in " ".join(ran.err.split())
    assert str(foreign) in ran.err
    (found,) = desk.findings()
    assert (found.code, found.severity) == ("mirror-source-missing", "error")
    assert str(desk.memory) in found.message and str(foreign) in found.message


def test_a_mirror_ten_days_behind_says_ten_days(desk, mirrored):
    desk.backdate(10)
    desk.learn(tea="black\n")
    (stale,) = desk.findings("mirror-stale")
    assert "10 days behind" in stale.message
    desk.sync()
    assert (desk.copy("tea"), desk.told(), desk.archived()) == ("black\n", [], [])


def test_with_no_record_the_age_comes_from_git(desk, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            patch.setenv(name, f"{TODAY.fromordinal(TODAY.toordinal() - 10)}T12:00:00")
        desk.commit({f"{MIRROR}/tea.md": "green\n"})
    write(desk.memory, {"tea.md": "black\n"})
    assert "10 days behind" in desk.findings("mirror-stale")[0].message


def test_a_copy_corrected_elsewhere_is_left_and_the_agent_is_behind(desk, laptop, shared):
    laptop.learn(tea="black\n")
    laptop.sync()
    assert desk.sync().finished
    assert (desk.copy("tea"), desk.loads("tea")) == ("black\n", "green\n")
    (found,) = desk.findings()
    assert found.code == "memory-behind" and "laptop" in found.message
    assert_settled(desk, laptop)


def test_an_uncommitted_correction_in_obsidian_is_not_overwritten(desk, mirrored):
    desk.write({f"{MIRROR}/tea.md": "by hand\n"})
    desk.sync()
    assert desk.told() == [("memory-behind", "tea.md")]
    desk.learn(tea="by the agent\n")
    desk.sync()
    assert (desk.copy("tea"), desk.copy("tea.conflict-desk")) == ("by hand\n", "by the agent\n")


def test_both_versions_stay_when_both_machines_changed_a_fact(desk, laptop, conflict):
    for agent in (desk, laptop):
        assert (agent.copy("tea"), agent.copy("tea.conflict-laptop")) == ("black\n", "white\n")
        (found,) = agent.findings()
        assert found.code == "mirror-conflict" and "desk, laptop, both" in found.fix
    laptop.learn(tea="white, loose\n")
    desk.learn(tea="black, strong\n")
    assert_settled(desk, laptop)
    copies = {n: text for n, text in snapshot(desk.root / MIRROR).items() if "tea" in n}
    assert copies == {"tea.md": b"black, strong\n", "tea.conflict-laptop.md": b"white, loose\n"}


def test_a_conflict_ends_when_the_agent_comes_round(desk, laptop, conflict):
    laptop.learn(tea="black\n")
    laptop.sync()
    assert (laptop.told(), laptop.archived()) == ([], ["white\n"])


def test_different_facts_under_one_name_are_both_kept(desk, laptop, mirrored):
    laptop.learn(tea="a meeting at four\n")
    assert "two versions" in said(laptop.sync())
    assert laptop.copy("tea") == "green\n"
    assert laptop.copy("tea.conflict-laptop") == "a meeting at four\n"


def test_a_fact_that_both_agents_delete_is_archived_once(desk, laptop, shared):
    desk.forget("tea")
    assert desk.told() == [("mirror-stale", "tea.md")]
    assert desk.sync().finished
    assert desk.told() == []
    laptop.forget("tea")
    assert laptop.sync().finished and laptop.told() == []
    assert laptop.archived() == ["green\n"] and "The agent on desk deleted it" in laptop.read(LOG)
    assert laptop.copy("tea") is None and entry("tea") not in laptop.copy("MEMORY")


def test_a_fact_claimed_only_by_another_machine_is_left_and_the_agent_is_behind(
    desk, laptop, mirrored
):
    laptop.learn(own="mine\n")
    assert laptop.sync().finished
    assert laptop.told() == [("memory-behind", f"{name}.md") for name in ("host", "port", "tea")]
    assert laptop.loads("tea") is None and laptop.do("status").mirror_stale
    assert all(entry(name) in laptop.copy("MEMORY") for name in ("tea", "port", "host", "own"))


def test_a_missing_or_empty_source_deletes_nothing_and_the_note_is_saved(desk, mirrored):
    before = snapshot(desk.root / MIRROR)
    desk.wipe()
    result = desk.do("update", "Some work", body="Done.")
    assert result.pushed and not result.finished and "is missing" in said(result)
    desk.memory.mkdir()
    assert "is empty" in said(desk.sync())
    assert snapshot(desk.root / MIRROR) == before
    assert [code for code, _ in desk.told()] == ["mirror-source-missing"]


def test_a_machine_with_no_such_source_dismisses_it_once(desk, laptop, mirrored):
    assert not laptop.sync().finished
    laptop.do("dismiss", "mirror-source-missing", "laptop")
    assert laptop.sync().finished and laptop.told() == []
    desk.wipe()
    assert not desk.sync().finished


def test_a_machine_that_has_not_checked_for_a_week_is_named(desk, laptop, shared):
    laptop.sync()
    laptop.backdate(6)
    desk.sync()
    assert desk.told() == []
    laptop.backdate(7)
    desk.sync()
    (found,) = desk.findings()
    assert (found.code, found.target) == ("mirror-silent", "laptop")
    desk.write({"vaultkit.toml": 'sources = ["~"]\nsilent_days = 30\n'})
    assert desk.told() == []


def test_status_tells_checked_from_changed_for_each_machine(desk, laptop, shared):
    desk.backdate(3)
    laptop.sync()
    laptop.backdate(2, "checked")
    assert desk.sync().changed == (desk.record_path,)
    assert desk.sync().changed == ()
    machines = desk.cli("status", "--json").json["machines"]
    ages = {
        m["name"]: [(TODAY - TODAY.fromisoformat(m[key])).days for key in ("checked", "changed")]
        for m in machines
    }
    assert ages == {"desk": [0, 3], "laptop": [2, 0]}
    assert [(m["facts"], m["is_this_machine"]) for m in machines] == [(3, True), (3, False)]


def test_each_project_has_its_own_subfolder_on_both_machines(desk, laptop, mirrored):
    desk.commit({"vaultkit.toml": 'sources = ["~", "~/code/shop"]\n'})
    for agent in (desk, laptop):
        agent.accept("~/code/shop")
    write(desk.memory_of(desk.home / "code/shop"), {"tea.md": "stock\n", "MEMORY.md": entry("tea")})
    assert desk.sync().finished and desk.told() == []
    assert (desk.copy("tea"), desk.copy("code-shop/tea")) == ("green\n", "stock\n")
    assert laptop.do("restore").finished
    assert snapshot(laptop.memory) == snapshot(desk.memory)
    assert (laptop.memory_of(laptop.home / "code/shop") / "tea.md").read_text() == "stock\n"
    record = laptop.read(laptop.record_path)
    assert str(laptop.home) not in record and json.loads(record)["format"] == 1


def test_a_vault_without_git_is_mirrored_pruned_and_restored(desk):
    (desk.root / ".git").rename(desk.home / "elsewhere")
    desk.learn(tea="green\n", port="5432\n", host="oak\n")
    desk.sync()
    assert snapshot(desk.root / MIRROR) == snapshot(desk.memory)
    assert desk.sync().changed == ()
    desk.do("prune", "port", reason="Moved")
    before = snapshot(desk.memory)
    desk.wipe()
    desk.do("restore")
    assert snapshot(desk.memory) == before and desk.archived() == ["5432\n"]
