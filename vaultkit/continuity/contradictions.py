"""Holds a handoff against git."""

import datetime
import re

from vaultkit.continuity.fields import Note
from vaultkit.gitsync.project import ProjectRepo
from vaultkit.text import plural

DETACHED = "(detached)"
_BRANCH = r"[\w][\w./+@#-]{0,200}"
_NO_BRANCH = re.compile(r"\W*(none|n/?a|unknown|tbd)\W*", re.IGNORECASE)
# All digits could be a date or a ticket.
_COMMIT = r"\b(?=\d*[a-f])[0-9a-f]{7,64}\b"


def branch_of(note: Note) -> str:
    given = note.get("branch")
    if note.kind:
        return given
    if _NO_BRANCH.fullmatch(given):
        return ""
    match = (
        re.search(
            rf"(?i)^(?:(?:we|i|still|currently|working)\b.{{0,20}} )?on (?:branch )?`?({_BRANCH})",
            given,
        )
        or re.search(rf"({_BRANCH})", given)
        or re.search(rf"(?i)\bbranch\W{{0,3}}`({_BRANCH})`", note.text)
        or re.search(rf"(?i)\bon branch ({_BRANCH})", note.text)
        or re.search(
            rf"(?i)\bon (?:the )?`?(?!(?:a|my|this|that|the) )({_BRANCH})`? branch", note.text
        )
    )
    return match[1].rstrip(".") if match else ""


def commit_of(note: Note) -> str:
    match = (
        re.search(r"\b([0-9a-f]{7,64})\b", note.get("commit").lower())
        or re.search(rf"[\s@(`]({_COMMIT})", note.get("branch").lower().lstrip("`"))
        or re.search(rf"\b(?:at|on) commit `?({_COMMIT})", note.text)
    )
    return match[1] if match else ""


def contradictions(note: Note, day: datetime.date, repo: ProjectRepo) -> list[str]:
    found = []
    then, now = branch_of(note), repo.branch() or DETACHED
    if then and then != now:
        is_gone = then != DETACHED and not repo.commit_at(f"refs/heads/{then}")
        fate = ", which is not in this checkout" if is_gone else ""
        found.append(f"the handoff was written on branch {then}{fate}; the checkout is on {now}")
    commit = commit_of(note)
    since = repo.since(commit, day)
    if since.is_gone:
        found.append(
            f"the handoff's commit {commit[:10]} is gone: rewritten, or never fetched to this clone"
        )
    elif since.only_on:
        found.append(f"the handoff's commit {commit[:10]} is on {since.only_on}, not in {now}")
    elif since.count:
        latest = "; ".join(line[:72] for line in since.latest)
        found.append(f"{plural(since.count, 'commit')} since the handoff (latest: {latest})")
    return [f"Git wins: {problem}." for problem in found]


def behind_remote(repo: ProjectRepo) -> list[str]:
    branch = repo.branch()
    _, behind = (branch and repo.divergence(branch)) or (0, 0)
    if not branch or not behind:
        return []
    count = plural(behind, "commit")
    return [f"Git wins: {branch} is {count} behind {repo.upstream(branch)}, as of the last fetch."]
