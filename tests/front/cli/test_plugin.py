"""Commands as the Obsidian plugin starts them: with `--plugin`, and perhaps no variables."""

import json

import pytest

from tests.content.memory.story import SETTINGS, Agent
from tests.support import snapshot, write
from vaultkit.front.cli.main import run
from vaultkit.front.cli.plugin import LEVELS

PLUGIN = ("--json", f"--plugin={LEVELS[-1]}")


@pytest.fixture
def shell(desk):
    """A terminal in which both variables were set, and the memory was mirrored."""
    desk.commit(SETTINGS, push=True)
    agent = Agent.on(desk).in_profile("work")
    agent.accept()
    agent.learn(tea="green\n")
    agent.sync()
    return agent


def started(shell, **variables):
    agent = Agent.on(shell)
    agent.env |= {"VAULTKIT_MACHINE": "", "CLAUDE_CONFIG_DIR": "", **variables}
    return agent


@pytest.fixture
def who(capsys):
    def ask(agent):
        with agent.active():
            assert run(["--version", f"--vault={agent.root}", *PLUGIN]) == 0
        reply = json.loads(capsys.readouterr().out)
        return reply["machine"], reply["claude"]

    return ask


def as_plugin(agent, command):
    return agent.run(command, f"--vault={agent.root}", *PLUGIN)


def test_without_the_variables_it_is_the_same_machine_and_profile(shell):
    dock = started(shell)
    shell.wipe()

    assert as_plugin(dock, "check").json == shell.run("check", "--json").json
    assert as_plugin(dock, "restore").code == 0
    shell.learn(coffee="black\n")
    assert as_plugin(dock, "sync").code == 0

    assert shell.facts().keys() == {"tea", "coffee"} and shell.copy("coffee")
    assert not (shell.home / ".claude").exists()
    assert list(snapshot(shell.root / ".vaultkit/machines")) == ["desk.json"]


def test_a_chosen_or_used_profile_counts_and_a_name_only_once_it_is_taken(shell, who):
    other = started(shell, VAULTKIT_MACHINE="new", CLAUDE_CONFIG_DIR="~/other")
    assert who(other) == ("desk", "~/other")

    (shell.home / ".claude/projects").mkdir(parents=True)
    assert who(started(shell)) == ("desk", "~/.claude")

    shell.init(name="studio")
    assert who(started(shell))[0] == "studio"
    shell.sync()
    assert who(started(shell, VAULTKIT_MACHINE="desk"))[0] == "studio"


def test_a_name_and_profile_for_one_command_are_not_kept(desk, who):
    desk.commit(SETTINGS, push=True)
    agent = started(desk)
    agent.init(name="studio", memory=["~"])
    agent.learn(tea="green\n")
    agent.sync()

    once = started(desk, VAULTKIT_MACHINE="once").in_profile("work")
    once.learn(coffee="black\n")
    once.run("init", "--memory", "~")
    once.run("sync")

    assert (desk.root / ".vaultkit/machines/once.json").exists()
    assert who(agent) == ("studio", "~/.claude")


@pytest.mark.parametrize(
    ("level", "code"),
    [(LEVELS.start - 1, "old-plugin"), (LEVELS.stop, "old-command"), ("x", "usage")],
)
def test_a_plugin_that_does_not_fit_is_refused_before_any_write(desk, level, code):
    desk.write({"Topic.md": "Mine\n"})

    ran = Agent.on(desk).run("sync", "--all", "--json", f"--plugin={level}")

    assert (ran.code, ran.json["error"]["code"], ran.json["plugin"]) == (2, code, str(level))
    assert "Topic.md" in desk.git("status", "--short")


def test_a_moved_profile_is_followed_and_the_former_one_is_left_alone(shell, who):
    (shell.home / "work").rename(shell.home / "moved")
    shell.in_profile("moved").init(memory=["~"])

    assert who(started(shell))[1] == "~/moved"
    assert "mirrored from the profile ~/moved" in shell.run("restore").err
    assert not (shell.home / "work").exists()


def test_profiles_that_share_a_memory_folder_both_mirror_it(shell):
    for profile in ("work", "other"):
        settings = json.dumps({"autoMemoryDirectory": str(shell.memory)})
        write(shell.home / profile, {"settings.json": settings})
    shell.learn(coffee="black\n")

    shell.in_profile("other").sync()

    assert shell.copy("coffee") == "black\n"
