import pytest

from tests.content.memory.story import Agent


@pytest.fixture
def me(desk):
    return Agent.on(desk)


@pytest.fixture
def my_laptop(laptop):
    return Agent.on(laptop)
