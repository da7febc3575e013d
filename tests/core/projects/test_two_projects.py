"""Different remotes are different projects. What else two share is a reason to ask."""

import json
import shutil
import time

import pytest

from tests.content.handoffs.scene import TODAY, commit, hand_off, make_project
from tests.content.memory.story import Agent, said
from tests.core.projects.scene import answer
from tests.support import cli, git, remove_tree, state_in, write
from vaultkit import Vault, VaultkitError
from vaultkit.core.projects.identity import is_same
from vaultkit.core.projects.project import Project, note_visit
from vaultkit.core.projects.subject import Subject

SHOP, STORE = "git@example.invalid:acme/shop.git", "git@example.invalid:acme/store.git"


def from_starter(home, name, url):
    if not (home / "starter").exists():
        make_project(home / "starter")
    git(home, "clone", "starter", f"code/{name}")
    git(home / "code" / name, "remote", "set-url", "origin", url)
    return home / "code" / name


def test_two_clients_from_one_starter_share_nothing_and_are_asked_about_once(desk, home):
    desk = Agent.on(desk)
    from_starter(home, "shop", SHOP)
    shop = desk.opens("code/shop")
    shop.learn(port="5432\n")
    desk.init(all_memory=True, auto_sync=True, push=False)
    hand_off(Vault(desk.root), repo=shop.project, next="Bill the shop", push=False)
    desk.sync(push=False)
    remove_tree(shop.project)
    from_starter(home, "store", STORE)
    store = desk.opens("code/store")
    store.learn(rate="The store's rate.\n")

    def told():
        return [
            said(desk.sync()),
            said(desk.do("check", only="mirror-stale")),
            desk.do("brief", repo=store.project).text,
        ]

    asked = told()
    question = "Is ~/code/store the same project as example.invalid/acme/shop"
    assert [text.count(question) for text in asked] == [1, 1, 1] and "Bill" not in asked[2]
    assert set(store.facts()) == {"rate"} and not any("rate" in f for f in desk.pushed_files())

    answer(desk, asked[0], "--not-same-as")
    assert not any("same project" in text or "Bill" in text for text in told())
    assert desk.copy("code-store/rate") and not desk.copy("code-shop/rate")
    assert (set(shop.facts()), set(store.facts())) == ({"port"}, {"rate"})


def test_a_folder_without_a_remote_at_another_projects_path_gets_none_of_its_memory(desk, laptop):
    desk, laptop = Agent.on(desk), Agent.on(laptop)
    desk.checkout("code/shop", SHOP).learn(port="5432\n")
    desk.init(all_memory=True)
    desk.sync()
    write(laptop.home, {"code/shop/list.txt": ""})
    groceries = laptop.opens("code/shop")
    groceries.learn(milk="oat\n")
    laptop.git("pull")
    told = said(laptop.init(all_memory=True, auto_sync=True))
    assert laptop.sync().mirrored == () and set(groceries.facts()) == {"milk"}
    answer(laptop, told, "--not-same-as")
    result = laptop.sync()
    assert result.warnings == () and set(groceries.facts()) == {"milk"}
    assert laptop.copy("code-shop-laptop/milk") and not laptop.copy("code-shop/milk")


def test_two_repositories_in_turn_at_one_path_share_no_notes(vault, drive, home, monkeypatch):
    mount = make_project(home / "work", SHOP)
    hand_off(vault, repo=mount, next="Bill the shop")
    write(drive, {f"05_handoffs/{TODAY}-tax.md": f"Repo: ~/work\nRemote: {SHOP}\nNext: Tax it\n"})
    monkeypatch.chdir(mount)
    vault.update("Billing", "The shop bills monthly.")
    monkeypatch.chdir(home)
    mount.rename(home / "away")
    make_project(mount, STORE)
    commit(mount, {"a": ""})
    brief = vault.brief(repo=mount)
    assert not brief.found and not any(word in brief.text for word in ("Bill", "Tax it"))
    assert list(vault.search("shop bills", project=str(mount))) == []
    mount.rename(home / "second")
    (home / "away").rename(mount)
    assert len(vault.brief(repo=mount).threads) == 2


@pytest.mark.parametrize("is_on_this_machine", [True, False])
def test_notes_from_before_a_remote_are_not_given_to_another_repository(
    vault, drive, home, is_on_this_machine
):
    folder = make_project(home / "work")
    commit(folder, {"a": ""})
    hand_off(vault, repo=folder, next="Bill the shop")
    if not is_on_this_machine:
        (state_in(home) / "checkouts.json").unlink()
    git(folder, "remote", "add", "origin", SHOP)
    assert "Next: Bill the shop" in vault.brief(repo=folder).text
    folder.rename(home / "away")
    brief = vault.brief(repo=make_project(folder, STORE))
    assert not brief.found and "--not-same-as '~/work'" in brief.text


def test_names_that_differ_after_a_bracket_are_two_projects(vault, drive, home):
    folders = [make_project(home / name) for name in ("shop", "shop (old)", "shop, 2019")]
    for number, folder in enumerate(folders):
        hand_off(vault, repo=folder, next=f"Step {number}")
    for number, folder in enumerate(folders):
        assert [one.next for one in vault.brief(repo=folder).threads] == [f"Step {number}"]
    assert len({thread.project for thread in vault.overview().threads}) == 3


@pytest.mark.parametrize("remote", ["git@work:acme/shop.git", STORE])
def test_an_alias_or_an_upstream_brings_no_notes_until_the_owner_says(vault, drive, home, remote):
    shop = make_project(home / "shop", SHOP)
    hand_off(vault, repo=shop, next="Bill the shop")
    remove_tree(shop)
    other = make_project(home / "other", remote)
    if remote == STORE:
        git(other, "remote", "add", "upstream", SHOP)
    brief = vault.brief(repo=other)
    assert not brief.found and "--same-as example.invalid/acme/shop" in brief.text
    Vault.init(vault.path, project=other, same_as=[SHOP], dry_run=True)
    assert not vault.brief(repo=other).found
    Vault.init(vault.path, project=other, same_as=[SHOP])
    brief = vault.brief(repo=other)
    assert "Next: Bill the shop" in brief.text and "same project" not in brief.text


def test_a_session_start_with_nothing_else_to_say_gives_the_whole_question(vault, home):
    folder = home / ("a-long-name-" * 8)
    hand_off(vault, repo=make_project(folder, SHOP))
    git(make_project(home / "new", STORE), "remote", "add", "upstream", SHOP)
    remove_tree(folder)
    (home / "new").rename(folder)
    told = cli("hook", "session-start", stdin=json.dumps({"cwd": str(folder)})).out
    assert "--not-same-as example.invalid/acme/shop --vault '~/notes'`" in told


def test_a_starters_remote_that_both_once_had_joins_nothing(home):
    starter = "git@example.invalid:acme/starter.git"
    for name, url in (("shop", SHOP), ("store", STORE)):
        note_visit(folder := from_starter(home, name, starter))
        git(folder, "remote", "set-url", "origin", url)
    early = Subject.recorded("shop", ["~/code/shop"], starter)
    assert Project.at(home / "code/shop").owns(early)
    assert not Project.at(home / "code/store").owns(early)


def test_a_copy_that_is_given_a_deleted_ones_fingerprint_is_not_taken_for_it(home):
    make_project(home / "starter", STORE)
    time.sleep(0.02)
    copy = Project.at(shutil.copytree(home / "starter", home / "store"))
    deleted = copy.sighting._replace(path="~/shop", remote="example.invalid/acme/shop")
    assert not is_same(copy, deleted)
    original = Project.at(home / "starter")
    assert is_same(original, deleted._replace(fingerprint=original.fingerprint))


def test_a_namesakes_session_is_not_appended_to(vault, home, monkeypatch):
    notes = []
    for owner in ("acme", "okapi", "acme"):
        folder = home / owner / "app"
        if not folder.exists():
            make_project(folder, f"git@example.invalid:{owner}/app.git")
        monkeypatch.chdir(folder)
        notes.append(vault.update("Deploy", f"Note {len(notes)}.", append=True).note)
    assert notes[0] == notes[2] != notes[1]


def test_a_repository_inside_another_keeps_its_notes_to_itself(home):
    outer = Project.at(make_project(home / "shop", SHOP))
    for remote in (STORE, ""):
        assert not outer.owns(Subject.recorded("store", ["~/shop/vendor/store"], remote))


@pytest.mark.parametrize(
    "given",
    [
        {"same_as": [SHOP]},
        {"project": "~"},
        {"project": "~", "same_as": [SHOP], "not_same_as": ["example.invalid/acme/shop"]},
    ],
)
def test_half_an_answer_is_refused(vault, given):
    with pytest.raises(VaultkitError, match="An answer needs"):
        Vault.init(vault.path, **given)


def test_a_later_format_of_the_visits_is_left_alone_with_a_message(vault, drive, shop, home):
    later = json.dumps({"format": 2, "checkouts": {}})
    file = write(state_in(home), {"checkouts.json": later}) / "checkouts.json"
    hand_off(vault)
    for told in (said(vault.check()), vault.brief().text):
        assert "checkouts.json has format 2" in told and "Upgrade vaultkit" in told
    with pytest.raises(VaultkitError, match="has format 2"):
        Vault.init(vault.path, project=shop, same_as=[STORE])
    assert file.read_text() == later
