import os
import subprocess
from itertools import count
from pathlib import Path

import pytest

from tests.content.handoffs.scene import TODAY, hand_off, killed_at, make_project, names_in
from tests.support import COMMAND, cli, snapshot, write
from vaultkit import VaultkitError
from vaultkit.content.handoffs.decision import in_force, superseded_decisions
from vaultkit.content.handoffs.fields import parse_fields
from vaultkit.core.index.parse import parse_note

pytestmark = pytest.mark.usefixtures("shop", "drive")


def propose(vault, title="Store prices in cents", **options):
    return vault.decide(title, why="Floats drift", consequence="Amounts are integers", **options)


def test_a_proposal_is_no_rule_until_it_is_confirmed(vault, drive, home):
    proposal = propose(vault)
    assert propose(vault) == proposal
    assert "only a proposal" in hand_off(vault, decisions=proposal.id).warnings[0]
    assert "Amounts are integers" not in vault.brief().text
    assert "not rules: 1 proposal" in vault.brief().text
    [listed] = cli("decisions", "--json").json["proposals"]
    assert (listed["id"], listed["why"], listed["date"]) == (
        proposal.id,
        "Floats drift",
        str(TODAY),
    )

    path = Path(vault.confirm(proposal.id, yes=True).path)
    assert path == drive / f"04_decisions/{TODAY}-store-prices-in-cents.md"
    assert "confirmed: with --yes" in path.read_text()
    assert "Amounts are integers" in vault.brief().text
    assert "Amounts" not in vault.brief(repo=make_project(home / "blog")).text
    assert vault.decisions().proposals == ()
    with pytest.raises(VaultkitError, match="No open proposal"):
        vault.confirm(proposal.id, yes=True)


@pytest.mark.parametrize("kept_in", [None, "."])
def test_a_decision_in_force_is_not_proposed_again(vault, kept_in):
    path = Path(vault.confirm(propose(vault).id, yes=True, repo=kept_in).path)
    with pytest.raises(VaultkitError, match=f"already: .*{path.name}"):
        propose(vault)
    assert vault.decisions().proposals == ()

    path.write_text(path.read_text().replace("status: confirmed", "status: superseded"))
    again = Path(vault.confirm(propose(vault).id, yes=True, repo=kept_in).path)
    assert again != path and "Amounts are integers" in vault.brief().text


def test_a_reason_and_a_consequence_are_required(vault):
    with pytest.raises(VaultkitError, match="--why, --consequence"):
        vault.decide("Do it")


def test_with_a_repository_it_takes_the_next_number(vault, shop, drive, home, monkeypatch):
    write(shop / "docs/decisions", {"0006-old.md": "x", "2026-01-05-notes.md": "", "README.md": ""})
    id = propose(vault, repo=shop).id
    monkeypatch.chdir(home)
    before = snapshot(home)
    expected = str(shop / "docs/decisions/0007-store-prices-in-cents.md")
    assert vault.confirm(id, yes=True, dry_run=True).path == expected
    assert snapshot(home) == before
    assert vault.confirm(id, yes=True).path == expected
    assert snapshot(drive) == {}
    assert "Amounts are integers" in vault.brief(repo=shop).text


@pytest.mark.parametrize("variable", ["CLAUDECODE", "CODEX_THREAD_ID"])
def test_an_agent_cannot_confirm(vault, drive, variable):
    id = propose(vault).id
    for args in (["--yes"], []):
        ran = cli("confirm", id, *args, "--json", env={variable: "1"}, stdin="y\n")
        assert (ran.code, ran.json["error"]["code"]) == (2, "needs-human")
    assert not (drive / "04_decisions").exists()


@pytest.mark.parametrize(("reply", "code"), [(b"y\n", 0), (b"\n", 2)])
@pytest.mark.needs("posix")
def test_it_asks_at_a_terminal(vault, drive, reply, code):
    pty = pytest.importorskip("pty")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, reply)
    command = [*COMMAND, "confirm", propose(vault).id]
    done = subprocess.run(command, stdin=terminal, capture_output=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == code
    assert b"Floats drift" in done.stderr
    [text] = snapshot(drive).values()
    assert (b"confirmed: at a terminal" if code == 0 else b"status: proposed") in text


def test_what_the_human_added_to_a_proposal_survives(vault):
    proposal = propose(vault)
    text = Path(proposal.path).read_text().replace("status:", "tags: [money]\nstatus:")
    Path(proposal.path).write_text(text + "\n## Status\n\nAna agrees.\n\n## Options\n\nDecimals.\n")
    decided = Path(vault.confirm(proposal.id, yes=True).path).read_text()
    for kept in ("Ana agrees.", "Decimals.", "money"):
        assert kept in decided


@pytest.mark.needs("posix")
def test_a_killed_confirm_is_finished_by_the_next(vault, shop, drive):
    for step in count():
        id = propose(vault, f"Rule {step}", repo=shop).id
        if subprocess.run(killed_at(step, "confirm", id, "--yes")).returncode == 0:
            break
        vault.confirm(id, yes=True)
    assert names_in(shop / "docs/decisions") == [f"{n + 1:04}-rule-{n}.md" for n in range(step + 1)]
    assert step >= 3


def holding(files):
    """Return the decisions that hold when a note links them all."""
    notes = {Path(name): parse_fields(text.encode()) for name, text in files.items()}
    return [path.as_posix() for path in in_force(notes, notes)]


@pytest.mark.parametrize(
    "text",
    ["Use cents.", "Status: ✅ **Accepted** (2026-03-15)", "---\nstatus: active\n---\n",
     "## Status\n\nAccepted\n\nSupersedes [1. Floats](0001-floats.md)",
     "- Status: accepted\n- Superseded by: N/A", "# Drop the deprecated API\nStatus: approved"],
)  # fmt: skip
def test_a_status_that_holds(text):
    assert holding({"0002-cents.md": text}) == ["0002-cents.md"]


@pytest.mark.parametrize(
    "text",
    ["Status: Accepted, superseded by ADR-7", "* Status: deprecated", "**Status**: ⛔ Obsolete",
     "## Status\n\nAccepted\n\nSuperceded by [7. Decimals](0007-decimals.md)",
     "Status: ~~Accepted~~ see ADR-7", "| Status | Superseded |", "# [DEPRECATED] Cents",
     "---\nstatus: accepted\nsuperseded-by: ADR-7\n---\n", "# Proposal: cents",
     "> Superseded by ADR-7\n\nStatus: accepted", "Status: under review", "Status: 却下",
     "| Date | Status |\n|---|---|\n| 2026-03-15 | Rejected |",
     "---\ntype: decision\nformat: 1\nstatus: on hold\n---\n# Cents"],
)  # fmt: skip
def test_a_status_that_has_ended_or_cannot_be_read_does_not_hold(text):
    assert holding({"0002-cents.md": text}) == []


@pytest.mark.parametrize(
    "says",
    ["---\nsupersedes: '[[0001-floats]]'\n---\n", "---\nsupersedes: [3fa9c1]\n---\n",
     "Supersedes: ADR-0001", "Supersedes: `0001-floats.md`", "## Supersedes\n- Use floats",
     "## Status\nAccepted\n\nSupersedes [1. Use floats](0001-floats.md)"],
)  # fmt: skip
def test_a_later_decision_supersedes_the_one_that_it_names(says):
    files = {"0001-floats.md": "---\nid: 3fa9c1\n---\n# Use floats", "0003-utc.md": "Use UTC."}
    assert holding({**files, "0002.md": says}) == ["0003-utc.md", "0002.md"]
    for status, held in (("Proposed", list(files)), ("Superseded", ["0003-utc.md"])):
        text = f"{says.replace('Accepted', status)}\n\nStatus: {status}"
        assert holding({**files, "0002.md": text}) == held


@pytest.mark.parametrize(
    ("properties", "is_superseded"),
    [("status: Accepted, superseded by ADR-7", True), ("Status: Superceded", True),
     ("status: accepted\nSuperseded By: ADR-7", True), ("status: accepted\nsuperseded_by:", False),
     ("status: accepted\nsuperseded_by: none", False), ("superseded_by: null", False)],
)  # fmt: skip
def test_the_index_and_a_brief_agree_on_what_is_superseded(properties, is_superseded):
    text = f"---\n{properties}\n---\n# Cents"
    assert parse_note("a.md", text.encode()).says_superseded is is_superseded
    assert holding({"a.md": text}) == ([] if is_superseded else ["a.md"])


def test_a_supersedes_section_does_not_hide_the_property():
    new = "---\nSupersedes: '[[a]]'\n---\n## Supersedes\n[[b]]"
    assert parse_note("c.md", new.encode()).supersedes == ("a",)
    assert holding({"a.md": "A", "b.md": "B", "c.md": new}) == ["c.md"]


def test_superseded_decisions_are_told_from_withdrawn_ones():
    files = {
        "0001-floats.md": b"Status: accepted",
        "0002-cents.md": b"Supersedes: ADR-0001\n\n> Superseded by ADR-7",
        "0003-utc.md": b"Status: deprecated",
        "0004-local.md": b"Status: proposed\n\nSupersedes: ADR-0003",
    }
    assert superseded_decisions(files) == {"0001-floats.md", "0002-cents.md"}


def test_a_superseded_decision_leaves_the_brief_and_can_be_proposed_again(vault, drive):
    old = Path(vault.confirm(propose(vault).id, yes=True).path)
    new = f"---\nstatus: accepted\nsupersedes: '[[{old.stem}]]'\n---\nUse decimals."
    write(drive, {"04_decisions/decimals.md": new})
    text = vault.brief().text
    assert "Use decimals." in text and "Amounts are integers" not in text
    assert Path(propose(vault).path).parent.name == "proposals"


@pytest.mark.parametrize(
    ("folder", "everywhere", "holds_in_shop"),
    [("scratch", False, False), ("scratch", True, True), ("", False, True), ("notes", False, True)],
)
def test_outside_git_a_decision_holds_for_its_folder(
    vault, home, shop, monkeypatch, folder, everywhere, holds_in_shop
):
    (home / folder).mkdir(exist_ok=True)
    monkeypatch.chdir(home / folder)
    vault.confirm(propose(vault, everywhere=everywhere).id, yes=True)
    assert "Amounts are integers" in vault.brief().text
    assert ("Amounts are integers" in vault.brief(repo=shop).text) is holds_in_shop


def test_a_decision_is_for_one_project_or_for_all(vault):
    with pytest.raises(VaultkitError, match="--everywhere is for every project"):
        propose(vault, everywhere=True, project="blog")


def test_a_long_run_of_blank_lines_is_read_in_linear_time():
    assert holding({"a.md": "Use cents." + "\n" * 100_000 + "Superseded by ADR-7"}) == []
    assert holding({"a.md": "Use cents." + "\n" * 100_000 + "Always."}) == ["a.md"]
