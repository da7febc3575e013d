"""The one way into the vault: check a change, then queue, commit, land and push it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from vaultkit.admission.secrets import refuse_secrets, warm_up
from vaultkit.context import Context
from vaultkit.errors import VaultkitError
from vaultkit.gitsync.branch import queue_of
from vaultkit.gitsync.change import Change
from vaultkit.gitsync.draft import Draft, writable
from vaultkit.gitsync.objects import ignored_paths
from vaultkit.gitsync.outcome import Job, Outcome
from vaultkit.gitsync.plain import write_plainly
from vaultkit.gitsync.queue import Queue
from vaultkit.gitsync.repo import Repo
from vaultkit.gitsync.writer import GitWriter
from vaultkit.machine import fix_machine_name, state_folder
from vaultkit.results import WriteResult
from vaultkit.text import decode, plural, split_lines
from vaultkit.workflows.rules import VaultRules


@dataclass(frozen=True)
class Saved:
    result: WriteResult
    names: dict[str, str]  # each added path -> the path that it was given
    left_over: bool = False  # other queued work, or the remote's changes, must wait


def save(
    context: Context,
    change: Change | None = None,
    *,
    typed: Mapping[str, str] | None = None,
    jobs: Sequence[Job] = (),
    after_pull: Job | None = None,
    push: bool = True,
    dry_run: bool = False,
    repo: Repo | None = None,
) -> Saved:
    """Raises VaultkitError only while nothing has been written.

    `typed` is the user's text by name, so that a refusal gives their own line numbers.
    `jobs` scan what they write themselves. `repo` saves looking for it again.
    """
    if change:
        warm_up()
    repo = repo or Repo.find(context.root)
    rules = VaultRules(context)
    writer = repo and GitWriter(repo, rules, push)
    if writer and not dry_run:
        writer.prefetch()
    if change:
        # Secrets come first: the other refusals quote paths, which are made from titles.
        refuse_secrets(typed or {})
        _check_secrets(context, change)
        _check_paths(context, repo, change)
    if dry_run:
        return _rehearse(context, repo, rules, change, jobs)
    try:
        if writer:
            outcome = writer.run(change, jobs, after_pull)
        else:
            outcome = write_plainly(context.root, queue_for(context, None), rules, change, jobs)
    except OSError as error:
        raise VaultkitError(
            "cannot-write",
            f"Nothing was saved: {error.strerror} ({error.filename or context.root}).",
            "Free some space or mend the permissions, then run the command again.",
        ) from error
    return _saved(outcome, change)


def with_fixed_name(context: Context, dry_run: bool) -> Context:
    """Store this machine's name before it first goes into the vault."""
    if dry_run or context.machine.name_is_fixed:
        return context
    return replace(context, machine=fix_machine_name())


def queue_for(context: Context, repo: Repo | None) -> Queue:
    return queue_of(repo) if repo else Queue(state_folder() / "vaults" / context.key)


def _check_paths(context: Context, repo: Repo | None, change: Change) -> None:
    written = [add.path for add in change.adds] + [edit.path for edit in change.edits]
    for path in written:
        writable(context.root, path)
    if repo and (ignored := ignored_paths(repo, written)):
        raise VaultkitError(
            "ignored",
            f"git ignores {min(ignored)}, so it will not be committed.",
            "Take the rule out of .gitignore; `git check-ignore -v PATH` shows which it is."
            + " Or run `git init` in the vault, for a repository of its own." * bool(repo.prefix),
        )
    if not os.access(context.root, os.W_OK):
        raise VaultkitError(
            "cannot-write", f"The vault at {context.root} is read-only.", "Make it writable."
        )


def _check_secrets(context: Context, change: Change) -> None:
    texts: dict[str, bytes | str] = {"the commit message": change.message}
    texts |= {add.path: add.data for add in change.adds}
    texts |= {f"the title of {entry.path}": entry.title for entry in change.entries}
    for edit in (edit for edit in change.edits if edit.after is not None):
        assert edit.after is not None
        texts[edit.path] = edit.after if edit.included else _new_lines(edit.before, edit.after)
    refuse_secrets(texts, context.settings.allow_secrets)


def _new_lines(before: bytes | None, after: bytes) -> str:
    """Only these are committed. The others are blanked, so that line numbers hold."""
    old = set(split_lines(decode(before or b"")))
    return "".join("\n" if line in old else line for line in split_lines(decode(after)))


def _rehearse(
    context: Context,
    repo: Repo | None,
    rules: VaultRules,
    change: Change | None,
    jobs: Sequence[Job],
) -> Saved:
    draft = Draft(context.root)
    queued = [request.change for request in queue_for(context, repo).read()[0]]
    for earlier in queued:
        with suppress(VaultkitError):
            rules.apply(earlier, draft)
    receipt = rules.apply(change or Change(""), draft)
    for job in jobs:
        job(draft)
    included = {e.path for c in (*queued, change or Change("")) for e in c.edits if e.included}
    branch = repo.branch() if repo and not change else None
    if ahead := ((repo and branch and repo.divergence(branch)) or (0, 0))[0]:
        receipt.warnings.append(f"{plural(ahead, 'commit')} on this machine would be pushed too.")
    changed = [p for p, data in draft.files.items() if p in included or data != draft.disk.read(p)]
    result = WriteResult(changed=tuple(changed), warnings=tuple(receipt.warnings), dry_run=True)
    return Saved(result, receipt.names)


def _saved(outcome: Outcome, change: Change | None) -> Saved:
    receipt = outcome.receipt
    result = WriteResult(
        commit=receipt.commit or (outcome.head if outcome.landed else None),
        landed=outcome.landed,
        pushed=outcome.pushed and outcome.landed,
        finished=outcome.landed and receipt.is_whole and not outcome.push_failed,
        changed=tuple(dict.fromkeys(receipt.changed + outcome.changed)),
        pulled=tuple(dict.fromkeys(outcome.pulled)),
        warnings=tuple(dict.fromkeys(receipt.warnings + outcome.warnings)),
    )
    names = {add.path: add.path for add in change.adds} if change else {}
    return Saved(result, names | receipt.names, outcome.left_over)
