"""What a session's start does for agent memory, without the network or the vault's lock."""

import time
from contextlib import suppress
from pathlib import Path

from vaultkit.content.memory import restoring
from vaultkit.content.memory.index import INDEX_NAME
from vaultkit.content.memory.ledger import open_ledger, read_ledger
from vaultkit.content.memory.mirror import Mirror
from vaultkit.content.memory.publishing import Report, announcement
from vaultkit.content.memory.restoring import write_to_agent
from vaultkit.content.memory.survey import SourceSurvey
from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.text import duration, some
from vaultkit.core.context import Context
from vaultkit.core.git.draft import Draft, digest
from vaultkit.core.git.remote import last_fetch
from vaultkit.core.git.repo import Repo

FRESH_SECONDS = 600
_LOCK_SECONDS = 3.0
_FACTS_NAMED = 8


def staleness(repo: Repo | None) -> str | None:
    """Say how old the vault's last fetch is, or return None if no pull is due."""
    if repo is None or not repo.remotes:
        return None
    fetched = last_fetch(repo)
    if fetched is None:
        return "as old as this machine's last pull"
    seconds = abs(time.time() - fetched)  # a clock that was set back must not stop the pulls
    return f"{duration(seconds)} old" if seconds > FRESH_SECONDS else None


def restore_from_checkout(context: Context) -> list[str]:
    """Give the agents the memory that the checkout already holds, and return the warnings.

    A sync that waits for the remote holds the vault's lock, so this commits nothing. The next
    sync records what was written.
    """
    report = Report()
    if not context.settings.sources:
        return []
    failure = "Agent memory was not restored."
    with report.attempt(failure), open_ledger(context, _LOCK_SECONDS) as ledger:
        mirror = Mirror(context, Draft(context.root), ledger)
        restorable = restoring.restorable(mirror, is_automatic=True)
        surveys = [survey for survey in restorable if not _left_edits_behind(mirror, survey)]
        mirror.save_bases(survey for survey in surveys if survey.was_here)  # with what is in doubt
        plans = [(survey, steps) for survey in surveys if (steps := restoring.plan(survey))]
        write_to_agent(mirror, plans, report, is_automatic=True)
    return report.warnings


def announcements(context: Context) -> list[str]:
    """Say, once, which projects a background sync has begun to publish."""
    with suppress(OSError, VaultkitError):
        if read_ledger(context).unannounced:
            with open_ledger(context, _LOCK_SECONDS) as ledger:
                projects, ledger.unannounced = ledger.unannounced, []
            return [f"Tell the user: {announcement(projects)}"] if projects else []
    return []


def arrivals(before: dict[str, bytes], after: dict[str, bytes], folder: Path) -> list[str]:
    """Name the facts that have just changed, since the agent may have loaded its index already."""
    names = sorted((before.keys() | after.keys()) - {INDEX_NAME})
    changes = {
        "new": [name for name in names if name not in before],
        "corrected": [n for n in names if n in before and n in after and before[n] != after[n]],
        "withdrawn": [name for name in names if name not in after],
    }
    told = [f"{kind}: {some(facts, _FACTS_NAMED)}" for kind, facts in changes.items() if facts]
    return [f"Memory in {folder} was just updated ({'; '.join(told)})."] if told else []


def _left_edits_behind(mirror: Mirror, survey: SourceSurvey) -> bool:
    """Say whether a moved project's old memory has edits, which a sync must take in first."""
    former = mirror.former_memory(survey.place)
    facts = (
        {name: data for name, data in former.files.items() if name != INDEX_NAME} if former else {}
    )
    return any(survey.base.facts.get(name) != digest(data) for name, data in facts.items())
