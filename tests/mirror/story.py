"""Agents with memory, on the computers of `tests.support`."""

import datetime
import json
import shutil

from tests.support import Computer, snapshot, write
from vaultkit.audit.mirror import CODES
from vaultkit.memory.locate import slug

MIRROR = "04-Memory/claude-memory"
INDEX = f"{MIRROR}/MEMORY.md"
LOG = "_archive/Prune log.md"
SETTINGS = {"vaultkit.toml": 'format = 1\nsources = ["~"]\n'}
TODAY = datetime.date.today()


def entry(name):
    return f"- [{name.title()}]({name}.md) — about {name}\n"


class Agent(Computer):
    """A computer, with the agent memory of its home folder."""

    @classmethod
    def on(cls, computer):
        return cls(computer.name, computer.home, computer.root, computer.remote)

    @property
    def memory(self):
        return self.memory_of(self.home)

    def memory_of(self, project):
        return self.home / ".claude" / "projects" / slug(project) / "memory"

    def learn(self, **facts):
        """Write or rewrite facts as an agent does, each with an entry."""
        index = self.loads("MEMORY") or "# Memory\n\n"
        index += "".join(entry(name) for name in facts if f"({name}.md)" not in index)
        write(self.memory, {"MEMORY.md": index} | {f"{n}.md": text for n, text in facts.items()})

    def forget(self, name):
        (self.memory / f"{name}.md").unlink()
        lines = (self.loads("MEMORY") or "").splitlines(keepends=True)
        write(self.memory, {"MEMORY.md": "".join(x for x in lines if f"({name}.md)" not in x)})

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
        return sorted(data.decode() for name, data in files.items() if name != "Prune log.md")

    def sync(self, **options):
        return self.do("sync", **options)

    def findings(self, *codes):
        return list(self.do("check", only=codes or CODES))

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
