"""A fact and MEMORY.md, as other editors and platforms save them."""

import pytest

from tests.content.memory.story import MIRROR, assert_settled, entry, said
from tests.support import snapshot, write
from vaultkit.content.memory.comparing import body_of
from vaultkit.content.memory.entry_lines import lines_of
from vaultkit.content.memory.fact import expiry_of, fact_fields, is_about_one_machine
from vaultkit.core.base.text import decode, readable

FACT = "---\nname: café\nmetadata:\n  expires: 2020-01-31\n---\n\nClosed.\n"
SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom, no last line end": lambda text: text.rstrip().encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "case, blank lines": lambda text: (
        text.replace("(cafe", "(Cafe").replace("\n- ", "\n\n- ").encode()
    ),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_it_merges_expires_and_is_pruned_like_a_clean_file(desk, saving):
    save, kept = SAVINGS[saving], f"# Mémoire\n{entry('tea')}"
    index = f"# Mémoire\n{entry('cafe')}{entry('tea')}"
    desk.commit({f"{MIRROR}/MEMORY.md": f"# Mémoire\n{entry('tea')}Theirs, déjà.\n"})
    write(desk.memory, {"MEMORY.md": save(index), "cafe.md": save(FACT), "tea.md": "green\n"})
    assert desk.sync().warnings == ()
    assert (desk.root / MIRROR / "cafe.md").read_bytes() == save(FACT)
    assert desk.do("prune", expired=True, reason="Old").pruned == (f"{MIRROR}/cafe.md",)

    def lines(folder):
        return [readable(x).rstrip() for x in lines_of((folder / "MEMORY.md").read_bytes()) if x]

    assert lines(desk.memory) == kept.splitlines()
    assert lines(desk.root / MIRROR) == [*kept.splitlines(), "Theirs, déjà."]
    assert (desk.memory / "MEMORY.md").read_bytes()[:9] == save(kept)[:9]
    assert desk.told() == []


def test_stray_bytes_outlast_a_merge_and_a_prune(desk):
    index = b"# M\xe9moire\n- [Caf\xe9](cafe.md)\n- [Th\xe9](tea.md)\n"
    desk.commit({f"{MIRROR}/MEMORY.md": "Theirs, déjà.\n"})
    write(desk.memory, {"MEMORY.md": index, "cafe.md": FACT.encode("cp1252"), "tea.md": "green\n"})
    assert desk.sync().warnings == ()
    assert (desk.root / MIRROR / "cafe.md").read_bytes() == FACT.encode("cp1252")
    assert desk.do("prune", expired=True, reason="Old").pruned == (f"{MIRROR}/cafe.md",)

    kept = [b"# M\xe9moire", b"- [Th\xe9](tea.md)"]
    assert (desk.memory / "MEMORY.md").read_bytes().splitlines() == kept
    mirrored = (desk.root / MIRROR / "MEMORY.md").read_bytes().splitlines()
    assert set(filter(None, mirrored)) == {*kept, "Theirs, déjà.".encode()}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: f"\n{text}",
        lambda text: f"\ufeff \r\n\r\n{text}".replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("\n", "\xa0\n"),
    ],
)
@pytest.mark.parametrize("scope", ["description: On this machine", "scope: this machine"])
def test_a_pasted_fact_keeps_its_expiry_and_scope(save, scope):
    data = save(f"---\n{scope}\nmetadata:\n  expires: 2020-01-31\n---\nText.\n").encode()
    assert str(expiry_of(fact_fields(decode(data)))[1]) == "2020-01-31"
    assert is_about_one_machine("a.md", data) and body_of(data) == "Text."


def test_an_index_that_is_not_text_is_refused_by_name(desk, mirrored):
    before = desk.copy("MEMORY")
    desk.commit({f"{MIRROR}/MEMORY.md": f"{before}By hand.\n"})
    write(desk.memory, {"MEMORY.md": before.encode("utf-16-le"), "new.md": "text\n"})
    result = desk.sync()
    assert not result.finished and "UTF-8" in said(result) and desk.copy("new")
    assert desk.told() == [("memory-damaged", "MEMORY.md")]


def test_autocrlf_on_one_machine_changes_no_fact(desk, laptop, mirrored):
    laptop.git("config", "core.autocrlf", "true")
    laptop.do("restore")
    laptop.learn(own="one\r\ntwo\r\n")
    desk.learn(windows="three\r\n")
    assert_settled(desk, laptop)
    for agent in (laptop, desk):
        agent.do("restore")
    assert desk.told() == laptop.told() == [] and desk.archived() == []
    assert sorted(snapshot(laptop.memory)) == sorted(snapshot(desk.root / MIRROR))
    assert len(desk.copy("MEMORY").splitlines()) == 2 + 5


def test_expiry_dates_are_read_or_the_spelling_is_named(desk):
    read = ["2020-1-5", "2020/01/05", "'2020-01-05'", "2020-01-05T23:30:00-08:00", "20200105"]
    read += ["5 January 2020", "Jan 5, 2020"]
    unclear = ["01/05/2020", "2020-02-30"]
    values = [*read, *unclear, "never", "2999-01-01"]
    write(desk.memory, {f"{n:02}.md": f"---\nExpires: {v}\n---\n" for n, v in enumerate(values)})
    messages = [finding.message for finding in desk.findings("expired")]
    assert len(messages) == len(read) + len(unclear)
    assert all("expired on 2020-01-05" in message for message in messages[: len(read)])
    assert all(v in m for v, m in zip(unclear, messages[len(read) :], strict=True))
    assert len(desk.do("prune", expired=True, reason="Old", dry_run=True).pruned) == len(read)


def test_machines_on_either_side_of_the_date_line_settle(desk, laptop, shared):
    zones = {desk.name: "AAA-14", laptop.name: "BBB12"}
    heads = []
    for agent in (desk, laptop, desk, laptop):
        ran = agent.cli("sync", env={"TZ": zones[agent.name]})
        heads.append((ran.code, agent.head))
    assert heads[1] == heads[2] == heads[3] == (0, laptop.head)
    assert laptop.cli("check", "--only", "mirror-silent", env={"TZ": "BBB12"}).code == 0
