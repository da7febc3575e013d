"""`check` audits the continuity folder, inside the vault or on a drive."""

import shutil

import pytest

from tests.content.handoffs.scene import days_ago, hand_off
from tests.support import write

pytestmark = pytest.mark.usefixtures("shop")
WHOLE = "Repo: {}\nBranch: main\nStatus: fine\nBlockers: none\nNext: more\n"
FILES = {
    "00_START_HERE/00_START_HERE.md": "The vault is at `~/Old-Notes`. Run `zz-sync --all` daily.",
    "03_projects/shop.md": "See [[Index]], [[cents]] and [[Gone]].",
    "04_decisions/cents.md": "In cents.",
    "04_decisions/cents.sync-conflict-20300102-101010-ABCDEFG.md": "In pence.",
    f"05_handoffs/{days_ago(9)}-old.md": "Repo: shop\nIt was in `~/code/long-gone`.",
    f"05_handoffs/{days_ago(8)}-blog.md": WHOLE.format("blog").replace("Next: more", ""),
}


@pytest.mark.parametrize("is_external", [True, False])
def test_each_kind_of_finding_is_reported_once(vault, request, is_external):
    folder = request.getfixturevalue("drive") if is_external else vault.path / "Continuity"
    write(folder, FILES)
    hand_off(vault)
    for _ in ("cold", "warm"):
        result = vault.check()
        assert [(f.code, f.severity, f.path.rpartition("/")[2]) for f in result] == [
            ("dead-path", "warning", "00_START_HERE.md"),
            ("missing-command", "warning", "00_START_HERE.md"),
            ("sync-copy", "warning", "cents.sync-conflict-20300102-101010-ABCDEFG.md"),
            ("incomplete-handoff", "warning", f"{days_ago(8)}-blog.md"),
            ("incomplete-handoff", "info", f"{days_ago(9)}-old.md"),
            ("broken-link", "info", "shop.md"),
        ]
    assert result.findings[3].message == "This handoff lacks its next step."
    vault.dismiss("incomplete-handoff", result.findings[3].path)
    assert len(vault.check("incomplete-handoff").findings) == 1


def test_a_handoff_with_no_date(vault, drive):
    write(drive, {"05_handoffs/tax.md": WHOLE.format("shop")})
    [item] = vault.check()
    assert item.message == "This handoff lacks its date."


def test_an_unmounted_drive_is_all_that_is_said(vault, drive):
    write(vault.path, {"Index.md": "Handoffs are in `~/My Drive/continuity`."})
    shutil.rmtree(drive.parent)
    result = vault.check()
    assert result.findings == ()
    assert "~/My Drive/continuity is not there" in result.warnings[0]


def test_a_file_that_hangs_is_named_and_stops_no_other(vault, drive, hang):
    write(drive, {"03_projects/shop.md": "[[Gone]]"})
    hang(drive / "AGENTS.md")
    result = vault.check()
    assert [item.code for item in result] == ["broken-link"]
    assert "daemon" in result.warnings[0]
