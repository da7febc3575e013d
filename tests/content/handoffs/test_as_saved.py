"""Every file that a brief reads, as other editors, locales and time zones save it."""

import re
import unicodedata

import pytest

from tests.content.handoffs.scene import OPTIONS, TODAY, days_ago
from tests.support import cli, write
from vaultkit import Vault

pytestmark = pytest.mark.usefixtures("shop")
IN_FOLDER = {
    "05_handoffs/tax.md": "---\ntype: handoff\nformat: 1\ndate: 2026-03-15\nrepo: ~/code/shop\n"
    "branch: main\n---\n# Café tax\n\n## Next\n\nAdd a test\n\n## Blockers\n\nNo account\n\n"
    "## Verified\n\n41 pass\n\n## Notes\n\nA dead end\n\n## Next\n\nNot the next step\n",
    "03_projects/Seeds.md": "---\naliases: [shop]\nupdated: 2026-03-15\n---\n"
    "Café seed, see [[cents]] and [[floats]].\n",
    "04_decisions/cents.md": "# Cents\n\nDate: 2026-03-15\nStatus: accepted\n\nCafé integers.\n",
    "04_decisions/floats.md": "---\nstatus: proposed\n---\nUse floats.\n",
}
IN_REPO = {
    "NOTES.md": "# Notes\n\n## 2026-03-15 11:28 +0000\n\nCafé checked\n",
    "ASK.md": "# Questions\n\n## Q1 (2026-03-15)\n\n> Drop café?\n\nAnswer (2026-03-15):\n> Yes\n\n"
    "## Q2 (2026-03-15)\n\n> Keep?\n",
}
FORMS = {
    "clean": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "nfd": lambda text: unicodedata.normalize("NFD", text),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "blank lines": lambda text: "\n\n" + text.replace("\n", "\n\n"),
    "no last line end": str.rstrip,
    "no-break spaces": lambda text: text.replace("# ", "#\xa0"),
    "upper case": lambda text: re.sub(
        r"(?m)^#+ \w+$|^\w+\b(?=:| \()", lambda m: m[0].upper(), text
    ),
    "lower case": str.lower,
    "day first": lambda text: text.replace("2026-03-15", "15.03.2026"),
    "month first": lambda text: text.replace("2026-03-15", "3/15/2026"),
    "month name": lambda text: text.replace("2026-03-15", "15 March 2026"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_brief(vault, drive, shop, form):
    for folder, files in ((drive, IN_FOLDER), (shop, IN_REPO)):
        write(folder, {name: FORMS[form](text) for name, text in files.items()})
    brief = vault.brief()
    said = " ".join(unicodedata.normalize("NFC", brief.text).lower().replace(">", "").split())
    for fact in (
        "next: add a test blockers: no account",
        "task: café tax. repository: ~/code/shop.",
        "verified: 41 pass a dead end ## next not the next step",
        "café seed",
        "café integers",
        "floats.md is linked, but is not a confirmed decision",
        "café checked",
        "today) - q2 (2026-03-15): keep? ## ask.md, newly answered",
        "- q1 (2026-03-15): drop café? answer (2026-03-15): yes",
    ):
        assert fact in said
    assert "# notes ##" not in said
    dates = [str(source.date) for source in brief.sources if "ASK" not in source.path]
    assert (dates, brief.missing) == (["2026-03-15"] * 4, ())
    assert Vault.ask("Third?").id == "Q3"
    Vault.answer("Q2", "Olé")
    assert f"answer ({TODAY}): olé" in vault.brief().text.lower()


def test_an_expiry_that_could_be_two_days_is_named(vault, drive):
    write(drive, {"03_projects/shop.md": "---\nexpires: 03/04/2026\n---\nA freeze."})
    [warning] = vault.brief().warnings
    assert "03_projects/shop.md may have expired: `expires: 03/04/2026`" in warning


@pytest.mark.parametrize("zone", ["UTC", "XXX-14", "XXX+12"])
def test_the_later_handoff_wins_whatever_its_time_zone(vault, drive, zone):
    times = {"earlier": f"{days_ago(4)}T08:00+09:00", "later": f"{days_ago(5)}T17:00-08:00"}
    for step, time in times.items():
        text = f"---\nwritten: '{time}'\nrepo: shop\n---\nNext: {step}"
        write(drive, {f"05_handoffs/{time[:10]}-a.md": text})
    write(drive, {f"05_handoffs/{days_ago(4)}-b{n}.md": "Repo: blog" for n in range(3)})
    assert "Next: later" in cli("brief", env={"TZ": zone}).out


def test_an_ascii_locale_loses_no_letter(vault, drive):
    env = {"LC_ALL": "C"}
    assert cli("handoff", "Café 数", *OPTIONS, env=env).code == 0
    assert cli("log", "Olé 数", env=env).code == 0
    for text in (vault.brief().text, cli("brief", "--json", env=env).json["text"]):
        assert "Task: Café 数." in text
        assert "Olé 数" in text
