"""What a note says of its own project, branch and commit, whoever wrote it."""

import re

from vaultkit.content.handoffs.fields import Document
from vaultkit.core.projects.addresses import is_local
from vaultkit.core.projects.subject import Subject

DETACHED = "(detached)"
# A name in backticks, or one that no other word follows. "Not pushed yet" names no branch.
_BRANCH = re.compile(
    r"[-*\s\[\"']*(`)?(?P<name>\w[\w./+@#-]{0,200}+)(?(1)`|(?!\s+(?!at `?[0-9a-f]{7})\w))"
)
_NO_BRANCH = ("none", "na", "n/a", "unknown", "tbd")
_COMMIT = re.compile(r"\W*([0-9a-f]{7,64})\b")
# After a branch, a value of digits alone could be a date or a ticket.
_COMMIT_AFTER_BRANCH = re.compile(r"\W*(?:(?:at|commit|head)\W+)?(?=\d*[a-f])([0-9a-f]{7,64})\b")
_NOTHING = re.compile(
    r"(?i)\W*(?:currently,? )?"
    r"(?:none|nothing|no|n/?a|not blocked|no (?:known |current )?blockers?)?"
    r"(?: (?:known|identified|found|blocking))?"
    r"(?: (?:so far|yet|currently|(?:right |for )?now|at (?:the moment|present|this time)))?\W*"
)


def subject_of(note: Document) -> Subject:
    """Return the project that a note is about."""
    project, repo, remote = note.get("project"), note.get("repo"), note.get("remote")
    is_stamped_session = bool(note.value_of("machine")) and is_local(note.value_of("repo"))
    if note.kind or is_stamped_session:
        return Subject.recorded(project, [repo, note.value_of("checkout")], remote)
    return Subject.written(note.text, project, repo, remote)


def aliases_of(note: Document) -> list[str]:
    given = f"{note.value_of('aliases')}\n{note.value_of('alias')}"
    return [alias.strip() for alias in re.split(r"[\n,]", given) if alias.strip()]


def branch_of(note: Document) -> str:
    """Return the name that a handoff's branch field starts with, or "" if it is prose or absent."""
    if note.kind:
        return note.get("branch")
    match = _BRANCH.match(note.get("branch"))
    name = match["name"].rstrip(".") if match else ""
    return "" if name.lower() in _NO_BRANCH else name


def commit_of(note: Document) -> str:
    """Return the id that a handoff's commit field starts with, or that follows its branch."""
    match = _COMMIT.match(note.get("commit").lower())
    if not match and (branch := _BRANCH.match(note.get("branch"))):
        match = _COMMIT_AFTER_BRANCH.match(branch.string[branch.end() :].lower())
    return match[1] if match else ""


def is_blocked(note: Document) -> bool:
    """Say whether a handoff gives blockers, and not just "none"."""
    return not is_nothing(note.get("blockers"))


def is_nothing(text: str) -> bool:
    """Say whether a field only says that there is nothing to tell."""
    return bool(_NOTHING.fullmatch(text[:200]))
