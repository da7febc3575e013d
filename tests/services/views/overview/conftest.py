import datetime
from types import SimpleNamespace

import pytest

from tests.support import git, write
from vaultkit import Vault
from vaultkit.content.memory.claude.locate import slug

HANDOFF = {"agent": "claude", "status": "Half done", "next": "Carry on", "ran": "pytest"}


def repository(home, name, files):
    folder = write(home / "code" / name, files)
    git(folder, "init")
    git(folder, "remote", "add", "origin", f"git@example.invalid:acme/{name}.git")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Start")
    return folder


@pytest.fixture
def estate(desk, home):
    """Three projects: one blocked with a stale fact, one at work, and one whose agent asks."""
    shop = repository(home, "shop", {"src/cart.py": "def total_price():\n    return 0\n"})
    api = repository(home, "api", {"README.md": "An API.\n"})
    feeds = repository(home, "feeds", {"README.md": "Feeds.\n"})
    fact = "---\ndate: 2020-01-01\n---\nThe totals are in `src/cart.py`.\n"
    memory = write(
        home / ".claude/projects" / slug(shop) / "memory",
        {"MEMORY.md": "- [Totals](totals.md) — where they are\n", "totals.md": fact},
    )
    Vault.init(desk.root, memory=[shop])
    vault = Vault()
    vault.handoff("Migrate <b>orders</b>", blockers="No backup yet", repo=shop, **HANDOFF)
    vault.handoff("Paginate", blockers="none", repo=api, **HANDOFF)
    Vault.ask("May I drop the old table?", repo=feeds)
    vault.decide("Prices in cents", why="Floats drift", consequence="Integers", project="shop")
    month_ago = datetime.date.today() - datetime.timedelta(30)
    vault.update("Old work", "Text.", project="api", date=month_ago)
    vault.update("Postage by weight", "Text.", project="shop")
    return SimpleNamespace(vault=vault, shop=shop, memory=memory, month_ago=month_ago)
