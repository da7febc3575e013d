import pytest

from tests.support import write
from tests.tokens import fake_token
from vaultkit import Vault, VaultkitError

OLD, NEW = "05-Sessions/2026-01-02-old.md", "05-Sessions/2026-02-01 new one.md"


def test_unlinked_sessions_are_added_in_date_order(desk):
    desk.commit({OLD: "# Old\n"})
    desk.write({NEW: "# New\n", "Draft.md": "unfinished\n"})
    ran = desk.cli("link", "--json")
    assert (ran.code, ran.json["linked"]) == (0, [OLD, NEW])
    expected = "- [[2026-01-02-old]]\n- [[2026-01-05-first]]\n- [[2026-02-01 new one]]\n"
    assert expected in desk.pushed("Index.md")
    assert NEW in desk.pushed_files()
    assert desk.git("status", "--porcelain") == "?? Draft.md"

    head = desk.git("rev-parse", "HEAD")
    assert desk.do("link").linked == ()
    assert desk.git("rev-parse", "HEAD") == head


def test_only_the_named_note(desk):
    desk.commit({OLD: "# Old\n", NEW: "# New\n"})
    assert desk.do("link", "2026-01-02-old").linked == (OLD,)
    assert desk.do("status").unlinked == (NEW,)
    assert desk.do("link", [OLD]).warnings == (f"{OLD} is already linked.",)
    with pytest.raises(VaultkitError, match="not a session note"):
        desk.do("link", ["Topic"])


def test_a_tracked_notes_unfinished_edit_is_not_committed(desk):
    desk.commit({OLD: "# Old\n"})
    desk.write({OLD: "# Old\n\nunfinished\n"})
    desk.do("link")
    assert desk.pushed(OLD) == "# Old"


@pytest.mark.parametrize("command", [("link",), ("update", "T", "b")])
def test_a_line_that_an_editor_dropped_is_put_back(desk, command):
    stale = desk.read("Index.md") + "typed\n"
    desk.do("update", "T", "b")
    desk.write({"Index.md": stale})
    assert desk.do(*command).changed == ("Index.md",)
    assert desk.read("Index.md") == desk.pushed("Index.md") + "\ntyped\n"


def test_a_sub_index_that_holds_the_list_gets_the_line(desk):
    files = {"Index.md": "[[Log]]\n", "Log.md": "- [[2026-01-05-first]]\n", NEW: "# New\n"}
    desk.commit({**files, "vaultkit.toml": 'sub_indexes = ["Log"]\n'})
    assert desk.do("link").changed == ("Log.md",)


def test_a_name_that_obsidian_cannot_link_is_not_called_done(desk):
    desk.commit({"05-Sessions/2026-01-09 a#b.md": "x\n", OLD: "x\n"})
    result = desk.do("link")
    assert (result.linked, result.finished) == ((OLD,), False)
    assert "Rename the note" in result.warnings[0]


def test_an_untracked_note_with_a_secret_is_refused(desk):
    desk.write({NEW: fake_token()})
    with pytest.raises(VaultkitError, match="looks like a secret"):
        desk.do("link")
    assert NEW not in desk.pushed_files()


FIRST, RENAMED = "05-Sessions/2026-01-05-first.md", "05-Sessions/2026-01-05 kick off.md"


@pytest.mark.parametrize("how", ["mv", "git mv", "committed"])
def test_a_renamed_sessions_line_is_mended(desk, how):
    desk.commit({"Index.md": "- [[2026-01-05-first#Plan|Day one]] — my words\r\n"})
    (desk.root / FIRST).rename(desk.root / RENAMED)
    if how != "mv":
        desk.git("add", "-A")
    if how == "committed":
        desk.git("commit", "-m", "Rename")
    desk.write({"Index.md": desk.read("Index.md") + "\r\nunfinished\r\n"})
    result = desk.do("link")
    assert result.linked == result.mended == (RENAMED,)
    line = "- [[2026-01-05 kick off#Plan|Day one]] — my words"
    assert desk.pushed("Index.md") == f"{line}\r"
    assert desk.read("Index.md") == f"{line}\r\n\r\nunfinished\r\n"
    assert RENAMED in desk.pushed_files() and FIRST not in desk.pushed_files()
    assert desk.git("status", "--porcelain") == " M Index.md"


def test_a_commit_that_swaps_two_sessions_from_one_template_is_no_rename(desk):
    template = "".join(f"## Heading {number}\n\nNothing to report.\n\n" for number in range(4))
    desk.commit({FIRST: f"{template}The cart's totals were wrong, and are now in cents.\n"})
    (desk.root / FIRST).unlink()
    desk.commit({RENAMED: f"{template}We moved every mail server to another provider.\n"})
    assert desk.do("link").mended == () and "[[2026-01-05-first]]" in desk.pushed("Index.md")


def test_another_session_of_the_same_day_is_no_rename(desk):
    (desk.root / FIRST).unlink()
    desk.write({RENAMED: "# Quite another matter\n"})
    assert desk.do("link").mended == ()
    assert "[[2026-01-05-first]]" in desk.pushed("Index.md") and FIRST in desk.pushed_files()


PLAN = "We compared three queues.\nRedis won, as we already run it.\nNext, measure it.\n"


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("has_rival", [False, True])
def test_an_edited_session_is_followed_only_if_it_has_no_rival(desk, is_committed, has_rival):
    desk.commit({FIRST: f"# First\n{PLAN}", OLD: f"# Old\n{PLAN if has_rival else 'Tea.'}"})
    (desk.root / FIRST).unlink()
    (desk.commit if is_committed else desk.write)({RENAMED: f"# Kick\n{PLAN}"})
    assert desk.do("link").mended == (() if has_rival else (RENAMED,))
    assert ("[[2026-01-05-first]]" in desk.pushed("Index.md")) == has_rival


def test_without_git_nothing_proves_a_rename(home):
    row = f"- [One]({FIRST}#a)\n"
    root = write(home / "v", {"Index.md": row, RENAMED: "# First\n"})
    result = Vault(root).link()
    assert (result.linked, result.mended) == ((RENAMED,), ())
    assert row in (root / "Index.md").read_text()
