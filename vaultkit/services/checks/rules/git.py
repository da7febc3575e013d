"""Finds work that has not reached the remote, and commits that have not come from it."""

from collections.abc import Iterator

from vaultkit.content.memory.journal import unfinished_commands
from vaultkit.core.base.results.checks import Finding
from vaultkit.core.base.text import plural
from vaultkit.core.git.queue import queue_for
from vaultkit.core.git.repo import why_blocked
from vaultkit.services.checks.finding import Rule, check, finding
from vaultkit.services.checks.scope import CheckScope
from vaultkit.services.checks.survey import VaultSurvey

_RUN_SYNC = "Run `vaultkit sync`."


@check(
    Rule("unpushed", "warning", "Work that is not pushed", rank=60),
    Rule("behind", "warning", "Changes not yet pulled", rank=60),
)
def against_the_remote(scope: CheckScope) -> Iterator[Finding]:
    yield from _queued(scope.survey)
    yield from _killed(scope.survey)
    yield from _commits(scope.survey)


def _queued(survey: VaultSurvey) -> Iterator[Finding]:
    queue = queue_for(survey.context.root, survey.repo)
    requests, not_understood = queue.read()
    for request in requests:
        message = f"“{request.title}” is saved, but is still queued and not committed."
        path = next(iter(request.shown.values()), None)
        if request.problem:
            fix = f"{request.problem} To give it up, delete {queue.path_of(request)}."
            yield finding("unpushed", path, message, fix, target=request.id)
        else:
            yield finding(
                "unpushed", path, message, _RUN_SYNC, target=request.id, command=("sync",)
            )
    for problem in not_understood:
        yield finding("unpushed", None, "A queued change cannot be read.", problem)


def _killed(survey: VaultSurvey) -> Iterator[Finding]:
    for command in unfinished_commands(survey.context.root):
        message = f"A {command} has begun and has not finished."
        yield finding("unpushed", None, message, _RUN_SYNC, command=("sync",))


def _commits(survey: VaultSurvey) -> Iterator[Finding]:
    """Compare the branch with its remote, as of the last fetch."""
    repo = survey.required_repo
    if repo is None:
        return
    branch = repo.branch()
    if branch is None:
        survey.warnings.append(
            "HEAD is detached, so nothing was compared with the remote. Check out a branch."
        )
        return
    if blocked := why_blocked(repo):
        # `sync` is refused meanwhile, and this branch's commits may not be the vault's.
        message = "vaultkit cannot commit or push in the vault just now."
        yield finding("unpushed", None, message, blocked, target=branch)
        return
    ahead, behind = repo.divergence(branch) or (0, 0)
    upstream = repo.upstream(branch)
    if ahead:
        message = f"{branch} has {plural(ahead, 'commit')} that {upstream} lacks."
        yield finding("unpushed", None, message, _RUN_SYNC, target=branch, command=("sync",))
    if behind:
        message = (
            f"{upstream} had {plural(behind, 'commit')} that {branch} lacks, at the last fetch."
        )
        yield finding("behind", None, message, _RUN_SYNC, target=branch, command=("sync",))
