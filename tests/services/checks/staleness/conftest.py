import pytest

from tests.services.checks.staleness.scene import CART, Project
from tests.support import accept, write
from vaultkit import Vault
from vaultkit.content.memory.record import Record, record_path


@pytest.fixture
def shop(home):
    files = {
        "src/cart.py": CART,
        "src/app.py": "print('shop')\n",
        "package.json": '{"scripts": {"seed": "node seed.js", "test": "vitest"}}',
    }
    return Project.create(home / "code/shop", files)


@pytest.fixture
def vault(desk, shop):
    """A vault that mirrors the shop's memory."""
    shop.remember(60, {"MEMORY.md": "- [Fact](fact.md) — totals\n", "fact.md": "Nothing yet.\n"})
    desk.do("init", memory=[shop.root], default=True)
    desk.do("sync")
    return desk


@pytest.fixture
def with_laptop(home):
    """A vault that knows of another machine, whose home folder is called ada."""
    record = Record("laptop", "ada", {}).to_bytes()
    root = write(home / "notes", {"Index.md": "# Index\n", record_path("laptop"): record})
    accept(root)
    return Vault(root)
