"""Findings as text: on one screen, and as workflow annotations."""

from tests.services.views.overview.conftest import repository
from tests.support import git, write
from vaultkit import Vault
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.front.cli.main import run


def printed(capsys, *arguments):
    return run(list(arguments)), capsys.readouterr().out.splitlines()


def test_many_dead_entries_are_one_line_and_each_is_an_annotation(desk, home, capsys, monkeypatch):
    files = {"src/cart.py": "TOTAL = 0\n", "a,b/AGENTS.md": "# Shop\n\nSee `src/cart.py`.\n"}
    shop = repository(home, "shop", files)
    git(shop, "rm", "src/cart.py")
    git(shop, "commit", "-m", "Drop 100% of the cart")
    index = "".join(f"- [Fact {number}](fact{number}.md)\n" for number in range(176))
    write(memory_folder(shop), {"MEMORY.md": index})
    monkeypatch.chdir(shop / "a,b")

    _, lines = printed(capsys, "check", "--repo", ".")
    (dead,) = (line for line in lines if "memory-dead-entry" in line)
    assert "stale-reference" in lines[0] and "176 like this one" in dead
    assert len(Vault.check_repo(".", "memory-dead-entry").findings) == 176

    code, lines = printed(capsys, "check", "--repo", ".", "--format", "github")
    (stale,) = (line for line in lines if line.startswith("::warning file="))
    assert stale.startswith("::warning file=a%2Cb/AGENTS.md,line=3,title=stale-reference::")
    assert code == 1 and "100%25 of" in stale and "%0A" in stale
    outside = "::warning title=memory-dead-entry::~/.claude/"
    assert sum(line.startswith(outside) for line in lines) == 176
    assert printed(capsys, "check", "--repo", ".", "--format=github", "--json")[0] == 2

    Vault.init(desk.root, memory=[shop])
    (row,) = (line for line in Vault().report().text.split("\n") if "memory-dead-entry" in line)
    assert "176 memory-dead-entry" in row


def test_a_vault_in_a_subfolder_is_annotated_from_the_top(desk, capsys):
    notes = {"Index.md": "[[Topic]]\n", "Topic.md": "[[Gone]]\n", "05-Sessions/2026-01-05.md": ""}
    vault = write(desk.root / "docs", notes)
    code, lines = printed(capsys, "check", "--vault", str(vault), "--format=github")
    assert code == 1 and [line.split("::")[1] for line in lines[:-1]] == [
        "error file=docs/05-Sessions/2026-01-05.md,line=1,title=unlinked-session",
        "notice file=docs/Topic.md,line=1,title=broken-link",
    ]
