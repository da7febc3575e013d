"""A mirror that a script made, by copying one machine's memory over the folder."""

import shutil

import pytest

from tests.content.memory.story import MIRROR, assert_settled, entry, said
from tests.support import snapshot


def run_script(agent):
    agent.git("pull", "--no-rebase", "origin", "main")
    shutil.rmtree(agent.root / MIRROR, ignore_errors=True)
    shutil.copytree(agent.memory, agent.root / MIRROR)
    agent.commit({}, push=True)


def test_the_mirror_is_adopted_without_loss(desk, laptop):
    laptop.learn(same="one\n", differs="old\n", theirs="laptop only\n")
    laptop.edit_index("# Memory\n", "# Memory\nThe laptop's prose.\n")
    run_script(laptop)
    desk.git("pull")
    desk.git("rm", "vaultkit.toml")
    desk.commit({})
    desk.learn(same="one\n", differs="new\n")
    assert ("mirror-stale", "differs.md") in desk.told()

    result = desk.sync()

    assert result.finished and "differed from its source" in said(result)
    assert (desk.copy("differs"), desk.archived()) == ("new\n", ["old\n"])
    assert desk.copy("MEMORY") == laptop.loads("MEMORY")
    (orphan,) = desk.findings()
    assert (orphan.code, orphan.severity) == ("mirror-orphan", "info")
    assert "inherited" in orphan.message and desk.copy("theirs") == "laptop only\n"
    laptop.sync()
    assert laptop.told("mirror-orphan") == []
    assert laptop.copy("differs.conflict-laptop") == "old\n"
    assert_settled(desk, laptop)


def test_a_mirror_that_was_never_committed_is_adopted(desk):
    desk.write({f"{MIRROR}/tea.md": "old\n", f"{MIRROR}/MEMORY.md": "Old prose.\n"})
    desk.learn(tea="new\n")
    assert desk.sync().finished
    assert (desk.pushed(f"{MIRROR}/tea.md"), desk.archived()) == ("new", ["old\n"])
    assert "Old prose." in desk.copy("MEMORY") and entry("tea") in desk.copy("MEMORY")
    assert_settled(desk)


def test_the_script_still_runs_on_the_other_machine(desk, laptop, mirrored):
    desk.edit_index("# Memory\n", "# Memory\nThe desk's prose.\n")
    desk.sync()
    laptop.learn(theirs="laptop only\n", port="6543\n")
    rounds = []
    for _ in range(2):
        run_script(laptop)
        desk.git("pull", "--no-rebase")
        assert {("mirror-missing", "tea.md"), ("mirror-missing", "host.md")} <= set(desk.told())
        result = desk.sync()
        assert result.finished and "was put back" in said(result)
        rounds.append(snapshot(desk.root))
    assert rounds[0] == rounds[1]
    assert (desk.copy("tea"), desk.copy("theirs")) == ("green\n", "laptop only\n")
    for agent in (desk, laptop):
        assert set(agent.loads("MEMORY").splitlines()) <= set(desk.copy("MEMORY").splitlines())

    # The script's version may be the worse one, so the text that it displaces is archived.
    assert "changed in the vault" in desk.findings("memory-behind")[0].message
    desk.do("restore")
    assert (desk.loads("port"), desk.archived()) == ("6543\n", ["5432\n"])


def test_a_pruned_fact_that_the_script_puts_back_is_reported(desk, laptop, mirrored):
    shutil.copytree(desk.memory, laptop.memory)
    desk.do("prune", "tea", reason="Wrong")
    run_script(laptop)
    desk.do("restore")
    (found,) = desk.findings()
    assert found.code == "mirror-orphan" and "something put it back" in found.message
    assert desk.loads("tea") is None and "tea" not in desk.loads("MEMORY")


def test_a_copy_deleted_by_hand_is_put_back(desk, mirrored):
    (desk.root / MIRROR / "tea.md").unlink()
    assert "was put back" in said(desk.sync())
    assert desk.copy("tea") == "green\n"


@pytest.mark.parametrize("corrector", ["the agent", "a hand"])
def test_an_earlier_text_that_the_script_pushes_undoes_no_correction(
    desk, laptop, shared, corrector
):
    desk.init(auto_sync=True)
    if corrector == "the agent":
        desk.learn(tea="black\n")
    else:
        desk.commit({f"{MIRROR}/tea.md": "black\n"})
    desk.sync()
    run_script(laptop)
    desk.git("pull", "--no-rebase")
    assert desk.told() == [("mirror-stale", "tea.md")]
    assert "had an earlier text" in said(desk.sync())
    laptop.do("restore")
    assert desk.loads("tea") == laptop.loads("tea") == desk.copy("tea") == "black\n"
