"""git-crypt, Git LFS, other filters and submodules behave as under `git commit` and `git pull`."""

import shutil

import pytest

from tests.core.git.scene import DAY, assert_delivered, path_of, script, update
from tests.support import STARTER, git, snapshot, write
from vaultkit import VaultkitError

needs_crypt = pytest.mark.skipif(not shutil.which("git-crypt"), reason="needs git-crypt")
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
CIPHERTEXT = "\0GITCRYPT\0"


def encrypt(computer, pattern="*.md"):
    computer.git("crypt", "init")
    computer.write({".gitattributes": f"{pattern} filter=git-crypt diff=git-crypt\n"})
    computer.git("add", "--renormalize", ".")
    computer.commit({}, push=True)


def share_key(desk, laptop):
    desk.git("crypt", "export-key", desk.home / "key")
    laptop.git("crypt", "unlock", desk.home / "key")


@needs_crypt
@pytest.mark.parametrize("has_hook", [False, True])
def test_an_unlocked_vault_pushes_every_note_encrypted(desk, laptop, has_hook):
    encrypt(desk)
    laptop.git("pull")
    share_key(desk, laptop)
    if has_hook:
        script(desk.root / ".git/hooks/pre-commit", "grep -q Sessions Index.md")
    update(laptop, "offline", push=False)
    for title in ("one", "two", "three"):
        assert update(desk, title).finished
    assert laptop.do("sync").finished
    for path in ("Index.md", *map(path_of, ("one", "two", "three", "offline"))):
        assert desk.pushed(path).startswith(CIPHERTEXT)
    assert laptop.read("Index.md").count(DAY) == 4 and laptop.git("status", "--porcelain") == ""


@needs_crypt
@pytest.mark.parametrize("pattern", ["*.md", "05-Sessions/**"])
def test_a_locked_clone_is_refused(desk, laptop, pattern):
    encrypt(desk, pattern)
    laptop.git("pull")
    before = snapshot(laptop.root)
    with pytest.raises(VaultkitError, match="git-crypt unlock"):
        update(laptop)
    assert snapshot(laptop.root) == before and not laptop.do("status").queued
    laptop.write({path_of("by-hand"): "Plain\n"})
    with pytest.raises(VaultkitError, match="git-crypt unlock"):
        laptop.do("sync", all=True)


@needs_crypt
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_clone_that_has_not_heard_of_the_encryption_pushes_no_plain_text(
    desk, laptop, is_committed
):
    if is_committed:
        update(laptop, push=False)
    encrypt(desk, "05-Sessions/**")
    result = laptop.do("sync") if is_committed else update(laptop)
    assert not result.finished and "git-crypt unlock" in result.warnings[0]
    assert path_of("note") not in laptop.pushed_files()
    assert laptop.read(path_of("note")).endswith("Text\n")


@needs_crypt
def test_files_that_arrive_with_their_attributes_are_decrypted(desk, laptop):
    encrypt(desk, "Topic.md")
    laptop.git("pull")
    share_key(desk, laptop)
    desk.commit({"Diary/.gitattributes": "*.md filter=git-crypt\n", "Diary/a.md": "a\n"})
    desk.commit({".gitattributes": "/*.md filter=git-crypt\n", "New.md": "new\n"}, push=True)
    assert laptop.do("sync").finished
    assert (laptop.read("Diary/a.md"), laptop.read("New.md")) == ("a\n", "new\n")


def test_an_index_that_is_not_text_is_refused(desk):
    desk.commit({"Index.md": bytes(64)})
    with pytest.raises(VaultkitError, match="holds NUL bytes"):
        update(desk)


def test_a_filter_that_is_a_tracked_script_with_uncommitted_attributes(desk):
    script(desk.root / "tools/rot", "tr a-z n-za-m")
    desk.commit({})
    for side in ("clean", "smudge"):
        desk.git("config", f"filter.rot.{side}", "tools/rot")
    desk.write({"05-Sessions/.gitattributes": "*-note.md filter=rot\n"})
    assert update(desk).finished
    assert desk.pushed(path_of("note")).endswith("Trkg")
    assert desk.git("status", "--porcelain") == "?? 05-Sessions/.gitattributes"


def test_a_filter_that_fails_lets_no_plain_text_through(desk):
    desk.commit({".gitattributes": "*-note.md filter=seal\n"})
    desk.git("config", "filter.seal.clean", "echo no key >&2; false")
    result = update(desk)
    assert not result.finished and "no key" in result.warnings[0]
    assert path_of("note") not in desk.pushed_files()


@needs_lfs
@pytest.mark.parametrize("has_hook", [False, True])
def test_lfs_offline_in_a_clone_that_skipped_its_downloads(desk, laptop, monkeypatch, has_hook):
    for computer in (desk, laptop):
        computer.git("lfs", "install", "--local")
        computer.git("remote", "set-url", "origin", computer.remote.as_uri())
    desk.git("lfs", "track", "*.png")
    desk.commit({"old.png": bytes(5000), "gone.png": bytes(6000)}, push=True)
    with monkeypatch.context() as patch:
        patch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
        laptop.git("pull")
    if has_hook:
        script(laptop.root / ".git/hooks/pre-commit", "true")
    away = laptop.remote.rename(laptop.remote.with_name("away"))
    laptop.write({"new.png": bytes(7000)})
    (laptop.root / "gone.png").unlink()
    assert update(laptop, include=["new.png", "gone.png"]).landed
    assert laptop.git("status", "--porcelain") == ""
    assert bool(list(laptop.root.glob(".git/vaultkit/**/Topic.md"))) == has_hook

    away.rename(laptop.remote)
    assert laptop.do("sync").finished and desk.do("sync").finished
    assert "size 7000" in desk.pushed("new.png") and desk.read("new.png") == "\0" * 7000
    assert_delivered(desk)


def add_submodule(computer, path):
    library = write(computer.home / "library", {"Shelf.md": "one\n"})
    for command in (["init"], ["add", "-A"], ["commit", "-m", "Start"]):
        git(library, *command)
    computer.git("-c", "protocol.file.allow=always", "submodule", "add", library, path)
    computer.commit({}, push=True)


def test_a_submodule_comes_and_goes_as_with_git_pull(desk, laptop):
    add_submodule(desk, "Library")
    assert laptop.do("sync").finished
    assert (laptop.root / "Library").is_dir() and laptop.git("status", "--porcelain") == ""

    (laptop.root / "Library").rmdir()
    assert "is a submodule" in laptop.do("sync", all=True).warnings[0]
    assert "Library" in laptop.pushed_files()

    (laptop.root / "Library").mkdir()
    desk.git("rm", "Library")
    desk.commit({}, push=True)
    assert laptop.do("sync").finished and not (laptop.root / "Library").exists()


def test_a_submodule_follows_if_git_pull_would_make_it(desk, laptop, home):
    git(home, "config", "--global", "protocol.file.allow", "always")
    write(laptop.home, {".gitconfig": (home / ".gitconfig").read_text()})
    add_submodule(desk, "Library")
    laptop.git("pull")
    laptop.git("submodule", "update", "--init")
    laptop.git("config", "submodule.recurse", "true")
    git(write(desk.home / "library", {"Shelf.md": "two\n"}), "commit", "-am", "More")
    git(desk.root / "Library", "pull")
    desk.commit({}, push=True)
    assert laptop.do("sync").finished and laptop.read("Library/Shelf.md") == "two\n"


def test_a_sessions_folder_that_is_a_submodule_is_refused_and_blocks_nothing(desk, laptop):
    desk.git("rm", "-r", "05-Sessions")
    add_submodule(desk, "05-Sessions")
    with pytest.raises(VaultkitError, match="05-Sessions is a git submodule"):
        update(desk)

    # The laptop learns of the submodule only after it has accepted the note.
    warning = update(laptop).warnings[0]
    (copy,) = laptop.root.glob(".git/vaultkit/queue/*/*.md")
    assert str(copy) in warning and copy.read_text().endswith("Text\n")
    laptop.write({"Topic.md": STARTER["Topic.md"] + "four\n"})
    assert laptop.do("sync", all=True).pushed and laptop.pushed("Topic.md").endswith("four")

    laptop.write({"vaultkit.toml": 'sessions = "Log"\n'})
    assert laptop.do("sync", all=True).finished
    assert f"Log/{DAY}-note.md" in laptop.pushed_files() and not copy.exists()


@needs_crypt
def test_a_note_committed_before_the_encryption_stays_here_until_it_is_encrypted(desk, laptop):
    base = laptop.git("rev-parse", "HEAD")
    update(laptop, body="Private words", push=False)
    encrypt(desk, "05-Sessions/**")
    share_key(desk, laptop)

    refused = laptop.do("sync")

    assert not refused.finished and path_of("note") not in laptop.pushed_files()
    assert f"`git reset {base[:12]}`" in refused.warnings[0]
    laptop.git("reset", base[:12])
    assert laptop.do("sync").finished and laptop.do("sync", all=True).finished
    assert laptop.pushed(path_of("note")).startswith(CIPHERTEXT)
    assert "Private words" not in git(laptop.remote, "log", "--all", "--patch")
    assert "Private words" in laptop.read(path_of("note"))
    assert_delivered(laptop)


def test_a_hook_that_only_asks_for_lfs_is_the_users_own(desk):
    script(desk.root / "check.sh", "true")
    desk.commit({})
    script(desk.root / ".git/hooks/pre-commit", "command -v git-lfs >/dev/null; exec ./check.sh")
    assert update(desk).finished
