"""Which notes are sessions, and what counts as listing them."""

import pytest

from tests.content.sessions.test_habits import CONFIG, bullets, notes
from tests.support import write
from vaultkit import Vault, VaultkitError

NAMES = ["2026-04-01-a", "2026-04-02-b", "2026-04-03-c", "2026-04-04-d"]


def unlinked(root):
    return [finding.path for finding in Vault(root).check("unlinked-session").findings]


def test_a_log_two_links_away_is_a_sub_index(home):
    files = {"Index.md": "[[Work]]\n", "Work.md": "See [[log]].\n", "log.md": bullets(*NAMES)}
    root = write(home / "v", files | notes(*NAMES, "2026-04-05-e") | CONFIG)
    assert unlinked(root) == ["S/2026-04-05-e.md"]
    assert set(Vault(root).link().changed) == {"log.md", "vaultkit.toml"}
    assert Vault(root).update("New", "b").changed[1:] == ("log.md",)
    assert (root / "Index.md").read_text() == "[[Work]]\n"


@pytest.mark.parametrize(
    "others",
    [
        {"Topic.md": bullets(*NAMES[:2])},
        {"Topic.md": "[[Roadmap 2026]]", "Roadmap 2026.md": bullets(NAMES[0])},
        {"Topic.md": "[[2026-04-09]]", "2026-04-09.md": bullets(*NAMES)},
        {"Topic.md": "", "Unreached.md": bullets(*NAMES)},
    ],
)
def test_a_note_that_only_cites_sessions_is_not(home, others):
    root = write(home / "v", {"Index.md": "[[Topic]]\n"} | others | notes(*NAMES) | CONFIG)
    assert len(unlinked(root)) == len(NAMES)


def test_one_projects_list_does_not_get_anothers_session(home):
    files = {"Index.md": "[[list]]\n", "S/shop/list.md": bullets(*NAMES)}
    root = write(home / "v", files | notes(*NAMES, folder="S/shop") | CONFIG)
    assert Vault(root).check(["unlinked-session", "undated-session"]).findings == ()
    Vault(root).update("New", "b", date="2026-05-01")
    assert "[[2026-05-01-new]]" in (root / "Index.md").read_text()


OTHERS = [
    "_template",
    "Session Template",
    "TEMPLATE-session",
    "YYYY-MM-DD-title",
    "Vorlage",
    "_index",
    "CLAUDE",
    "2026-04-01-a.sync-conflict-20300102-101010-ABCDEFG",
    "2026-04-01-a (Sam's conflicted copy 2026-04-02)",
    "2026-04-01-a 2",
]


def test_templates_and_conflict_copies_are_not_sessions(desk):
    sessions = notes("2026-04-01-a", "2026-04-02-template", "Fix the email template")
    desk.write({p.replace("S/", "05-Sessions/"): t for p, t in (notes(*OTHERS) | sessions).items()})
    expected = {path.replace("S/", "05-Sessions/") for path in sessions}
    assert set(desk.do("link").linked) == expected
    assert len(desk.pushed_files()) == 3 + len(expected)
    with pytest.raises(VaultkitError, match="named like a template"):
        desk.do("link", ["_template"])


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"Index.md": '# I\n```dataview\nLIST\nFROM "S"\n```\n'}, 'Dataview query `FROM "S"`'),
        ({"Index.md": '# I\r\n> ```dataview\r\n> LIST FROM "s/" and -"X"\r\n> ```'}, "LIST FROM"),
        ({"Index.md": "# I\n```dataviewjs\ndv.list(dv.pages('\"S\"'))\n```\n"}, "dv.pages"),
        ({"Index.md": '# I\n```base\nfilters:\n  - file.inFolder("S")\n```\n'}, "Bases query"),
        ({"Index.md": "# I\n![[All.base]]\n", "All.base": 'filters: file.folder == "S"'}, "Bases"),
        ({"Index.md": "# I\n```query\npath:S\n```\n"}, "search query `path:S`"),
    ],
)
def test_a_query_gets_one_finding_and_can_be_accepted(home, files, named):
    vault = Vault(write(home / "v", files | notes(*NAMES) | CONFIG))
    (found,) = vault.check("unlinked-session").findings
    assert (found.path, found.line, found.command) == ("Index.md", 2, None)
    assert named in found.message and "4 sessions" in found.message
    assert "`vaultkit dismiss unlinked-session Index.md`" in found.fix
    vault.dismiss("unlinked-session", "Index.md")
    assert vault.check("unlinked-session").findings == ()
    assert vault.link().linked == vault.status().unlinked == ()


@pytest.mark.parametrize(
    "block",
    [
        '```dataview\nLIST FROM "Other"\n```',
        '```dataview\nLIST FROM -"S"\n```',
        '```dataview\nTASK FROM "S"\n```',
        "```base\nfilters: '!file.inFolder(\"S\")'\n```",
        '```python\nlist("S")\n```',
        '````\n```dataview\nLIST FROM "S"\n```\n````',
    ],
)
def test_a_query_for_something_else_lists_no_session(home, block):
    root = write(home / "v", {"Index.md": block} | notes(*NAMES) | CONFIG)
    assert len(unlinked(root)) == len(NAMES)
