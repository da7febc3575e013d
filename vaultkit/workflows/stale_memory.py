"""What a brief says about memory that should not be trusted, in a bounded number of lines."""

import os
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from vaultkit.audit import drift, memory
from vaultkit.audit.finding import MIRROR_HEALTH, Finding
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
from vaultkit.text import one_line, shortened
from vaultkit.workflows.background import last_failure
from vaultkit.workflows.check import check

_SECONDS = 4.0
_MAX_LINES = 6
_MAX_LINE = 300
_MAX_FACTS = 400
# Reading the facts' words takes about a second for this much, and every session would wait for it.
_MAX_AUDITED_BYTES = 1_000_000
_BYTES_A_FILE = 500
# The cheap checks come first, so that a slow one cannot hide them.
_QUICK = {"the mirror": sorted(MIRROR_HEALTH), "superseded notes": ["superseded"]}
_THOROUGH = {"what the facts say": sorted(memory.CODES | drift.CODES)}


def add_stale_memory(context: Context, project: Path | None, brief: Briefing) -> None:
    deadline = time.monotonic() + _SECONDS
    found: list[Finding] = []
    is_large = _is_large(context.root / context.settings.mirror)
    if is_large:
        brief.mention(
            "Memory is too large to audit at each start: `vaultkit check` finds unindexed facts, "
            "and dead paths, remotes and commands."
        )
    for stage, codes in (_QUICK if is_large else _QUICK | _THOROUGH).items():
        try:
            seconds = max(round(deadline - time.monotonic(), 1), 0.5)
            result = within(seconds, partial(check, context, codes))
        except (OSError, VaultkitError) as error:
            reason = error.message if isinstance(error, VaultkitError) else error.strerror
            brief.warnings.append(f"Not checked: {stage} ({reason}). Run `vaultkit check`.")
            break
        found += [item for item in result.findings if item.severity != "info"]
    if failure := last_failure(context):
        line = shortened(one_line(failure), _MAX_LINE)
        is_cut = len(line) < len(one_line(failure))  # the fix is at the end
        brief.warnings.append(f"{line} `vaultkit status` has the rest." if is_cut else line)
    brief.warnings += _summary(found)
    expired = {Path(item.path or "").name: item for item in found if item.code == "expired"}
    brief.expired += [f"{item.path}: {item.message}" for item in expired.values()]
    with suppress(OSError, VaultkitError):
        for folder in (project, within(1, partial(memory_folder, project))) if project else ():
            _add_expired_facts(Drive(folder), set(expired), brief)


def _is_large(mirror: Path) -> bool:
    size = 0
    for folder, _, names in os.walk(mirror):
        for name in names:
            with suppress(OSError):
                size += _BYTES_A_FILE + Path(folder, name).lstat().st_size
            if size > _MAX_AUDITED_BYTES:
                return True
    return False


def _summary(found: list[Finding]) -> list[str]:
    by_code: dict[str, list[Finding]] = {}
    for item in sorted(found, key=lambda item: item.severity != "error"):
        by_code.setdefault(item.code, []).append(item)
    lines = []
    for code, (first, *others) in list(by_code.items())[:_MAX_LINES]:
        where = f"{first.path}: " if first.path and first.path not in first.message else ""
        text = shortened(one_line(where + first.message), _MAX_LINE)
        lines.append(f"Stale memory, {code}: {text}" + (f" (+{len(others):,})" if others else ""))
    if lines:
        rest = list(by_code)[_MAX_LINES:]
        also = f" Also: {', '.join(rest)}." if rest else ""
        lines[-1] += f"{also} `vaultkit check` gives the fixes."
    return lines


def _add_expired_facts(drive: Drive, reported: set[str], brief: Briefing) -> None:
    """Facts that an index puts before the agent. The audit sees only memory that is mirrored."""
    index = plain_text(drive.read(MEMORY) or b"")
    targets = [entry.target for entry in entries(index)[:_MAX_FACTS]]
    paths = dict.fromkeys(t if t.lower().endswith(".md") else f"{t}.md" for t in targets)
    stale = [
        f"{home_relative(drive.root / path)} expired on {day}"
        for path, data in drive.read_many(paths).items()
        if Path(path).name not in reported
        and "expires" in (text := plain_text(data)).lower()
        and (day := expired_on(fact_fields(text).get("expires", "")))
    ]
    brief.expired += stale
    if stale:
        more = f" (+{len(stale) - 1:,})" if len(stale) > 1 else ""
        brief.warnings.append(f"Stale memory, expired: {stale[0]}{more}.")
