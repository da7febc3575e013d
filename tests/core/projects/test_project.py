"""A project is known by its remote, and by its path if it has none."""

import pytest

from tests.support import git, write
from vaultkit.core.projects.addresses import address, may_mean_remote
from vaultkit.core.projects.identity import Sighting, is_same, reason_to_ask
from vaultkit.core.projects.project import Project
from vaultkit.core.projects.registry import ProjectNote, Registry
from vaultkit.core.projects.subject import Subject

SHOP = "git@github.com:acme/shop.git"


def checkout(folder, **remotes):
    folder.mkdir(parents=True)
    git(folder, "init")
    for name, url in remotes.items():
        git(folder, "remote", "add", name, url)
    return folder


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (SHOP, "github.com/acme/shop"),
        ("https://www.GitHub.com/Acme/Shop/", "github.com/acme/shop"),
        ("https://ada:" + "sesame@github.com/acme/shop.git?token=x", "github.com/acme/shop"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "github.com/acme/shop"),
        ("git+ssh://git@github.com/acme/shop", "github.com/acme/shop"),
        ("git@github.com-work:acme/shop.git", "github.com/acme/shop"),
        ("git@github.com:1234/shop.git", "github.com/1234/shop"),
        ("ssh://git.example:2222/shop.git", "git.example/shop"),
        ("git@ssh.dev.azure.com:v3/acme/web/shop", "dev.azure.com/acme/web/shop"),
        ("https://acme@dev.azure.com/acme/web/_git/shop", "dev.azure.com/acme/web/shop"),
        ("https://acme.visualstudio.com/web/_git/shop", "dev.azure.com/acme/web/shop"),
        ("https://git.example/scm/web/shop.git", "git.example/web/shop"),
        ("file:///Users/ada/git/shop.git", "~/git/shop"),
        ("C:\\Users\\ada\\git\\shop", "~/git/shop"),
    ],
)
def test_every_spelling_has_one_address(url, expected):
    assert address(url) == expected
    assert address(expected) == expected


def test_a_subfolder_and_a_worktree_belong_to_the_main_checkout(home):
    shop = checkout(home / "Code/Shop", upstream="https://github.com/oss/shop", origin=SHOP)
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", home / "tax")
    write(shop, {"src/a.py": ""})
    for folder in (shop, shop / "src", home / "tax"):
        project = Project.at(folder)
        assert (project.root, project.path, project.title) == (shop, "~/Code/Shop", "Shop")
        assert project.remote == "github.com/acme/shop"
        assert project.other_remotes == {"github.com/oss/shop"}
    assert Project.at(shop / "absent").root == shop / "absent"


def test_a_submodule_has_its_own_remote(home):
    library = checkout(home / "library")
    git(library, "commit", "--allow-empty", "-m", "Start")
    shop = checkout(home / "shop", origin=SHOP)
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    assert Project.at(shop / "lib").remote == "~/library"


def test_a_relative_remote_is_spelled_in_full(home):
    assert Project.at(checkout(home / "a/app", origin="../app.git")).remote == "~/a/app"


def test_the_remote_decides_and_whatever_else_is_shared_is_a_reason_to_ask(home):
    folder = checkout(home / "code/shop", origin=SHOP, upstream="git@github.com:oss/template")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    shop, start, other = Project.at(folder), git(folder, "rev-parse", "HEAD"), "1" * 40
    for path, remote, first_commit, expected in [
        ("~/dev/store", "https://github.com/acme/shop", other, "same"),
        ("~/dev/store", "git@work:acme/shop.git", "", "ask"),
        ("~/dev/store", "git@work:acme/shop.git", other, "other"),
        ("~/dev/store", "https://github.com/acme/store", start, "ask"),
        ("~/dev/store", "", start, "ask"),
        ("~/code/shop", "", "", "ask"),
        ("~/dev/shop", "", "", "other"),
        ("~/code/shop", "https://github.com/other/shop", "", "ask"),
        ("~/code/shop", "https://github.com/other/shop", other, "other"),
        ("~/dev/shop", "https://gitlab.com/acme/shop", "", "other"),
        ("~/code/template", "https://github.com/oss/template", "", "ask"),
    ]:
        seen = Sighting(path, address(remote), first_commit=first_commit)
        found = "same" if is_same(shop, seen) else "ask" if reason_to_ask(shop, seen) else "other"
        assert found == expected, seen


def test_two_clones_are_one_project_in_the_registry(home):
    clones = [Project.at(checkout(home / name, origin=SHOP)) for name in ("a", "b")]
    registry = Registry()
    registry.add(clones)
    assert registry.of(Subject.recorded("b", ["~/b"], SHOP)) == clones[0]
    assert registry.projects == clones[:1]


@pytest.mark.parametrize(
    ("written", "is_ours"),
    [
        ("acme/shop", True),
        ("git@github-work:acme/shop.git", True),
        ("gitlab.com/acme/shop", False),
        ("acme/blog", False),
    ],
)
def test_a_remote_in_prose(written, is_ours):
    assert may_mean_remote(address(written), address(SHOP)) == is_ours


def test_folders_of_one_name_are_two_projects(home):
    alpha, beta = (Project.at(checkout(home / name / "app")) for name in ("Alpha", "beta"))
    for subject in (
        Subject.recorded("app", ["~/Alpha/app"], ""),
        Subject.written("", repo="/Users/ada/Alpha/app"),
    ):
        assert alpha.owns(subject)
        assert not beta.owns(subject)
    assert beta.owns(Subject.written("", repo="~/on-the-laptop/app"))


def test_a_note_that_claims_a_namesakes_remote_is_not_this_projects(home):
    note = ProjectNote("shop.md", "shop", [], Subject.written("", remote=SHOP))
    for name, remotes, expected in (
        ("alpha", {"origin": SHOP}, "shop.md"),
        ("beta", {"origin": "git@github.com:beta/shop"}, None),
        ("gamma", {}, None),
    ):
        here = Project.at(checkout(home / name / "shop", **remotes))
        assert Registry([note]).described(here).note == expected


def test_earlier_addresses_bring_their_notes():
    subject = Subject.recorded("shop", ["~/code/shop"], SHOP)
    renamed = Project.recorded("~/code/store", "git@github.com:acme/store")
    assert not renamed.owns(subject)
    assert renamed.also_seen([Sighting("~/code/shop", address(SHOP))]).owns(subject)
