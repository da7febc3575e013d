import pytest

from tests.content.handoffs.conftest import drive  # noqa: F401
from tests.content.handoffs.scene import make_project
from vaultkit.services.setup.edits import signpost_edits


@pytest.fixture(autouse=True)
def _signposts(home):
    """On macOS, the throwaway home's folders are not the defaults, so set-up would add these."""
    for edit in signpost_edits():
        edit.apply()


@pytest.fixture(autouse=True)
def _wait_for_answers(monkeypatch):
    """A hook that is called in-process waits for git, where a busy machine's would give up."""
    monkeypatch.setattr("vaultkit.front.agents.prepared._PATIENCE_SECONDS", 30)


@pytest.fixture
def shop(home, monkeypatch):
    """The agent's repository, with a space in its path."""
    monkeypatch.chdir(folder := make_project(home / "my code" / "shop"))
    return folder


@pytest.fixture
def vault(desk):
    """The machine's default vault, as after `vaultkit init`."""
    with desk.active() as vault:
        vault.init(desk.root)
        return vault
