"""`vaultkit dismiss`."""

import datetime

import pytest

from tests.support import snapshot
from vaultkit import VaultkitError

LOST = "05-Sessions/2026-02-01-lost.md"


def paths(computer, code):
    return [item.path for item in computer.do("check", code)]


def test_one_finding_is_silenced_on_every_machine(desk, laptop):
    desk.commit({LOST: "", "05-Sessions/2026-02-02-other.md": ""}, push=True)
    ran = desk.cli("dismiss", "unlinked-session", "2026-02-01-lost", "--json")
    assert (ran.code, ran.json["subject"], ran.json["pushed"]) == (0, LOST, True)
    laptop.git("pull")
    assert paths(laptop, "unlinked-session") == ["05-Sessions/2026-02-02-other.md"]
    assert laptop.do("check").dismissed == 1


def test_a_target_a_repeat_and_a_new_end_date(desk):
    settings = "# Mine\r\nformat = 1  # keep\r\n"
    desk.commit({"vaultkit.toml": settings, "Topic.md": "[[An idea]] [[Another]]"}, push=True)
    assert desk.do("dismiss", "broken-link", "An idea").commit
    assert [item.target for item in desk.do("check", "broken-link")] == ["Another"]
    assert "already" in desk.do("dismiss", "broken-link", "An idea").warnings[0]
    today = datetime.date.today()
    desk.do("dismiss", "broken-link", "An idea", until=today)
    text = desk.read("vaultkit.toml")
    assert text.startswith(settings)
    assert text.count("An idea") == 1
    assert paths(desk, "broken-link") == ["Topic.md"]
    desk.write({"vaultkit.toml": text.replace(str(today), "2020-01-01")})
    assert paths(desk, "broken-link") == ["Topic.md", "Topic.md"]


def test_a_missing_source_is_dismissed_for_one_machine(desk, laptop):
    desk.commit({"vaultkit.toml": 'sources = ["~"]\n'}, push=True)
    desk.accept()
    laptop.accept()
    desk.do("dismiss", "mirror-source-missing", "desk")
    laptop.git("pull")
    assert not paths(desk, "mirror-source-missing")
    assert paths(laptop, "mirror-source-missing")


def test_the_first_settings_file_keeps_the_implied_source(desk):
    desk.commit({LOST: "", "04-Memory/claude-memory/a.md": ""}, push=True)
    desk.accept()
    desk.do("dismiss", "unlinked-session", LOST)
    assert paths(desk, "mirror-source-missing")


@pytest.mark.parametrize(
    ("arguments", "until", "code"),
    [
        (("unlinked", LOST), None, "unknown-code"),
        (("unlinked-session", "05-Sessions/typo.md"), None, "no-finding"),
        (("mirror-silent", "../nobody"), None, "no-finding"),
        (("unlinked-session", LOST), "next week", "bad-date"),
        (("unlinked-session", LOST), "2020-01-01", "bad-date"),
    ],
)
def test_a_slip_is_refused_and_a_dry_run_writes_nothing(desk, arguments, until, code):
    desk.write({LOST: ""})
    before = snapshot(desk.root)
    with pytest.raises(VaultkitError) as refusal:
        desk.do("dismiss", *arguments, until=until)
    assert refusal.value.code == code
    assert desk.do("dismiss", "unlinked-session", LOST, dry_run=True).changed == ("vaultkit.toml",)
    assert snapshot(desk.root) == before
