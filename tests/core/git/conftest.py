import pytest


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("vaultkit.core.git.locks.WAIT_SECONDS", 0.3)
