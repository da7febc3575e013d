import datetime

import pytest

from tests.content.memory.story import LOG, MIRROR, TODAY, assert_settled, entry, said
from tests.support import STARTER, snapshot, write
from vaultkit import VaultkitError


def log_lines(agent):
    return [line for line in agent.read(LOG).splitlines() if line.startswith("- ")]


def test_a_pruned_fact_comes_back_from_neither_machine(desk, laptop, shared):
    ran = desk.cli("prune", "tea", "--reason", "We drink\ncoffee", "--json")
    assert (ran.code, ran.json["pruned"], ran.json["warnings"]) == (0, [f"{MIRROR}/tea.md"], [])
    assert desk.pushed(f"_archive/{MIRROR}/tea.md") == "green"
    (line,) = log_lines(desk)
    assert line.startswith(f"- {TODAY}: `{MIRROR}/tea.md`")
    assert "We drink coffee" in line and entry("tea").strip() in line
    assert desk.loads("tea") is None and "tea" not in desk.loads("MEMORY")

    laptop.learn(other="written offline\n")
    laptop.sync(push=False)
    assert_settled(laptop, desk)
    assert desk.copy("tea") is None and "tea" not in desk.copy("MEMORY")
    assert desk.told() == [("memory-behind", "other.md")]
    assert laptop.told() == [("memory-behind", "tea.md")]
    assert laptop.do("restore").retired == (f"{MIRROR}/tea.md",)
    assert "tea" not in laptop.loads("MEMORY") and laptop.told() == []


def test_a_machine_that_was_behind_does_not_bring_its_older_text_back(desk, laptop, shared):
    desk.learn(tea="black\n")
    desk.sync()
    desk.do("prune", "tea", reason="Wrong")
    laptop.sync()
    assert laptop.copy("tea") is None


def test_a_fact_rewritten_after_its_prune_is_mirrored_again(desk, laptop, shared):
    desk.do("prune", "tea", reason="Wrong")
    laptop.sync()
    laptop.learn(tea="black\n")
    assert "vanished" not in laptop.findings("mirror-missing")[0].message
    assert laptop.sync().warnings == ()
    assert laptop.copy("tea") == "black\n" and entry("tea") in laptop.copy("MEMORY")


def test_every_version_is_archived(desk, laptop, conflict):
    desk.learn(tea="not yet mirrored\n")
    desk.do("prune", "tea", reason="Wrong")
    assert desk.archived() == ["black\n", "not yet mirrored\n", "white\n"]
    laptop.do("restore")
    assert laptop.loads("tea") is None and laptop.told() == []


def test_prose_that_mentions_the_fact_stays_and_its_links_are_named(desk, mirrored):
    prose = "**Never** skip tea.md at four.\n- Read [the rule](tea.md) before a release.\n"
    desk.edit_index("# Memory\n", f"# Memory\n{prose}")
    desk.sync()
    result = desk.do("prune", "tea", reason="Wrong")
    for index in (desk.loads("MEMORY"), desk.copy("MEMORY")):
        assert prose in index and entry("tea") not in index
    assert f"{MIRROR}/MEMORY.md" in said(result)


def test_an_entry_that_links_by_name_goes_too(desk):
    fact = "---\nname: use-pnpm\n---\nAlways.\n"
    write(desk.memory, {"feedback_pnpm.md": fact, "MEMORY.md": "# M\n- [[use-pnpm]] — always\n"})
    desk.sync()
    desk.do("prune", "feedback_pnpm", reason="Wrong")
    assert desk.loads("MEMORY") == desk.copy("MEMORY") == "# M\n"


def test_a_fact_is_found_by_the_path_that_findings_give(desk, mirrored):
    desk.learn(draft="never mirrored\n")
    desk.do("prune", f"~/{desk.memory.relative_to(desk.home)}/draft.md", reason="Wrong")
    assert (desk.loads("draft"), desk.archived()) == (None, ["never mirrored\n"])


def test_an_ordinary_note_is_archived_and_unlisted_with_a_warning(desk):
    desk.commit({"Plan.md": "See [[Topic]].\n"})
    desk.write({"Topic.md": "with an unsaved thought\n", "Plan.md": "See [[Topic]]. Unfinished\n"})
    result = desk.do("prune", ["Topic"], reason="Done with")
    assert result.finished and result.archived == ("_archive/Topic.md",)
    assert said(result) == "Links to Topic.md will break or lead to the archive: Plan.md."
    assert desk.read("_archive/Topic.md") == "with an unsaved thought\n"
    assert desk.pushed("_archive/Topic.md") + "\n" == STARTER["Topic.md"]
    assert "[[Topic]]" not in desk.read("Index.md") and "- [[Topic]]" in log_lines(desk)[0]
    assert desk.git("status", "--porcelain") == " M Plan.md\n M _archive/Topic.md"


def test_a_repeat_finishes_what_a_killed_prune_began(desk, mirrored):
    before = snapshot(desk.memory)
    desk.do("prune", ["tea", "Topic"], reason="Old", push=False)
    write(desk.memory, before)
    result = desk.do("prune", ["tea", "Topic"], reason="Old")
    assert result.pushed and result.warnings == ("Topic was already pruned.",)
    assert desk.loads("tea") is None and len(log_lines(desk)) == 2
    assert desk.do("prune", desk.root / MIRROR / "tea.md", reason="Old").pruned == ()


def test_a_correction_outlives_a_prune_and_keeps_its_entry(desk, laptop, shared):
    desk.learn(tea="black\n")
    desk.sync()
    laptop.do("prune", "tea", reason="Old", push=False)
    laptop.sync()
    assert laptop.copy("tea") == "black\n" and "(tea.md)" in laptop.copy("MEMORY")


def test_two_archived_texts_of_one_name_leave_links_to_the_live_fact_alone(desk, laptop, shared):
    for agent in (desk, laptop):
        agent.learn(tea=f"{agent.name}'s\n")
        agent.do("prune", "tea", reason=agent.name, push=False)
        agent.learn(**{agent.name: "new\n"})
    laptop.learn(tea="back again\n")
    laptop.edit_index("about tea", "once more")
    laptop.sync(push=False)
    desk.sync()
    laptop.sync()
    assert "- [Tea](tea.md) — once more" in laptop.copy("MEMORY")
    logged = [line.split("`")[1:4:2] for line in log_lines(laptop) if ". laptop " in line]
    assert {old for old, _ in logged} == {f"{MIRROR}/tea.md"}
    assert sorted(laptop.read(new) for _, new in logged) == ["green\n", "laptop's\n"]


def test_a_prune_can_be_undone(desk, mirrored):
    before = snapshot(desk.memory)
    commit = desk.do("prune", "tea", reason="A slip").commit
    desk.git("checkout", f"{commit}^", "--", MIRROR)
    desk.git("rm", "-r", ".vaultkit/pruned")
    desk.commit({})
    desk.do("restore")
    assert snapshot(desk.memory) == before and desk.told() == []


def test_both_machines_prune_offline(desk, laptop, shared):
    desk.do("prune", ["tea", "Topic"], reason="Old", push=False)
    laptop.do("prune", ["tea", "port"], reason="Stale", push=False)
    assert_settled(desk, laptop)
    assert len(log_lines(desk)) == 4 and len(desk.archived()) == 3
    assert desk.copy("MEMORY") == f"# Memory\n\n{entry('host')}"


def test_refusals_write_nothing(desk, mirrored):
    desk.commit({"a/Twin.md": "a", "b/Twin.md": "b"})
    before = snapshot(desk.home)
    for notes, reason, code in (
        (["tea"], " ", "missing-field"),
        ([], "Why", "usage"),
        (["tea", "nothing"], "Why", "no-note"),
        (["Twin"], "Why", "ambiguous-note"),
        (["Index"], "Why", "cannot-prune"),
        ([f"{MIRROR}/MEMORY.md"], "Why", "cannot-prune"),
        ([desk.record_path], "Why", "cannot-prune"),
        ([desk.home / ".gitconfig"], "Why", "outside-vault"),
    ):
        with pytest.raises(VaultkitError) as refusal:
            desk.do("prune", notes, reason=reason)
        assert refusal.value.code == code
    assert snapshot(desk.home) == before


def test_a_superseded_fact_is_reported_until_it_is_corrected_or_pruned(desk, mirrored):
    desk.do("update", "New host", body="It is elm.", supersedes=["host", "port"])
    assert desk.told("superseded") == [("superseded", "host.md"), ("superseded", "port.md")]
    desk.learn(host="elm\n")
    desk.sync()
    desk.do("prune", "port", reason="Superseded")
    assert desk.told("superseded") == []


def test_expired_facts_are_found_and_pruned_with_their_day(desk):
    for title, day in (("Old", "2020-01-31"), ("Last day", TODAY)):
        result = desk.do("remember", title, type="project", body="A freeze.", expires=day)
        assert ("in the past" in str(result.warnings)) == (str(day) < str(datetime.date.today()))
    desk.sync()
    assert desk.told("expired") == [("expired", "project_old.md")]
    assert desk.do("prune", expired=True, reason="Tidy").pruned == (f"{MIRROR}/project_old.md",)
    assert "Tidy (It expired on 2020-01-31.)" in log_lines(desk)[0]
    assert desk.told("expired") == [] and desk.loads("project_last_day")
    assert "No mirrored fact has expired" in said(desk.do("prune", expired=True, reason="Tidy"))


def test_a_topic_that_comes_back_twice_should_graduate(desk, mirrored):
    for name in ("feedback_pnpm", "project_pnpm"):
        desk.learn(**{name: f"Use pnpm, says {name}.\n"})
        assert desk.told("graduate") == []
        desk.do("prune", name, reason="Noise")
    assert desk.told("graduate") == []
    desk.learn(feedback_pnpm="Really, pnpm.\n")
    (found,) = desk.findings("graduate")
    assert found.severity == "info" and "CLAUDE.md" in found.fix


def test_the_entry_of_a_fact_that_the_agent_deleted_goes_too_and_is_logged(desk):
    desk.learn(tea="Green.", port="8080")
    desk.sync()
    (desk.memory / "port.md").unlink()
    desk.edit_index("about port", "now 9090")
    desk.do("prune", ["port"], reason="Gone")
    assert "port" not in desk.loads("MEMORY") and "now 9090" in desk.read(LOG)


def test_an_entry_with_a_secret_among_stray_bytes_is_not_logged(desk, mirrored):
    line = "- [Tea](tea.md) Datenbankpasswort\u2014\u2018Zürichsee\u2019\n"
    (desk.memory / "MEMORY.md").write_bytes(line.encode("cp1252"))
    desk.do("prune", "tea", reason="Wrong")
    log = desk.pushed(LOG)
    assert f"`{MIRROR}/tea.md`" in log and "richsee" not in log
