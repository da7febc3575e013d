"""Agents with memory, on the computers of `tests.support`."""

import datetime
import io
import json
import re
import shlex
import shutil
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from tests.support import (
    Computer,
    Ran,
    git,
    make_computer,
    remove_tree,
    settings_in,
    snapshot,
    write,
)
from vaultkit.content.memory.claude.locate import slug
from vaultkit.content.memory.ledger import ledger_path
from vaultkit.front.cli.main import run
from vaultkit.services.checks.finding import codes_of

MIRROR = "04-Memory/claude-memory"
INDEX = f"{MIRROR}/MEMORY.md"
LOG = "_archive/Prune log.md"
SETTINGS = {"vaultkit.toml": 'format = 1\nsources = ["~"]\n'}
TODAY = datetime.date.today()


def entry(name):
    return f"- [{name.title()}]({name}.md) — about {name}\n"


class Agent(Computer):
    """A computer, with the agent memory of its home folder."""

    project = None
    profile = ".claude"

    @classmethod
    def on(cls, computer):
        return cls(computer.name, computer.home, computer.root, computer.remote)

    @property
    def memory(self):
        return self.memory_of(self.project or self.home)

    def memory_of(self, project):
        return self.home / self.profile / "projects" / slug(project) / "memory"

    @property
    def ledger(self):
        with self.active():
            return ledger_path(self.root)

    def working_in(self, project):
        """The same computer, with the agent memory of a project in its home folder."""
        agent = Agent.on(self)
        agent.env, agent.project = self.env, self.home / project
        return agent

    def checkout(self, project, url=None):
        """Make a repository that the agent has opened, and return the agent that works there."""
        folder = write(self.home / project, {"README.md": "A project.\n"})
        git(folder, "init")
        if url:
            git(folder, "remote", "add", "origin", url)
        return self.opens(project)

    def opens(self, project):
        """Leave what Claude Code leaves when it is started in a folder."""
        path = self.home / ".claude.json"
        known = json.loads(path.read_text())["projects"] if path.exists() else {}
        path.write_text(json.dumps({"projects": known | {str(self.home / project): {}}}))
        return self.working_in(project)

    def init(self, **options):
        """Run `init`. A new name takes the place of the one in the environment."""
        if "name" in options:
            self.do("init", name=self.env["VAULTKIT_MACHINE"] or None)
            self.env["VAULTKIT_MACHINE"], self.name = "", options["name"]
        return self.do("init", **options)

    def run(self, command, *arguments):
        """Run a command in this process, which is much quicker than `cli`."""
        out, err = io.StringIO(), io.StringIO()
        with self.active(), redirect_stdout(out), redirect_stderr(err):
            code = run([command, *map(str, arguments), "--vault", str(self.root)])
        return Ran(code, out.getvalue(), err.getvalue())

    def facts(self):
        files = snapshot(self.memory)
        return {name[:-3]: data.decode() for name, data in files.items() if name != "MEMORY.md"}

    def back_up(self, folder=None):
        """Copy a folder with its files' times. Returns the function that puts it back."""
        folder = folder or self.home
        kept = Path(tempfile.mkdtemp(dir=self.remote.parent)) / "backup"
        shutil.copytree(folder, kept, symlinks=True)

        def put_back(copy=shutil.copy2):
            remove_tree(folder)
            shutil.copytree(kept, folder, symlinks=True, copy_function=copy)

        return put_back

    def twin(self, user):
        """A second computer that was set up by copying this one's home folder."""
        home = self.home.parent / user
        shutil.copytree(self.home, home, symlinks=True)
        twin = Agent(self.name, home, home / "vault", self.remote)
        twin.env["VAULTKIT_MACHINE"] = self.env["VAULTKIT_MACHINE"]
        twin.memory.parent.mkdir(parents=True)
        if self.memory.exists():
            twin.memory_of(self.home).rename(twin.memory)
        settings = settings_in(home)
        old, new = (json.dumps(str(agent.root), ensure_ascii=False) for agent in (self, twin))
        if settings.exists():
            settings.write_text(settings.read_text().replace(old, new))
        return twin

    def clone_again(self):
        remove_tree(self.root)
        git(self.home, "clone", self.remote, "vault")

    def learn(self, **facts):
        """Write or rewrite facts as an agent does, each with an entry."""
        index = self.loads("MEMORY") or "# Memory\n\n"
        index += "".join(entry(name) for name in facts if f"({name}.md)" not in index)
        write(self.memory, {"MEMORY.md": index} | {f"{n}.md": text for n, text in facts.items()})

    def forget(self, name, missing_ok=False):
        (self.memory / f"{name}.md").unlink(missing_ok)
        lines = (self.loads("MEMORY") or "").splitlines(keepends=True)
        write(self.memory, {"MEMORY.md": "".join(x for x in lines if f"({name}.md)" not in x)})

    def move(self, folder, *names):
        """Move facts to a subfolder, and point their entries there."""
        (self.memory / folder).mkdir(parents=True, exist_ok=True)
        index = self.loads("MEMORY")
        for name in names:
            (self.memory / f"{name}.md").rename(self.memory / folder / f"{name}.md")
            index = index.replace(f"({name}.md)", f"({folder}/{name}.md)")
        write(self.memory, {"MEMORY.md": index})

    def in_profile(self, folder):
        """The same computer, with CLAUDE_CONFIG_DIR set to another folder in its home."""
        agent = self.working_in(self.project or "")
        agent.profile, agent.env = folder, self.env | {"CLAUDE_CONFIG_DIR": str(self.home / folder)}
        return agent

    def answer(self, text, start):
        """Run the command in a message that begins with these words."""
        return self.run(*shlex.split(re.search(f"`vaultkit ({start}[^`]*)`", text)[1]))

    def edit_index(self, old, new):
        assert old in self.loads("MEMORY")
        write(self.memory, {"MEMORY.md": self.loads("MEMORY").replace(old, new, 1)})

    def wipe(self):
        shutil.rmtree(self.memory)

    def loads(self, name):
        path = self.memory / f"{name}.md"
        return path.read_bytes().decode() if path.exists() else None

    def copy(self, name):
        path = f"{MIRROR}/{name}.md"
        return self.read(path) if (self.root / path).exists() else None

    def archived(self):
        files = snapshot(self.root / "_archive")
        texts = (data for name, data in files.items() if not name.endswith(("log.md", "gitignore")))
        return sorted(data.decode() for data in texts)

    def sync(self, **options):
        return self.do("sync", **options)

    def findings(self, *codes):
        return list(self.do("check", only=codes or codes_of("mirror")))

    def told(self, *codes):
        """Each finding as its code and its file's name."""
        return sorted((f.code, f.path.rpartition("/")[2]) for f in self.findings(*codes))

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def record_path(self):
        return f".vaultkit/machines/{self.name}.json"

    def backdate(self, days, *keys):
        """As if the last sync had been that long ago."""
        record = json.loads(self.read(self.record_path))
        for key in keys or ("checked", "changed"):
            record["sources"]["~"][key] = str(TODAY - datetime.timedelta(days))
        self.commit({self.record_path: json.dumps(record)}, push=True)


def third_machine(base):
    tablet = make_computer(base, "tablet", "third")
    tablet.accept()
    return Agent.on(tablet)


def said(result):
    return "\n".join(result.warnings)


def assert_settled(*agents):
    """After one round of syncs, another makes no commit and leaves every checkout clean."""
    for agent in (*agents, *agents[:-1]):
        agent.sync()
    head = agents[0].head
    for agent in agents:
        agent.sync()
        assert (agent.head, agent.git("status", "--porcelain")) == (head, "")
