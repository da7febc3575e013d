import re
import shlex

from vaultkit.front.cli.main import run


def answer(computer, told, option):
    """Run the command that a question gives for the answer `--same-as` or `--not-same-as`."""
    command = re.search(rf"`vaultkit (init --project [^`]* {option} [^`]*)`", told)[1]
    with computer.active():
        assert run(shlex.split(command)) == 0
