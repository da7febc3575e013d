import pytest

from tests.front.agents.clients.programs import Programs
from tests.front.agents.clients.scripted_model import ScriptedModel
from vaultkit.services.setup.clients import setup_client


@pytest.fixture
def programs(home):
    with ScriptedModel() as model:
        yield Programs(home, model)


@pytest.fixture
def claude(programs, vault, shop):
    setup_client("claude", unattended=True, recall=True)
    return programs.claude


@pytest.fixture
def codex(programs, vault, shop):
    setup_client("codex", recall=True)
    programs.trust_codex_hooks()
    return programs.codex
