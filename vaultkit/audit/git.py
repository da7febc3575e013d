"""Commits that only one side has, as of the last fetch."""

from vaultkit.audit.finding import Finding, finding
from vaultkit.audit.survey import Survey
from vaultkit.text import plural

CODES = frozenset({"unpushed", "behind"})


def find(survey: Survey) -> list[Finding]:
    if (repo := survey.repo) is None:
        return []
    if (branch := repo.branch()) is None:
        survey.warnings.append(
            "HEAD is detached, so nothing was compared with the remote. Check out a branch."
        )
        return []
    ahead, behind = repo.divergence(branch) or (0, 0)
    upstream = repo.upstream(branch)
    messages = {
        "unpushed": ahead and f"{branch} has {plural(ahead, 'commit')} that {upstream} lacks.",
        "behind": behind
        and f"{upstream} had {plural(behind, 'commit')} that {branch} lacks, at the last fetch.",
    }
    return [
        finding(code, None, message, "Run `vaultkit sync`.", target=branch, command=("sync",))
        for code, message in messages.items()
        if message
    ]
