import shutil

import pytest

from tests.content.memory.story import SETTINGS, Agent
from tests.support import remove_tree


@pytest.fixture
def desk(desk):
    """The vault mirrors the home folder's memory, of which there is none yet."""
    desk.commit(SETTINGS, push=True)
    desk.accept()
    return Agent.on(desk)


@pytest.fixture
def laptop(laptop):
    laptop.accept()
    return Agent.on(laptop)


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    return tmp_path_factory.mktemp("scenes")


@pytest.fixture
def scene(scenes, desk, laptop):
    """Play the steps that many tests start with once, and give later tests a copy."""

    def parts(agent):
        return {"remote": agent.remote, agent.name: agent.root, f"{agent.name}-m": agent.memory}

    def play(steps):
        kept, folders = scenes / steps.__name__, parts(desk) | parts(laptop)
        if not kept.exists():
            steps(desk, laptop)
            for agent in (desk, laptop):  # a copy has no ledger, and every test should start alike
                agent.ledger.unlink(missing_ok=True)
            for name in (name for name, folder in folders.items() if folder.exists()):
                shutil.copytree(folders[name], kept / name)
            return
        for saved in kept.iterdir():
            remove_tree(folders[saved.name])
            shutil.copytree(saved, folders[saved.name])
        for agent in (desk, laptop):
            agent.git("remote", "set-url", "origin", agent.remote)

    return play


def mirror_three_facts(desk, laptop):
    desk.learn(tea="green\n", port="5432\n", host="oak\n")
    assert desk.sync().finished


def share_them(desk, laptop):
    mirror_three_facts(desk, laptop)
    assert laptop.do("restore").finished
    desk.sync()


def correct_tea_on_both(desk, laptop):
    share_them(desk, laptop)
    for agent, text in ((desk, "black\n"), (laptop, "white\n")):
        agent.learn(tea=text)
        agent.sync(push=False)
    for agent in (desk, laptop, desk):
        agent.sync()


@pytest.fixture
def mirrored(scene):
    """The desk has mirrored three facts."""
    scene(mirror_three_facts)


@pytest.fixture
def shared(scene):
    """Both agents load those facts."""
    scene(share_them)


@pytest.fixture
def conflict(scene):
    """Both corrected `tea` offline, and the desk pushed first."""
    scene(correct_tea_on_both)
