"""`vaultkit check`: the graph's and git's findings, and how they are shown."""

import datetime
import json
import os
import subprocess
import sys

import pytest

from tests.support import STARTER, cli, snapshot, write
from vaultkit import Vault, VaultkitError
from vaultkit.core.base.files import MAX_NOTE_BYTES

LOST = "05-Sessions/2026-02-01-lost.md"
FACTS = "04-Memory/claude-memory"


@pytest.fixture
def make(tmp_path):
    return lambda files: Vault(write(tmp_path / "vault", {**STARTER, **files}))


def found(vault, only=None):
    return [(item.code, item.path) for item in vault.check(only)]


def test_a_clean_vault(desk):
    ran = desk.cli("check")
    assert (ran.code, ran.out, ran.err) == (
        0,
        "Nothing needs action: 0 errors, 0 warnings, 0 info.\n",
        "",
    )


def test_an_unlinked_session_fails_the_check_and_nothing_is_written(make):
    path = "05-Sessions/2026-02-01 it's lost.md"
    vault = make({path: "", "Topic.md": "[[2026-02-01 it's lost]]"})
    before = snapshot(vault.path)
    ran = cli("check", "--vault", vault.path, "--json")
    assert ran.code == 1
    assert ran.json["findings"] == [
        {
            "code": "unlinked-session",
            "severity": "error",
            "path": path,
            "line": 1,
            "target": None,
            "message": "No link from Index.md leads to this session.",
            "fix": """Run `vaultkit link '05-Sessions/2026-02-01 it'"'"'s lost.md'`.""",
            "command": ["link", path],
            "title": "Sessions missing from the index",
        }
    ]
    assert snapshot(vault.path) == before


@pytest.mark.parametrize(
    ("index", "is_linked"),
    [
        (b"[Lost](05-Sessions/2026-02-01-lost.md)", True),
        (b"\xef\xbb\xbf---\r\nlast: '[[2026-02-01-LOST]]'\r\n---", True),
        (b"# Caf\xe9\n[[2026-02-01-lost#Part|x]]", True),
        ("[[2026-02-01-lost]]".encode("utf-16"), True),
        (b"```\n[[2026-02-01-lost]]\n```", False),
        (b"[[Its alias]] 2026-02-01-lost", False),
    ],
)
def test_what_links_a_session(make, index, is_linked):
    vault = make({"Index.md": index, LOST: "---\naliases: [Its alias]\n---\n"})
    assert (("unlinked-session", LOST) not in found(vault)) is is_linked


def test_a_sub_index_counts(make):
    files = {
        LOST: "",
        "Topic.md": "[[2026-02-01-lost]]",
        "vaultkit.toml": 'sub_indexes = ["Topic"]',
    }
    assert found(make(files)) == [("no-remote", None)]


def test_a_vault_with_another_layout_is_told_so(tmp_path):
    result = Vault(write(tmp_path / "other", {"Home.md": ""})).check()
    assert [warning.split(". ")[0] for warning in result.warnings] == [
        "There is no folder 05-Sessions, so no session was checked",
        "There is no index at Index.md",
    ]


def test_each_finding_about_links(make):
    vault = make(
        {
            "Index.md": STARTER["Index.md"]
            + "[[Gone]] [[a/Twin]] [[b/Twin]] [[undated]] [[dated]]",
            "Topic.md": "# Plans\n[[Idea]]\n[[#Plnas]] [[#plans]] [[Topic#^no]]\n[[Twin]]",
            "a/Twin.md": "---\nx: 1\ndescription: Fix: the thing\n---\n",
            "b/Twin.md": "---\ncontent: x\n2024: x\naliases: [No]\nat: 12:30\nt: !tag x\n---\n",
            "Alone.md": "[[Alone]]",
            "05-Sessions/undated.md": "",
            "05-Sessions/dated.md": "---\ndate: 2026-03-01T10:00\n---\n",
        }
    )
    findings = vault.check().findings
    assert [(x.severity, x.code, x.path, x.line, x.target) for x in findings] == [
        ("warning", "broken-link", "Index.md", 10, "Gone"),
        ("info", "orphan", "Alone.md", None, None),
        ("info", "broken-link", "Topic.md", 2, "Idea"),
        ("info", "broken-anchor", "Topic.md", 3, "Topic.md#Plnas"),
        ("info", "broken-anchor", "Topic.md", 3, "Topic.md#^no"),
        ("info", "ambiguous-link", "Topic.md", 4, "Twin"),
        ("info", "undated-session", "05-Sessions/undated.md", 1, None),
        ("info", "bad-frontmatter", "a/Twin.md", 3, None),
    ]
    assert '"Plans"' in findings[3].fix


def test_a_broken_link_suggests_the_likely_note(desk):
    desk.commit({"First name.md": "one\n" * 9, "Staged.md": "two\n" * 9})
    desk.commit({"Ada Byron.md": "---\naliases: [Countess]\n---\n", "x/Release plan.md": ""})
    for old, new in (("First name.md", "Between.md"), ("Between.md", "Öther.md")):
        desk.git("mv", old, new)
        desk.commit({})
        desk.do("check")
    desk.git("mv", "Staged.md", "Waiting.md")
    expected = {
        "First name": "Öther.md",
        "Staged": "Waiting.md",
        "countess": "Ada Byron.md",
        "Relaese plan": "x/Release plan.md",
        "release-plan": "x/Release plan.md",
        "old/Release plan": "x/Release plan.md",
        "2026-01-06-first": None,
        "Something else": None,
    }
    desk.write({"Topic.md": " ".join(f"[[{target}]]" for target in expected)})
    for _ in ("new renames", "cached renames"):
        fixes = {item.target: item.fix for item in desk.do("check", "broken-link")}
        for target, path in expected.items():
            assert fixes[target].startswith(f"Link to {path} " if path else "Create the note")


def test_a_slip_at_either_end_is_found_among_many_names(make):
    files = {f"{letter}{n} note.md": "" for letter in "bmz" for n in range(100)}
    vault = make({**files, "Harvest plan.md": "", "Topic.md": "[[Zarvest plan]] [[Harvest plna]]"})
    assert [x.fix.split(" instead")[0] for x in vault.check("broken-link")] == [
        "Link to Harvest plan.md"
    ] * 2


def test_templates_the_archive_and_excluded_files_raise_no_noise(make):
    folders = ["_archive", "90 Templates", "Forms", "Private", "Log 2024", "drafts", "x/tmp1"]
    vault = make(
        {f"{folder}/Noisy.md": "---\na: b: c\n---\n[[Nowhere]]" for folder in folders}
        | {
            "Topic.md": "[[Private/Noisy]] [[{{date}}]]",
            ".config/app.json": json.dumps(
                {"userIgnoreFilters": ["private/", "/log \\d+/", "/(/", "05-Sessions/"]}
            ),
            ".config/templates.json": '{"folder": "Forms"}',
            "vaultkit.toml": 'ignore = ["drafts/", "tmp*"]',
            "drafts2/Seen.md": "",
            LOST: "",
        }
    )
    assert found(vault) == [
        ("unlinked-session", LOST),
        ("no-remote", None),
        ("orphan", "drafts2/Seen.md"),
    ]


def test_facts_link_by_name_and_need_no_backlink(make):
    vault = make(
        {
            f"{FACTS}/a.md": "---\nname: flat-name\n---\n[[nested-name]] [[no-such-name]]",
            f"{FACTS}/b.md": "---\nmetadata:\n  name: nested-name\n---\n[[flat-name]]",
            "Continuity/05_handoffs/one.md": "",
        }
    )
    assert [item.target for item in vault.check("broken-link,orphan")] == ["no-such-name"]


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks and a named pipe")
def test_unreadable_files_are_findings_and_the_run_goes_on(make):
    vault = make({"Huge.md": b"x" * (MAX_NOTE_BYTES + 1), "Cut.canvas": '{"nodes": [', LOST: ""})
    (vault.path / "Dangling.md").symlink_to("nowhere")
    os.mkfifo(vault.path / "Pipe.md")
    assert found(vault, ["unreadable-note", "unlinked-session"]) == [
        ("unlinked-session", LOST),
        *(("unreadable-note", p) for p in ("Cut.canvas", "Dangling.md", "Huge.md", "Pipe.md")),
    ]


def test_an_unreadable_index_does_not_unlink_every_session(make):
    result = make({"Index.md": b"x" * (MAX_NOTE_BYTES + 1)}).check()
    assert [item.code for item in result if item.severity == "error"] == ["unreadable-note"]
    assert "no session was checked" in result.warnings[0]


def test_unpushed_and_behind_as_of_the_last_fetch(desk, laptop):
    laptop.commit({"Topic.md": "theirs"}, push=True)
    desk.commit({"Topic.md": "ours"})
    assert [item.code for item in desk.do("check")] == ["unpushed"]
    desk.git("fetch")
    assert [(x.code, x.command) for x in desk.do("check")] == [
        ("unpushed", ("sync",)),
        ("behind", ("sync",)),
    ]


def test_a_broken_repository_is_not_checked_and_hides_no_finding(make):
    result = make({".git": "gitdir: gone", LOST: ""}).check()
    assert [item.code for item in result] == ["unlinked-session", "not-checked"]
    assert "git cannot open" in result.findings[1].message


DAY = datetime.date.today() - datetime.timedelta(18)
MOVE = f"05-Sessions/{DAY}-move.md"


def superseding(value):
    return {MOVE: f"---\nsupersedes: {value}\n---\n"}


@pytest.mark.parametrize("value", ['["[[Topic|t]]"]', '"[[Topic]]"', "Topic.md", "[[Topic]]"])
def test_a_superseded_note_until_it_changes(desk, value):
    desk.commit(superseding(value))
    os.utime(desk.root / "Topic.md")
    (item,) = desk.do("check", "superseded")
    assert (item.path, item.target) == ("Topic.md", MOVE)
    assert "18 days ago" in item.message
    desk.write({"Topic.md": "Corrected\n"})
    assert not desk.do("check", "superseded").findings
    desk.commit({})
    assert not desk.do("check", "superseded").findings


def test_an_edit_before_the_session_is_no_correction(desk):
    desk.commit({"Topic.md": "Edited earlier today\n"})
    desk.commit({f"05-Sessions/{datetime.date.today()}-x.md": "---\nsupersedes: Topic\n---\n"})
    assert [item.path for item in desk.do("check", "superseded")] == ["Topic.md"]


def test_sessions_and_archived_notes_are_not_superseded(desk):
    desk.commit({"_archive/Old.md": "", **superseding('["[[Old]]", "[[2026-01-05-first]]", gone]')})
    assert not desk.do("check", "superseded").findings


def test_superseded_without_git_goes_by_the_clock(make):
    vault = make(superseding("Topic"))
    assert found(vault, "superseded") == [("superseded", "Topic.md")]
    os.utime(vault.path / MOVE, (0, 0))
    assert found(vault, "superseded") == []


def test_the_default_output_fits_one_screen_and_hides_no_kind(make):
    files = {f"05-Sessions/2026-03-01-{n}.md": "[[Idea]]" for n in range(40)}
    vault = make({**files, "Index.md": STARTER["Index.md"] + "[[Gone]]"})
    narrow, lines = (
        cli("check", "--vault", vault.path, env={"COLUMNS": width, "LINES": "24"}).out.splitlines()
        for width in ("60", "200")
    )
    assert sum(1 + len(line) // 60 for line in narrow) < 24
    assert len(lines) < 24
    assert lines[0].startswith("05-Sessions/2026-03-01-0.md:1: error unlinked-session")
    assert any(line.startswith("Index.md:10: warning broken-link") for line in lines)
    assert "Also to fix: 33 unlinked-session." in lines
    assert "For information: 40 broken-link." in lines
    assert cli("check", "--vault", vault.path, "--all").out.count("fix:") == 81


@pytest.mark.parametrize(
    ("flags", "code"),
    [("", 1), ("--fail-on error", 0), ("--only orphan", 0), ("--only orphan --fail-on info", 1)],
)
def test_exit_codes(make, flags, code):
    vault = make({"Index.md": STARTER["Index.md"] + "[[Gone]]", "Alone.md": ""})
    assert cli("check", "--vault", vault.path, *flags.split()).code == code


@pytest.mark.parametrize(("only", "fix"), [("orphans", "`orphan`"), ("", "one of")])
def test_an_unknown_code_is_refused(make, only, fix):
    with pytest.raises(VaultkitError, match=fix):
        make({}).check(only)


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("seconds", [0, 1.8])
def test_progress_shows_at_a_terminal_after_a_second(seconds):
    script = (
        "import time; from vaultkit.front.cli.progress import progress_bar\n"
        f"with progress_bar() as advance: advance(1, 6500); time.sleep({seconds})"
    )
    screen, terminal = os.openpty()
    env = {**os.environ, "TERM": "xterm"}
    subprocess.run([sys.executable, "-c", script], stderr=terminal, env=env, check=True)
    os.write(terminal, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(screen, 65536)
    for descriptor in (screen, terminal):
        os.close(descriptor)
    assert (b"Reading 6,500 notes" in shown) is bool(seconds)
