"""Holds a handoff against git."""

import datetime

from vaultkit.continuity.fields import Document
from vaultkit.continuity.stated import DETACHED, branch_of, commit_of
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.text import one_line, plural


def contradictions(
    note: Document, day: datetime.date, repo: ProjectRepo, machine: str
) -> list[str]:
    """Return what git says against a handoff of that day, as seen from this machine."""
    found = []
    then, now = branch_of(note), repo.branch() or DETACHED
    if then and then != now:
        is_gone = then != DETACHED and not repo.commit_at(f"refs/heads/{then}")
        fate = ", which is not in this checkout" if is_gone else ""
        found.append(f"the handoff was written on branch {then}{fate}; the checkout is on {now}")
    commit = commit_of(note)
    since = repo.since(commit, day)
    if since.is_gone and then == DETACHED and repo.commit_at(commit):
        found.append(f"the handoff's commit {commit[:10]} is on no branch, and not in {now}")
    elif since.is_gone:
        found.append(f"the handoff's commit {commit[:10]} {_why_absent(note, machine)}")
    elif since.only_on:
        found.append(f"the handoff's commit {commit[:10]} is on {since.only_on}, not in {now}")
    elif since.count:
        latest = "; ".join(since.latest)
        found.append(f"{plural(since.count, 'commit')} since the handoff (latest: {latest})")
    return [f"Git wins: {problem}." for problem in found]


def behind_remote(repo: ProjectRepo) -> list[str]:
    branch = repo.branch()
    _, behind = (branch and repo.divergence(branch)) or (0, 0)
    if not branch or not behind:
        return []
    count = plural(behind, "commit")
    return [f"Git wins: {branch} is {count} behind {repo.upstream(branch)}, as of the last fetch."]


def _why_absent(note: Document, machine: str) -> str:
    writer, pushed = one_line(note.value_of("machine")), note.value_of("pushed")
    if writer and writer != machine:
        if pushed == "false":
            return f"is not here: it was unpushed on {writer}. Push it there, then fetch"
        if pushed == "true":
            return f"is not here, although {writer} had pushed it. Run `git fetch`"
    return "is gone: rewritten, or never fetched to this clone"
