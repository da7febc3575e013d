"""Every command that takes a note accepts every way of naming it."""

import unicodedata

import pytest

from tests.content.memory.story import MIRROR, SETTINGS, Agent
from tests.support import write
from vaultkit import VaultkitError
from vaultkit.core.index.naming import NoteCandidate, choose

FILE = "project_café.md"
FACT = f"{MIRROR}/{FILE}"
TEXT = "---\nname: tax-rule\n---\nPrices are net.\n"


def ways_to_name(desk):
    """The working folder is the vault's `04-Memory`."""
    return [
        *(FACT, FACT[:-3], desk.root / FACT, f"./claude-memory/{FILE}", FACT.upper()),
        *(FILE, FILE[:-3].title(), unicodedata.normalize("NFD", FILE)),
        *(f"[[{FILE[:-3]}#Net|the rule]]", "tax-rule", "[[Tax-Rule]]"),
    ]


@pytest.fixture
def desk(desk, monkeypatch):
    desk.commit(SETTINGS, push=True)
    desk.accept()
    desk = Agent.on(desk)
    write(desk.memory, {FILE: TEXT, "MEMORY.md": "# Memory\n"})
    desk.sync()
    monkeypatch.chdir(desk.root / "04-Memory")
    return desk


def preview(desk, command, *arguments, **options):
    return desk.do(command, *arguments, dry_run=True, **options)


def replaced(desk, name):
    fact = {"type": "user", "body": "Gross.", "repo": desk.home}
    return preview(desk, "remember", "Tax", replaces=name, **fact).replaced


def superseded(desk, name):
    result = desk.do("update", "Tax", "Gross.", supersedes=[name], push=False)
    return f"[[{FACT[:-3]}]]" in desk.read(result.note)


def is_refused(desk, code, command, name, **options):
    with pytest.raises(VaultkitError) as refusal:
        preview(desk, command, name, **options)
    if refusal.value.code != code:
        raise refusal.value
    return FACT in refusal.value.message


FINDS_THE_FACT = {
    "prune": lambda desk, name: preview(desk, "prune", [name], reason="Old").pruned == (FACT,),
    "recheck": lambda desk, name: preview(desk, "recheck", name, verified="Read").path == FACT,
    "fix": lambda desk, name: preview(desk, "fix", [name]).fixed[0].after.count(FILE) == 1,
    "remember": lambda desk, name: replaced(desk, name) == FILE,
    "read": lambda desk, name: desk.do("read", name).path == FACT,
    "graph": lambda desk, name: FACT in desk.do("graph", around=name),
    "update": superseded,
    "link": lambda desk, name: is_refused(desk, "not-a-session", "link", name),
    "resolve": lambda desk, name: is_refused(desk, "no-conflict", "resolve", name, keep="both"),
}


def test_every_way_to_name_a_fact_and_no_guess(desk):
    for command, finds in FINDS_THE_FACT.items():
        assert [name for name in ways_to_name(desk) if not finds(desk, str(name))] == [], command
        with pytest.raises(VaultkitError, match=f"Did you mean .*{FILE}") as refusal:
            finds(desk, "tax-rul")
        assert refusal.value.code == "no-note", command


def test_a_pruned_fact_is_named_in_the_same_ways(desk):
    assert desk.do("prune", [desk.memory / FILE], reason="Old").pruned == (FACT,)
    for name in ways_to_name(desk):
        assert preview(desk, "prune", [name], reason="Old").warnings[0].endswith("already pruned.")
        assert FACT in preview(desk, "restore", [name]).restored


def test_prune_takes_no_namesake(desk):
    desk.commit({"Plan.md": "a", "old/Plan.md": "b", "old/tea.md": "c"})
    desk.learn(tea="green\n")
    with pytest.raises(VaultkitError, match=f"could be old/tea.md or {MIRROR}/tea.md"):
        desk.do("prune", "tea", reason="Old")
    assert desk.do("prune", "Plan.md", reason="Old").pruned == ("Plan.md",)
    with pytest.raises(VaultkitError, match=r"already pruned.*could also be old/Plan"):
        desk.do("prune", "Plan.md", reason="Old")


def test_a_name_ends_at_a_folder_and_the_exact_spelling_wins(home):
    notes = [NoteCandidate(path, str(home / path)) for path in ("iced/Tea.md", "iced/tea.md")]
    assert choose("iced/tea", notes, root=home).label == "iced/tea.md"
    for name, code in (("ced/tea", "no-note"), ("iced/TEA", "ambiguous-note"), ("", "no-note")):
        with pytest.raises(VaultkitError) as refusal:
            choose(name, notes, root=home)
        assert refusal.value.code == code
