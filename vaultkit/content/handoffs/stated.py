"""What a note says of its own project, branch and commit, whoever wrote it."""

import re

from vaultkit.content.handoffs.fields import Document
from vaultkit.core.projects.addresses import is_local
from vaultkit.core.projects.subject import Subject

DETACHED = "(detached)"
_BRANCH = r"[\w][\w./+@#-]{0,200}"
_NO_BRANCH = re.compile(r"\W*(none|n/?a|unknown|tbd)\W*", re.IGNORECASE)
# All digits could be a date or a ticket.
_COMMIT = r"\b(?=\d*[a-f])[0-9a-f]{7,64}\b"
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
    """Return the branch that a handoff was written on, or "" if it names none."""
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


def commit_of(note: Document) -> str:
    """Return the commit that a handoff was written at, or "" if it names none."""
    match = (
        re.search(r"\b([0-9a-f]{7,64})\b", note.get("commit").lower())
        or re.search(rf"[\s@(`]({_COMMIT})", note.get("branch").lower().lstrip("`"))
        or re.search(rf"\b(?:at|on) commit `?({_COMMIT})", note.text)
    )
    return match[1] if match else ""


def is_blocked(note: Document) -> bool:
    """Say whether a handoff gives blockers, and not just "none"."""
    return not is_nothing(note.get("blockers"))


def is_nothing(text: str) -> bool:
    """Say whether a field only says that there is nothing to tell."""
    return bool(_NOTHING.fullmatch(text[:200]))
