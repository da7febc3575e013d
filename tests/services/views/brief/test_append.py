"""`update --append` adds to today's note of that title."""

import datetime
import subprocess

import pytest

from tests.support import COMMAND
from vaultkit import VaultkitError

NOTE = f"05-Sessions/{datetime.date.today()}-migration.md"
TOKEN = "ghp_" + "R7x2KqLm9ZpT4vWb8NcY3dFh6JsA1eUo5GiX"


def append(computer, body, **options):
    return computer.do("update", "Migration", body, append=True, **options)


def test_it_starts_the_note_then_adds_to_it_once(desk):
    assert append(desk, "First half.").note == NOTE
    before = desk.read(NOTE)
    for _ in range(2):
        result = append(desk, "Second half.", verified="ran it")
        assert (result.note, result.finished) == (NOTE, True)
    added = desk.read(NOTE).removeprefix(before)
    assert added.startswith("\n## Added at ")
    assert added.endswith("\n\nVerified: ran it\n\nSecond half.\n")
    assert desk.pushed(NOTE).count("Second half.") == 1
    assert desk.pushed("Index.md").count("-migration") == 1


def test_another_projects_note_of_that_title_is_left_alone(desk):
    append(desk, "Shop's.", project="shop")
    assert append(desk, "Blog's.", project="blog").note != NOTE
    assert append(desk, "More.", project="shop").note == NOTE


def test_a_persons_uncommitted_edit_stays_theirs(desk):
    append(desk, "First.")
    desk.write({NOTE: desk.read(NOTE).replace("First.", "First, and my draft.")})
    assert append(desk, "Second.").finished
    assert "my draft" not in desk.pushed(NOTE)
    assert "Second." in desk.pushed(NOTE)
    assert "my draft" in desk.read(NOTE)
    assert desk.read(NOTE).count("Second.") == 1


def test_a_note_written_by_hand_is_scanned_and_keeps_its_line_ends(desk):
    desk.write({NOTE: f"# Migration\r\n{TOKEN}"})
    with pytest.raises(VaultkitError, match="secret"):
        append(desk, "More.")
    desk.write({NOTE: "# Migration\r\nBy hand."})
    assert append(desk, "More.").pushed
    assert desk.read(NOTE).startswith("# Migration\r\nBy hand.\r\n\r\n## Added")
    assert "-migration" in desk.pushed("Index.md")


def test_what_it_cannot_apply_is_refused(desk):
    append(desk, "First.")
    for body, options in (("x", {"supersedes": ["Topic"]}), ("---\na: b\n---\nx", {}), (" ", {})):
        with pytest.raises(VaultkitError):
            append(desk, body, **options)


def test_two_machines_add_before_either_has_synced(desk, laptop):
    append(desk, "First.")
    laptop.git("pull")
    append(desk, "From the desk.")
    assert append(laptop, "From the laptop.").pushed
    text = desk.pushed(NOTE)
    assert text.count("## Added at") == 2
    assert text.index("From the desk.") < text.index("From the laptop.")


def test_agents_that_add_at_once_lose_nothing(desk):
    append(desk, "First.")
    command = [*COMMAND, "update", "Migration", "--append", "--vault", str(desk.root), "--body"]
    agents = [subprocess.Popen([*command, f"Agent {n}.\n\nSame line."]) for n in range(3)]
    assert [agent.wait() for agent in agents] == [0, 0, 0]
    for number in range(3):
        assert desk.read(NOTE).count(f"Agent {number}.\n\nSame line.\n") == 1
