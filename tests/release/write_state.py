"""Use the installed vaultkit for a day, and print all that it stored, with fictional paths.

`state.json` is this script's output for the release: see `make release-fixtures`.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from surface import HANDOFF, Scene

FICTIONAL_HOME = "/home/user"
FICTIONAL_PYTHON = "/opt/vaultkit/bin/python"
# A skill's checksum covers Python's path, so that path cannot be replaced afterwards.
_LAUNCH = f"import sys; sys.executable = {FICTIONAL_PYTHON!r}; import vaultkit.__main__"


def vaultkit(*args, code=0):
    done = subprocess.run([sys.executable, "-c", _LAUNCH, *map(str, args)], capture_output=True)
    assert done.returncode == code, done


def use(scene):
    drive = scene.home / "drive"
    drive.mkdir()
    vaultkit("init", scene.vault, "--memory", "~", "--name", "desk", "--continuity", drive)
    vaultkit("update", "Fix the cart", "--body", "See [[Someday]].", "--date", "2026-01-05")
    vaultkit("dismiss", "broken-link", "Someday")
    vaultkit("remember", "Old host", "--type", "reference", "--body", "The host is called elm.")
    vaultkit("sync")
    pruned = scene.memory / "reference_old_host.md"
    pruned_text = pruned.read_bytes()
    vaultkit("prune", pruned.stem, "--reason", "It was shut down")
    pruned.write_bytes(pruned_text)  # as on a machine that has not yet heard of the prune
    vaultkit("decide", "Use cents", "--why", "Floats drift", "--consequence", "Whole amounts")
    vaultkit("setup", "claude")
    vaultkit("setup", "codex")

    away = drive.rename(scene.home / "away")
    fields = [f"--{key}={value}" for key, value in HANDOFF.items()]
    vaultkit("handoff", "Fix tax", "--project", "shop", *fields, code=3)
    away.rename(drive)

    lock = scene.vault / ".git/index.lock"
    lock.touch()
    vaultkit("update", "Café notes", "--body", "Left in the queue.", "--date", "2026-01-06", code=3)
    lock.unlink()


def is_stored_by_vaultkit(name):
    if name.startswith("vault/.git/"):
        return re.fullmatch(r"vault/\.git/vaultkit/(branch|queue/.*\.json)", name) is not None
    if name.startswith(("remote.git/", "shop/", ".gitconfig")):
        return False
    # These are named after the folder that they were made in, and would match no other.
    return not re.search(r"lock$|/locks/|/handoff-times/", name)


def fictional(text, home):
    text = text.replace(str(home), FICTIONAL_HOME)
    return text.replace(re.sub("[^A-Za-z0-9]", "-", str(home)), "-home-user")


def main():
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve() / "user"
        use(Scene(home))
        state = {}
        for path in sorted(home.rglob("*")):
            name = path.relative_to(home).as_posix()
            if path.is_file() and is_stored_by_vaultkit(name):
                text = fictional(path.read_bytes().decode(), home)
                state[fictional(name, home)] = text.splitlines(keepends=True)
    sys.stdout.write(json.dumps(state, indent=1) + "\n")


if __name__ == "__main__":
    main()
