"""Puts a home folder that a release left behind, from `state-VERSION.json`, in a throwaway home."""

import json
import re
import sys
from pathlib import Path

import platformdirs

from tests.support import Computer, git, write
from vaultkit.core.base.machine import folder_key

QUEUED_NOTE = "05-Sessions/2026-01-06-café-notes.md"
MIRROR = "04-Memory/claude-memory"
# These were shown in the vault while they waited in its queue.
_UNCOMMITTED = (QUEUED_NOTE, "Continuity/05_handoffs/*fix-tax.md")


def _slug(folder):
    return re.sub("[^A-Za-z0-9]", "-", str(folder))


def memory_of(home, project=""):
    return home / ".claude/projects" / _slug(home / project) / "memory"


class StoredState:
    def __init__(self, version):
        file = Path(__file__).with_name(f"state-{version}.json")
        self.files = json.loads(file.read_text(encoding="utf-8"))

    def text_of(self, ending):
        """The text of the one stored file whose path ends so."""
        [lines] = (lines for name, lines in self.files.items() if re.search(f"{ending}$", name))
        return "".join(lines)

    def unpack(self, base, home):
        """Write the files, and commit and push each vault. Return the default vault's computer."""
        names = [name for name in ("vault", "team") if f"{name}/vaultkit.toml" in self.files]
        vaults = [Computer("desk", home, home / name, base / f"{name}.git") for name in names]
        for vault in vaults:
            git(base, "init", "--bare", vault.remote)
            git(home, "clone", vault.remote, vault.root)
        places = {
            ".config/vaultkit/": platformdirs.user_config_path("vaultkit", appauthor=False),
            ".local/state/vaultkit/": platformdirs.user_state_path("vaultkit", appauthor=False),
            "": home,
        }
        for name, lines in self.files.items():
            text = _as_here("".join(lines), home)
            if not name.endswith("SKILL.md"):  # whose checksum would take that for an edit
                text = text.replace("/opt/vaultkit/bin/python", Path(sys.executable).as_posix())
            prefix = next(prefix for prefix in places if name.startswith(prefix))
            write(places[prefix], {_as_here(name.removeprefix(prefix), home): text})
        for vault in vaults:
            vault.git("add", "--", ".", *(f":(exclude){path}" for path in _UNCOMMITTED))
            vault.git("commit", "-m", "As the release left it")
            vault.git("push", "--set-upstream", "origin", "main")
        return vaults[0]


def _as_here(text, home):
    text = text.replace("-home-user", _slug(home)).replace("/home/user", home.as_posix())
    return text.replace("HOME-KEY", folder_key(home)).replace(
        "VAULT-KEY", folder_key(home / "vault")
    )
