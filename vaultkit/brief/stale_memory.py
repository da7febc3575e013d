"""What a brief says about memory that should not be trusted, in a bounded number of lines.

This project's findings are named. Those of other projects are only counted.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from vaultkit.audit.continuity import drift_in
from vaultkit.audit.runner import counted, find_all, in_order
from vaultkit.audit.survey import Survey
from vaultkit.brief.briefing import Briefing, expired_on
from vaultkit.brief.history import History
from vaultkit.brief.in_repo import MEMORY
from vaultkit.brief.project_audit import ProjectAudit
from vaultkit.context import Context
from vaultkit.continuity.drive import Drive
from vaultkit.continuity.fields import plain_text
from vaultkit.errors import VaultkitError
from vaultkit.files import explain, home_relative, within
from vaultkit.gitsync.runner import GitError
from vaultkit.memory.fact import expiry_of, fact_fields
from vaultkit.memory.index import entries
from vaultkit.results.audit import Finding
from vaultkit.text import one_line, plural, some
from vaultkit.writing.background import last_failure

_SECONDS = 4.0
_LEAST_SECONDS = 0.5
_OTHERS_SECONDS = 2.0
_MAX_LINES = 6
_MAX_LINE = 300
_MAX_FACTS = 400


def add_stale_memory(
    context: Context, history: History, brief: Briefing, standing: dict[str, str]
) -> None:
    """Warn of this project's memory, and of the `standing` notes that the brief quotes."""
    audit = ProjectAudit(context, history.audited_folder, history.mirror)
    # The cheap checks come first, so that a slow one cannot hide them.
    stages: dict[str, Callable[[], list[Finding]]] = {"the mirror": audit.mirror_findings}
    if history.catalog:
        cache_name = f"the brief of {history.project.note}"
        drift = partial(drift_in, context, history.catalog.drive, standing, cache_name)
        stages["the standing notes"] = drift
    stages["what the facts say"] = audit.fact_findings
    if history.has_superseding_session:
        stages["superseded notes"] = partial(find_all, Survey(context), {"superseded"})
    gaps: list[str] = []
    stages["the facts against the code"] = partial(audit.repository_findings, gaps)

    found = counted(in_order(_run(stages, brief)), context.settings, ()).findings
    brief.warnings += (brief.masker.line(gap, _MAX_LINE) for gap in gaps)
    urgent = [item for item in found if item.severity != "info"]
    own = [item for item in urgent if not audit.is_another_projects(item)]
    if failure := last_failure(context):
        line = brief.masker.line(failure, _MAX_LINE)
        is_cut = len(one_line(failure)) > _MAX_LINE  # the fix is at the end
        brief.warnings.append(f"{line} `vaultkit status` has the rest." if is_cut else line)
    brief.warnings += _summary(brief, own)
    expired = (item for item in own if item.code == "expired")
    brief.expired += (f"{item.path} {item.message.removeprefix('It ')}" for item in expired)
    if history.folder:
        with suppress(OSError, VaultkitError):
            _add_expired_facts(Drive(history.folder), brief)
    elsewhere = len(urgent) - len(own)
    with suppress(OSError, VaultkitError, GitError):
        elsewhere += within(_OTHERS_SECONDS, audit.count_in_other_projects)
    if elsewhere:
        count = plural(elsewhere, "warning")
        brief.warnings.append(f"Other projects' memory has at least {count}: `vaultkit check`.")


def _run(stages: dict[str, Callable[[], list[Finding]]], brief: Briefing) -> list[Finding]:
    deadline = time.monotonic() + _SECONDS
    found: list[Finding] = []
    for stage, find in stages.items():
        try:
            found += within(max(deadline - time.monotonic(), _LEAST_SECONDS), find)
            continue
        except TimeoutError:
            reason = "It took too long."
        except OSError as error:
            reason = explain(error).cause
        except VaultkitError as error:
            reason = error.message
        except GitError as error:
            reason = f"Git failed: {error}."
        brief.warnings.append(f"Not checked: {stage}. {reason} Run `vaultkit check`.")
    return found


def _summary(brief: Briefing, found: list[Finding]) -> list[str]:
    """Return a line for each code, with its first finding and the names of the other notes."""
    by_code: dict[str, list[Finding]] = {}
    for item in found:
        by_code.setdefault(item.code, []).append(item)
    lines = []
    for code, (first, *others) in list(by_code.items())[:_MAX_LINES]:
        where = f"{first.path}: " if first.path and first.path not in first.message else ""
        line = f"Stale memory, {code}: {brief.masker.line(where + first.message, _MAX_LINE)}"
        if others:
            line += f" (+{len(others):,})"
        paths = dict.fromkeys(item.path for item in others if item.path != first.path)
        if names := [Path(path).name for path in paths if path]:
            line += f" Also in {some(names)}."
        lines.append(line)
    if more := list(by_code)[_MAX_LINES:]:
        lines[-1] += f" Also found: {', '.join(more)}."
    if lines:
        lines[-1] += " `vaultkit check --repo .` and `vaultkit check` give the fixes."
    return lines


def _add_expired_facts(drive: Drive, brief: Briefing) -> None:
    """Warn of the expired facts that a repository's own `MEMORY.md` lists. No audit reads those."""
    index = plain_text(drive.read(MEMORY) or b"")
    targets = [entry.target for entry in entries(index)[:_MAX_FACTS]]
    paths = dict.fromkeys(t if t.lower().endswith(".md") else f"{t}.md" for t in targets)
    expired = [
        f"{home_relative(drive.root / path)} expired on {day}"
        for path, data in drive.read_many(paths).items()
        if "expires" in (text := plain_text(data)).lower()
        and (day := expired_on(expiry_of(fact_fields(text))[0]))
    ]
    brief.expired += expired
    if expired:
        brief.warnings.append(f"Stale memory, expired: {some(expired, 1)}.")
