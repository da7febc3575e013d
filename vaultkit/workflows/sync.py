"""`sync`: finish queued work, deliver parked handoffs, mirror, pull and push."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vaultkit.context import Context
from vaultkit.gitsync.change import Change
from vaultkit.results import WriteResult
from vaultkit.text import plural
from vaultkit.workflows.background import clear_failure
from vaultkit.workflows.include import Includes
from vaultkit.workflows.mirroring import MirrorJob
from vaultkit.workflows.parked import deliver_parked
from vaultkit.workflows.save import save, with_fixed_name


@dataclass(frozen=True, kw_only=True)
class SyncResult(WriteResult):
    included: tuple[str, ...] = ()
    delivered: tuple[str, ...] = ()
    mirrored: tuple[str, ...] = ()


def sync(
    context: Context,
    *,
    include: Sequence[str | os.PathLike[str]],
    everything: bool,
    push: bool,
    dry_run: bool,
) -> SyncResult:
    includes = Includes(context)
    includes.add_named(include)
    if everything:
        includes.add_all()
    edits = tuple(includes.edits.values())
    what = edits[0].path if len(edits) == 1 else plural(len(edits), "file")
    change = Change(f"vaultkit: commit {what}", edits=edits) if edits else None
    context = with_fixed_name(context, dry_run)
    mirror = MirrorJob(context)
    saved = save(
        context,
        change,
        jobs=[mirror],
        after_pull=mirror,
        push=push,
        dry_run=dry_run,
        repo=includes.repo,
    )
    delivery = deliver_parked(context, push=push, dry_run=dry_run)
    result = mirror.added_to(saved.result)
    result = replace(
        result,
        finished=result.finished and not saved.left_over and not delivery.waiting,
        warnings=tuple(dict.fromkeys((*includes.warnings, *result.warnings, *delivery.warnings))),
    )
    if result.finished and push and not dry_run:
        clear_failure(context)
    return SyncResult(
        included=tuple(includes.edits),
        delivered=delivery.delivered,
        mirrored=tuple(filter(context.settings.is_mirrored, result.changed)),
        **vars(result),
    )
