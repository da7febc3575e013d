import pytest

from tests.services.checks.staleness.scene import CART, Project
from tests.support import write
from vaultkit import Vault

FILLER = {f"Other {n}.md": f"Plain filler number {n}." for n in range(8)}


@pytest.fixture
def make(tmp_path):
    """Makes a vault of these files, among a few notes that match nothing."""
    return lambda files: Vault(write(tmp_path / "vault", FILLER | files))


@pytest.fixture
def shop(home, monkeypatch):
    """The project that the agent is working in."""
    project = Project.create(home / "code" / "shop", {"src/cart.py": CART, "README.md": "Shop"})
    project.git("remote", "add", "origin", "git@example.invalid:acme/shop.git")
    monkeypatch.chdir(project.root)
    return project
