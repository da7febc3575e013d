import pytest

from tests.content.memory.story import INDEX, MIRROR, assert_settled, entry, said
from tests.support import snapshot, write
from vaultkit import VaultkitError


def test_a_wiped_memory_loses_nothing_and_restore_brings_it_back(desk, mirrored):
    desk.edit_index("# Memory\n", "# Memory\nAlways ask first.\n")
    desk.sync()
    before = snapshot(desk.memory)
    desk.wipe()
    desk.learn(fresh="new\n")
    (found,) = desk.findings("mirror-source-missing", "mirror-orphan")
    assert "as after a wipe" in found.message and "restore" in found.fix
    result = desk.sync()
    assert not result.finished and found.message in said(result)
    desk.learn(fresh="corrected\n", **{f"more{n}": "x\n" for n in range(4)})
    assert not desk.sync().finished
    assert desk.told() == [("mirror-source-missing", "claude-memory")]

    ran = desk.cli("restore", "--json")

    assert (ran.code, ran.json["warnings"]) == (0, [])
    assert f"{MIRROR}/tea.md" in ran.json["restored"]
    index = before.pop("MEMORY.md").decode() + entry("fresh")
    assert before.items() <= snapshot(desk.memory).items()
    assert set(index.splitlines()) <= set(desk.loads("MEMORY").splitlines())
    assert snapshot(desk.memory) == snapshot(desk.root / MIRROR)
    assert desk.told() == [] and desk.do("restore").restored == ()


def test_an_index_written_some_syncs_after_the_wipe_deletes_no_prose(desk, mirrored):
    desk.edit_index("# Memory\n", "# Memory\nAlways ask first.\n")
    desk.sync()
    desk.wipe()
    write(desk.memory, {"fresh.md": "new\n"})
    desk.sync()
    desk.learn(fresh="new\n")
    desk.sync()
    assert "Always ask first." in desk.copy("MEMORY")


def test_a_wipe_of_one_fact_is_known_by_its_index(desk):
    write(desk.memory, {"tea.md": "green\n", "MEMORY.md": f"Ask first.\n{entry('tea')}"})
    desk.sync()
    desk.wipe()
    desk.learn(fresh="new\n")
    desk.do("restore")
    assert desk.loads("tea") == "green\n" and "Ask first." in desk.loads("MEMORY")


@pytest.mark.parametrize("seen_as", ["missing", "only new facts"])
def test_after_a_wipe_an_old_name_holds_a_new_fact(desk, mirrored, seen_as):
    desk.wipe()
    if seen_as == "only new facts":
        desk.learn(fresh="new\n")
    desk.sync()
    desk.learn(tea="a meeting\n")
    desk.do("restore")
    assert (desk.copy("tea"), desk.copy("tea.conflict-desk")) == ("green\n", "a meeting\n")
    desk.do("resolve", "tea", "mirror")
    assert (desk.loads("tea"), desk.archived()) == ("green\n", ["a meeting\n"])


def test_a_correction_reaches_the_other_machines_agent(desk, laptop, shared):
    desk.learn(tea="black\n")
    desk.edit_index("about tea", "no longer green")
    desk.sync()
    assert laptop.do("restore").restored == (f"{MIRROR}/tea.md", INDEX)
    assert snapshot(laptop.memory) == snapshot(desk.memory)
    assert_settled(desk, laptop)


def test_a_correction_in_obsidian_reaches_both_agents(desk, laptop, shared):
    index = desk.copy("MEMORY").replace("about tea", "by hand")
    desk.write({f"{MIRROR}/tea.md": "by hand\n", INDEX: index})
    for agent in (desk, laptop):
        assert agent.do("restore").finished
        assert (agent.loads("tea"), agent.loads("MEMORY")) == ("by hand\n", index)
    assert_settled(desk, laptop)


def test_what_was_deleted_on_purpose_stays_deleted(desk, laptop, shared):
    desk.forget("tea")
    desk.do("restore")
    assert desk.loads("tea") is None and "tea" not in desk.loads("MEMORY")
    assert "tea" not in desk.copy("MEMORY") and desk.archived() == ["green\n"]


def test_text_that_is_not_yet_mirrored_is_never_replaced(desk, laptop, shared):
    desk.learn(tea="black\n")
    desk.sync()
    laptop.learn(tea="white\n")
    assert "two versions" in said(laptop.do("restore"))
    assert laptop.loads("tea") == laptop.copy("tea.conflict-laptop") == "white\n"


def test_prose_that_restore_takes_from_the_index_is_archived(desk, mirrored):
    desk.edit_index("# Memory\n", "# Memory\nAsk first.\n")
    desk.sync()
    before = desk.loads("MEMORY")
    desk.commit({INDEX: before.replace("Ask first.\n", "")})
    desk.do("restore")
    assert "Ask first." not in desk.loads("MEMORY") and desk.archived() == [before]


def test_offline_it_restores_what_is_here_and_says_so(desk, mirrored):
    desk.wipe()
    desk.remote.rename(desk.remote.with_name("away"))
    result = desk.do("restore")
    assert desk.loads("tea") == "green\n"
    assert not result.finished and "Not pushed" in said(result)


def test_with_no_source_there_is_nothing_to_restore(desk):
    desk.commit({"vaultkit.toml": "sources = []\n"})
    with pytest.raises(VaultkitError, match="mirrors no agent memory"):
        desk.do("restore")
