"""A busy day that can be replayed: unfinished work, new memory, and a remote that is ahead."""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.support import STARTER, git, make_computer, remove_tree, snapshot, state_in, write
from vaultkit.content.memory.claude.locate import slug

BODY = "A long enough body.\n" * 500 + "END"
HANDOFF = ("handoff", "Tax", "--agent=claude", "--status=Half", "--next=Test", "--blockers=none")
COMMANDS = {
    "update": ("update", "Task", "--body", BODY, "--include", "Included.md"),
    "sync": ("sync", "--include", "Included.md"),
    "link": ("link",),
    "handoff": (*HANDOFF, "--ran=pytest", "--repo=shop", "--body", BODY),
    "remember": ("remember", "Port", "--type=project", "--body", BODY, "--replaces=old"),
    "prune": ("prune", "04-Memory/claude-memory/old.md", "Old note", "--reason=Outdated"),
}


class Scene:
    def __init__(self, base):
        self.base, self.saved = base / "scene", base / "saved"
        index = STARTER["Index.md"] + "- [[Old note]]\n"
        files = {"Index.md": index, "Old note.md": "old\n", "vaultkit.toml": 'sources = ["~"]\n'}
        self.base.mkdir()
        self.desk = desk = make_computer(self.base, "desk", "user", STARTER | files)
        self.memory = desk.home / ".claude/projects" / slug(desk.home) / "memory"
        entries = "".join(f"- [{name}]({name}.md) — a fact\n" for name in ("a", "b", "old"))
        write(self.memory, {"a.md": "A\n", "b.md": "B\n", "old.md": "Old\n", "MEMORY.md": entries})
        desk.accept()
        desk.do("sync")
        git(desk.home, "init", "shop")
        git(desk.home / "shop", "commit", "--allow-empty", "-m", "Start")

        laptop = make_computer(self.base, "laptop", "user.long")
        theirs = index.replace("## Topics\n", "## Topics\n\nFrom the laptop.\n")
        laptop.commit({"Index.md": theirs, "Theirs.md": "theirs\n"}, push=True)
        remove_tree(laptop.home)
        desk.commit({"Mine.md": "mine\n"})
        desk.write({"Topic.md": "staged\n"})
        desk.git("add", "Topic.md")
        desk.write({"Index.md": f"unfinished\n{index}", "Topic.md": "unstaged\n"})
        desk.write({"Included.md": "included\n", "05-Sessions/2026-02-01-loose.md": "loose\n"})
        write(self.memory, {"a.md": "A, corrected\n"})
        shutil.copytree(self.base, self.saved)

    def reset(self):
        # A git that outlived the killed run may still be writing there.
        shutil.rmtree(self.base.rename(self.base.with_name(f"used-{time.time_ns()}")), True)
        shutil.copytree(self.saved, self.base)

    def start(self, command, way="kill", step=0):
        driver = Path(__file__).with_name("stumbling.py")
        with self.desk.active():
            return subprocess.Popen(
                [sys.executable, driver, way, str(step), *COMMANDS[command], "--vault=vault"],
                cwd=self.desk.home,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )

    def files(self):
        """The vault's and the agent's files, without the times of day in them."""
        places = {"vault": self.desk.root, "memory": self.memory}
        return {
            f"{place}/{path}": re.sub(rb"\d\d:\d\d(:[\d.]+)?", b"", data)
            for place, folder in places.items()
            for path, data in snapshot(folder).items()
        }

    def state(self):
        """Everything that a person could see, here and on the remote."""
        desk = self.desk
        assert desk.git("rev-parse", "HEAD") == git(desk.remote, "rev-parse", "HEAD")
        files = self.files()
        del files["vault/.vaultkit/machines/desk.json"]  # it also tells how this was reached
        return files | {
            "status": desk.git("status", "--porcelain"),
            "staged": desk.git("diff", "--cached"),
            "findings": [(finding.code, finding.path) for finding in desk.do("check").findings],
        }

    def sync(self):
        result = self.desk.do("sync")
        assert result.finished, result.warnings

    def is_queued(self):
        begun = state_in(self.desk.home).glob("vaults/*/begun/[0-9]*.json")
        return any(begun) or any(self.desk.root.glob(".git/vaultkit/queue/*.json"))
