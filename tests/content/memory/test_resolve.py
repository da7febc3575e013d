import pytest

from tests.content.memory.story import LOG, MIRROR, assert_settled
from tests.support import snapshot
from vaultkit import VaultkitError


@pytest.mark.parametrize(
    ("keep", "won", "lost"), [("desk", "black\n", "white\n"), ("laptop", "white\n", "black\n")]
)
def test_one_version_wins_on_both_machines(desk, laptop, conflict, keep, won, lost):
    assert desk.cli("resolve", "tea", "--keep", keep).code == 0
    assert (desk.loads("tea"), desk.archived()) == (won, [lost])
    assert f"Lost to {keep}" in desk.read(LOG)
    laptop.sync()
    assert laptop.told() == [("memory-behind", "tea.md")] * (keep == "desk")
    laptop.do("restore")
    assert_settled(desk, laptop)
    assert (laptop.loads("tea"), laptop.copy("tea.conflict-laptop")) == (won, None)
    assert desk.told() == laptop.told() == []


def test_keeping_both_makes_two_indexed_facts(desk, laptop, conflict):
    result = laptop.do("resolve", f"{MIRROR}/tea.conflict-laptop.md", "both")
    assert result.kept == (f"{MIRROR}/tea.md", f"{MIRROR}/tea-laptop.md")
    desk.do("restore")
    assert (desk.loads("tea"), desk.loads("tea-laptop")) == ("black\n", "white\n")
    assert "(tea-laptop.md)" in desk.loads("MEMORY")
    assert snapshot(desk.memory) == snapshot(laptop.memory)
    assert desk.told() == []


def test_a_version_written_since_the_choice_is_not_lost(desk, laptop, conflict):
    laptop.learn(tea="white, loose\n")
    laptop.sync(push=False)
    desk.do("resolve", "tea", "desk")
    assert_settled(laptop, desk)
    assert desk.copy("tea.conflict-laptop") == "white, loose\n"


def test_a_version_that_outlived_a_prune_can_be_kept(desk, laptop, conflict):
    laptop.learn(tea="white, loose\n")
    laptop.sync()
    desk.do("prune", "tea", reason="Old", push=False)
    desk.sync()
    assert "one of: laptop, both" in desk.findings("mirror-conflict")[0].fix
    desk.do("resolve", "tea.conflict-laptop", "both")
    assert desk.loads("tea") == "white, loose\n" and "(tea.md)" in desk.loads("MEMORY")
    assert desk.told() == []


def test_refusals_write_nothing(desk, conflict):
    before = snapshot(desk.home)
    for note, keep, message in (
        ("tea", "../tablet", "desk, laptop, both"),
        ("port", "desk", "no mirror conflict"),
        ("Topic", "desk", "no mirror conflict"),
        ("nothing", "desk", "No note has the name"),
    ):
        with pytest.raises(VaultkitError, match=message):
            desk.do("resolve", note, keep)
    assert snapshot(desk.home) == before
