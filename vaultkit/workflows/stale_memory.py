"""What a brief says about memory that should not be trusted, in a bounded number of lines."""

import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from vaultkit.audit.finding import SEVERITIES, Finding
from vaultkit.context import Context
from vaultkit.continuity.briefing import Briefing, expired_on
from vaultkit.continuity.drive import Drive
from vaultkit.continuity.fields import plain_text
from vaultkit.continuity.in_repo import MEMORY
from vaultkit.errors import VaultkitError
from vaultkit.files import home_relative, within
from vaultkit.memory.fact import fact_fields
from vaultkit.memory.index import entries
from vaultkit.memory.locate import memory_folder
from vaultkit.text import one_line
from vaultkit.workflows.background import last_failure
from vaultkit.workflows.check import check

_SECONDS = 4.0
_MAX_LINES = 6
_MAX_LINE = 300
_MAX_FACTS = 400
# The cheap checks come first, so that a slow one cannot hide them.
_STAGES = {
    "the mirror": [code for code in SEVERITIES if code.startswith(("mirror-", "memory-"))]
    + ["over-budget", "expired"],
    "drift": ["superseded", "dead-path", "foreign-home", "wrong-remote", "missing-command"],
}


def add_stale_memory(context: Context, project: Path | None, brief: Briefing) -> None:
    deadline = time.monotonic() + _SECONDS
    found: list[Finding] = []
    for stage, codes in _STAGES.items():
        try:
            seconds = max(deadline - time.monotonic(), 0.5)
            result = within(seconds, partial(check, context, codes))
        except (OSError, VaultkitError) as error:
            reason = error.message if isinstance(error, VaultkitError) else error.strerror
            brief.warnings.append(f"Not checked: {stage} ({reason}). Run `vaultkit check`.")
            break
        found += [item for item in result.findings if item.severity != "info"]
    if failure := last_failure(context):
        brief.warnings.append(_shortened(failure))
    brief.warnings += _summary(found)
    expired = {Path(item.path or "").name: item for item in found if item.code == "expired"}
    brief.expired += [f"{item.path}: {item.message}" for item in expired.values()]
    with suppress(OSError, VaultkitError):
        for folder in (project, within(1, partial(memory_folder, project))) if project else ():
            _add_expired_facts(Drive(folder), set(expired), brief)


def _summary(found: list[Finding]) -> list[str]:
    by_code: dict[str, list[Finding]] = {}
    for item in sorted(found, key=lambda item: item.severity != "error"):
        by_code.setdefault(item.code, []).append(item)
    lines = []
    for code, (first, *others) in list(by_code.items())[:_MAX_LINES]:
        where = f"{first.path}: " if first.path and first.path not in first.message else ""
        text = _shortened(where + first.message)
        lines.append(f"Stale memory, {code}: {text}" + (f" (+{len(others):,})" if others else ""))
    if lines:
        rest = list(by_code)[_MAX_LINES:]
        also = f" Also: {', '.join(rest)}." if rest else ""
        lines[-1] += f"{also} `vaultkit check` gives the fixes."
    return lines


def _shortened(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= _MAX_LINE else f"{text[:_MAX_LINE]}…"


def _add_expired_facts(drive: Drive, reported: set[str], brief: Briefing) -> None:
    """Facts that an index puts before the agent. The audit sees only memory that is mirrored."""
    index = plain_text(drive.read(MEMORY) or b"")
    targets = [entry.target for entry in entries(index)[:_MAX_FACTS]]
    paths = dict.fromkeys(t if t.lower().endswith(".md") else f"{t}.md" for t in targets)
    stale = [
        f"{home_relative(drive.root / path)} expired on {day}"
        for path, data in drive.read_many(paths).items()
        if Path(path).name not in reported
        and (day := expired_on(fact_fields(plain_text(data)).get("expires", "")))
    ]
    brief.expired += stale
    if stale:
        more = f" (+{len(stale) - 1:,})" if len(stale) > 1 else ""
        brief.warnings.append(f"Stale memory, expired: {stale[0]}{more}.")
