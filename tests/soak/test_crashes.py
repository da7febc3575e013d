"""Whenever a command is stopped, the next run ends where an undisturbed one would have."""

import random
import signal
import time

import pytest

from tests.soak.scene import COMMANDS, Scene
from tests.soak.size import IS_LONG


class Trial:
    def __init__(self, base, command):
        self.scene, self.command = Scene(base), command
        scene = self.scene
        before = scene.files()
        scene.sync()
        self.not_done = scene.state()
        scene.reset()
        started = time.monotonic()
        self.steps = int(self.run_whole().split()[-1])
        self.seconds = time.monotonic() - started
        after = scene.files()
        scene.sync()
        self.done = scene.state()
        assert self.done != self.not_done
        self.versions = [before, after, self.not_done, self.done]

    def run_whole(self):
        process = self.scene.start(self.command)
        said = process.communicate(timeout=120)[1]
        assert process.returncode == 0, said
        return said

    def stop(self, way, step=0, seconds=None):
        """Returns the exit code."""
        self.scene.reset()
        process = self.scene.start(self.command, way, step)
        if seconds is not None:
            time.sleep(seconds)
            process.kill()
        said = process.communicate(timeout=120)[1]
        try:
            assert process.returncode != 4, said
            self.assert_no_file_is_half_written()
            self.assert_recovery(process.returncode)
        except AssertionError as error:
            error.add_note(f"{self.command}: {way} at step {step}, after {seconds} s\n{said}")
            raise
        return process.returncode

    def assert_no_file_is_half_written(self):
        for path, data in self.scene.files().items():
            whole = [version[path] for version in self.versions if path in version]
            if path.endswith(("/Index.md", "/MEMORY.md")):
                lines = [set(version.splitlines(keepends=True)) for version in whole]
                found = set(data.splitlines(keepends=True))
                assert set.intersection(*lines) <= found <= set.union(*lines), path
            elif not path.rpartition("/")[2].startswith(".vaultkit-tmp-"):
                assert data in whole or path.endswith(".json"), path

    def assert_recovery(self, code):
        scene = self.scene
        is_accepted = scene.is_queued() or code == 0
        scene.sync()
        # These two are finished after a kill. After an error they say to run them again.
        if self.command in ("remember", "prune") and code > 0:
            self.finish_by_repeating()
        else:
            state = scene.state()
            assert state == (self.done if is_accepted or state != self.not_done else self.not_done)
        assert scene.desk.git("fsck", "--no-dangling") == ""
        assert not scene.is_queued() and not list(scene.desk.root.glob(".git/*.lock"))

    def finish_by_repeating(self):
        self.scene.start(self.command).communicate(timeout=120)
        self.scene.sync()
        assert self.scene.state() == self.done


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.needs("posix")
def test_kill_9(tmp_path, command):
    trial, chance = Trial(tmp_path, command), random.Random(command)
    steps = range(1, trial.steps + 1)
    codes = [trial.stop("kill", step) for step in (steps if IS_LONG else chance.sample(steps, 4))]
    for _ in range(25 if IS_LONG else 1):
        codes.append(trial.stop("kill", seconds=chance.uniform(0.15, 1) * trial.seconds))
    kills = codes.count(-signal.SIGKILL)
    assert kills >= len(codes) / 2
    print(f"\n{command}: recovered from {kills} kills; it has {trial.steps} steps")


@pytest.mark.parametrize("command", COMMANDS if IS_LONG else ["update"])
def test_the_disk_fills_at_any_step(tmp_path, command):
    trial = Trial(tmp_path, command)
    steps = range(1, trial.steps, 3 if IS_LONG else trial.steps // 4)
    codes = [trial.stop("full", step) for step in steps]
    assert {2, 3} & set(codes)
    print(f"\n{command}: recovered from a full disk at {len(codes)} steps")
