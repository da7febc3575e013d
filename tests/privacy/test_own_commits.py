"""The commits that vaultkit did not make: the user's own, and those outside the vault."""

import shlex
import shutil
from dataclasses import replace

import pytest

from tests.content.memory.story import MIRROR, said
from tests.front.agents.waiting import eventually, is_syncing
from tests.privacy.scene import PASSWORD, encrypt, has_left, needs_crypt, other_vault
from tests.support import STARTER, cli, git, make_computer
from tests.tokens import fake_token

LEAK = f"# Staging\n\nThe password is {PASSWORD}\n"


@pytest.mark.parametrize("is_removed_again", [False, True])
def test_a_secret_in_my_own_commit_stops_the_push(me, my_laptop, is_removed_again):
    my_laptop.commit({"Theirs.md": "The advice must not make this look deleted.\n"}, push=True)
    me.commit({"Notes/Staging.md": LEAK})
    if is_removed_again:
        me.commit({"Notes/Staging.md": "# Staging\n"})
    ran = me.run("update", "Work", "--body", "Done.", "--json")
    assert (ran.code, ran.json["landed"], ran.json["pushed"]) == (3, True, False)
    assert "Notes/Staging.md, line 3" in ran.out and PASSWORD not in ran.out + ran.err
    assert not me.sync().pushed and not has_left(me, PASSWORD)

    assert "Nothing would be pushed" in said(me.sync(dry_run=True))

    git(me.home, *shlex.split(ran.json["warnings"][0].split("`")[1])[1:])
    me.commit({"Notes/Staging.md": "# Staging\n"})
    assert me.sync().pushed and ran.json["note"] in me.pushed_files()
    assert "Theirs.md" in me.pushed_files()
    assert "-work" in me.pushed("Index.md") and not has_left(me, PASSWORD)


def test_a_message_a_name_and_a_merge_are_scanned_too(me):
    token, start = fake_token(), me.head

    def stopped_at():
        told = said(me.sync())
        me.git("reset", "--hard", start)
        assert token not in told and not has_left(me, token)
        return told

    me.git("commit", "--allow-empty", "-m", f"Use {token}")
    assert "the message of" in stopped_at()
    me.commit({f"{token}.md": "Text.\n"})
    assert "a file's name" in stopped_at()
    me.git("switch", "-c", "side")
    me.commit({"Side.md": "Text.\n"})
    me.git("switch", "main")
    me.git("merge", "--no-ff", "--no-commit", "side")
    me.commit({"Side.md": f"Use {token}\n"})
    assert "Side.md, line 1" in stopped_at()


def test_the_first_push_scans_the_whole_history(me):
    me.commit({"Staging.md": LEAK})
    me.commit({"Staging.md": "Gone.\n"})
    shutil.rmtree(me.remote)
    git(me.home, "init", "--bare", me.remote)
    assert "Staging.md, line 3" in said(me.sync()) and not has_left(me, PASSWORD)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_a_note_in_git_lfs_is_scanned_by_its_text(me):
    me.git("lfs", "install", "--local")
    me.commit({".gitattributes": "Staging.md filter=lfs -text\n", "Staging.md": LEAK})
    me.commit({"Staging.md": "Gone.\n"})
    assert "Staging.md, line 3" in said(me.sync())


def test_what_the_remote_has_already_and_false_alarms_do_not_stop_it(me):
    me.commit({"Staging.md": LEAK}, push=True)
    me.commit({"Staging.md": f"A new line.\n{LEAK}"})
    me.git("mv", "Staging.md", "Moved.md")
    me.commit({})
    assert me.sync().pushed
    other = LEAK.replace("Tr7", "Xy9")
    me.commit({"One.md": other})
    assert not me.sync().pushed
    me.write({"One.md": other.rstrip() + " <!-- vaultkit:allow-secret -->\n"})
    assert me.do("sync", all=True).pushed
    me.commit({"Samples/Two.md": LEAK.replace("Tr7", "Ab3")})
    assert not me.sync().pushed
    assert me.init(allow_secrets=["Samples"]).pushed


@needs_crypt
def test_my_commit_from_before_the_encryption_is_not_pushed(me):
    me.commit({"Secret/Plan.md": "zebra\n"})
    me.git("crypt", "init")
    me.write({".gitattributes": "Secret/** filter=git-crypt\n"})
    me.git("add", "--renormalize", ".")
    me.commit({})
    assert "Secret/Plan.md" in said(me.sync()) and not has_left(me, "zebra")


@needs_crypt
@pytest.mark.needs("posix")
def test_a_secret_that_git_crypt_hides_may_go(me):
    encrypt(me, "Secret/**")
    me.write({"Secret/Staging.md": LEAK})
    (me.root / "Secret/Link.md").symlink_to("Staging.md")  # which git never filters
    me.commit({})
    assert me.sync().pushed and not has_left(me, PASSWORD)


def test_an_exemption_covers_the_archived_copy_when_that_is_pushed_later(me):
    me.learn(login=LEAK)
    me.init(memory=["~"], allow_secrets=[f"{MIRROR}/login.md"])
    me.sync()
    me.learn(login=LEAK.replace("Tr7", "Xy9"))
    assert len(me.do("prune", "login", reason="Old", push=False).archived) == 2
    assert me.sync().pushed


def test_no_tag_goes_with_a_push(me):
    me.git("config", "push.followTags", "true")
    me.git("tag", "-a", "mine", "-m", "zebra")
    assert me.do("update", "Work", "Done.").pushed and not has_left(me, "zebra")


@pytest.fixture
def team(tmp_path):
    """My clone of a team's repository, and a colleague's. The vault is its `docs/vault`."""
    files = {f"docs/vault/{path}": text for path, text in STARTER.items()} | {"code.py": "1\n"}
    mine = make_computer(tmp_path, "desk", "user", files)
    return mine, make_computer(tmp_path, "laptop", "colleague")


def vault_in(clone):
    return replace(clone, root=clone.root / "docs/vault")


@pytest.mark.parametrize("command", ["init", "update", "hook"])
def test_my_unfinished_code_is_not_pushed_and_the_teams_is_not_merged(team, command):
    mine, theirs = team
    vault = vault_in(mine)
    if command == "hook":
        vault.do("init")
        vault.do("update", "Work", "Done.", push=False)
        theirs.git("pull")
    theirs.commit({"theirs.py": "2\n"}, push=True)
    mine.commit({"code.py": "zebra\n"})
    before = git(mine.remote, "rev-parse", "HEAD")
    if command == "hook":
        cli("hook", "session-end", stdin="{}")
        told = eventually(lambda: not is_syncing() and said(vault.do("status")))
    else:
        result = vault.do("init") if command == "init" else vault.do("update", "Work", "Done.")
        assert (result.landed, result.pushed, result.finished) == (True, False, False)
        told = said(result)
    assert "theirs.py" in told and "pull --no-rebase" in told
    assert git(mine.remote, "rev-parse", "HEAD") == before and not has_left(mine, "zebra")
    assert not (mine.root / "theirs.py").exists() and not mine.git("log", "--merges")

    mine.git("pull", "--no-rebase")
    assert "code.py" in said(vault.do("sync")) and not has_left(mine, "zebra")
    mine.git("push")
    assert vault.do("update", "More", "Done.").pushed


def test_a_secret_is_named_before_a_push_by_hand_is_advised(team):
    mine, _ = team
    mine.commit({"code.py": "2\n", "docs/vault/Staging.md": LEAK})
    told = said(vault_in(mine).do("sync"))
    assert "Staging.md, line 3" in told and " push`" not in told


def test_code_that_was_committed_and_taken_back_is_not_pushed_either(team):
    mine, _ = team
    mine.commit({"code.py": "zebra\n"})
    mine.commit({"code.py": "1\n"})
    assert not vault_in(mine).do("update", "Work", "Done.").pushed and not has_left(mine, "zebra")


def test_the_teams_code_is_not_fast_forwarded_to_and_my_merge_of_it_may_go(team):
    mine, theirs = team
    theirs.commit({"theirs.py": "2\n"}, push=True)
    assert not vault_in(mine).do("update", "Work", "Done.").pushed
    assert not (mine.root / "theirs.py").exists()
    mine.git("pull", "--no-rebase")
    assert vault_in(mine).do("sync").pushed
    assert vault_in(theirs).do("sync").pulled


def test_a_vault_inside_a_repository_takes_projects_only_by_name(tmp_path, me):
    site = other_vault(tmp_path, "site", {f"content/{p}": text for p, text in STARTER.items()})
    git(me.home, "clone", site.remote, "site")
    vault = replace(me, root=me.home / "site/content", remote=site.remote)
    me.learn(tea="zebra\n")
    shop = me.checkout("code/shop", "git@example.invalid:acme/shop.git")
    shop.learn(tea="for the team\n")
    result = vault.init(all_memory=True, auto_sync=True)
    assert result.sources == () and "--memory PROJECT" in said(result)
    assert "Everyone who can read" in said(vault.init(memory=[shop.project]))
    me.checkout("code/blog", "git@example.invalid:acme/blog.git").learn(tea="zebra\n")
    vault.sync()
    assert has_left(site, "for the team") and not has_left(site, "zebra")
