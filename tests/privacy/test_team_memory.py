"""`team/` in a memory folder belongs to Claude Code and the user's colleagues."""

import json

import pytest

from tests.content.memory.story import MIRROR, Agent, assert_settled, said
from tests.support import remove_tree, snapshot, write
from vaultkit import VaultkitError
from vaultkit.content.memory.claude.discovery import discover
from vaultkit.core.git.draft import digest

OWN = {"tea": "green\n", "port": "5432\n", "host": "oak\n"}
TEAM = {f"team/rule{n}.md": f"---\nexpires: 2020-01-01\n---\nRule {n}\n" for n in range(8)}


@pytest.fixture
def desk(desk):
    agent = Agent.on(desk)
    agent.learn(**OWN)
    write(agent.memory, TEAM)
    agent.init(memory=[agent.home])
    assert agent.sync().finished
    return agent


@pytest.fixture
def laptop(laptop):
    agent = Agent.on(laptop)
    agent.init(memory=[agent.home], auto_sync=True)
    return agent


@pytest.fixture(params=["record", "ledger"])
def mirrored_by_a_release(desk, request):
    """The vault has copies of `team/`, which the desk has claimed, or has just had restored."""
    versions = {name: digest(text.encode()) for name, text in TEAM.items()}
    record = json.loads(desk.read(desk.record_path))
    ledger = {"format": 1, "machine": desk.name, "stamps": [record["stamp"]]}
    if request.param == "record":
        record["sources"]["~"]["claims"] |= versions
    else:
        ledger["written"] = {str(desk.memory): versions}
    desk.ledger.write_text(json.dumps(ledger | {"record": json.dumps(record)}))
    copies = {f"{MIRROR}/{name}": text for name, text in TEAM.items()}
    desk.commit(copies | {desk.record_path: json.dumps(record)}, push=True)


def team_of(agent):
    return {f"team/{name}": data.decode() for name, data in snapshot(agent.memory / "team").items()}


def test_it_is_not_mirrored_counted_or_checked(desk):
    desk.edit_index("# Memory\n", "# Memory\n- [Rule](team/rule0.md) — shared\n")
    write(desk.memory, {"ops/team/rota.md": "Mine\n", "team.md": "Mine too\n"})

    assert desk.sync().finished

    pushed = {path for path in desk.pushed_files() if "team" in path}
    assert pushed == {f"{MIRROR}/ops/team/rota.md", f"{MIRROR}/team.md"}
    assert "rule" not in desk.pushed(desk.record_path).replace("(team/rule0.md)", "")
    assert [found.files for found in discover()] == [len(OWN) + 3]
    told = [item for item in desk.do("check") if "rule" in item.path + item.message]
    # The vault does lack the note that this line of the index's copy links to.
    assert [(item.code, item.severity) for item in told] == [("broken-link", "info")]


@pytest.mark.parametrize("folder", ["team", "Team"])
def test_a_symlink_or_another_spelling_is_left_alone_too(desk, folder):
    (desk.memory / "team").rename(desk.home / "shared")
    (desk.memory / folder).symlink_to(desk.home / "shared")

    result = desk.sync()

    assert result.finished and "team" not in said(result).lower()


@pytest.mark.usefixtures("mirrored_by_a_release")
class TestCopiesFromARelease:
    def test_they_are_neither_deletions_nor_a_wipe(self, desk):
        assert desk.findings() == []
        result = desk.sync()

        assert (result.finished, result.warnings) == (True, ())
        assert "team/" not in desk.pushed(desk.record_path)
        assert (team_of(desk), desk.copy("team/rule0")) == (TEAM, TEAM["team/rule0.md"])

    def test_they_are_not_restored_or_refilled(self, desk, laptop):
        remove_tree(desk.memory / "team")

        for agent in (desk, laptop):
            assert agent.do("restore").finished
            assert agent.facts() == OWN
        assert_settled(desk, laptop)
        with pytest.raises(VaultkitError, match="No mirrored fact or pruned note"):
            desk.do("restore", [f"{MIRROR}/team/rule0.md"])

    def test_they_do_not_hide_a_wipe_of_the_users_own_facts(self, desk):
        for name in ("tea", "port"):
            (desk.memory / f"{name}.md").unlink()

        assert "2 facts went" in said(desk.sync())
        desk.do("restore")
        assert desk.facts().items() >= OWN.items()

    def test_pruning_or_editing_them_changes_nothing_for_the_team(self, desk):
        desk.commit({f"{MIRROR}/team/rule1.md": "Edited in the vault\n"})

        assert not desk.do("prune", [], expired=True, reason="Old").pruned
        assert desk.do("prune", [f"{MIRROR}/team/rule0.md"], reason="Not mine").pruned
        desk.do("fix")
        desk.do("restore")

        assert (team_of(desk), desk.copy("team/rule0")) == (TEAM, None)


def test_a_folder_with_only_team_memory_is_not_missing(desk):
    shop = desk.checkout("code/shop")
    write(shop.memory, TEAM)
    desk.init(memory=[shop.project])

    assert desk.sync().finished and desk.findings() == []


def test_a_wipe_that_spares_team_memory_is_still_a_wipe(desk):
    for file in desk.memory.glob("*.md"):
        file.unlink()

    assert not desk.sync().finished
    desk.do("restore")
    assert desk.facts().items() >= OWN.items() and team_of(desk) == TEAM


def test_a_project_named_team_is_mirrored_as_any_other(desk):
    project = desk.checkout("team")
    project.learn(plan="Mine\n")
    desk.init(memory=[project.project])

    assert desk.sync().finished
    project.wipe()
    desk.do("restore")

    assert (project.facts(), team_of(desk)) == ({"plan": "Mine\n"}, TEAM)
