"""`handoff --decision` names its note as every other command does."""

import pytest

from tests.content.handoffs.scene import hand_off
from tests.support import write

pytestmark = pytest.mark.usefixtures("shop")


@pytest.fixture(autouse=True)
def _decisions(drive):
    notes = {"Café.md": "---\nid: abc123\n---\n", "old/utc.md": "", "new/utc.md": ""}
    write(drive / "04_decisions", {name: f"{text}# Yes\n" for name, text in notes.items()})


def test_a_decision_is_linked_by_its_own_name_however_it_was_given(vault, drive):
    forms = ["CAFE\u0301", "[[café#Why|that]]", "abc123", str(drive / "04_decisions/Café.md")]
    result = hand_off(vault, decisions=forms)
    assert result.warnings == ()
    assert result.path.read_text(encoding="utf-8").count("[[Café]]") == len(forms)


def test_a_name_that_fits_no_decision_or_two_is_warned_of_and_loses_no_handoff(vault):
    result = hand_off(vault, decisions=["Cafés", "utc"])
    near, both = result.warnings
    assert "Did you mean 04_decisions/Café.md?" in near
    assert "old/utc.md" in both and "new/utc.md" in both
    assert "[[Cafés]]" in result.path.read_text(encoding="utf-8")
