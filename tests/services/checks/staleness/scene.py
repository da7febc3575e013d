"""A project with a dated history, and its agent's memory."""

import datetime
import os
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import git, write
from vaultkit import Vault
from vaultkit.content.memory.claude.locate import memory_folder

CART = (
    "TAX_RATE = 0.2\n\n\ndef total_price(items):\n"
    "    return sum(item.price for item in items) * (1 + TAX_RATE)\n"
)
STALE = "stale-reference,stale-status"


def ago(days):
    return int(time.time() - days * 86_400)


def day(days):
    return datetime.date.fromtimestamp(ago(days)).isoformat()


def commit_in(folder, days, message, files=None):
    """Commit as of `days` ago. A file whose content is None is deleted."""
    for name, content in (files or {}).items():
        if content is None:
            (folder / name).unlink()
            for parent in (folder / name).parents:
                if not any(parent.iterdir()):
                    parent.rmdir()
        else:
            write(folder, {name: content})
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{kind}_DATE", f"{ago(days)} +0000")
        git(folder, "add", "-A")
        git(folder, "commit", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")


@dataclass
class Project:
    root: Path

    @classmethod
    def create(cls, root, files):
        root.mkdir(parents=True)
        git(root, "init")
        commit_in(root, 100, "Start", files)
        return cls(root)

    @property
    def memory(self):
        return memory_folder(self.root)

    def commit(self, days, message, files=None):
        return commit_in(self.root, days, message, files)

    def git(self, *args):
        return git(self.root, *args)

    def move(self, days, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", old, new)
        return self.commit(days, f"Move {old}")

    def remember(self, days, facts):
        """Write facts as of `days` ago. One text stands for `fact.md`."""
        facts = facts if isinstance(facts, dict) else {"fact.md": facts}
        write(self.memory, facts)
        for name in facts:
            os.utime(self.memory / name, (ago(days), ago(days)))

    def fact(self, name="fact.md"):
        return (self.memory / name).read_bytes().decode()

    def check(self, only=STALE):
        return Vault.check_repo(self.root, only)

    def targets(self, only=STALE):
        return [item.target for item in self.check(only)]

    def by_note(self, only=STALE):
        found = {}
        for item in self.check(only):
            found.setdefault(item.path.rpartition("/")[2], []).append(item.target)
        return found

    def flagged(self, days, texts, only=STALE):
        """Write each text as a fact of its own, and return those that draw a finding."""
        self.remember(days, {f"fact{n}.md": text for n, text in enumerate(texts)})
        names = self.by_note(only)
        return [text for n, text in enumerate(texts) if f"fact{n}.md" in names]
