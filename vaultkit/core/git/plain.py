"""The write path of a vault with no git repository: the same queue, straight to the files."""

import errno
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import locked, write_new
from vaultkit.core.git.change import Change
from vaultkit.core.git.draft import Draft
from vaultkit.core.git.outcome import Job, Outcome
from vaultkit.core.git.queue import Queue
from vaultkit.core.git.replace import Replacer
from vaultkit.core.git.rules import Rules
from vaultkit.core.git.wording import disk_failure

LOCK_SECONDS = 60.0


def write_plainly(
    root: Path, queue: Queue, rules: Rules, change: Change | None, jobs: Sequence[Job]
) -> Outcome:
    """Queue a change and write all queued work. Raise OSError only if it cannot be queued."""
    own = queue.add(change) if change else None
    outcome = Outcome()
    replacer = Replacer(queue.state / "displaced", partial(rules.merge, ""))
    try:
        with locked(queue.state / "lock", LOCK_SECONDS):
            requests, outcome.warnings = queue.read()
            for request in requests:
                draft = Draft(root)
                try:
                    receipt = rules.apply(request.change, draft)
                    receipt.changed = write_draft(draft, rules, replacer)
                except (VaultkitError, OSError) as error:
                    cause = disk_failure(error) if isinstance(error, OSError) else error
                    outcome.warnings.append(queue.set_aside(request, str(cause)))
                    continue
                queue.write_receipt(request.id, receipt)
                queue.remove(request)
                outcome.changed += receipt.changed
            outcome.left_over = bool(outcome.warnings)
            outcome.change_landed = own is not None and not queue.holds(own)
            for job in jobs:
                draft = Draft(root)
                job(draft)
                outcome.changed += write_draft(draft, rules, replacer)
                for step in draft.when_landed:
                    step()
            outcome.landed = not (own and queue.holds(own))
            replacer.mend_stale_saves(lambda: True)
            outcome.warnings += replacer.catch_late_saves()
            replacer.sweep()
            queue.sweep()
    except OSError as error:
        outcome.warnings.append(f"Anything new is saved and queued. {disk_failure(error)}")
    if own:
        outcome.receipt = queue.receipt(own.id) or outcome.receipt
        queue.drop_receipt(own.id)
    outcome.warnings.append(
        "The vault is not a git repository, so nothing was committed or pushed. "
        "Run `git init` there to keep a history."
    )
    return outcome


def write_draft(draft: Draft, rules: Rules, replacer: Replacer) -> list[str]:
    """Write a draft to the disk, new files first and removals last, so a crash loses nothing."""
    draft.write_kept()
    before = {path: draft.disk.read(path) for path in draft.files}
    changed = [path for path, data in draft.files.items() if data != before[path]]
    for path in sorted(changed, key=lambda p: (draft.files[p] is None, before[p] is not None)):
        target, old, new = draft.root / path, before[path], draft.files[path]
        if new is None:
            replacer.remove(target, old or b"")
        elif old is None:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_new(target, new)
        elif not replacer.replace(target, partial(rules.merge, path, old, theirs=new)):
            raise OSError(errno.EBUSY, "it changed while it was being edited", path)
    return changed
