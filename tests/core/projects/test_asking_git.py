"""Git says where a repository is and what its remotes are, however it stores them."""

import os
import subprocess
import sys

import pytest

from tests.content.handoffs.scene import commit, hand_off, make_project
from tests.content.memory.story import Agent, said
from tests.support import git, write
from vaultkit import Vault
from vaultkit.content.memory.claude.locate import memory_folder, slug
from vaultkit.core.git import info
from vaultkit.core.git.repo import Repo
from vaultkit.core.projects.project import Project

SHOP = "git@example.invalid:acme/shop.git"
# Prints a project's remote and first commit, and how many processes it took to learn them.
LOOK_UP = """
import pathlib, sys
started = []
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and started.append(event))
from vaultkit.core.projects.project import Project
for _ in range(3):
    project = Project.at(pathlib.Path(sys.argv[1]))
print(project.remote, project.first_commit or "none", len(started))
"""


def look_up(folder):
    remote, first, started = subprocess.check_output(
        [sys.executable, "-c", LOOK_UP, folder], text=True
    ).split()
    return remote, first, int(started)


@pytest.fixture
def reftable(tmp_path, home):
    """Every new repository keeps its refs in a reftable."""
    git(tmp_path, "init", "--ref-format=reftable", "probe", check=False)
    if not (tmp_path / "probe/.git/reftable").is_dir():
        pytest.skip("reftable needs git 2.45")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
        yield


def test_a_worktree_of_a_hidden_bare_repository_is_as_any_other(desk, home, monkeypatch):
    desk, origin = Agent.on(desk), make_project(home / "origin")
    commit(origin, {"src/cart.py": "TOTAL = 1\n"})
    git(home, "clone", "--bare", origin, "shop/.bare")
    write(home, {"shop/.git": "gitdir: ./.bare\n"})
    git(home / "shop", "remote", "set-url", "origin", SHOP)
    git(home / "shop", "worktree", "add", "main")
    main, agent = home / "shop/main", desk.working_in("shop/.bare")
    desk.opens("shop/main")
    agent.learn(cart="Totals are in `src/cart.py`.\n")
    assert memory_folder(main) == agent.memory
    assert memory_folder(home / "shop").parent.name == slug(home / "shop")
    assert Project.at(home / "shop").path == Project.at(main).path == "~/shop/.bare"

    assert desk.init(all_memory=True, push=False).unmirrored == ()
    monkeypatch.chdir(main)
    assert desk.do("update", "Cart", "Rounded the totals.").warnings == ()
    assert desk.copy("shop-bare/cart") == agent.loads("cart")
    git(main, "rm", "src/cart.py")
    git(main, "commit", "-m", "Drop the cart")
    brief = desk.do("brief")
    assert brief.project == "shop" and "Rounded the totals." in brief.text
    assert [found.target for found in desk.findings("stale-reference")] == ["src/cart.py"]


def test_a_remote_that_is_written_through_instead_of(desk, home):
    desk = Agent.on(desk)
    shop = desk.checkout("code/shop", SHOP)
    shop.learn(port="5432\n")
    desk.init(all_memory=True, push=False)
    desk.sync(push=False)
    git(home, "config", "--global", "url.git@example.invalid:acme/.insteadOf", "acme:")
    hand_off(
        Vault(desk.root), repo=make_project(home / "short", "acme:shop"), next="Bill it", push=False
    )
    assert "Next: Bill it" in desk.do("brief", repo=shop.project).text
    shop.project.rename(home / "old")
    desk.checkout("code/shop", "acme:shop").learn(host="oak\n")
    assert desk.sync(push=False).warnings == () and desk.copy("code-shop/host") == "oak\n"


def test_a_project_and_a_vault_that_use_reftable(reftable, desk, home):
    desk = Agent.on(desk)
    folder = make_project(home / "code/shop", SHOP)
    assert (folder / ".git/reftable").is_dir() and (desk.root / ".git/reftable").is_dir()
    assert Project.at(folder).first_commit == git(folder, "rev-parse", "HEAD")
    shop = desk.opens("code/shop")
    shop.learn(cart="It is described in `README.md`.\n")
    desk.init(all_memory=True, push=False)
    hand_off(Vault(desk.root), repo=folder, next="Bill it", push=False)
    git(folder, "remote", "set-url", "origin", "git@example.invalid:acme/store.git")
    assert desk.sync(push=False).warnings == () and desk.copy("code-shop/cart")
    assert "Next: Bill it" in desk.do("brief", repo=folder).text

    before = info.stamp_of(info.ref_files(folder))
    commit(folder, {"README.md": "Two\n"})
    assert info.stamp_of(info.ref_files(folder)) != before
    commit(folder, {"README.md": "Three\n"})
    git(folder, "revert", "--no-edit", "HEAD~", check=False)
    assert Repo.find(folder).operation() == "revert"


def test_a_warm_look_up_starts_no_process_and_follows_every_setting(home):
    shop = home / "shop"
    git(home, "init", shop)
    git(shop, "remote", "add", "origin", "https://ada:" + "sesame@short.invalid/shop")
    git(home, "config", "--global", "include.path", "more.inc")
    assert look_up(shop)[:2] == ("short.invalid/shop", "none")
    assert look_up(shop) == ("short.invalid/shop", "none", 0)
    first = commit(shop, {"a": ""})
    rule = '[url "git@example.invalid:acme/"]\ninsteadOf = https://ada:' + "sesame@short.invalid/\n"
    write(home, {"more.inc": rule})
    assert look_up(shop)[:2] == ("example.invalid/acme/shop", first)
    commit(shop, {"b": ""})
    assert look_up(shop) == ("example.invalid/acme/shop", first, 0)
    assert "sesame" not in repr(info.repo_info(shop))


def test_without_a_cache_folder_git_is_asked_once_in_each_run(home, monkeypatch):
    shop = make_project(home / "shop", SHOP)
    monkeypatch.setenv("XDG_CACHE_HOME", str(shop / "README.md"))
    remote, first, started = look_up(shop)
    assert (remote, first) == ("example.invalid/acme/shop", git(shop, "rev-parse", "HEAD"))
    assert started <= 5


def refuse(monkeypatch, home):
    """Make git doubt the owner of the project, by the switch that its own tests use."""
    if os.name != "posix":
        pytest.skip("needs a shell script")
    switch = 'case "$PWD" in */code/*) export GIT_TEST_ASSUME_DIFFERENT_OWNER=1;; esac'
    script = write(home, {"git": f'#!/bin/sh\n{switch}\nexec git "$@"\n'}) / "git"
    script.chmod(0o755)
    if subprocess.run([script, "status"], cwd=home / "code/shop").returncode == 0:
        pytest.skip("this git does not check who owns a repository")
    monkeypatch.setenv("GIT_PYTHON_GIT_EXECUTABLE", str(script))
    git(home, "config", "--global", "user.name", "Another")  # which outdates the cached answer


def hang(monkeypatch, home):
    """Make git wait for ever for a file of settings in the project."""
    if not hasattr(os, "mkfifo"):
        pytest.skip("needs named pipes")
    monkeypatch.setattr(info, "SECONDS", 0.3)
    os.mkfifo(home / "pipe")
    git(home, "config", "--global", "includeIf.gitdir:~/code/.path", home / "pipe")


@pytest.mark.parametrize("fail", [refuse, hang])
def test_a_repository_that_git_cannot_open_is_taken_for_no_other(desk, home, monkeypatch, fail):
    desk = Agent.on(desk)
    shop = desk.checkout("code/shop", SHOP)
    shop.learn(port="5432\n")
    desk.init(all_memory=True, push=False)
    desk.sync(push=False)
    git(home, "init", "client")
    fail(monkeypatch, home)
    shop.learn(host="oak\n")
    desk.sync(push=False)
    assert desk.copy("code-shop/host") == "oak\n"

    shop.project.rename(home / "away")
    (home / "client").rename(shop.project)
    shop.learn(rate="The client's rate.\n")
    assert "git cannot say which project ~/code/shop is" in said(desk.sync(push=False))
    assert desk.init(all_memory=True, push=False).sources == ("~/code/shop",)
    assert desk.sync(push=False).mirrored == ()
