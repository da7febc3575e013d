import pytest

from tests.services.checks.staleness.scene import Project
from tests.services.checks.verification.scene import FACT, INDEX, NET, RULES


@pytest.fixture
def shop(home):
    shop = Project.create(home / "code/shop", {"src/net.py": NET, "CLAUDE.md": RULES})
    shop.remember(50, {"net.md": FACT, "MEMORY.md": INDEX})
    return shop


@pytest.fixture
def vault(desk, shop):
    """A vault that mirrors the shop's memory."""
    shop.git("remote", "add", "origin", "git@example.invalid:acme/shop.git")
    desk.do("init", memory=[shop.root], default=True)
    desk.do("sync")
    return desk
