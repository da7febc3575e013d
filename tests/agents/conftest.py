import pytest

from tests.continuity.scene import make_project


@pytest.fixture
def shop(home, monkeypatch):
    """The repository that the agent is working in."""
    folder = make_project(home / "my code" / "shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def vault(desk):
    """The machine's default vault, as after `vaultkit init`."""
    with desk.active() as vault:
        vault.init(desk.root)
        return vault


@pytest.fixture
def drive(home, monkeypatch):
    """An external continuity folder."""
    folder = home / "My Drive" / "continuity"
    (folder / "05_handoffs").mkdir(parents=True)
    monkeypatch.setenv("VAULTKIT_CONTINUITY", str(folder))
    return folder
