import os

import pytest

from tests.content.handoffs.scene import make_project
from tests.support import write
from vaultkit import Vault


@pytest.fixture
def shop(home, monkeypatch):
    """The repository that the agent is working in."""
    folder = make_project(home / "code" / "shop", "git@example.invalid:acme/shop.git")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def drive(home, monkeypatch):
    """An external continuity folder."""
    folder = home / "My Drive" / "continuity"
    (folder / "05_handoffs").mkdir(parents=True)
    monkeypatch.setenv("VAULTKIT_CONTINUITY", str(folder))
    return folder


@pytest.fixture
def vault(home, monkeypatch):
    folder = write(home / "notes", {"Index.md": "# Index\n"})
    monkeypatch.setenv("VAULTKIT_VAULT", str(folder))
    return Vault(folder)


@pytest.fixture
def hang(monkeypatch):
    """Makes files that are listed and block every read, as on a drive whose daemon is down."""
    if not hasattr(os, "mkfifo"):
        pytest.skip("needs named pipes")
    monkeypatch.setenv("VAULTKIT_DRIVE_SECONDS", "1.4")

    def make(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        os.mkfifo(path)
        return path

    return make
