"""Turns queued changes and jobs into commits on the vault's branch, and lands them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vaultkit.errors import VaultkitError
from vaultkit.gitsync.change import Change, IndexEntry, Receipt
from vaultkit.gitsync.draft import Draft, digest, writable
from vaultkit.gitsync.landing import Lander, Landing
from vaultkit.gitsync.objects import EXECUTABLE, REGULAR, CommitTree, is_ancestor
from vaultkit.gitsync.outcome import Job, Outcome
from vaultkit.gitsync.plain import write_draft
from vaultkit.gitsync.queue import Queue, Request
from vaultkit.gitsync.repo import Repo, without_credentials
from vaultkit.gitsync.rules import Rules
from vaultkit.gitsync.workshop import Refused, Workshop


@dataclass
class Committer:
    repo: Repo
    queue: Queue
    rules: Rules
    workshop: Workshop
    lander: Lander
    outcome: Outcome
    tree_at: Callable[[str | None], CommitTree]
    incoming: CommitTree | None = None

    @property
    def root(self) -> Path:
        return self.repo.top / self.repo.prefix

    def drain(self, branch: str) -> None:
        """Commit every queued change. One that git refuses stays queued, and blocks no other."""
        requests, unreadable = self.queue.read()
        self.outcome.warnings += unreadable
        self.outcome.left_over |= bool(unreadable)
        if not requests:
            return
        self._drop_superseded(requests)
        head = tip = self.repo.commit_at("HEAD")
        replaces: dict[str, bytes | None] = {}
        done = []
        for request in requests:
            earlier = self.queue.receipt(request.id)
            if earlier and earlier.commit and is_ancestor(self.repo, earlier.commit, head):
                self.queue.remove(request)  # it landed, and its run was killed
                continue
            try:
                draft = Draft(self.root, self.tree_at(tip), self.incoming)
                receipt = self._apply(request, draft)
                receipt.changed = self._changed(draft)
                if receipt.changed:
                    tip = receipt.commit = self._commit(tip, request.change.message, draft)
            except (Refused, VaultkitError) as error:
                self._keep_refused(request, error)
                continue
            replaces |= self._from_top(draft.replaces)
            self.queue.write_receipt(request.id, receipt)
            done.append((request, receipt, draft))
        if tip and tip != head:
            self.lander.land(Landing(branch, head, tip, False, replaces))
            self.outcome.head = tip
        for request, receipt, draft in done:
            self._put_back(draft)
            self._relink(request.change, receipt)
            self.queue.remove(request)
            self.outcome.changed += receipt.changed
            self.outcome.warnings += receipt.warnings
            self.outcome.left_over |= not receipt.is_whole

    def run_job(self, branch: str, job: Job) -> None:
        head = self.repo.commit_at("HEAD")
        draft = Draft(self.root, self.tree_at(head))
        message = job(draft)
        if changed := self._changed(draft):
            tip = self._commit(head, message, draft)
            self.lander.land(Landing(branch, head, tip, False, self._from_top(draft.replaces)))
            self.outcome.head = tip
            self.outcome.changed += changed
        self._put_back(draft)

    def show(self, request: Request) -> None:
        """Put a change's new files in the vault, uncommitted, where the person can see them."""
        with suppress(OSError, VaultkitError):
            draft = Draft(self.root)
            adds = self._as_shown(request, draft).adds
            names = self.rules.apply(Change("", adds), draft).names
            for add, shown in zip(request.change.adds, adds, strict=True):
                request.shown[add.path] = path = names[shown.path]
                self.queue.store(request)
                self._create(path, add.data)
            for edit in request.change.edits:
                if edit.before is None and edit.after is not None and not edit.included:
                    self._create(edit.path, edit.after)

    def _drop_superseded(self, requests: list[Request]) -> None:
        """Of two queued versions of an included file, the later one counts."""
        later: set[str] = set()
        for request in reversed(requests):
            edits = request.change.edits
            kept = tuple(edit for edit in edits if not (edit.included and edit.path in later))
            later.update(edit.path for edit in edits if edit.included)
            if kept != edits:
                request.change = replace(request.change, edits=kept)
                self.queue.store(request)

    def _apply(self, request: Request, draft: Draft) -> Receipt:
        change = self._as_shown(request, draft)
        for add, accepted in zip(change.adds, request.change.adds, strict=True):
            if add.data not in (accepted.data, draft.read(add.path)):
                self.rules.admit(add.path, add.data)
        receipt = self.rules.apply(change, draft)
        pairs = zip(request.change.adds, change.adds, strict=True)
        receipt.names = {accepted.path: receipt.names[add.path] for accepted, add in pairs}
        return receipt

    def _as_shown(self, request: Request, draft: Draft) -> Change:
        """The person may have corrected, renamed or committed a refused note. That counts."""
        adds = []
        for add in request.change.adds:
            if path := request.shown.get(add.path):
                if draft.working(path) is None:
                    nearby = draft.disk.listing(path.rpartition("/")[0])
                    path = next((p for p in nearby if draft.working(p) == add.data), path)
                data = draft.read(path) or draft.working(path) or add.data
                add = replace(add, path=path, data=data)
            adds.append(add)
        return replace(request.change, adds=tuple(adds))

    def _keep_refused(self, request: Request, error: Exception) -> None:
        self.show(request)
        self.outcome.left_over = True
        where = f" It is in the vault as {', '.join(request.shown.values())}." * bool(request.shown)
        what = f"“{request.change.message.removeprefix('vaultkit: ')}”"
        self.outcome.warnings.append(
            f"{what} is saved and stays queued.{where} {refusal(error)} To give it up, delete "
            f"{self.queue.path_of(request)}."
        )

    def _changed(self, draft: Draft) -> list[str]:
        assert isinstance(draft.tree, CommitTree)
        changed = []
        for path, data in draft.files.items():
            entry = draft.tree.entries.get(self.repo.prefix + path)
            if data is None or entry is None:
                is_same = data is None and entry is None
            else:
                is_same = entry.id == digest(data) or draft.tree.read(path) == data
                is_same &= self._mode(draft, path) == entry.mode
            if not is_same:
                changed.append(path)
        return changed

    def _mode(self, draft: Draft, path: str) -> str:
        assert isinstance(draft.tree, CommitTree)
        entry = draft.tree.entries.get(self.repo.prefix + path)
        was_executable = entry is not None and entry.mode == EXECUTABLE
        return EXECUTABLE if draft.executable.get(path, was_executable) else REGULAR

    def _commit(self, parent: str | None, message: str, draft: Draft) -> str:
        modes = {self.repo.prefix + path: self._mode(draft, path) for path in draft.files}
        parents = [parent] if parent else []
        return self.workshop.commit(parents, message, self._from_top(draft.files), modes)

    def _put_back(self, draft: Draft) -> None:
        """Do in the checkout what needed no commit: its file is missing, or was never tracked."""
        for path, data in draft.files.items():
            if data is not None:
                self._create(path, data)
            elif (taken := draft.replaces.get(path)) is not None:
                self.lander.replacer.remove(self.root / path, taken)

    def _relink(self, change: Change, receipt: Receipt) -> None:
        """A link that is committed already may have been dropped from the working index."""
        repeats = (a for a in change.adds if a.title and not receipt.changed)
        entries = (*change.entries, *(IndexEntry(receipt.names[a.path], a.title) for a in repeats))
        if entries:
            draft = Draft(self.root)
            with suppress(VaultkitError):
                self.rules.apply(Change("", entries=entries), draft)
            self.outcome.changed += write_draft(draft, self.rules, self.lander.replacer)

    def _create(self, path: str, data: bytes) -> None:
        target = writable(self.root, path)
        if not target.exists():
            fresh = self.workshop.scratch() / "file"
            fresh.write_bytes(data)
            self.lander.replacer.create(target, fresh)

    def _from_top(self, files: dict[str, bytes | None]) -> dict[str, bytes | None]:
        return {self.repo.prefix + path: data for path, data in files.items()}


def refusal(error: Exception) -> str:
    """Why git would not commit, and the next step."""
    if isinstance(error, VaultkitError):
        return str(error)
    said = without_credentials(" ".join(str(error).split()))[-400:]
    if "who you are" in str(error) or "auto-detect" in said or "empty ident" in said:
        return (
            "Git has no identity to commit with. Set user.name and user.email with `git config "
            "--global`, then run `vaultkit sync`."
        )
    cause = (
        "Signing the commit failed" if "failed to write commit" in said else "A git hook refused"
    )
    return f"{cause} ({said}). Mend that, then run `vaultkit sync`."
