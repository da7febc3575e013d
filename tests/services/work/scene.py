"""Projects with real remotes, cloned on two machines."""

import itertools

from tests.support import git, write

_numbers = itertools.count()


def clone(agent, name, folder="code"):
    """Clone a project, which the first clone creates. Returns the agent that works there."""
    remote, path = agent.remote.parent / "forge" / f"{name}.git", f"{folder}/{name}"
    is_first = not remote.exists()
    if is_first:
        git(agent.home, "init", "--bare", remote)
    git(agent.home, "clone", remote, path)
    working = agent.opens(path)
    if is_first:
        commit(working.project, {"README.md": f"The {name}.\n"})
        git(working.project, "push", "-u", "origin", "HEAD")
    return working


def commit(folder, files=None, message="Work"):
    write(folder, files or {f"file{next(_numbers)}.py": "pass\n"})
    git(folder, "add", "-A")
    git(folder, "commit", "-m", message)


def stranded(agent):
    """Return the counts in the overview, by project, machine and branch."""
    return {
        (one.project, one.machine, one.branch): (one.unpushed, one.uncommitted)
        for one in agent.do("overview").repositories
        if one.is_stranded
    }
