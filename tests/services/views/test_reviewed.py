"""Every view gives the coverage, and says when a passage is false or due."""

from tests.services.views.overview.conftest import repository
from tests.support import write
from vaultkit import Vault
from vaultkit.content.memory.claude.locate import memory_folder
from vaultkit.front.agents import recall, recallable
from vaultkit.front.cli.main import run

CODE = "MAX_RETRIES = 5\nTIMEOUT_SECONDS = 30\nQUEUE_NAME = 'orders'\nPOOL_SIZE = 10\n"
FACTS = {
    "retries": ("The courier client retries three times.", "MAX_RETRIES = 5"),
    "timeout": ("The courier client waits thirty seconds.", "TIMEOUT_SECONDS = 30"),
    "queue": ("The courier client reads the orders queue.", "QUEUE_NAME = 'orders'"),
    "pool": ("A pool has ten workers, for every parcel service and courier.", "POOL_SIZE = 10"),
}


def verdict(name, **claim):
    says, quote = FACTS[name]
    proof = [{"path": "net.py", "quote": quote}]
    return {"note": name, "claims": [{"says": says, "verdict": "true", "proof": proof} | claim]}


def test_from_unreviewed_to_false_and_due(desk, home, capsys, monkeypatch):
    shop = repository(home, "shop", {"net.py": CODE})
    facts = {f"{name}.md": f"{text}\n" for name, (text, _) in FACTS.items()}
    index = "".join(f"- [{name}]({name}.md)\n" for name in FACTS)
    memory = write(memory_folder(shop), facts | {"MEMORY.md": index})
    Vault.init(desk.root, memory=[shop])
    vault = Vault()
    vault.sync()
    monkeypatch.chdir(shop)

    for command in ("check", "overview", "report", "status"):
        assert run([command]) == 0
        out = capsys.readouterr().out
        assert "4 that nobody has reviewed" in out and "vaultkit review" in out
        assert "nothing" not in out.lower()
    entry, *_ = recall.relevant("courier retries", *recallable.prepare(""))
    assert "three times" in entry.line and recall._is_unchanged(entry)

    false = verdict("retries", says="three times", verdict="false", correction="five times")
    vault.recheck(verdicts=[false, *map(verdict, ("timeout", "queue", "pool"))], repo=shop)
    assert not recall._is_unchanged(entry)  # so the outdated index does not hand it out
    write(shop, {"net.py": CODE.replace("30", "60")})
    write(memory, {"queue.md": facts["queue.md"] + "It never blocks.\n"})

    overview = vault.overview(project="shop")
    counts = {"verified": 1, "due": 2, "false": 1, "unreviewed": 0, "uncheckable": 0}
    assert overview.coverage == vault.status().coverage == counts
    assert [(one.repo, one.coverage) for one in overview.memory] == [("~/code/shop", counts)]

    first, second, *_ = vault.brief().warnings
    assert "“three times” is false. The correction is “five times”." in first
    assert second.startswith("Memory due") and "timeout.md" in second and "queue.md" in second
    assert len(vault.brief(budget=1_500).text) <= 1_500

    hits = [hit for hit in vault.search("courier client") if "MEMORY" not in hit.path]
    stale = {hit.path.rpartition("/")[2]: hit.stale for hit in hits}
    assert hits[0].path.endswith("pool.md") and stale["pool.md"] is None
    assert stale["retries.md"].startswith("The correction is “five times”.")
    assert "due for review" in stale["timeout.md"] and "due for review" in stale["queue.md"]

    index = recallable.prepare("")
    line = recall.relevant("courier retries", *index)[0].line
    assert "false claim" in line and "five times" in line
    assert "due for review" in recall.relevant("courier orders queue", *index)[0].line

    saved = vault.report(output=desk.root / "Review.md", dry_run=True).text
    assert "false-claim" in saved and "1 false" in saved
    assert "RETRIES" not in saved and "SECONDS" not in saved
