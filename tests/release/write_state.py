"""Use the installed vaultkit on two computers, and print all that the first one stored.

Its paths are made fictional. `make release-fixtures` keeps the output as `state-VERSION.json`.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

FACT = "---\nname: tea\ndescription: Tea\ntype: user\n---\n{}\n"
HANDOFF = {"agent": "claude", "status": "Done", "next": "Ship", "blockers": "none", "ran": "make"}
FICTIONAL_HOME = "/home/user"
FICTIONAL_PYTHON = "/opt/vaultkit/bin/python"
# A skill's checksum covers Python's path, so that path cannot be replaced afterwards.
_LAUNCH = f"import sys; sys.executable = {FICTIONAL_PYTHON!r}; import vaultkit.__main__"
_FIELDS = [f"--{key}={value}" for key, value in HANDOFF.items()]
# Stops the command once it has noted that it began, as a power cut would.
_KILLED = (
    "import os; import sys; "
    "sys.setprofile(lambda frame, *_: frame.f_code.co_qualname == 'Run.save' and os._exit(9)); "
)


def git(folder, *args):
    subprocess.run(["git", *map(str, args)], cwd=folder, check=True, capture_output=True)


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


class Scene:
    """A throwaway home with agent memory, a project, and an empty clone for the vault."""

    def __init__(self, home):
        self.home, self.vault, self.shop = home, home / "vault", home / "shop"
        put(home / ".gitconfig", "[user]\nname = Test Person\nemail = test@example.invalid\n")
        for name in list(os.environ):
            if name.startswith(("GIT_", "VAULTKIT_", "CLAUDE", "CODEX")):
                del os.environ[name]
        for name in ("HOME", "USERPROFILE"):
            os.environ[name] = str(home)
        os.environ["XDG_CONFIG_HOME"] = str(home / ".config")
        os.environ["XDG_STATE_HOME"] = str(home / ".local/state")
        os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(home / "AppData/Local")
        os.environ.update(VAULTKIT_MACHINE="desk", GIT_CONFIG_NOSYSTEM="1")
        os.chdir(home)
        git(home, "init", "--bare", "--initial-branch=main", "remote.git")
        git(home, "clone", "remote.git", "vault")
        (self.vault / ".obsidian").mkdir()
        (home / "archives").mkdir()
        put(self.shop / "cart.py", "TOTAL = 0\n")
        git(self.shop, "init", "--initial-branch=main")
        git(self.shop, "add", "cart.py")
        git(self.shop, "commit", "--message", "Start")
        self.memory = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(home)) / "memory"
        put(self.memory / "MEMORY.md", "- [Tea](tea.md)\n")
        put(self.memory / "tea.md", FACT.format("Green."))


def vaultkit(*args, code=0, first="", **env):
    command = [sys.executable, "-c", first + _LAUNCH, *map(str, args)]
    done = subprocess.run(command, capture_output=True, env=os.environ | env)
    assert done.returncode == code, done
    return done.stdout.decode()


def fail_in_background(home):
    """End a session, and wait until its sync has recorded a failure and ended."""
    subprocess.run([sys.executable, "-m", "vaultkit", "hook", "session-end"], input=b"", check=True)
    deadline = time.monotonic() + 120
    while not any(home.rglob("failed-sync.json")) or any(home.rglob("started-sync.json")):
        assert time.monotonic() < deadline
        time.sleep(0.2)


def memory_of(home, project):
    return home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "memory"


def learn(folder, **facts):
    index = folder / "MEMORY.md"
    lines = index.read_text() if index.exists() else ""
    for name, text in facts.items():
        put(folder / f"{name}.md", FACT.replace("tea", name).replace("Tea", name).format(text))
        lines += "" if f"({name}.md)" in lines else f"- [{name}]({name}.md)\n"
    put(index, lines)


def project(home, name, owner="acme", **facts):
    """Make a checkout whose agent has learned these facts, and return its folder."""
    folder = home / "code" / name
    put(folder / "README.md", f"# {name}\n")
    git(folder, "init", "--initial-branch=main")
    git(folder, "remote", "add", "origin", f"git@example.invalid:{owner}/{name}.git")
    learn(memory_of(home, folder), **facts)
    return folder


def use_laptop(scene):
    """The second computer corrects a fact, and adds two projects."""
    home = scene.home.with_name("other")
    put(home / ".gitconfig", (scene.home / ".gitconfig").read_text())
    git(home, "clone", scene.home / "remote.git", "vault")
    env = {"HOME": str(home), "VAULTKIT_MACHINE": "laptop"}
    env |= {f"XDG_{kind}_HOME": str(home / kind.lower()) for kind in ("CONFIG", "STATE")}
    project(home, "api", routes="Routes are versioned.")
    project(home, "wiki", owner="friends", pages="Pages are flat.")
    vaultkit("init", home / "vault", "--all-memory", "--auto-sync", **env)
    vaultkit("sync", **env)
    learn(memory_of(home, home), editor="Helix.")
    vaultkit("sync", **env)


def use(scene):
    home, vault = scene.home, scene.vault
    learn(scene.memory, editor="Vim.", lunch="At noon.", port="8080.")
    store = project(home, "store", totals="Totals are in cents.")
    blog = project(home, "blog", theme="The theme is dark.")
    vaultkit("init", vault, "--all-memory", "--auto-sync", "--name", "desk")
    vaultkit("update", "Fix the cart", "--body", "See [[Someday]].", "--date", "2026-01-05")
    vaultkit("dismiss", "broken-link", "Someday")
    with (vault / "vaultkit.toml").open("a") as settings:
        settings.write('allow_secrets = ["Samples"]\n')
    vaultkit("sync", "--include", vault / "vaultkit.toml")

    # One project is stopped after it was mirrored, and one before it had memory.
    client = home / "code/client"
    client.mkdir()
    vaultkit("init", "--no-memory", blog, "--no-memory", client)
    learn(memory_of(home, blog), drafts="Drafts stay unpublished.")
    project(home, "client", owner="acme", rates="The rate is confidential.")
    use_laptop(scene)
    learn(scene.memory, editor="Emacs.", login="The password is Tr7!kqZ9vw2x")
    (scene.memory / "lunch.md").unlink()
    index = scene.memory / "MEMORY.md"
    put(index, index.read_text().replace("- [lunch](lunch.md)\n", ""))
    vaultkit("sync", code=3)

    vaultkit("remember", "Old host", "--type", "reference", "--body", "The host is called elm.")
    vaultkit("sync")
    pruned = scene.memory / "reference_old_host.md"
    pruned_text = pruned.read_bytes()
    vaultkit("prune", pruned.stem, "--reason", "It was shut down")
    vaultkit("decide", "Use cents", "--why", "Floats drift", "--consequence", "Whole amounts")
    vaultkit("handoff", "Fix refunds", "--repo", store, *_FIELDS)
    vaultkit("handoff", "Fix search", "--repo", store, *_FIELDS)
    vaultkit("close", "Fix search", "--reason", "Not needed")
    vaultkit("ask", "May I drop the old table?", "--repo", store)
    vaultkit("setup", "claude")
    vaultkit("setup", "codex")

    git(home, "init", "--bare", "--initial-branch=main", "team.git")
    git(home, "clone", "team.git", "team")
    vaultkit("init", home / "team", "--memory", store)
    vaultkit("sync", "--vault", home / "team")

    # The rest is left unfinished. The laptop offers wiki, which has not been mirrored from here.
    pruned.write_bytes(pruned_text)  # as on a machine that has not yet heard of the prune
    lock = vault / ".git/index.lock"
    lock.touch()
    vaultkit("handoff", "Fix tax", "--project", "shop", *_FIELDS, code=3)
    vaultkit("update", "Café notes", "--body", "Left in the queue.", "--date", "2026-01-06", code=3)
    fail_in_background(home)
    lock.unlink()
    vaultkit("prune", "port", "--reason", "It moved", first=_KILLED, code=9)
    project(home, "wiki", owner="friends", gossip="Not for the vault.")


def is_stored_by_vaultkit(name):
    if name.startswith(("vault/.git/", "team/.git/")):
        return re.fullmatch(r"\w+/\.git/vaultkit/(branch|queue/.*\.json)", name) is not None
    if name.startswith(("remote.git/", "team.git/", "shop/", ".gitconfig")) or "/.git/" in name:
        return False
    # These are named after the folder that they were made in, and would match no other.
    return not re.search(r"lock$|/locks/|/handoff-times/|/displaced/", name)


def folder_key(folder):
    name = os.fsencode(folder)
    return f"{zlib.crc32(name):08x}{zlib.crc32(name[::-1]):08x}"


def fictional(text, home):
    text = text.replace(str(home), FICTIONAL_HOME)
    text = text.replace(folder_key(home), "HOME-KEY").replace(
        folder_key(home / "vault"), "VAULT-KEY"
    )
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
