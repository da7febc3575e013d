"""The write path of a vault under git: queue, lock, pull, commit, land, push."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial

from vaultkit.core.base.errors import VaultkitError
from vaultkit.core.base.files import locked, make_private_unless_shared
from vaultkit.core.git import branch as branches
from vaultkit.core.git.change import Change
from vaultkit.core.git.committer import Committer, JobFailed, why_failed
from vaultkit.core.git.landing import Lander, Landing
from vaultkit.core.git.locks import Blocked, Moved, index_lock
from vaultkit.core.git.merging import Conflict, brings_twins, combine
from vaultkit.core.git.objects import CommitTree, changes_between, is_ancestor
from vaultkit.core.git.outcome import Job, Outcome
from vaultkit.core.git.pulled_rules import PulledRules
from vaultkit.core.git.queue import Request
from vaultkit.core.git.remote import Overtaken, Remote, RemoteError
from vaultkit.core.git.replace import Replacer
from vaultkit.core.git.repo import Repo
from vaultkit.core.git.rules import Door, Rules, Settled
from vaultkit.core.git.runner import GitError
from vaultkit.core.git.workshop import Workshop

LOCK_SECONDS = 180.0
PREFETCH_SECONDS = 3.0
ATTEMPTS = 12
_KEPT_MOVING = "Other programs kept committing in the vault. Run `vaultkit sync` again."


class GitWriter:
    """Carries out one run of the write path. It is not used again."""

    def __init__(self, repo: Repo, rules: Rules, door: Door, push: bool) -> None:
        self.repo, self.rules, self.door, self.push = repo, rules, door, push
        self.state = branches.state_of(repo)
        self.queue = branches.queue_of(repo)
        self.outcome = Outcome()
        self.workshop = Workshop(repo, self.state, door)
        self.replacer = Replacer(self.state / "displaced", partial(rules.merge, ""))
        self.lander = Lander(repo, self.workshop, rules, self.replacer, self.outcome.warnings)
        self.tree_at = cache(partial(CommitTree, repo))
        self.committer = Committer(
            repo, self.queue, rules, self.workshop, self.lander, self.outcome, self.tree_at
        )
        self._fetched: list[str | None] = []  # the remote's commit, once this run has asked

    def prefetch(self) -> str | None:
        """Fetch while the secret scanner loads, and return the remote's commit if that worked.

        A slow remote must not delay the note.
        """
        failures = (Blocked, RemoteError, VaultkitError, GitError, OSError)
        with suppress(*failures), locked(self.state / "lock", 0):
            if remote := self._remote(branches.writable_branch(self.repo)):
                self._fetched = [remote.fetch(PREFETCH_SECONDS)]
        return next(iter(self._fetched), None)

    def run(self, change: Change | None, jobs: Sequence[Job], after_pull: Job | None) -> Outcome:
        """Queue a change and do all queued work. Raise OSError only if it cannot be queued."""
        make_private_unless_shared(self.state)
        request = self.queue.add(change) if change else None
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self.state / "lock", LOCK_SECONDS))
                stack.callback(self._tidy)
                self._work(request, jobs, after_pull)
            except (Blocked, OSError, GitError) as error:
                self._leave(request, why_failed(error, self.repo))
            if request:
                self.outcome.receipt = self.queue.receipt(request.id) or self.outcome.receipt
                if self.queue.holds(request):
                    self.outcome.receipt.commit, self.outcome.receipt.changed = None, []
                    stored = (r for r in self.queue.read()[0] if r.id == request.id)
                    self.outcome.receipt.names |= next(stored, request).shown
                else:
                    self.queue.drop_receipt(request.id)
        return self.outcome

    def _work(self, request: Request | None, jobs: Sequence[Job], after_pull: Job | None) -> None:
        self.lander.recover()
        branch = branches.writable_branch(self.repo)
        self.outcome.warnings += branches.keep_branch(self.repo, branch)
        remote = self._remote(branch)
        self._fast_forward(branch)
        try:
            self._until_unmoved(self.committer.drain)
        except Blocked:
            if request and self.queue.holds(request):
                self.committer.show(request)
            raise
        self.outcome.landed = not (request and self.queue.holds(request))
        self.outcome.change_landed = request is not None and self.outcome.landed
        for job in jobs:
            if self.outcome.landed:  # a job may rely on the one before it
                self._run_job(job)
        if remote is None:
            if self.push:
                self.outcome.warnings.append(
                    "The vault has no remote, so nothing was pushed and this machine holds the "
                    "only copy. Add one with `git remote add origin URL`."
                )
            return
        if request and self._was_pushed_for_us(request, remote):
            return
        if self._exchange(remote) and after_pull and self._run_job(after_pull):
            self._exchange(remote)

    def _remote(self, branch: str) -> Remote | None:
        upstream = self.repo.upstream(branch) if self.push else None
        return Remote(self.repo, upstream, self.door) if upstream else None

    def _fast_forward(self, branch: str) -> None:
        """Start from the remote's commit where that is free, so that history stays a line."""
        theirs = self._fetched[0] if self._fetched else None
        head = self.repo.commit_at("HEAD") if theirs else None
        if theirs is None or theirs == head:
            return
        is_behind = head is None or is_ancestor(self.repo, head, theirs)
        if is_behind and not self._has_twins(self.tree_at(head), self.tree_at(theirs)):
            with suppress(Blocked, Moved, VaultkitError):  # the exchange reports it
                self.door.admit_merge(head, theirs)
                self._take_in(branch, head, theirs)
                return
        self.committer.incoming = self.tree_at(theirs)

    def _take_in(self, branch: str, head: str | None, tip: str) -> None:
        changes = changes_between(self.repo, head, tip)
        self.outcome.warnings += PulledRules(self.repo, changes, self.workshop.scratch).keep()
        self.outcome.pulled += self.lander.land(Landing(branch, head, tip, incoming=True))

    def _has_twins(self, ours: CommitTree, theirs: CommitTree) -> bool:
        """Tell whether an incoming name differs from another only in case. A merge mends that."""
        if self.repo.fold is None:
            return False
        edits = (edit for request in self.queue.read()[0] for edit in request.change.edits)
        new_files = (edit.path for edit in edits if edit.before is None)
        if any(theirs.entry(path) and theirs.spelled(path) != path for path in new_files):
            return True
        return brings_twins(ours, theirs)

    def _until_unmoved(self, action: Callable[[str], None]) -> None:
        for attempt in range(ATTEMPTS):
            with suppress(Moved), ExitStack() as stack:
                if attempt >= 2:  # or a program that commits more quickly would win for ever
                    stack.enter_context(index_lock(self.repo, self.workshop.scratch()))
                return action(branches.writable_branch(self.repo))
            _back_off(attempt)
        raise Blocked(_KEPT_MOVING)

    def _run_job(self, job: Job) -> bool:
        """Run a job, and tell whether it made a commit."""
        before = self.outcome.head
        landed, self.outcome.landed = self.outcome.landed, False
        try:
            self._until_unmoved(lambda branch: self.committer.run_job(branch, job))
            self.outcome.landed = landed
        except JobFailed as error:
            self.outcome.warnings.append(str(error))
        return self.outcome.head != before

    def _was_pushed_for_us(self, request: Request, remote: Remote) -> bool:
        """Tell whether the lock's previous holder did everything, as it often has in a burst."""
        receipt = self.queue.receipt(request.id)
        if self.outcome.head is None and receipt and receipt.commit:
            self.outcome.pushed = is_ancestor(self.repo, receipt.commit, remote.last_seen())
        return self.outcome.pushed

    def _exchange(self, remote: Remote) -> bool:
        """Pull and push. Tell whether new commits arrived in the checkout."""
        outcome = self.outcome
        problem: Exception | None = None
        outcome.pushed = False
        for attempt in range(ATTEMPTS):
            try:
                return self._exchange_once(remote)
            except Overtaken as error:
                self._fetched, problem = [], error
            except Moved:
                problem = None  # pushed; only the landing must be redone
            except (RemoteError, Conflict, GitError, VaultkitError) as error:
                problem = error
                break
            _back_off(attempt)
        if not outcome.pushed:
            outcome.push_failed = True
            self._warn("Not pushed.", problem or Blocked(_KEPT_MOVING))
        else:
            outcome.left_over = True
            outcome.warnings.append("The remote's changes are not here yet. Run `vaultkit sync`.")
        return False

    def _exchange_once(self, remote: Remote) -> bool:
        self._fetched = self._fetched or [remote.fetch()]
        branch = branches.writable_branch(self.repo)
        head, theirs = self.repo.commit_at(f"refs/heads/{branch}"), self._fetched[0]
        tip, settled = head or theirs, Settled()
        if theirs and theirs != head:
            self.door.admit_merge(head, theirs)
        if head and theirs:
            tip, settled = combine(self.repo, self.workshop, self.rules, head, theirs)
        if tip and tip != theirs:
            remote.push(tip, theirs)
            self._fetched = [tip]
            self.outcome.head = tip
        self.outcome.pushed = tip is not None
        self.outcome.warnings += settled.warnings
        if tip is None or tip == head:
            return False
        try:
            self._take_in(branch, head, tip)
        except Blocked as error:
            self.outcome.left_over = True
            self._warn("Changes from the remote are not in the checkout yet.", error)
            return False
        self._note_renames(settled)
        return True

    def _note_renames(self, settled: Settled) -> None:
        if settled.renamed or settled.moved:
            self.outcome.changed[:] = map(settled.place_of, self.outcome.changed)
            for request_id, receipt in self.queue.receipts():
                receipt.changed = list(map(settled.place_of, receipt.changed))
                receipt.names = {k: settled.place_of(v) for k, v in receipt.names.items()}
                self.queue.write_receipt(request_id, receipt)

    def _warn(self, what: str, error: Exception) -> None:
        self.outcome.warnings.append(f"{what} {why_failed(error, self.repo)}")

    def _leave(self, request: Request | None, reason: str) -> None:
        self.outcome.push_failed = not self.outcome.pushed
        self.outcome.left_over = True
        is_queued = request is not None and self.queue.holds(request)
        self.outcome.warnings.append(f"Saved and queued. {reason}" if is_queued else reason)

    def _tidy(self) -> None:
        with suppress(OSError, GitError):
            self.replacer.mend_stale_saves(lambda: branches.obstacle(self.repo) is None)
        with suppress(OSError, GitError):
            self.outcome.warnings += self.replacer.catch_late_saves()
            self.replacer.sweep()
            self.queue.sweep()
        self.workshop.close()


def _back_off(attempt: int) -> None:
    time.sleep(random.uniform(0, min(0.05 * 2**attempt, 1.0)))
